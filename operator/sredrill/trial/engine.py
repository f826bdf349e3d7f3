"""Runs a trial. The operator, `replay`, `play` and `agent check` all call `run_trial`.

They differ only in what they pass: the environment that the agent looks at, the host on which it is started,
and the recorder that remembers attempts and keeps records.
"""

import asyncio
from contextlib import suppress
from dataclasses import replace

from sredrill.agents import investigation
from sredrill.agents.host import Host
from sredrill.api.grant import AccessLog, Backends
from sredrill.api.question import readable
from sredrill.api.record import IncidentFacts, Trial, Unscored
from sredrill.environments.environment import Environment
from sredrill.errors import Unmeasurable
from sredrill.infra import large
from sredrill.infra.waiting import Overdue, until
from sredrill.scoring import judging
from sredrill.store.records import Record
from sredrill.telemetry_export.evidence import out_of_sight
from sredrill.telemetry_export.feed import ExportFeed
from sredrill.trial.planned import PlannedTrial
from sredrill.trial.recorder import Recorder
from sredrill_judges.panel import Panel

ATTEMPTS = 3
_WORTH_ANOTHER_ATTEMPT = (
    *("GatewayDown", "BackendDown", "AgentDisrupted", "VendorUnavailable", "Interrupted"),
    *("ModelRefused", "ModelRateLimited", "ModelCreditSpent", "ModelDown", "MachineBusy"),
)
_CUT_SHORT = Unscored(reason="Interrupted", message="The trial was cut short")


async def run_trial(
    planned: PlannedTrial, environment: Environment, host: Host, recorder: Recorder, attempts: int = ATTEMPTS
) -> Trial:
    """Pages the agent and records what came of it. An attempt that we hindered is kept, and another is made.

    Safe to repeat: it picks up what an earlier call began. Raises Unmeasurable if no attempt can be made.
    """
    if planned.repairs:
        attempts = 1  # a second would begin from the first one's changes
    made, trial = recorder.attempts_begun(planned), None
    if made:
        trial = await _pick_up(recorder.latest(planned), environment, host, recorder)
    while trial is None or (Record(trial, []).reason in _WORTH_ANOTHER_ATTEMPT and made < attempts):
        if made >= attempts:
            raise Unmeasurable("Interrupted", f"The trial was cut short, on attempt {attempts} of {attempts}")
        made += 1
        trial = await _attempt(replace(planned, attempt=made), environment, host, recorder)
    return trial


async def judge_trial(
    planned: PlannedTrial, facts: IncidentFacts, why_not: Unscored | None, recorder: Recorder, panel: Panel
) -> Record:
    """Has the last attempt judged. It needs only the record, so the environment may be gone by now."""
    record = await record_of(planned, facts, why_not, recorder)
    verdict = await judging.judge_record(recorder.store, record.trial, panel, recorder.ledger)
    return replace(record, verdicts=record.verdicts or ([verdict] if verdict else []))


async def record_of(
    planned: PlannedTrial, facts: IncidentFacts, why_not: Unscored | None, recorder: Recorder
) -> Record:
    """That of the last attempt. A trial that has none gets one that says why not."""
    planned = recorder.latest(planned)
    if record := await recorder.read(planned):
        return record
    lost = Unscored(reason="RecordLost", message="The trial's record is missing")
    trial = planned.unattempted(facts, why_not or lost)
    await recorder.write(trial, AccessLog())
    return Record(trial, [])


async def salvage(planned: PlannedTrial, environment: Environment, host: Host, recorder: Recorder) -> None:
    """Records an answer that came in while nobody was looking, and waits for no other."""
    planned = recorder.latest(planned)
    if recorder.attempts_begun(planned) and not await recorder.read(planned):
        await host.ready()
        if await host.progress(planned.id) == "finished":
            await _investigate(planned, environment, host, recorder, None)


async def give_up(
    planned: PlannedTrial, environment: Environment, host: Host, recorder: Recorder, why: Unscored | None
) -> None:
    """Ends an attempt that was begun. What it had spent goes on record first."""
    spec, turns = planned.agent.spec, environment.page.turns
    unrecorded = spec.model and not await recorder.read(planned)
    if unrecorded and (found := await investigation.remains(host, planned.id, spec, turns)):
        trial = planned.unattempted(environment.facts, why or _CUT_SHORT)
        await recorder.write(trial := trial.model_copy(update={"response": found.response}), found.log)
        await recorder.charge(trial)
    await investigation.abandon(host, planned.id, turns)


async def _pick_up(
    planned: PlannedTrial, environment: Environment, host: Host, recorder: Recorder
) -> Trial | None:
    """None if the attempt was lost."""
    if record := await recorder.read(planned):
        return await _settled(record.trial, environment, host, recorder)
    await host.ready()
    if await host.progress(planned.id) != "lost":
        return await _investigate(planned, environment, host, recorder, None)
    await give_up(planned, environment, host, recorder, None)
    return None


async def _attempt(planned: PlannedTrial, environment: Environment, host: Host, recorder: Recorder) -> Trial:
    if record := await recorder.read(planned):  # of an Incident that was deleted, and has been made anew
        await recorder.begin(planned)
        return await _settled(record.trial, environment, host, recorder)
    export, facts = planned.agent.spec.export, environment.facts
    if export and (why := out_of_sight(export, facts.scenario.spec, planned.variant.channels)):
        await recorder.begin(planned)
        await recorder.write(trial := planned.unattempted(facts, why), AccessLog())
        return trial
    await environment.calm_down()
    await host.ready()
    await recorder.check_budget()
    await environment.check()
    backends = await (environment.open_for_repair() if planned.repairs else environment.backends())
    await recorder.ledger.reserve(planned, environment.page.turns)
    await recorder.begin(planned)
    return await _investigate(planned, environment, host, recorder, backends)


async def _investigate(
    planned: PlannedTrial, environment: Environment, host: Host, recorder: Recorder, backends: Backends | None
) -> Trial:
    """Without backends, it follows an attempt whose grant is open already."""
    page = replace(environment.page, may_repair=planned.repairs, asks_findings=planned.asks_findings)
    export, channels = planned.agent.spec.export, readable(page.question, planned.variant.channels)
    feed = ExportFeed(export, planned.id, host, environment.facts, channels, backends) if export else None
    found = await investigation.investigate(
        host,
        trial_id=planned.id,
        agent=planned.agent,
        variant=planned.variant,
        page=page,
        backends=backends,
        feed=feed,
        budget=await recorder.budget(),
    )
    facts, spoilt, repair = environment.facts, host.trouble() if planned.agent.spec.command else None, None
    try:
        repair = await environment.grade_repair(found) if planned.repairs else None
        facts = await until("a last look at the sandbox", environment.observe, seconds=120, every=2)
    except Exception as error:  # the answer is stored whatever else breaks, because it has been paid for
        reason = error.reason if isinstance(error, Unmeasurable) else "PremiseUnchecked"
        spoilt = Unscored(reason=reason, message=str(error))
    async with large.turn("scanning", found.log.reads):
        trial = await asyncio.to_thread(planned.attempted, facts, found, environment.scan, spoilt, repair)
    await recorder.write(trial, found.log)
    return await _settled(trial, environment, host, recorder)


async def _settled(trial: Trial, environment: Environment, host: Host, recorder: Recorder) -> Trial:
    """Only once the record is safe may the attempt's Job and access log go."""
    await recorder.charge(trial)
    if host.checkpoints:
        with suppress(Overdue):  # a pod on a lost node: its Job's deadline sees to it
            await investigation.abandon(host, trial.id, environment.page.turns)
    return trial
