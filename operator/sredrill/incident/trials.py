"""The step that pages every agent and records what came of it."""

import asyncio
import contextlib
from dataclasses import replace

from sredrill.agents import investigation as agents
from sredrill.agents.checkpoints import Checkpoints, Progress
from sredrill.api.grant import Backends
from sredrill.api.record import IncidentFacts, Trial, Unscored
from sredrill.errors import Unmeasurable
from sredrill.incident import breaking, repairs
from sredrill.incident.context import IncidentContext
from sredrill.infra.waiting import Overdue, all_or_first_error, now, until
from sredrill.trial import plan
from sredrill.trial.planned import ATTEMPTS, WORTH_ANOTHER_ATTEMPT, PlannedTrial

_START_SECONDS = 600


def seconds(context: IncidentContext) -> float:
    """Enough for every attempt, and for a hosted agent that takes all sandboxes' trials one at a time."""
    longest = max((agent.spec.timeout_seconds for agent in context.run.agents.values()), default=0)
    queue = len(plan.variants(context.run.spec)) * context.services.settings.max_sandboxes
    attempt = (longest + _START_SECONDS) * len(context.scenario.answers)
    return (ATTEMPTS + queue) * attempt + repairs.seconds(context)


async def investigate(context: IncidentContext) -> str:
    planned_trials = context.planned_trials
    # One planned trial's trouble must not cut a paid trial short.
    await all_or_first_error(_fill(context, planned) for planned in planned_trials)
    return f"{len(planned_trials)} trials are recorded"


async def _fill(context: IncidentContext, planned: PlannedTrial) -> None:
    attempts = 1 if context.repairing else ATTEMPTS  # a second would begin from the first one's changes
    while True:
        if record := await context.record(planned):
            await _settle(context, planned, record.trial)
        if record and (record.reason not in WORTH_ANOTHER_ATTEMPT or planned.attempt >= attempts):
            return
        await context.services.await_gateway()
        begun = record is not None or planned.key in context.state.attempts
        if begun and not record and await _progress(context, planned) != "lost":
            await _page(context, planned)
            continue
        if begun:
            await _abandon(context, planned)
            if planned.attempt >= attempts:
                raise Unmeasurable(
                    "Interrupted", f"The trial was cut short, on attempt {attempts} of {attempts}"
                )
            planned = replace(planned, attempt=planned.attempt + 1)
        await breaking.check_budget(context)
        await breaking.check_premise(context)
        backends = await repairs.backends(context)
        await context.save(attempts=context.state.attempts | {planned.key: planned.attempt})
        await _page(context, planned, backends)


async def _progress(context: IncidentContext, planned: PlannedTrial) -> Progress:
    """Of an attempt that was begun and has no record."""
    return await Checkpoints(context.services.kube, context.services.settings).progress(planned.id)


async def _abandon(context: IncidentContext, planned: PlannedTrial) -> None:
    await agents.abandon(
        context.services.kube, context.services.settings, planned.id, len(context.scenario.answers)
    )


async def _page(context: IncidentContext, planned: PlannedTrial, backends: Backends | None = None) -> None:
    """Without backends, picks up the attempt that is under way or has finished: its grant is open already."""
    unused = Backends(namespace="", since=now(), kubernetes_token="", prometheus="", alertmanager="")
    page = agents.Page(
        context.facts().namespace,
        context.state.alerts,
        context.scenario.report,
        context.scenario.question,
        may_repair=context.repairing,
        asks_findings=not context.repairing and context.run.panel.spec.asks_findings(context.scenario),
    )
    found = await agents.investigate(
        context.services.kube,
        context.services.settings,
        trial_id=planned.id,
        agent=planned.agent,
        variant=planned.variant,
        page=page,
        backends=backends or unused,
        keep=True,
    )
    await _store(context, planned, found)


async def _settle(context: IncidentContext, planned: PlannedTrial, trial: Trial) -> None:
    """Only once the record is safe may its Job and access log go."""
    if trial.response and (cost := trial.response.usage.cost_usd) is not None:
        await context.save(costs=context.state.costs | {trial.id: cost})
        await context.status.update(spent_usd=sum(context.state.costs.values()))
    with contextlib.suppress(Overdue):  # a pod on a lost node: its Job's deadline sees to it
        await _abandon(context, planned)


async def observe(context: IncidentContext) -> IncidentFacts:
    await breaking.check_premise(context)
    return context.facts(symptoms=await context.symptoms(), inventory=await context.inventory())


async def _store(context: IncidentContext, planned: PlannedTrial, found: agents.Investigation) -> None:
    """Stores the answer whatever else breaks, because it has been paid for."""
    facts, spoilt, repair = context.facts(), None, None
    try:
        repair = await repairs.observe(context, found)
        facts = await until("a last look at the sandbox", lambda: observe(context), seconds=120, every=2)
    except Exception as error:
        reason = error.reason if isinstance(error, Unmeasurable) else "PremiseUnchecked"
        spoilt = Unscored(reason=reason, message=str(error))
    trial = await asyncio.to_thread(planned.filled, facts, found, context.scan, spoilt=spoilt, repair=repair)
    await asyncio.to_thread(context.services.store.write_trial, trial, found.log.bodies)


def _begun(context: IncidentContext) -> list[PlannedTrial]:
    return [planned for planned in context.planned_trials if planned.key in context.state.attempts]


async def salvage(context: IncidentContext) -> None:
    """Records the answers that came in while nobody was looking."""
    for planned in _begun(context):
        if not await context.record(planned):
            await context.services.await_gateway()
            if await _progress(context, planned) == "finished":
                await context.save(watched=True)  # there is no time left to watch a repair
                await _page(context, planned)


async def abandon_all(context: IncidentContext) -> None:
    for planned in _begun(context):
        await _abandon(context, planned)
