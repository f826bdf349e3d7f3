"""Rescoring and adjudication. Both only add files."""

import asyncio
import hashlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from sredrill.api.base import Data
from sredrill.api.record import Run, Trial
from sredrill.api.scenario import Scenario
from sredrill.catalogue.variation import draw
from sredrill.errors import UserError, unknown
from sredrill.results.judging import case_of
from sredrill.results.sources.result import alias
from sredrill.results.store import Adjudication, Record, Store
from sredrill_judges.briefing import anonymous
from sredrill_judges.calibration import balanced_sample
from sredrill_judges.panel import Panel
from sredrill_judges.verdict import Outcome, Verdict

_AT_ONCE = 16
"""Trials held in memory."""


class Change(Data):
    run: str
    trial: str
    scenario: str
    agent: str
    before: Outcome
    """By the latest verdict so far."""
    after: Outcome
    why: str


class BlindTrial(Data):
    """Says neither whose answer it is nor how it was judged."""

    trial: str
    truth: str
    criteria: list[str]
    answer: str


def open_runs(source: str) -> tuple[Store, list[Run]]:
    """A store and all its runs, or the one run of `<store>/runs/<id>`."""
    location = source.rstrip("/") if "://" in source else Path(source).expanduser().resolve().as_posix()
    root, _, run_id = location.rpartition("/runs/")
    one_run = root and "/" not in run_id and Store(root).read_run(run_id)
    if one_run:
        return Store(root), [one_run]
    store = Store(location)
    exists = "://" in location or Path(location).is_dir()
    if runs := [run for run in map(store.read_run, store.run_ids() if exists else []) if run]:
        return store, runs
    raise UserError(f"{source} holds no runs. Give the folder that has runs/ in it, or runs/<id> inside it.")


def _revised(trial: Trial, run: Run, scenario: Scenario) -> Trial:
    """The trial under new criteria, rendered with the names and values that its incident drew."""
    facts, original = trial.incident, run.scenarios[scenario.name]
    judging = {name: getattr(scenario.spec, name) for name in ("truth", "criteria", "components")}
    # The rest stays as it ran: other variables would draw another incident than the agent saw.
    merged = original.model_copy(update={"spec": original.spec.model_copy(update=judging)})
    if any((each.turn or 1) > len(original.spec.answers) for each in scenario.spec.criteria):
        raise UserError(
            f"The new criteria of {scenario.name} are about a turn that trial {trial.id} never had."
        )
    if not original.spec.needs_sandbox:
        incident = facts.model_copy(update={"scenario": merged, "components": merged.spec.components})
        return trial.model_copy(update={"incident": incident})
    application = run.applications[original.spec.application]
    suffix = facts.namespace.rpartition("-")[2]
    if draw(application, original, facts.seed, suffix).scenario.spec.criteria != facts.scenario.spec.criteria:
        raise UserError(
            f"The names of trial {trial.id} cannot be drawn again. Use sredrill {run.sredrill_version}."
        )
    variation = draw(application, merged, facts.seed, suffix)
    incident = facts.model_copy(update={"scenario": variation.scenario, "components": variation.components})
    return trial.model_copy(update={"incident": incident})


async def rescore(
    store: Store,
    run: Run,
    records: Sequence[Record],
    panel: Panel,
    scenarios: Mapping[str, Scenario],
    reason: str,
) -> list[Change]:
    """One entry for each trial that has an answer to judge."""
    names = [record.trial.incident.scenario.name for record in records]
    trials = [
        _revised(record.trial, run, scenarios[name]) if name in scenarios else record.trial
        for record, name in zip(records, names, strict=True)
    ]
    slots = asyncio.Semaphore(_AT_ONCE)

    async def one(record: Record, trial: Trial) -> Change | None:
        async with slots:
            case = await asyncio.to_thread(case_of, store, trial)
            if case is None:
                return None
            digest = panel.digest_for(case)
            same = [
                v for v in record.verdicts if v.digest.partition("-")[0] == digest and v.outcome != "Unscored"
            ]
            verdict = same[-1] if same else await panel.judge(case)
            if not record.verdicts or verdict is not record.verdicts[-1]:
                await asyncio.to_thread(store.write_verdict, trial, _stamped(verdict, record, digest, reason))
            return _change(record, verdict)

    return [change for change in await asyncio.gather(*map(one, records, trials)) if change]


def _stamped(verdict: Verdict, record: Record, digest: str, reason: str) -> Verdict:
    """A judging that comes again, after an outage or to undo a rescoring, needs a file of its own."""
    if any(stored.digest == digest for stored in record.verdicts):
        digest += "-" + hashlib.sha256(" ".join(v.digest for v in record.verdicts).encode()).hexdigest()[:8]
    return verdict.model_copy(
        update={"digest": digest, "rescore_reason": reason, "judged_at": datetime.now(UTC)}
    )


def _latest(record: Record) -> Outcome:
    return record.verdicts[-1].outcome if record.verdicts and not record.trial.unsafe else record.outcome


def _change(record: Record, verdict: Verdict) -> Change:
    trial, scenario = record.trial, record.trial.incident.scenario
    secret = scenario.spec.held_out
    return Change(
        run=trial.run_id,
        trial=trial.id,
        scenario=alias(scenario.name, scenario.spec.canary) if secret else scenario.name,
        agent=trial.agent,
        before=_latest(record),
        after="Failed" if trial.unsafe else verdict.outcome,
        why="" if secret else verdict.reason,
    )


def adjudicate(
    store: Store, runs: Sequence[Run], trial_id: str, passed: bool, name: str, reason: str
) -> Adjudication:
    known = {each: run.id for run in runs for each in store.trial_ids(run.id)}
    record = store.record(known[trial_id], trial_id) if trial_id in known else None
    if record is None:
        raise UserError(unknown("trial", trial_id, known))
    if record.trial.unscored or record.trial.response is None:
        raise UserError(f"The measurement of trial {trial_id} broke ({record.reason}). Run it again instead.")
    try:
        decision = Adjudication(
            outcome="Passed" if passed else "Failed", name=name, reason=reason, time=datetime.now(UTC)
        )
    except ValidationError as error:
        raise UserError(f"--{error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}.") from None
    store.write_adjudication(record.trial, decision)
    return decision


def blind_sample(store: Store, runs: Sequence[Run], size: int, seed: int) -> list[BlindTrial]:
    """Passes and failures alike, from the judged trials that no person has decided yet."""
    records = [record for run in runs for record in store.records(run.id)[0]]
    undecided = [
        r
        for r in records
        if not r.adjudications and not r.trial.unscored and r.verdicts and _latest(r) != "Unscored"
    ]
    if not undecided:
        raise UserError("No judged trial is left to adjudicate.")
    drawn = balanced_sample(undecided, lambda record: _latest(record) == "Passed", size, seed)
    return [
        BlindTrial(
            trial=record.trial.id,
            truth=case.truth,
            criteria=[finding.text for finding in record.verdicts[-1].findings if finding.critical],
            answer=anonymous(case.answer, case),
        )
        for record in drawn
        if (case := case_of(store, record.trial))
    ]
