"""The steps that page every agent, wait for the store, and have the records judged."""

import asyncio

from sredrill.api.evalrun import Counts
from sredrill.incident import pending_writes
from sredrill.incident.context import IncidentContext
from sredrill.incident.steps import reference_repair
from sredrill.infra.waiting import all_or_first_error, until
from sredrill.reports.wording import count
from sredrill.sandbox import busy_machine
from sredrill.scoring import counting
from sredrill.telemetry_export import feed
from sredrill.trial import engine, plan
from sredrill_judges.spending import known_sum

STORE_SECONDS = 24 * 3600
_START_SECONDS = 600


def seconds(context: IncidentContext) -> float:
    """Enough for every attempt, and for a hosted agent that takes all sandboxes' trials one at a time."""
    specs = [agent.spec for agent in context.run.agents.values()]
    longest = max((spec.timeout_seconds + feed.seconds(spec.export) for spec in specs), default=0)
    sandboxes = context.services.settings.max_sandboxes if any(spec.gateway_token for spec in specs) else 1
    queue = len(plan.variants(context.run.spec)) * sandboxes
    attempt = (longest + _START_SECONDS) * context.environment.page.turns
    calming = engine.ATTEMPTS * busy_machine.SPELL_SECONDS if context.written.spec.control else 0
    return (engine.ATTEMPTS + queue) * attempt + calming + reference_repair.seconds(context)


async def investigate(context: IncidentContext) -> str:
    where = context.environment, context.services.host, context
    # An error in one trial waits for the others, which are being paid for.
    await all_or_first_error(engine.run_trial(planned, *where) for planned in context.planned)
    return f"Recorded {count(len(context.planned), 'trial')}"


async def salvage(context: IncidentContext) -> str:
    if context.state.written_to:
        await context.save(watched=True)  # there is no time left to watch a repair
    for planned in context.planned:
        await engine.salvage(planned, context.environment, context.services.host, context)
    return "The answers that had come in are recorded"


async def abandon(context: IncidentContext) -> str:
    for planned in filter(context.attempts_begun, context.planned):
        where = context.environment, context.services.host, context
        await engine.give_up(context.latest(planned), *where, context.state.unscored)
    return "No agent is running"


async def await_store(context: IncidentContext) -> str:
    """Holds the run up, so that no more is pending than the incidents in flight have written."""

    async def is_stored() -> bool:
        return not pending_writes.has_pending(context.store, context.run.id)

    if not await is_stored():
        advice = "The results store takes no writes, so records are held in Secrets. Make room in it"
        await context.status.warn("StoreUnwritable", advice)
        await until("the results store to take the records", is_stored, seconds=STORE_SECONDS)
    return "No record is waiting for the store"


async def judge(context: IncidentContext) -> str:
    so_far = context.environment.facts, context.state.unscored, context
    for planned in context.planned:  # first, so that every trial has a record even if the judges are away
        await engine.record_of(planned, *so_far)
    try:
        panel = await context.services.panel(context.run)
        async with asyncio.TaskGroup() as group:
            for planned in context.planned:
                group.create_task(engine.judge_trial(planned, *so_far, panel))
    finally:
        records = [await context.read(context.latest(planned)) for planned in context.planned]
        agents = counting.by_agent(filter(None, records), context.run.panel)
        counts = sum(agents.values(), Counts())
        judging = known_sum(record.judging_usd for record in records if record)
        spent = known_sum([*context.state.costs.values(), judging])
        await context.status.update(trials=counts, agents=agents, spent_usd=spent, judging_usd=judging)
    return str(counts) if context.planned else "There are no trials to judge"
