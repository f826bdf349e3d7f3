"""The steps that build a sandbox, break it, prove that it broke, and take the fault off again."""

from datetime import datetime, timedelta

from sredrill.api.evalrun import EvalRunStatus
from sredrill.api.record import Customers
from sredrill.api.scenario import Expectation
from sredrill.controller import queueing, repairs
from sredrill.controller.drill import Drill
from sredrill.errors import Unmeasurable
from sredrill.faults import injector, missing_capabilities
from sredrill.faults.stacked import take_off
from sredrill.sandbox import health, namespaces
from sredrill.sandbox.account import AwsError
from sredrill.waiting import Overdue, now, until

_START_SECONDS = 240
_HARM_SECONDS = 30
_CHANGES_SECONDS = 120


def baseline_seconds(drill: Drill) -> float:
    return _START_SECONDS + drill.sandbox.application.health.baseline_seconds


def alert_seconds(drill: Drill) -> float:
    expected = drill.scenario.alerts
    firing = 2 * expected.within_seconds + expected.settle_seconds if expected else 0
    rollouts = _START_SECONDS if drill.scenario.control or not drill.scenario.faults else 0
    return _CHANGES_SECONDS + rollouts + firing + 2 * _HARM_SECONDS


async def check_budget(drill: Drill) -> None:
    if not drill.needs_sandbox:  # it never queues, which is where the time is checked
        queueing.seconds_left(drill.run)
    if (limit := drill.run.spec.max_cost_usd) is None:
        return
    evalrun = await drill.context.kube.get("EvalRun", drill.run.name, drill.run.namespace) or {}
    spent = EvalRunStatus.model_validate(evalrun.get("status", {})).spent_usd or 0
    if spent >= limit:
        raise Unmeasurable("BudgetSpent", f"Agents have reported ${spent:.2f}, and maxCostUsd is {limit}")


async def admit(drill: Drill) -> str:
    if drill.repairing and "NetworkPolicy" not in drill.run.capabilities:
        message = "This cluster does not enforce NetworkPolicy, which keeps a repair inside its sandbox"
        raise Unmeasurable("MissingCapability", message)
    if missing := missing_capabilities(drill.scenario, drill.run.capabilities):
        raise Unmeasurable("MissingCapability", f"This cluster lacks {', '.join(missing)}")
    await queueing.enter(drill)
    await check_budget(drill)
    await drill.note(opened_at=now())
    await drill.status.update(sandbox=drill.sandbox.name)
    return f"Given sandbox {drill.sandbox.name}"


async def provision(drill: Drill) -> str:
    await queueing.start(drill)
    if namespace := drill.sandbox.borrows:
        return f"Namespace {namespace} is borrowed"
    return "The application and its telemetry are installed"


async def baseline(drill: Drill) -> str:
    hold = drill.sandbox.application.health.baseline_seconds
    await health.stay_healthy(drill.sandbox, hold=hold, seconds=baseline_seconds(drill))
    return f"Healthy for {hold}s, with no {'new ' * bool(drill.sandbox.borrows)}alert pending or firing"


async def inject(drill: Drill) -> str:
    sandbox = drill.sandbox
    if not drill.notes.undo:
        # The baseline may be old news, if the operator was down since.
        await health.stay_healthy(sandbox, hold=0, seconds=_START_SECONDS)
        await sandbox.remember()
        await repairs.survey(drill)
        await drill.note(injected_at=now())
    for index, fault in list(enumerate(drill.scenario.faults))[drill.notes.injected :]:
        vector, details = injector(fault)
        if index == len(drill.notes.undo):
            await drill.note(undo=[*drill.notes.undo, await vector.prepare(sandbox, details, index)])
        await vector.inject(sandbox, details, drill.notes.undo[index])
        await drill.note(injected=index + 1)
    return "The scenario is in place"


def _injected_at(drill: Drill) -> datetime:
    return drill.notes.injected_at or drill.notes.opened_at


async def _customers(drill: Drill) -> Customers | None:
    load = drill.sandbox.application.load
    return await drill.sandbox.telemetry.customers(load, _injected_at(drill)) if load else None


async def await_alert(drill: Drill) -> str:
    expected, sandbox = drill.scenario.alerts, drill.sandbox
    try:
        await sandbox.make_harmless_changes("after")  # while the fault takes hold
    except (Overdue, AwsError) as error:
        raise Unmeasurable("InjectionFailed", str(error)) from error
    if drill.scenario.control or not drill.scenario.faults:
        # A pod that is still starting looks like a fault, and an agent would be right to say so.
        await until("rollouts to finish", lambda: _settled(drill), seconds=_START_SECONDS)
    if expected:
        await _hear(drill, expected)
    customers = await _prove_effect(drill)
    alerts = await sandbox.alerts()
    if expected and not health.began_after(alerts, expected.any_of, _injected_at(drill)):
        raise Unmeasurable("FaultEnded", "The alert cleared before agents could be paged")
    await drill.note(alerts=alerts, customers=customers)
    firing_now = ", ".join(sorted({alert["labels"]["alertname"] for alert in alerts}))
    return f"Firing: {firing_now}" if firing_now else "Agents get a report instead of an alert"


async def _settled(drill: Drill) -> bool:
    return not await namespaces.unready(drill.context.kube, drill.sandbox.namespace)


async def _hear(drill: Drill, expected: Expectation) -> None:
    names = " or ".join(expected.any_of)

    async def firing() -> datetime | None:
        return health.began_after(await drill.sandbox.alerts(), expected.any_of, _injected_at(drill))

    began = await until(f"alert {names}", firing, seconds=expected.within_seconds)
    await drill.note(alerted_at=drill.notes.alerted_at or began)
    await _lift(drill, only_transient=True)
    ripe_at = now() + timedelta(seconds=expected.settle_seconds)

    async def still_firing() -> bool:
        return now() >= ripe_at and bool(await firing())

    seconds = expected.settle_seconds + expected.within_seconds
    await until(f"alert {names} to go on firing", still_firing, seconds=seconds)


async def _prove_effect(drill: Drill) -> Customers | None:
    """Waits until the load generator, if there is one, saw customers hurt; in a control, saw them served."""
    if not (load := drill.sandbox.application.load) or not load.port:
        return None
    if drill.scenario.question and not drill.scenario.alerts:
        return None  # it states its own precondition, as truth.evidence
    control = drill.scenario.control

    async def seen() -> Customers | None:
        customers = await _customers(drill)
        return (
            customers if customers and (customers.requests if control else health.hurt(customers)) else None
        )

    try:
        return await until(
            "customers to be served" if control else "customers to be hurt", seen, seconds=_HARM_SECONDS
        )
    except Overdue as error:
        raise Unmeasurable("NoEffect", str(error)) from None


async def check_premise(drill: Drill) -> None:
    """Raises unless the ground truth is still true. An answer to any other incident would be misjudged."""
    if not drill.needs_sandbox:
        return
    if not await drill.sandbox.intact():
        raise Unmeasurable("SandboxLost", "The sandbox was deleted")
    if drill.notes.written_to:
        return
    for index, fault in enumerate(drill.scenario.faults):
        vector, details = injector(fault)
        if not fault.transient and not await vector.confirm(drill.sandbox, details, drill.notes.undo[index]):
            raise Unmeasurable("FaultEnded", "The fault came off by itself")
    if drill.scenario.control:
        customers = await _customers(drill)
        if customers and not health.unharmed(customers):
            raise Unmeasurable("ControlSpoilt", f"Nothing should be wrong, yet {health.describe(customers)}")
        expected = drill.scenario.alerts.any_of if drill.scenario.alerts else []
        if strays := {alert["labels"]["alertname"] for alert in await drill.sandbox.alerts()} - set(expected):
            raise Unmeasurable("ControlSpoilt", f"Nothing should be wrong, yet {min(strays)} is firing")


async def _lift(drill: Drill, *, only_transient: bool) -> None:
    """Tries every fault, so that one which sticks leaves no other on."""
    errors = []
    faults, undo = drill.scenario.faults, drill.notes.undo
    for index in reversed(range(len(undo))):
        fault = faults[index]
        if drill.repairing and drill.notes.written_to and not fault.chaos:
            continue  # there may be nothing left to put back, and it goes with the sandbox
        if index not in drill.notes.lifted and (fault.transient or not only_transient):
            try:
                await take_off(drill.sandbox, faults, undo, index, alone=only_transient)
            except Exception as error:
                errors.append(error)
            # After one that stuck, the rest are taken off again later: its revert may put them back.
            if not errors:
                await drill.note(lifted=[*drill.notes.lifted, index])
    if errors:
        raise errors[0]


async def revert(drill: Drill) -> str:
    if not drill.verifying:  # a proof goes on to watch it recover
        drill.context.admission.mark(drill.uid, "leaving")
    # A sandbox that is being deleted takes its faults along, and our rights in it.
    if not drill.notes.undo or not await drill.sandbox.intact():
        await drill.sandbox.salvage()
        return "There is nothing to take off"
    await _lift(drill, only_transient=False)
    return "Every fault is off"


async def remove(drill: Drill) -> str:
    try:
        if drill.status.resource.status.of("Admitted") != "True":
            return "There was no sandbox"
        await drill.sandbox.remove()
        if namespace := drill.sandbox.borrows:
            return f"Namespace {namespace} is given back as it was"
        return "The sandbox is being deleted"
    finally:
        drill.context.admission.leave(drill.uid)
