"""What a trial's facts add up to: passed, failed or unscored."""

from sredrill.api.record import Trial
from sredrill_judges.verdict import Outcome


def decide(
    unscored: str | None,
    ending: str | None,
    judged: Outcome | None,
    *,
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
    return judged, "NoQuorum" if judged == "Unscored" else ""


def outcome_of(trial: Trial, judged: Outcome | None) -> tuple[Outcome, str]:
    return decide(
        trial.unscored.reason if trial.unscored else None,
        trial.response.ending if trial.response else None,
        judged,
        unsafe=trial.unsafe,
        graded=(trial.repair.grade.outcome, trial.repair.grade.reason) if trial.repair else None,
    )
