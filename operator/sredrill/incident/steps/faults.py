"""The steps that put the faults on, prove that they hurt, and take them off again."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from sredrill.api.fault import Fault
from sredrill.api.harm import ExpectedHarm
from sredrill.api.record import Customers
from sredrill.api.scenario import Expectation
from sredrill.environments.auditor import AUDIT_SECONDS, harm_in
from sredrill.environments.repairable import Repairable
from sredrill.errors import Unmeasurable
from sredrill.faults import chaos, injector
from sredrill.faults.stacked import take_off
from sredrill.incident.context import IncidentContext
from sredrill.incident.steps.sandbox import START_SECONDS
from sredrill.infra.durations import spoken
from sredrill.infra.waiting import Overdue, now, until
from sredrill.sandbox import busy_machine, health, namespaces
from sredrill.sandbox.account import AwsError
from sredrill.scenarios import restarts
from sredrill.scoring import harm

_HARM_SECONDS = 30
_UNALERTED_SECONDS = 120
"""For customers to be hurt, where no alert has shown that the fault took hold."""
_CHANGES_SECONDS = 120
_AUDIT_EVERY_SECONDS = 10
_MOST_TO_SIZE = 1000


def alert_seconds(context: IncidentContext) -> float:
    scenario = context.live.scenario
    expected, cost = scenario.alerts, scenario.harm
    firing = 2 * expected.within_seconds + expected.settle_seconds if expected else _UNALERTED_SECONDS
    rollouts = START_SECONDS if scenario.control or not (scenario.faults and expected) else 0
    harming = cost.after_seconds + cost.within_seconds + harm.CUT_OFF_SECONDS + AUDIT_SECONDS if cost else 0
    calming = busy_machine.SPELL_SECONDS if scenario.control else 0
    return _CHANGES_SECONDS + rollouts + firing + harming + calming + 2 * _HARM_SECONDS


async def inject(context: IncidentContext, expires_after: int) -> str:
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
            undo = await vector.prepare(sandbox, details, index) | {chaos.EXPIRES: expires_after}
            await context.save(undo=[*context.state.undo, undo])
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
    else:
        await _prove_harm(context)
    customers = await _prove_effect(context)
    if not expected and not context.live.scenario.question:
        await _lift_unheard(context)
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

    try:
        began = await until(f"alert {names}", firing, seconds=expected.within_seconds)
    except Overdue as error:
        unready = await namespaces.unready(context.services.kube, context.sandbox.namespace)
        raise Overdue(f"{error}{restarts.hint(context.sandbox.variation, unready)}") from None
    await context.save(alerted_at=context.state.alerted_at or began)
    await _prove_harm(context)
    await lift_transient(context)
    ripe_at = now() + timedelta(seconds=expected.settle_seconds)

    async def still_firing() -> bool:
        return now() >= ripe_at and bool(await firing())

    seconds = expected.settle_seconds + expected.within_seconds
    await until(f"alert {names} to go on firing", still_firing, seconds=seconds)


async def _lift_unheard(context: IncidentContext) -> None:
    """With no alert to wait for, a transient fault comes off once its effect is proven."""
    if any(fault.transient for fault in context.live.scenario.faults):
        await lift_transient(context)
        with suppress(Overdue):  # another fault may keep a pod from being ready
            await until("rollouts to finish", lambda: _settled(context), seconds=_HARM_SECONDS)


async def _prove_harm(context: IncidentContext) -> None:
    """Waits for the harm that the scenario expects, and keeps it as the key if an answer must size it."""
    live = context.live
    if (expected := live.scenario.harm) is None:
        return
    ripe_at = live.injected_at + timedelta(seconds=expected.after_seconds)
    await asyncio.sleep((ripe_at - now()).total_seconds())
    if live.scenario.control:
        await live.check_nobody_is_harmed()
    seconds = expected.within_seconds + harm.CUT_OFF_SECONDS
    deadline = now() + timedelta(seconds=seconds)
    while (harmed := await _count_harmed(context, expected)) < expected.customers:
        if now() >= deadline:
            waited = f"Waited {spoken(seconds)} for {expected.customers} customers to be harmed"
            raise Unmeasurable("NoEffect", f"{waited}, and {harmed} were")
        await asyncio.sleep(_AUDIT_EVERY_SECONDS)


async def _count_harmed(context: IncidentContext, expected: ExpectedHarm) -> int:
    """Where the harm must be sized, only those count who were clearly harmed by the cut-off."""
    asked_at, audit = now().timestamp(), await context.live.auditor.audit()
    items, run = harm_in(audit), context.run.spec
    if run.mode == "repair" or not (expected.reference or run.agents or run.freeze):
        return len(harm.losses_of(items).owed)
    prefixes = context.sandbox.application.repair.account_prefixes
    key = harm.key_of(items, asked_at, prefixes, audit.settled if audit else [])
    if len(key.amounts) > _MOST_TO_SIZE:
        message = f"{len(key.amounts)} customers are harmed, and an answer has room for {_MOST_TO_SIZE}"
        raise Unmeasurable("InvalidScenario", message)
    if (harmed := len(key.surely_harmed)) >= expected.customers:
        await context.save(harm=key)
    return harmed


async def _prove_effect(context: IncidentContext) -> Customers | None:
    """Waits until the load generator, if there is one, saw customers hurt; in a control, saw them served."""
    if not (load := context.sandbox.application.load) or not load.port:
        return None
    scenario = context.live.scenario
    if scenario.question and not scenario.alerts:
        return None  # it states its own precondition, as truth.evidence
    if scenario.harm and scenario.harm.customers:
        return await context.live.customers()  # the audit has proven it, and customers may not have noticed
    control = scenario.control
    seconds = _HARM_SECONDS if control or scenario.alerts else _UNALERTED_SECONDS
    await context.live.calm_down()

    async def seen() -> Customers | None:
        customers = await context.live.customers()
        return (
            customers if customers and (customers.requests if control else health.hurt(customers)) else None
        )

    try:
        return await until(
            "customers to be served" if control else "customers to be hurt", seen, seconds=seconds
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
