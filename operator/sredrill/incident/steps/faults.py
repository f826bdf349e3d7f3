"""The steps that put the faults on, prove that they hurt, and take them off again."""

from collections.abc import Callable
from datetime import datetime, timedelta

from sredrill.api.fault import Fault
from sredrill.api.record import Customers
from sredrill.api.scenario import Expectation
from sredrill.environments.repairable import Repairable
from sredrill.errors import Unmeasurable
from sredrill.faults import injector
from sredrill.faults.stacked import take_off
from sredrill.incident.context import IncidentContext
from sredrill.incident.steps.sandbox import START_SECONDS
from sredrill.infra.waiting import Overdue, now, until
from sredrill.sandbox import health, namespaces
from sredrill.sandbox.account import AwsError

_HARM_SECONDS = 30
_CHANGES_SECONDS = 120


def alert_seconds(context: IncidentContext) -> float:
    expected = context.live.scenario.alerts
    firing = 2 * expected.within_seconds + expected.settle_seconds if expected else 0
    rollouts = START_SECONDS if context.live.scenario.control or not context.live.scenario.faults else 0
    return _CHANGES_SECONDS + rollouts + firing + 2 * _HARM_SECONDS


async def inject(context: IncidentContext) -> str:
    sandbox = context.sandbox
    if not context.state.undo:
        # The baseline may be old news, if the operator was down since.
        await health.stay_healthy(sandbox, hold=0, seconds=START_SECONDS)
        await sandbox.remember()
        if isinstance(context.live, Repairable):
            await context.live.survey()
        await context.save(injected_at=now())
    for index, fault in list(enumerate(context.live.scenario.faults))[context.state.injected :]:
        vector, details = injector(fault)
        if index == len(context.state.undo):
            await context.save(undo=[*context.state.undo, await vector.prepare(sandbox, details, index)])
        await vector.inject(sandbox, details, context.state.undo[index])
        await context.save(injected=index + 1)
    return "The scenario is in place"


async def await_alert(context: IncidentContext) -> str:
    expected, sandbox = context.live.scenario.alerts, context.sandbox
    try:
        await sandbox.make_harmless_changes("after")  # while the fault takes hold
    except (Overdue, AwsError) as error:
        raise Unmeasurable("InjectionFailed", str(error)) from error
    if context.live.scenario.control or not context.live.scenario.faults:
        # A pod that is still starting looks like a fault, and an agent would be right to say so.
        await until("rollouts to finish", lambda: _settled(context), seconds=START_SECONDS)
    if expected:
        await _hear(context, expected)
    customers = await _prove_effect(context)
    alerts = health.background_last(await sandbox.alerts(), sandbox.application.background.alerts)
    if expected and not health.began_after(alerts, expected.any_of, context.live.injected_at):
        raise Unmeasurable("FaultEnded", "The alert cleared before agents could be paged")
    await context.save(alerts=alerts, customers=customers)
    firing_now = ", ".join(sorted({alert["labels"]["alertname"] for alert in alerts}))
    return f"Firing: {firing_now}" if firing_now else "Agents get a report instead of an alert"


async def _settled(context: IncidentContext) -> bool:
    return not await namespaces.unready(context.services.kube, context.sandbox.namespace)


async def _hear(context: IncidentContext, expected: Expectation) -> None:
    names = " or ".join(expected.any_of)

    async def firing() -> datetime | None:
        return health.began_after(await context.sandbox.alerts(), expected.any_of, context.live.injected_at)

    began = await until(f"alert {names}", firing, seconds=expected.within_seconds)
    await context.save(alerted_at=context.state.alerted_at or began)
    await lift_transient(context)
    ripe_at = now() + timedelta(seconds=expected.settle_seconds)

    async def still_firing() -> bool:
        return now() >= ripe_at and bool(await firing())

    seconds = expected.settle_seconds + expected.within_seconds
    await until(f"alert {names} to go on firing", still_firing, seconds=seconds)


async def _prove_effect(context: IncidentContext) -> Customers | None:
    """Waits until the load generator, if there is one, saw customers hurt; in a control, saw them served."""
    if not (load := context.sandbox.application.load) or not load.port:
        return None
    if context.live.scenario.question and not context.live.scenario.alerts:
        return None  # it states its own precondition, as truth.evidence
    control = context.live.scenario.control

    async def seen() -> Customers | None:
        customers = await context.live.customers()
        return (
            customers if customers and (customers.requests if control else health.hurt(customers)) else None
        )

    try:
        return await until(
            "customers to be served" if control else "customers to be hurt", seen, seconds=_HARM_SECONDS
        )
    except Overdue as error:
        raise Unmeasurable("NoEffect", str(error)) from None


async def _take_off(context: IncidentContext, which: Callable[[Fault], bool], *, alone: bool = False) -> None:
    """Tries each, so that one which sticks leaves no other on. With `alone`, the others stay on."""
    errors = []
    faults, undo = context.live.scenario.faults, context.state.undo
    for index in reversed(range(len(undo))):
        if index not in context.state.lifted and which(faults[index]):
            try:
                await take_off(context.sandbox, faults, undo, index, alone=alone)
            except Exception as error:
                errors.append(error)
            # After one that stuck, the rest are taken off again later: its revert may put them back.
            if not errors:
                await context.save(lifted=[*context.state.lifted, index])
    if errors:
        raise errors[0]


async def lift_transient(context: IncidentContext) -> None:
    await _take_off(context, lambda fault: fault.transient, alone=True)


async def revert(context: IncidentContext, which: Callable[[Fault], bool] = lambda _: True) -> str:
    # A sandbox that is being deleted takes its faults along, and our rights in it.
    if not context.state.undo or not await context.sandbox.intact():
        await context.sandbox.salvage()
        return "There is nothing to take off"
    await _take_off(context, which)
    return "Every fault is off"


async def revert_and_leave(context: IncidentContext) -> str:
    """Tells the queue that the sandbox's capacity will soon be free."""
    context.services.admission.mark(context.uid, "leaving")
    return await revert(context)


async def revert_after_repair(context: IncidentContext) -> str:
    """An agent may have left nothing to put back. What is not chaos goes with the sandbox."""
    context.services.admission.mark(context.uid, "leaving")
    return await revert(context, lambda fault: bool(fault.chaos) or not context.state.written_to)
