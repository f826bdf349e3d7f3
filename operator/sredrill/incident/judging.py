"""The step that has an incident's records judged. It needs only the records."""

import asyncio

from sredrill.api.record import Trial, Unscored
from sredrill.incident.context import IncidentContext
from sredrill.scoring import counting
from sredrill.scoring.judging import judge_trial
from sredrill.trial.planned import PlannedTrial


async def _trial(context: IncidentContext, planned: PlannedTrial) -> Trial:
    """A planned trial that was never filled gets a record that says why."""
    if record := await context.record(planned):
        return record.trial
    why = context.state.unscored or Unscored(reason="RecordLost", message="The trial's record is missing")
    trial = planned.unfilled(context.facts(), why)
    await asyncio.to_thread(context.services.store.write_trial, trial, {})
    return trial


async def judge(context: IncidentContext) -> str:
    planned_trials = context.planned_trials
    trials = [await _trial(context, planned) for planned in planned_trials]
    try:
        panel = await context.services.panel(context.run)
        async with asyncio.TaskGroup() as group:
            for trial in trials:
                group.create_task(judge_trial(context.services.store, trial, panel))
    finally:
        records = [record for planned in planned_trials if (record := await context.record(planned))]
        counts = counting.total(records, context.run.panel)
        await context.status.update(trials=counts)
    return str(counts) if planned_trials else "There are no trials to judge"
