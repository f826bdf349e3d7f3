"""An EvalRun: accept it, feed its incidents to the cluster, and add up what they report."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress

import httpx

from sredrill.api.controls import Controls
from sredrill.api.evalrun import Counts, EvalRun
from sredrill.api.incident import Incident
from sredrill.api.record import Run
from sredrill.controller import counting, metrics, plan, snapshot, spool, stopping
from sredrill.controller.context import Context
from sredrill.controller.status import Status
from sredrill.controller.steps import STEPS
from sredrill.controller.tally import Tally
from sredrill.errors import Unmeasurable, UserError
from sredrill.kube import Kube, Object
from sredrill.results.outcome import how_to_rescore
from sredrill.waiting import Overdue, now, until

_ACCEPT_SECONDS = 180
_LOOK_AGAIN_SECONDS = 30
_GOING_PER_WORKING = 3


async def drive(context: Context, evalrun: EvalRun, observe: Callable[[], Iterable[Incident]]) -> None:
    """`observe` gives the run's incidents as last seen by the operator's watch, which then calls `notice`."""
    if evalrun.status.finished:
        return
    status, uid = Status(context.kube, evalrun), evalrun.metadata.uid or ""
    try:
        run = await _accept(context, status)
        if run:
            metrics.expect(run, [step.condition for step in STEPS])
            context.tallies[uid] = tally = Tally(plan.Incidents(run))
            for incident in observe():
                tally.see(incident)
            await _follow(context, status, run, tally)
    finally:
        context.tallies.pop(uid, None)
        context.forget(snapshot.run_id(evalrun))


def notice(context: Context, found: Object, *, deleted: bool) -> None:
    """Takes an EvalRun or an Incident from the operator's watch."""
    about = found["metadata"]
    is_run = found["kind"] == "EvalRun"
    if tally := context.tallies.get(about["uid"] if is_run else about.get("labels", {}).get(plan.LABEL)):
        if is_run:
            tally.see_controls(EvalRun.model_validate(found).spec)
        else:
            (tally.lose if deleted else tally.see)(Incident.model_validate(found))


async def _accept(context: Context, status: Status[EvalRun]) -> Run | None:
    what = "the scenarios, agents, keys and judges to be checked"
    if status.resource.status.of("Accepted") != "True":
        await status.set("Succeeded", "Unknown", "Checking", f"Waiting up to {_ACCEPT_SECONDS}s for {what}")
    try:
        run = await until(
            what, lambda: snapshot.take(context, status.resource), seconds=_ACCEPT_SECONDS, every=2
        )
    except (Unmeasurable, Overdue, UserError) as error:
        if status.resource.status.of("Accepted") == "True" and not isinstance(error, Unmeasurable):
            raise  # its incidents are under way, so Kopf tries again until the store is back
        reason = "StoreUnwritable" if isinstance(error, UserError) else error.reason
        await status.set("Accepted", "False", reason, str(error))
        await _finish(status, False, reason, str(error))
        return None
    if status.resource.status.of("Accepted") != "True":
        size = f"{len(plan.Incidents(run))} incidents, {len(run.agents)} agents, seed {run.seed}"
        judged_by = plan.judged_by(run)
        facts = {"run_id": run.id, "seed": run.seed, "started_at": run.started_at, "judged_by": judged_by}
        await status.set("Accepted", "True", "Accepted", size, **facts)
    return run


async def _controls(kube: Kube, evalrun: EvalRun) -> Controls:
    """As they are now. A run that is gone counts as suspended, until its deletion stops this loop."""

    async def look() -> Controls:
        found = await kube.get("EvalRun", evalrun.name, evalrun.metadata.namespace)
        if not found or found["metadata"]["uid"] != evalrun.metadata.uid:
            return Controls(suspend=True)
        return EvalRun.model_validate(found).spec

    return await until("the API server", look, seconds=600, every=2)


async def _follow(context: Context, status: Status[EvalRun], run: Run, tally: Tally) -> None:
    """Has no deadline of its own, because every step of every incident has one."""
    while True:
        controls, seconds = await _controls(context.kube, status.resource), _LOOK_AGAIN_SECONDS
        left, going = len(tally.planned) - tally.finished, list(tally.going.values())
        progress = {
            "incidents": f"{tally.finished}/{len(tally.planned)}",
            "trials": tally.trials,
            "spent_usd": tally.spent_usd,
        }
        _tell_of_waiting(status, run, tally.trials)
        if not left:
            finished = list(tally.seen.values())
            await status.update(**progress)
            succeeded, reason, message = plan.conclusion(run.spec, finished)
            if stuck := sum(incident.status.of("Quarantined") == "True" for incident in finished):
                message = f"Sandboxes quarantined: {stuck}. {message}"
            return await _finish(status, succeeded, reason, message)
        if controls.cancel:
            return await _cancel(context, status, run)
        if controls.suspend:
            waiting = f"Suspended, once {len(going)} incidents end" if going else f"Suspended, {left} to go"
            await status.set(
                "Succeeded", "Unknown", "Suspending" if going else "Suspended", waiting, **progress
            )
            if queued := list(filter(stopping.is_queued, going)):
                await stopping.leave_the_queue(context.kube, queued)
                seconds = 1  # one that changed meanwhile was not deleted
        else:
            # Counted first, so that `maxCostUsd` is checked against what those who made the room have spent.
            room = _room(context, run, tally)
            waiting = f"Waiting for {left} incidents" + f". So far {tally.trials}" * (
                tally.trials != Counts()
            )
            await status.set("Succeeded", "Unknown", "Running", waiting, **progress)
            for _ in range(room):
                await _create_next(context.kube, status.resource, tally)
        if not await tally.changed(seconds):
            await _look_again(context.kube, tally)


def _tell_of_waiting(status: Status[EvalRun], run: Run, trials: Counts) -> None:
    """Once, with the status's next write. The folder is where `sredrill run` puts the records by default."""
    if trials.waiting and status.resource.status.of("NeedsJudge") != "True":
        folder = f"results/runs/{run.id}"
        by_hand = f"A manual judge must vote. Afterwards, run: sredrill rescore {folder} --reason Ballots"
        message = by_hand if counting.manual_judges(run.panel) else how_to_rescore(folder)
        status.prepare("NeedsJudge", "True", "NeedsJudge", message)


def _room(context: Context, run: Run, tally: Tally) -> int:
    # One more than can have a sandbox, so that the next is always queued.
    working = context.settings.max_sandboxes + 1
    # Slow judges hold no sandbox up, within bounds. A full store does, so that no more records are parked.
    going = working if spool.parks(context.store, run.id) else working * _GOING_PER_WORKING
    return min(working - tally.working, going - len(tally.going))


async def _look_again(kube: Kube, tally: Tally) -> None:
    """For an end that the watch missed, as it misses a deletion while it is broken."""
    for incident in list(tally.going.values()):
        with suppress(httpx.HTTPError):
            found = await kube.get("Incident", incident.name, incident.metadata.namespace)
            if not found:
                tally.lose(incident)
            elif (fresh := Incident.model_validate(found)).status.finished:
                tally.see(fresh)


def _spent(amounts: Iterable[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return round(sum(known), 6) if known else None


async def _cancel(context: Context, status: Status[EvalRun], run: Run) -> None:
    await status.set("Succeeded", "Unknown", "Cancelling", "Stopping agents and taking faults off")
    finished = await stopping.delete_incidents(
        context.kube, run.namespace, status.resource.metadata.uid or "", keep=True
    )
    planned, kept = plan.Incidents(run), {incident.name for incident in finished}
    stopped = [spec for name, spec in planned.items() if name not in kept]
    outcomes, costs = await asyncio.to_thread(stopping.recorded, context.store, run, stopped)
    trials = plan.total(finished) + outcomes
    _tell_of_waiting(status, run, trials)
    await status.update(
        incidents=f"{len(finished)}/{len(planned)}",
        trials=trials,
        spent_usd=_spent([*costs, *(incident.status.spent_usd for incident in finished)]),
    )
    await _finish(status, False, "Cancelled", f"Cancelled after {len(finished)} of {len(planned)} incidents")


async def _create_next(kube: Kube, evalrun: EvalRun, tally: Tally) -> None:
    if not (name := tally.next_unmade()):
        return
    uid = evalrun.metadata.uid
    owner = {
        "apiVersion": evalrun.api_version,
        "kind": "EvalRun",
        "name": evalrun.name,
        "uid": uid,
        "controller": True,
    }
    metadata = {
        "name": name,
        "namespace": evalrun.metadata.namespace,
        "labels": {plan.LABEL: uid},
        "ownerReferences": [owner],
    }
    made = await kube.apply({"kind": "Incident", "metadata": metadata, "spec": tally.planned[name].plain()})
    if name not in tally.seen:  # or the watch was faster, and knows better
        tally.see(Incident.model_validate(made))


async def _finish(status: Status[EvalRun], succeeded: bool, reason: str, message: str) -> None:
    await status.set("Succeeded", "True" if succeeded else "False", reason, message, finished_at=now())
