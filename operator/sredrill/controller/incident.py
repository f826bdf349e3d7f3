"""Takes an incident through its steps, and winds it up if it is deleted."""

import asyncio
import contextlib
import time
from functools import partial

import httpx

from sredrill.api.base import GROUP
from sredrill.api.incident import Incident, IncidentStatus
from sredrill.api.record import Unscored
from sredrill.controller import metrics
from sredrill.errors import Unmeasurable, UserError
from sredrill.incident import abort, again, modes, outages, queueing, states
from sredrill.incident.context import IncidentContext
from sredrill.incident.services import Services
from sredrill.incident.status import Status, log
from sredrill.incident.step import Mode, Step
from sredrill.incident.steps import proof
from sredrill.infra.durations import spoken
from sredrill.infra.helm import HelmError
from sredrill.infra.kube import Kube
from sredrill.infra.waiting import Overdue, until
from sredrill.sandbox import namespaces
from sredrill.sandbox.account import AwsError

_CLEARED = f"{GROUP}/cleared"
UNCLEARED = f"!{_CLEARED}"
"""Selects the Incidents that may still have a fault, a sandbox or saved state. They are few."""
_RETRIES = 8
_WIND_UP_SECONDS = 120


def has_sandbox(status: IncidentStatus) -> bool:
    return status.of("Admitted") == "True" and status.of("Removed") == "Unknown"


async def drive(services: Services, incident: Incident) -> None:
    try:
        context = await IncidentContext.open(services, incident)
    except Unmeasurable as error:
        services.admission.leave(incident.metadata.uid or "")
        status, message = Status(services.kube, incident), str(error)
        await status.set("Succeeded", "False", error.reason, message, step="Done", message=message)
        return
    if has_sandbox(incident.status):
        queueing.hold(context)
    mode, needs_sandbox = modes.mode_of(context), context.written.spec.needs_sandbox
    while step := mode.next_step(context.status.resource.status):
        if step.condition == "Stored" and again.is_due(context.status.resource.status, context.state, mode):
            await drive(services, await _begin_again(context))
            return
        await _take(context, step)
    await _conclude(context, mode)
    if not needs_sandbox or not _left_something(context.status.resource.status):
        await states.discard(services.kube, services.settings.namespace, context.uid)
    if not needs_sandbox or context.status.resource.status.of("Removed") == "True":
        with contextlib.suppress(httpx.HTTPError):  # without the label it is only looked at needlessly
            changes = {"metadata": {"uid": context.uid, "labels": {_CLEARED: "true"}}}
            await services.kube.patch("Incident", incident.name, incident.metadata.namespace, changes)


async def _begin_again(context: IncidentContext) -> Incident:
    reason, attempt = (
        context.state.unscored.reason if context.state.unscored else "",
        context.state.attempt + 1,
    )
    message = f"Runs again after {reason}, before any agent was paged: attempt {attempt} of {again.ATTEMPTS}"
    await context.status.update(attempt=attempt, conditions=[], step="Admitted", sandbox="", message=message)
    await context.status.warn("RunningAgain", message)
    return context.status.resource


def _left_something(status: IncidentStatus) -> bool:
    """A running release that was not restored is left alone, or a rollback would undo its owners' fix."""
    removed = status.condition("Removed")
    return removed is None or (removed.status != "True" and removed.reason != "RestoreUnverified")


async def _conclude(context: IncidentContext, mode: Mode) -> None:
    flaw = None
    if mode.is_proof:
        await context.status.update()  # a proof rests only on conditions that are written
        flaw = await proof.conclude(context, mode.steps)
    broken = [
        (each.reason, each.message)
        for each in context.status.resource.status.conditions
        if each.status == "False"
    ]
    problems = broken + ([("NotProven", flaw)] if flaw else [])
    reason, message = problems[0] if problems else ("Finished", "Finished")
    await context.status.set(
        "Succeeded", "False" if problems else "True", reason, message, step="Done", message=message
    )


async def _take(context: IncidentContext, step: Step) -> None:
    seconds = step.seconds(context) if callable(step.seconds) else step.seconds
    began = time.monotonic()
    # A day is only a backstop, and says nothing of how long the wait will be.
    waiting = f"Waiting{f' up to {spoken(seconds)}' * (seconds < modes.DAY)} for {step.waits_for}"
    await context.status.set(
        step.condition, "Unknown", "Waiting", waiting, step=step.condition, message=waiting
    )
    try:
        act = partial(_retrying, step, context)
        if step.abortable and context.written.spec.needs_sandbox and context.sandbox.running_release:
            act = partial(abort.guarded, context, act)
        # A little over, so that a wait inside the step, which knows more, is the one to speak.
        message = await outages.guarded(context, step, seconds + 5, act)
    except Exception as error:
        broke = _explain(step, seconds, error)
        log.warning(
            "Incident %s: %s: %s",
            context.status.resource.name,
            broke.reason,
            broke.message,
            exc_info=broke.reason == "HarnessError",
        )
        if step.spoils:
            await context.save(unscored=context.state.unscored or broke, cause=again.cause_of(error))
        message = (
            f"{broke.reason}, while waiting for {step.waits_for}. The record has the details"
            if step.discreet
            else broke.message
        )
        await context.status.set(step.condition, "False", broke.reason, message, message=message)
    else:
        # The next step's first write, or the incident's last, follows at once and takes this along.
        context.status.prepare(step.condition, "True", step.condition, message, message=message)
    held = context.status.resource.status.of(step.condition) == "True"
    metrics.step_ended(step.condition, time.monotonic() - began, ok=held)
    if step.if_broken and not held:
        with contextlib.suppress(Overdue, httpx.HTTPError):  # agents' Jobs have deadlines of their own
            await step.if_broken(context)


async def _retrying(step: Step, context: IncidentContext) -> str:
    """Rides out about a minute and a half of a server being away."""
    for attempt in range(_RETRIES):
        try:
            try:
                return await step.act(context)
            except ExceptionGroup as group:
                raise group.exceptions[0] from None
        except (httpx.HTTPError, HelmError, AwsError) as error:
            if isinstance(error, AwsError) and not (error.is_outage and step.waits_for_aws):
                raise
            log.info("Incident %s will try %s again: %r", context.status.resource.name, step.condition, error)
            await asyncio.sleep(min(2**attempt / 2, 30))
    return await step.act(context)


def _explain(step: Step, seconds: float, error: BaseException) -> Unscored:
    match error:
        case ExceptionGroup():
            return _explain(step, seconds, error.exceptions[0])
        case Unmeasurable():
            return Unscored(reason=error.reason, message=str(error))
        case TimeoutError():
            return Unscored(reason=step.failure, message=f"Waited {spoken(seconds)} for {step.waits_for}")
        case Overdue() | UserError() | HelmError() | AwsError() | httpx.HTTPError():
            return Unscored(reason=step.failure, message=str(error) or type(error).__name__)
    return Unscored(
        reason="HarnessError", message=f"{type(error).__name__} in {step.condition}: see the operator's log"
    )


async def delete(services: Services, incident: Incident) -> None:
    """Takes off whatever is still on, keeps what was paid for, and returns once the sandbox is gone."""
    uid = incident.metadata.uid or ""
    is_clear = True
    with contextlib.suppress(Unmeasurable):  # it never had a sandbox
        context = await IncidentContext.open(services, incident)
        if not context.written.spec.needs_sandbox or incident.status.of("Admitted") == "True":
            is_clear = await _wind_up(context)
    services.admission.leave(uid)
    if is_clear:  # or the sweep tries again
        await states.discard(services.kube, services.settings.namespace, uid)


async def _wind_up(context: IncidentContext) -> bool:
    """Whether nothing is left that is worth another try."""
    status, context.is_deleted = context.status.resource.status, True
    # Or the records would count the agents that crashed, and not those that answered.
    is_unjudged = status.of("Judged") == "Unknown" and bool(context.state.attempts)
    if is_unjudged:
        cancelled = Unscored(reason="Cancelled", message="The run was cancelled or deleted")
        await context.save(unscored=context.state.unscored or cancelled)
    is_clear = True
    for step in modes.mode_of(context).when_deleted:
        if not (is_unjudged if step.condition == "Judged" else _left_something(status)):
            continue
        try:
            async with asyncio.timeout(_WIND_UP_SECONDS):
                await step.act(context)
        except Exception as error:  # a lasting error must not make the run undeletable
            if step.condition == "Removed" and not isinstance(error, Unmeasurable):
                is_clear = False
            log.exception("Incident %s: %s failed", context.status.resource.name, step.act.__name__)
    if context.written.spec.needs_sandbox:
        await _await_removal(context.services.kube, context.sandbox.name)
    return is_clear


async def _await_removal(kube: Kube, name: str) -> None:
    """The one part that may not be skipped: with its namespaces, every fault in the cluster goes."""
    await namespaces.remove(kube, name)
    try:
        await until(f"sandbox {name} to go", lambda: namespaces.gone(kube, name), seconds=120, every=1)
    except Overdue as error:  # on someone else's finalizer, which ours must not outlast
        log.error("%s. `kubectl describe namespace` says what holds it", error)
