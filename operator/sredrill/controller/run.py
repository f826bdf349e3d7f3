"""An EvalRun: accept it, feed its incidents to the cluster, and add up what they report."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress

import httpx

from sredrill.api.controls import Controls
from sredrill.api.evalrun import Counts, EvalRun
from sredrill.api.incident import Incident
from sredrill.api.record import Run
from sredrill.controller import metrics, start, stopping
from sredrill.errors import Unmeasurable, UserError
from sredrill.incident import pending_writes
from sredrill.incident.modes import CONDITIONS
from sredrill.incident.run_progress import RunProgress
from sredrill.incident.services import Services
from sredrill.incident.status import Status
from sredrill.infra.durations import spoken
from sredrill.infra.kube import Kube, Object
from sredrill.infra.settings import ASSURED_SANDBOXES
from sredrill.infra.waiting import Overdue, now, until
from sredrill.reports.wording import count
from sredrill.scoring import counting
from sredrill.store.outcome import how_to_finish, how_to_rescore
from sredrill.trial import left_out, plan, retired_models

_ACCEPT_SECONDS = 180
_LOOK_AGAIN_SECONDS = 30
_GOING_PER_WORKING = 3


async def drive(services: Services, evalrun: EvalRun, observe: Callable[[], Iterable[Incident]]) -> None:
    """`observe` gives the run's incidents as last seen by the operator's watch, which then calls `notice`."""
    if evalrun.status.finished:
        return
    status, uid = Status(services.kube, evalrun), evalrun.metadata.uid or ""
    try:
        run = await _accept(services, status)
        if run:
            metrics.expect(run, CONDITIONS)
            _held_between_incidents = services.ledger(run)
            services.progress_by_run[uid] = progress = RunProgress(plan.Incidents(run))
            for incident in observe():
                progress.see(incident)
            await _follow(services, status, run, progress)
    finally:
        services.progress_by_run.pop(uid, None)
        services.forget(start.run_id(evalrun))


def notice(services: Services, found: Object, *, deleted: bool) -> None:
    """Takes an EvalRun or an Incident from the operator's watch."""
    about = found["metadata"]
    is_run = found["kind"] == "EvalRun"
    if progress := services.progress_by_run.get(
        about["uid"] if is_run else about.get("labels", {}).get(plan.LABEL)
    ):
        if is_run:
            progress.see_controls(EvalRun.model_validate(found).spec)
        else:
            (progress.lose if deleted else progress.see)(Incident.model_validate(found))


async def _accept(services: Services, status: Status[EvalRun]) -> Run | None:
    what = "the scenarios, agents, keys and judges to be checked"
    if status.resource.status.of("Accepted") != "True":
        await status.set(
            "Succeeded", "Unknown", "Checking", f"Waiting up to {spoken(_ACCEPT_SECONDS)} for {what}"
        )
    try:
        run = await until(
            what, lambda: start.start_run(services, status.resource), seconds=_ACCEPT_SECONDS, every=2
        )
    except (Unmeasurable, Overdue, UserError) as error:
        if status.resource.status.of("Accepted") == "True" and not isinstance(error, Unmeasurable):
            raise  # its incidents are under way, so Kopf tries again until the store is back
        reason = "StoreUnwritable" if isinstance(error, UserError) else error.reason
        await status.set("Accepted", "False", reason, str(error))
        await _finish(status, False, reason, str(error))
        return None
    if status.resource.status.of("Accepted") != "True":
        size = f"{count(len(plan.Incidents(run)), 'incident')}, {count(len(run.agents), 'agent')}"
        size += f", seed {run.seed}"
        size += f". {left_out.listed(run.left_out)}" * bool(run.left_out)
        judged_by = plan.judged_by(run)
        facts = {"run_id": run.id, "seed": run.seed, "started_at": run.started_at, "judged_by": judged_by}
        facts["report"] = _how_to_fetch(run)
        warnings = await asyncio.to_thread(retired_models.warnings, run)
        await status.set("Accepted", "True", "Accepted", "\n".join([size, *warnings]), **facts)
    return run


def _on_trial(run: Run) -> list[str]:
    return [] if run.spec.mode == "learn" else list(run.agents)


def _how_to_fetch(run: Run) -> str | None:
    where = f" --namespace {run.namespace}" * (run.namespace != "default")
    return f"sredrill fetch {run.name}{where}" if _on_trial(run) else None


async def _controls(kube: Kube, evalrun: EvalRun) -> Controls:
    """As they are now. A run that is gone counts as suspended, until its deletion stops this loop."""

    async def look() -> Controls:
        found = await kube.get("EvalRun", evalrun.name, evalrun.metadata.namespace)
        if not found or found["metadata"]["uid"] != evalrun.metadata.uid:
            return Controls(suspend=True)
        return EvalRun.model_validate(found).spec

    return await until("the API server", look, seconds=600, every=2)


async def _follow(services: Services, status: Status[EvalRun], run: Run, progress: RunProgress) -> None:
    """Has no deadline of its own, because every step of every incident has one."""
    while True:
        controls, seconds = await _controls(services.kube, status.resource), _LOOK_AGAIN_SECONDS
        left, going = len(progress.planned) - progress.finished, list(progress.going.values())
        figures = {
            "incidents": f"{progress.finished}/{len(progress.planned)}",
            "trials": progress.trials,
            "agents": {agent: progress.trials_of(agent) for agent in _on_trial(run)},
            "spent_usd": progress.spent_usd,
            "judging_usd": progress.judging_usd,
        }
        _tell_of_waiting(status, run, progress.trials)
        if not left:
            finished = list(progress.seen.values())
            await status.update(**figures)
            succeeded, reason, message = plan.conclusion(run.spec, finished)
            if stuck := sum(incident.status.of("Quarantined") == "True" for incident in finished):
                message = f"Sandboxes quarantined: {stuck}. {message}"
            return await _finish(status, succeeded, reason, message)
        if controls.cancel:
            return await _cancel(services, status, run)
        if controls.suspend:
            ending = f"Suspended after the end of {count(len(going), 'incident')}"
            waiting = ending if going else f"Suspended, {left} to go"
            await status.set(
                "Succeeded", "Unknown", "Suspending" if going else "Suspended", waiting, **figures
            )
            if queued := list(filter(stopping.is_queued, going)):
                await stopping.leave_the_queue(services.kube, queued)
                seconds = 1  # one that changed meanwhile was not deleted
        else:
            # Counted first, so that `maxCostUsd` is checked against what the finished incidents spent.
            free = _free_places(services, run, progress)
            waiting = f"Waiting for {count(left, 'incident')}"
            waiting += f". So far {progress.trials}" * (progress.trials != Counts())
            await status.set("Succeeded", "Unknown", "Running", waiting, **figures)
            for _ in range(free):
                await _create_next(services.kube, status.resource, progress)
        if not await progress.changed(seconds):
            await _look_again(services.kube, progress)


def _tell_of_waiting(status: Status[EvalRun], run: Run, trials: Counts) -> None:
    """Once, with the status's next write. The folder is where `sredrill run` puts the records by default."""
    if trials.waiting and status.resource.status.of("NeedsJudge") != "True":
        folder = f"results/runs/{run.id}"
        by_hand = f"A manual judge must vote. Afterwards, run: sredrill rescore {folder} --reason Ballots"
        later = how_to_finish(folder) if run.panel.spec.judges else how_to_rescore(folder)
        message = by_hand if counting.manual_judges(run.panel) else later
        status.prepare("NeedsJudge", "True", "NeedsJudge", message)


def _free_places(services: Services, run: Run, progress: RunProgress) -> int:
    # An agent with a standing token takes one trial at a time, so further sandboxes would only wait for it.
    grows = not any(agent.spec.gateway_token for agent in run.agents.values())
    sandboxes = max(ASSURED_SANDBOXES, progress.admitted if grows else 0)
    # One more, so that the next is always queued. A longer queue would keep other runs waiting.
    working = min(sandboxes, services.settings.max_sandboxes) + 1
    # Slow judges hold no sandbox up, within bounds. A full store does, so that no more writes are pending.
    going = working if pending_writes.has_pending(services.store, run.id) else working * _GOING_PER_WORKING
    return min(working - progress.working, going - len(progress.going))


async def _look_again(kube: Kube, progress: RunProgress) -> None:
    """For an end that the watch missed, as it misses a deletion while it is broken."""
    for incident in list(progress.going.values()):
        with suppress(httpx.HTTPError):
            found = await kube.get("Incident", incident.name, incident.metadata.namespace)
            if not found:
                progress.lose(incident)
            elif (fresh := Incident.model_validate(found)).status.finished:
                progress.see(fresh)


def _spent(amounts: Iterable[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return round(sum(known), 6) if known else None


async def _cancel(services: Services, status: Status[EvalRun], run: Run) -> None:
    await status.set("Succeeded", "Unknown", "Cancelling", "Stopping agents and taking faults off")
    finished = await stopping.delete_incidents(
        services.kube, run.namespace, status.resource.metadata.uid or "", keep=True
    )
    planned, kept = plan.Incidents(run), {incident.name for incident in finished}
    stopped = [spec for name, spec in planned.items() if name not in kept]
    outcomes, costs, judging = await asyncio.to_thread(stopping.recorded, services.store, run, stopped)
    trials = sum(outcomes.values(), plan.total(finished))
    nothing = dict.fromkeys(_on_trial(run), Counts())
    _tell_of_waiting(status, run, trials)
    await status.update(
        incidents=f"{len(finished)}/{len(planned)}",
        trials=trials,
        agents=counting.added([nothing, outcomes, *(incident.status.agents for incident in finished)]),
        spent_usd=_spent([*costs, *judging, *(incident.status.spent_usd for incident in finished)]),
        judging_usd=_spent([*judging, *(incident.status.judging_usd for incident in finished)]),
    )
    await _finish(status, False, "Cancelled", f"Cancelled after {len(finished)} of {len(planned)} incidents")


async def _create_next(kube: Kube, evalrun: EvalRun, progress: RunProgress) -> None:
    if not (name := progress.next_unmade()):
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
    made = await kube.apply(
        {"kind": "Incident", "metadata": metadata, "spec": progress.planned[name].plain()}
    )
    if name not in progress.seen:  # or the watch was faster, and knows better
        progress.see(Incident.model_validate(made))


async def _finish(status: Status[EvalRun], succeeded: bool, reason: str, message: str) -> None:
    await status.set("Succeeded", "True" if succeeded else "False", reason, message, finished_at=now())
