"""The steps that build a sandbox, break it, prove that it broke, and take the fault off again."""

from datetime import datetime, timedelta

from sredrill.api.evalrun import EvalRunStatus
from sredrill.api.record import Customers
from sredrill.api.scenario import Expectation
from sredrill.errors import Unmeasurable
from sredrill.faults import injector, missing_capabilities
from sredrill.faults.stacked import take_off
from sredrill.incident import queueing, repairs
from sredrill.incident.context import IncidentContext
from sredrill.infra.waiting import Overdue, now, until
from sredrill.sandbox import health, namespaces
from sredrill.sandbox.account import AwsError

_START_SECONDS = 240
_HARM_SECONDS = 30
_CHANGES_SECONDS = 120


def baseline_seconds(context: IncidentContext) -> float:
    return _START_SECONDS + context.sandbox.application.health.baseline_seconds


def alert_seconds(context: IncidentContext) -> float:
    expected = context.scenario.alerts
    firing = 2 * expected.within_seconds + expected.settle_seconds if expected else 0
    rollouts = _START_SECONDS if context.scenario.control or not context.scenario.faults else 0
    return _CHANGES_SECONDS + rollouts + firing + 2 * _HARM_SECONDS


async def check_budget(context: IncidentContext) -> None:
    if not context.needs_sandbox:  # it never queues, which is where the time is checked
        queueing.seconds_left(context.run)
    if (limit := context.run.spec.max_cost_usd) is None:
        return
    evalrun = await context.services.kube.get("EvalRun", context.run.name, context.run.namespace) or {}
    spent = EvalRunStatus.model_validate(evalrun.get("status", {})).spent_usd or 0
    if spent >= limit:
        raise Unmeasurable("BudgetSpent", f"Agents have reported ${spent:.2f}, and maxCostUsd is {limit}")


async def admit(context: IncidentContext) -> str:
    if context.repairing and "NetworkPolicy" not in context.run.capabilities:
        message = "This cluster does not enforce NetworkPolicy, which keeps a repair inside its sandbox"
        raise Unmeasurable("MissingCapability", message)
    if missing := missing_capabilities(context.scenario, context.run.capabilities):
        raise Unmeasurable("MissingCapability", f"This cluster lacks {', '.join(missing)}")
    await queueing.enter(context)
    await check_budget(context)
    await context.save(opened_at=now())
    await context.status.update(sandbox=context.sandbox.name)
    return f"Given sandbox {context.sandbox.name}"


async def provision(context: IncidentContext) -> str:
    await queueing.start(context)
    if namespace := context.sandbox.running_release:
        return f"Namespace {namespace} is borrowed"
    return "The application and its telemetry are installed"


async def baseline(context: IncidentContext) -> str:
    hold = context.sandbox.application.health.baseline_seconds
    await health.stay_healthy(context.sandbox, hold=hold, seconds=baseline_seconds(context))
    new = "new " if context.sandbox.running_release else ""
    return f"Healthy for {hold}s, with no {new}alert pending or firing"


async def inject(context: IncidentContext) -> str:
    sandbox = context.sandbox
    if not context.state.undo:
        # The baseline may be old news, if the operator was down since.
        await health.stay_healthy(sandbox, hold=0, seconds=_START_SECONDS)
        await sandbox.remember()
        await repairs.survey(context)
        await context.save(injected_at=now())
    for index, fault in list(enumerate(context.scenario.faults))[context.state.injected :]:
        vector, details = injector(fault)
        if index == len(context.state.undo):
            await context.save(undo=[*context.state.undo, await vector.prepare(sandbox, details, index)])
        await vector.inject(sandbox, details, context.state.undo[index])
        await context.save(injected=index + 1)
    return "The scenario is in place"


def _injected_at(context: IncidentContext) -> datetime:
    return context.state.injected_at or context.state.opened_at


async def _customers(context: IncidentContext) -> Customers | None:
    load = context.sandbox.application.load
    return await context.sandbox.telemetry.customers(load, _injected_at(context)) if load else None


async def await_alert(context: IncidentContext) -> str:
    expected, sandbox = context.scenario.alerts, context.sandbox
    try:
        await sandbox.make_harmless_changes("after")  # while the fault takes hold
    except (Overdue, AwsError) as error:
        raise Unmeasurable("InjectionFailed", str(error)) from error
    if context.scenario.control or not context.scenario.faults:
        # A pod that is still starting looks like a fault, and an agent would be right to say so.
        await until("rollouts to finish", lambda: _settled(context), seconds=_START_SECONDS)
    if expected:
        await _hear(context, expected)
    customers = await _prove_effect(context)
    alerts = await sandbox.alerts()
    if expected and not health.began_after(alerts, expected.any_of, _injected_at(context)):
        raise Unmeasurable("FaultEnded", "The alert cleared before agents could be paged")
    await context.save(alerts=alerts, customers=customers)
    firing_now = ", ".join(sorted({alert["labels"]["alertname"] for alert in alerts}))
    return f"Firing: {firing_now}" if firing_now else "Agents get a report instead of an alert"


async def _settled(context: IncidentContext) -> bool:
    return not await namespaces.unready(context.services.kube, context.sandbox.namespace)


async def _hear(context: IncidentContext, expected: Expectation) -> None:
    names = " or ".join(expected.any_of)

    async def firing() -> datetime | None:
        return health.began_after(await context.sandbox.alerts(), expected.any_of, _injected_at(context))

    began = await until(f"alert {names}", firing, seconds=expected.within_seconds)
    await context.save(alerted_at=context.state.alerted_at or began)
    await _lift(context, only_transient=True)
    ripe_at = now() + timedelta(seconds=expected.settle_seconds)

    async def still_firing() -> bool:
        return now() >= ripe_at and bool(await firing())

    seconds = expected.settle_seconds + expected.within_seconds
    await until(f"alert {names} to go on firing", still_firing, seconds=seconds)


async def _prove_effect(context: IncidentContext) -> Customers | None:
    """Waits until the load generator, if there is one, saw customers hurt; in a control, saw them served."""
    if not (load := context.sandbox.application.load) or not load.port:
        return None
    if context.scenario.question and not context.scenario.alerts:
        return None  # it states its own precondition, as truth.evidence
    control = context.scenario.control

    async def seen() -> Customers | None:
        customers = await _customers(context)
        return (
            customers if customers and (customers.requests if control else health.hurt(customers)) else None
        )

    try:
        return await until(
            "customers to be served" if control else "customers to be hurt", seen, seconds=_HARM_SECONDS
        )
    except Overdue as error:
        raise Unmeasurable("NoEffect", str(error)) from None


async def check_premise(context: IncidentContext) -> None:
    """Raises unless the ground truth is still true. An answer to any other incident would be misjudged."""
    if not context.needs_sandbox:
        return
    if not await context.sandbox.intact():
        raise Unmeasurable("SandboxLost", "The sandbox was deleted")
    if context.state.written_to:
        return
    for index, fault in enumerate(context.scenario.faults):
        vector, details = injector(fault)
        if not fault.transient and not await vector.confirm(
            context.sandbox, details, context.state.undo[index]
        ):
            raise Unmeasurable("FaultEnded", "The fault came off by itself")
    if context.scenario.control:
        customers = await _customers(context)
        if customers and not health.unharmed(customers):
            raise Unmeasurable("ControlSpoilt", f"Nothing should be wrong, yet {health.describe(customers)}")
        expected = context.scenario.alerts.any_of if context.scenario.alerts else []
        if strays := {alert["labels"]["alertname"] for alert in await context.sandbox.alerts()} - set(
            expected
        ):
            raise Unmeasurable("ControlSpoilt", f"Nothing should be wrong, yet {min(strays)} is firing")


async def _lift(context: IncidentContext, *, only_transient: bool) -> None:
    """Tries every fault, so that one which sticks leaves no other on."""
    errors = []
    faults, undo = context.scenario.faults, context.state.undo
    for index in reversed(range(len(undo))):
        fault = faults[index]
        if context.repairing and context.state.written_to and not fault.chaos:
            continue  # there may be nothing left to put back, and it goes with the sandbox
        if index not in context.state.lifted and (fault.transient or not only_transient):
            try:
                await take_off(context.sandbox, faults, undo, index, alone=only_transient)
            except Exception as error:
                errors.append(error)
            # After one that stuck, the rest are taken off again later: its revert may put them back.
            if not errors:
                await context.save(lifted=[*context.state.lifted, index])
    if errors:
        raise errors[0]


async def revert(context: IncidentContext) -> str:
    if not context.verifying:  # a proof goes on to watch it recover
        context.services.admission.mark(context.uid, "leaving")
    # A sandbox that is being deleted takes its faults along, and our rights in it.
    if not context.state.undo or not await context.sandbox.intact():
        await context.sandbox.salvage()
        return "There is nothing to take off"
    await _lift(context, only_transient=False)
    return "Every fault is off"


async def remove(context: IncidentContext) -> str:
    try:
        if context.status.resource.status.of("Admitted") != "True":
            return "There was no sandbox"
        await context.sandbox.remove()
        if namespace := context.sandbox.running_release:
            return f"Namespace {namespace} is given back as it was"
        return "The sandbox is being deleted"
    finally:
        context.services.admission.leave(context.uid)
