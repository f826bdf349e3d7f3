"""Takes an incident through its steps, and winds it up if it is deleted."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from functools import partial

import httpx

from sredrill.api.base import GROUP
from sredrill.api.incident import Incident, IncidentStatus
from sredrill.api.record import Unscored
from sredrill.controller import (
    abort,
    again,
    breaking,
    hazards,
    judging,
    metrics,
    notebook,
    proof,
    quarantine,
    queueing,
    trials,
)
from sredrill.controller.context import Context
from sredrill.controller.drill import Drill
from sredrill.controller.status import Status, log
from sredrill.controller.steps import Route, Step, next_step
from sredrill.errors import Unmeasurable, UserError
from sredrill.kube import Kube
from sredrill.sandbox import namespaces
from sredrill.sandbox.account import AwsError
from sredrill.sandbox.helm import HelmError
from sredrill.waiting import Overdue, until

_CLEARED = f"{GROUP}/cleared"
UNCLEARED = f"!{_CLEARED}"
"""Selects the Incidents that may still have a fault, a sandbox or a notebook: few, however long a run is."""
_RETRIES = 8
_WIND_UP_SECONDS = 120


def has_sandbox(status: IncidentStatus) -> bool:
    return status.of("Admitted") == "True" and status.of("Removed") == "Unknown"


async def drive(context: Context, incident: Incident) -> None:
    try:
        drill = await Drill.open(context, incident)
    except Unmeasurable as error:
        context.admission.leave(incident.metadata.uid or "")
        status, message = Status(context.kube, incident), str(error)
        await status.set("Succeeded", "False", error.reason, message, step="Done", message=message)
        return
    if has_sandbox(incident.status):
        queueing.hold(drill)
    route = Route(drill.needs_sandbox, bool(drill.borrows), drill.verifying, drill.run.spec.freeze)
    while step := next_step(drill.status.resource.status, route):
        if step.condition == "Stored" and again.is_due(drill.status.resource.status, drill.notes, route):
            await drive(context, await _begin_again(drill))
            return
        await _take(drill, step)
        if step.condition == "Investigated" and drill.status.resource.status.of(step.condition) == "False":
            with contextlib.suppress(Overdue, httpx.HTTPError):  # the Jobs have deadlines of their own
                await trials.abandon_all(drill)
    await _conclude(drill)
    if not drill.needs_sandbox or not _left_something(drill.status.resource.status):
        await notebook.discard(context.kube, context.settings.namespace, drill.uid)
    if not drill.needs_sandbox or drill.status.resource.status.of("Removed") == "True":
        with contextlib.suppress(httpx.HTTPError):  # without the label it is only looked at needlessly
            changes = {"metadata": {"uid": drill.uid, "labels": {_CLEARED: "true"}}}
            await context.kube.patch("Incident", incident.name, incident.metadata.namespace, changes)


async def _begin_again(drill: Drill) -> Incident:
    reason, attempt = drill.notes.unscored.reason if drill.notes.unscored else "", drill.notes.attempt + 1
    message = f"Runs again after {reason}, before any agent was paged: attempt {attempt} of {again.ATTEMPTS}"
    await drill.status.update(attempt=attempt, conditions=[], step="Admitted", sandbox="", message=message)
    await drill.status.warn("RunningAgain", message)
    return drill.status.resource


def _left_something(status: IncidentStatus) -> bool:
    """A running release that was not restored is left alone, or a rollback would undo its owners' fix."""
    removed = status.condition("Removed")
    return removed is None or (removed.status != "True" and removed.reason != "RestoreUnverified")


async def _conclude(drill: Drill) -> None:
    flaw = None
    if drill.verifying:
        await drill.status.update()  # a proof rests only on conditions that are written
        flaw = await proof.conclude(drill)
    broken = [
        (each.reason, each.message)
        for each in drill.status.resource.status.conditions
        if each.status == "False"
    ]
    problems = broken + ([("NotProven", flaw)] if flaw else [])
    reason, message = problems[0] if problems else ("Finished", "Finished")
    await drill.status.set(
        "Succeeded", "False" if problems else "True", reason, message, step="Done", message=message
    )


async def _take(drill: Drill, step: Step) -> None:
    seconds, began = step.seconds(drill), time.monotonic()
    waiting = f"Waiting up to {seconds:.0f}s for {step.waits_for}"
    await drill.status.set(
        step.condition, "Unknown", "Waiting", waiting, step=step.condition, message=waiting
    )
    try:
        act = partial(_retrying, step, drill)
        if drill.borrows:
            act = partial(abort.guarded, drill, step.condition, act)
        # A little over, so that a wait inside the step, which knows more, is the one to speak.
        message = await hazards.guarded(drill, step.condition, seconds + 5, act)
    except Exception as error:
        broke = _explain(step, seconds, error)
        log.warning(
            "Incident %s: %s: %s",
            drill.status.resource.name,
            broke.reason,
            broke.message,
            exc_info=broke.reason == "HarnessError",
        )
        if step.spoils:
            await drill.note(unscored=drill.notes.unscored or broke, cause=again.cause_of(error))
        message = (
            f"{broke.reason}, while waiting for {step.waits_for}. The record has the details"
            if step.is_discreet
            else broke.message
        )
        await drill.status.set(step.condition, "False", broke.reason, message, message=message)
    else:
        # The next step's first write, or the incident's last, follows at once and takes this along.
        drill.status.prepare(step.condition, "True", step.condition, message, message=message)
    held = drill.status.resource.status.of(step.condition) == "True"
    metrics.step_ended(step.condition, time.monotonic() - began, ok=held)


async def _retrying(step: Step, drill: Drill) -> str:
    """Rides out about a minute and a half of a server being away."""
    for attempt in range(_RETRIES):
        try:
            try:
                return await step.act(drill)
            except ExceptionGroup as group:
                raise group.exceptions[0] from None
        except (httpx.HTTPError, HelmError, AwsError) as error:
            if isinstance(error, AwsError) and not (error.is_outage and step.waits_for_aws):
                raise
            log.info("Incident %s will try %s again: %r", drill.status.resource.name, step.condition, error)
            await asyncio.sleep(min(2**attempt / 2, 30))
    return await step.act(drill)


def _explain(step: Step, seconds: float, error: BaseException) -> Unscored:
    match error:
        case ExceptionGroup():
            return _explain(step, seconds, error.exceptions[0])
        case Unmeasurable():
            return Unscored(reason=error.reason, message=str(error))
        case TimeoutError():
            return Unscored(reason=step.failure, message=f"Waited {seconds:.0f}s for {step.waits_for}")
        case Overdue() | UserError() | HelmError() | AwsError() | httpx.HTTPError():
            return Unscored(reason=step.failure, message=str(error) or type(error).__name__)
    return Unscored(
        reason="HarnessError", message=f"{type(error).__name__} in {step.condition}: see the operator's log"
    )


async def delete(context: Context, incident: Incident) -> None:
    """Takes off whatever is still on, keeps what was paid for, and returns once the sandbox is gone."""
    uid = incident.metadata.uid or ""
    is_clear = True
    with contextlib.suppress(Unmeasurable):  # it never had a sandbox
        drill = await Drill.open(context, incident)
        if not drill.needs_sandbox or incident.status.of("Admitted") == "True":
            is_clear = await _wind_up(drill)
    context.admission.leave(uid)
    if is_clear:  # or the sweep tries again
        await notebook.discard(context.kube, context.settings.namespace, uid)


async def _wind_up(drill: Drill) -> bool:
    """Whether nothing is left that is worth another try."""
    status = drill.status.resource.status
    work: list[Callable[[Drill], Awaitable[object]]] = []
    if _left_something(status):
        # An answer is scored only while its fault is on, but a team's release must not wait for the gateway.
        work += [breaking.revert] if drill.borrows else []
        work += [trials.salvage, trials.abandon_all]
        work += [breaking.revert, quarantine.remove] if drill.needs_sandbox else []
    if status.of("Judged") == "Unknown" and drill.notes.attempts:
        # Or the records would count the agents that crashed, and not those that answered.
        cancelled = Unscored(reason="Cancelled", message="The run was cancelled or deleted")
        await drill.note(unscored=drill.notes.unscored or cancelled)
        work.append(judging.judge)
    is_clear = True
    for act in work:
        try:
            async with asyncio.timeout(_WIND_UP_SECONDS):
                await act(drill)
        except Exception as error:  # a lasting error must not make the run undeletable
            if act is quarantine.remove and not isinstance(error, Unmeasurable):
                is_clear = False
            log.exception("Incident %s: %s failed", drill.status.resource.name, act.__name__)
    if drill.needs_sandbox:
        await _await_removal(drill.context.kube, drill.sandbox.name)
    return is_clear


async def _await_removal(kube: Kube, name: str) -> None:
    """The one part that may not be skipped: with its namespaces, every fault in the cluster goes."""
    await namespaces.remove(kube, name)
    try:
        await until(f"sandbox {name} to go", lambda: namespaces.gone(kube, name), seconds=120, every=1)
    except Overdue as error:  # on someone else's finalizer, which ours must not outlast
        log.error("%s. `kubectl describe namespace` says what holds it", error)
