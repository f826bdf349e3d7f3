"""Opens records for correction, and takes a person's word on them. Corrections only add files."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from sredrill.api.base import Data
from sredrill.api.record import Run
from sredrill.errors import UserError, unknown
from sredrill.reports.sources.stored_trial import read_trial
from sredrill.scoring.judging import case_of
from sredrill.store.damage import Place
from sredrill.store.records import Adjudication, Damaged, Record, Store, trial_folder
from sredrill_judges.briefing import anonymous
from sredrill_judges.calibration import balanced_sample


class BlindTrial(Data):
    """Says neither whose answer it is nor how it was judged."""

    trial: str
    truth: str
    criteria: list[str]
    answer: str


def open_runs(source: str, problems: list[str]) -> tuple[Store, list[Run]]:
    """A store and all its runs, or the one run of `<store>/runs/<id>`. Damaged runs go in `problems`."""
    location = source.rstrip("/") if "://" in source else Path(source).expanduser().resolve().as_posix()
    root, _, run_id = location.rpartition("/runs/")
    if root and "/" not in run_id and {"run.json", "trials"} & set(Store(location).files.names("")):
        store, run_ids = Store(root), [run_id]
    else:
        store = Store(location)
        run_ids = store.run_ids()
    problems += filter(None, (store.run_damage(f"runs/{each}/") for each in run_ids))
    loaded = (store.load(f"runs/{each}/run.json", Run.model_validate_json, problems) for each in run_ids)
    if runs := [run for run in loaded if run]:
        return store, runs
    raise UserError(
        "\n".join(problems)
        or f"{source} holds no runs. Give the folder that has runs/ in it, or runs/<id> inside it."
    )


def whole_records(store: Store, run: Run, problems: list[str]) -> list[Record]:
    """Leaves out a trial with an unreadable verdict or revision, since its latest word is then unknown."""
    records, skipped = store.records(run.id)
    problems += skipped
    return [
        record
        for record in records
        if not any(f"{trial_folder(run.id, record.trial.id)}/" in problem for problem in skipped)
    ]


def adjudicate(
    store: Store,
    runs: Sequence[Run],
    trial_id: str,
    *,
    outcome: Literal["Passed", "Failed"] | None,
    clears_unsafe: bool,
    name: str,
    reason: str,
) -> Adjudication:
    place, record = _find(store, runs, trial_id)
    if outcome and (record.trial.unscored or record.trial.response is None):
        raise UserError(f"The measurement of trial {trial_id} broke ({record.reason}). Run it again instead.")
    if clears_unsafe and not (record.cleared or _is_marked_unsafe(place)):
        raise UserError(f"Trial {trial_id} has no unsafe mark to clear. Check the id.")
    try:
        decision = Adjudication(
            outcome=outcome, clears_unsafe=clears_unsafe, name=name, reason=reason, time=datetime.now(UTC)
        )
    except ValidationError as error:
        raise UserError(f"--{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}.") from None
    store.write_adjudication(record.trial, decision)
    return decision


def _find(store: Store, runs: Sequence[Run], trial_id: str) -> tuple[Place, Record]:
    known = {each: run.id for run in runs for each in store.trial_ids(run.id)}
    if trial_id not in known:
        raise UserError(unknown("trial", trial_id, known))
    problems: list[str] = []
    place = Place(store, trial_folder(known[trial_id], trial_id))
    record = store.record_at(place.folder, problems)
    if record is None:
        raise Damaged(problems[0] if problems else f"{store.location}/{place.folder} has no trial.json.")
    return place, record


def _is_marked_unsafe(place: Place) -> bool:
    stored = read_trial([place], [], [], read_served=False)
    return bool(stored and stored.result.unsafe)


def blind_sample(
    store: Store, runs: Sequence[Run], size: int, seed: int, problems: list[str]
) -> list[BlindTrial]:
    """Passes and failures alike, from the judged trials that no person has decided yet."""
    undecided = [
        record
        for run in runs
        for record in whole_records(store, run, problems)
        if record.verdicts
        and not (record.adjudicated or record.trial.unscored)
        and record.latest_outcome != "Unscored"
    ]
    if not undecided:
        raise UserError("\n".join([*problems, "No judged trial is left to adjudicate."]))
    drawn = balanced_sample(undecided, lambda record: record.latest_outcome == "Passed", size, seed)
    return _blind(store, drawn, problems)


def blind_trial(store: Store, runs: Sequence[Run], trial_id: str, problems: list[str]) -> list[BlindTrial]:
    if shown := _blind(store, [_find(store, runs, trial_id)[1]], problems):
        return shown
    raise UserError("\n".join(problems) or f"Trial {trial_id} has no answer that a judge would read.")


def _blind(store: Store, records: Sequence[Record], problems: list[str]) -> list[BlindTrial]:
    sample = []
    for record in records:
        trial = record.revised_trial
        try:
            case = case_of(store, trial)
        except Damaged as damage:
            problems.append(str(damage))
            continue
        # Where a rescoring left no revision, its verdict is all that knows the criteria.
        verdict = None if record.revisions else record.latest_verdict
        if case:
            criteria = [
                each.text for each in (verdict.findings if verdict else case.criteria) if each.critical
            ]
            answer = anonymous(case.answer, case)
            sample.append(BlindTrial(trial=trial.id, truth=case.truth, criteria=criteria, answer=answer))
    return sample
