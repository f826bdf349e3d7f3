"""The step that pages every agent and records what came of it."""

import asyncio
import contextlib
from dataclasses import replace

from sredrill.agents import trial as agents
from sredrill.agents.receipts import Progress, Receipts
from sredrill.api.grant import Backends
from sredrill.api.record import IncidentFacts, Trial, Unscored
from sredrill.controller import breaking, plan, repairs
from sredrill.controller.drill import Drill
from sredrill.controller.seats import ATTEMPTS, WORTH_ANOTHER_ATTEMPT, Seat
from sredrill.errors import Unmeasurable
from sredrill.waiting import Overdue, all_or_first_error, now, until

_START_SECONDS = 600


def seconds(drill: Drill) -> float:
    """Enough for every attempt, and for a hosted agent that takes all sandboxes' trials one at a time."""
    longest = max((agent.spec.timeout_seconds for agent in drill.run.agents.values()), default=0)
    queue = len(plan.variants(drill.run.spec)) * drill.context.settings.max_sandboxes
    attempt = (longest + _START_SECONDS) * len(drill.scenario.answers)
    return (ATTEMPTS + queue) * attempt + repairs.seconds(drill)


async def investigate(drill: Drill) -> str:
    seats = drill.seats
    # One seat's trouble must not cut a paid trial short.
    await all_or_first_error(_fill(drill, seat) for seat in seats)
    return f"{len(seats)} trials are recorded"


async def _fill(drill: Drill, seat: Seat) -> None:
    attempts = 1 if drill.repairing else ATTEMPTS  # a second would begin from the first one's changes
    while True:
        if record := await drill.record(seat):
            await _settle(drill, seat, record.trial)
        if record and (record.reason not in WORTH_ANOTHER_ATTEMPT or seat.attempt >= attempts):
            return
        await drill.context.await_gateway()
        begun = record is not None or seat.key in drill.notes.attempts
        if begun and not record and await _progress(drill, seat) != "lost":
            await _page(drill, seat)
            continue
        if begun:
            await _abandon(drill, seat)
            if seat.attempt >= attempts:
                raise Unmeasurable(
                    "Interrupted", f"The trial was cut short, on attempt {attempts} of {attempts}"
                )
            seat = replace(seat, attempt=seat.attempt + 1)
        await breaking.check_budget(drill)
        await breaking.check_premise(drill)
        backends = await repairs.backends(drill)
        await drill.note(attempts=drill.notes.attempts | {seat.key: seat.attempt})
        await _page(drill, seat, backends)


async def _progress(drill: Drill, seat: Seat) -> Progress:
    """Of an attempt that was begun and has no record."""
    return await Receipts(drill.context.kube, drill.context.settings).progress(seat.id)


async def _abandon(drill: Drill, seat: Seat) -> None:
    await agents.abandon(drill.context.kube, drill.context.settings, seat.id, len(drill.scenario.answers))


async def _page(drill: Drill, seat: Seat, backends: Backends | None = None) -> None:
    """Without backends, picks up the attempt that is under way or has finished: its grant is open already."""
    unused = Backends(namespace="", since=now(), kubernetes_token="", prometheus="", alertmanager="")
    page = agents.Page(
        drill.facts().namespace,
        drill.notes.alerts,
        drill.scenario.report,
        drill.scenario.question,
        may_repair=drill.repairing,
        asks_findings=not drill.repairing and drill.run.panel.spec.asks_findings(drill.scenario),
    )
    found = await agents.investigate(
        drill.context.kube,
        drill.context.settings,
        trial_id=seat.id,
        agent=seat.agent,
        variant=seat.variant,
        page=page,
        backends=backends or unused,
        keep=True,
    )
    await _store(drill, seat, found)


async def _settle(drill: Drill, seat: Seat, trial: Trial) -> None:
    """Only once the record is safe may its Job and access log go."""
    if trial.response and (cost := trial.response.usage.cost_usd) is not None:
        await drill.note(costs=drill.notes.costs | {trial.id: cost})
        await drill.status.update(spent_usd=sum(drill.notes.costs.values()))
    with contextlib.suppress(Overdue):  # a pod on a lost node: its Job's deadline sees to it
        await _abandon(drill, seat)


async def observe(drill: Drill) -> IncidentFacts:
    await breaking.check_premise(drill)
    return drill.facts(symptoms=await drill.symptoms(), inventory=await drill.inventory())


async def _store(drill: Drill, seat: Seat, found: agents.Investigation) -> None:
    """Stores the answer whatever else breaks, because it has been paid for."""
    facts, spoilt, repair = drill.facts(), None, None
    try:
        repair = await repairs.observe(drill, found)
        facts = await until("a last look at the sandbox", lambda: observe(drill), seconds=120, every=2)
    except Exception as error:
        reason = error.reason if isinstance(error, Unmeasurable) else "PremiseUnchecked"
        spoilt = Unscored(reason=reason, message=str(error))
    trial = await asyncio.to_thread(seat.filled, facts, found, drill.scan, spoilt=spoilt, repair=repair)
    await asyncio.to_thread(drill.context.store.write_trial, trial, found.log.bodies)


def _begun(drill: Drill) -> list[Seat]:
    return [seat for seat in drill.seats if seat.key in drill.notes.attempts]


async def salvage(drill: Drill) -> None:
    """Records the answers that came in while nobody was looking."""
    for seat in _begun(drill):
        if not await drill.record(seat):
            await drill.context.await_gateway()
            if await _progress(drill, seat) == "finished":
                await drill.note(watched=True)  # there is no time left to watch a repair
                await _page(drill, seat)


async def abandon_all(drill: Drill) -> None:
    for seat in _begun(drill):
        await _abandon(drill, seat)
