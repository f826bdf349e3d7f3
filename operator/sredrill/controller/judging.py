"""The step that has an incident's records judged. It needs only the records."""

import asyncio

from sredrill.api.record import Trial, Unscored
from sredrill.controller import counting
from sredrill.controller.drill import Drill
from sredrill.controller.seats import Seat
from sredrill.results.judging import judge_trial


async def _trial(drill: Drill, seat: Seat) -> Trial:
    """A seat that was never filled gets a record that says why."""
    if record := await drill.record(seat):
        return record.trial
    why = drill.notes.unscored or Unscored(reason="RecordLost", message="The trial's record is missing")
    trial = seat.unfilled(drill.facts(), why)
    await asyncio.to_thread(drill.context.store.write_trial, trial, {})
    return trial


async def judge(drill: Drill) -> str:
    seats = drill.seats
    trials = [await _trial(drill, seat) for seat in seats]
    try:
        panel = await drill.context.panel(drill.run)
        async with asyncio.TaskGroup() as group:
            for trial in trials:
                group.create_task(judge_trial(drill.context.store, trial, panel))
    finally:
        records = [record for seat in seats if (record := await drill.record(seat))]
        counts = counting.total(records, drill.run.panel)
        await drill.status.update(trials=counts)
    return str(counts) if seats else "There are no trials to judge"
