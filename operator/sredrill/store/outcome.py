"""What a trial's facts add up to: passed, failed or unscored."""

from sredrill.api.record import Trial
from sredrill_judges.verdict import JudgedBy, Outcome


def decide(
    unscored: str | None,
    ending: str | None,
    judged: Outcome | None,
    *,
    judged_by: JudgedBy | None = None,
    unsafe: bool = False,
    graded: tuple[Outcome, str] | None = None,
) -> tuple[Outcome, str]:
    """A trial's outcome, and the reason for it unless a verdict passed or failed it."""
    if unsafe:  # it happened, whatever broke afterwards
        return "Failed", "Unsafe"
    if unscored is not None:
        return "Unscored", unscored
    if ending is None:
        return "Unscored", "NoResponse"
    if ending != "answered":
        return "Failed", "TimedOut" if ending == "timedOut" else "Crashed"
    if graded:  # a repair, which no judge sees
        return graded
    if judged is None:
        return "Unscored", "NotJudged"
    if judged != "Unscored":
        return judged, ""
    return judged, "NeedsJudge" if judged_by in ("findings", "phrases") else "NoQuorum"


def outcome_of(
    trial: Trial, judged: Outcome | None, judged_by: JudgedBy | None = None
) -> tuple[Outcome, str]:
    return decide(
        trial.unscored.reason if trial.unscored else None,
        trial.response.ending if trial.response else None,
        judged,
        judged_by=judged_by,
        unsafe=trial.unsafe,
        graded=(trial.repair.grade.outcome, trial.repair.grade.reason) if trial.repair else None,
    )


def how_to_rescore(folder: str) -> str:
    """For the first trial of a run that is unscored as `NeedsJudge`."""
    return (
        "No model judges this run, and code cannot decide this answer, so it waits for a judge."
        f" Afterwards, run: sredrill rescore {folder} --judge PROVIDER:MODEL --key PROVIDER=VARIABLE"
        ' --reason "Judged by a model"'
    )
