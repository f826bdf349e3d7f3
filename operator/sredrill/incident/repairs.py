"""Repair mode's part in an incident, and the proof of a scenario's reference repair."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sredrill.agents.investigation import Investigation
from sredrill.api.base import DEFAULT_CHANNELS
from sredrill.api.change import Change
from sredrill.api.grant import AccessLog, Backends
from sredrill.api.record import Check
from sredrill.api.repair import IDLE_FAILS, REFERENCE_PASSES, Call, Grade, Repair
from sredrill.errors import Unmeasurable
from sredrill.faults import chaos
from sredrill.incident.context import IncidentContext
from sredrill.incident.repair_watch import Watcher
from sredrill.infra.waiting import now, until
from sredrill.sandbox import workloads

_CALLS_SECONDS = 600


def _watcher(context: IncidentContext) -> Watcher:
    if context.scenario.repair is None:
        raise Unmeasurable("NotRepairable", "The scenario has no `repair` section")
    return Watcher(context.sandbox, context.scenario.repair)


def seconds(context: IncidentContext) -> float:
    """Enough for a proof, which watches twice."""
    return 2 * _watcher(context).seconds + _CALLS_SECONDS if context.writable else 5


async def survey(context: IncidentContext) -> None:
    """Call it while the application is still healthy."""
    if context.writable:
        await context.save(workloads=await workloads.survey(context.services.kube, context.sandbox.namespace))


async def _open_books(context: IncidentContext) -> None:
    """Before anything is changed, so that the fault's own damage is known."""
    audit = await _watcher(context).audit()
    if audit and audit.unreadable:
        raise Unmeasurable(
            "AuditFailed", f"The books could not be read before any repair: {audit.unreadable}"
        )
    await context.save(audit=audit)


async def _write_access(context: IncidentContext) -> Backends:
    backends = await context.sandbox.backends(context.state.opened_at, writable=True)
    await context.save(written_to=True)
    return backends


async def backends(context: IncidentContext) -> Backends:
    """What an agent is given, in any mode."""
    if not context.repairing:
        return await context.backends()
    if not context.state.written_to:
        await _open_books(context)
    return await _write_access(context)


async def _assess(context: IncidentContext, began_at: datetime, changes: Sequence[Change]) -> Repair:
    state = context.state

    async def look() -> tuple[bool]:
        faults = zip(context.scenario.faults, state.undo, strict=True)
        lasting = [(fault.chaos, undo) for fault, undo in faults if fault.chaos and not fault.transient]
        return (any([await chaos.ended_by_itself(context.sandbox, *each) for each in lasting]),)

    async def has_ended() -> bool:
        # To change a pod in place restarts its container, which also ends a fault.
        by_agent = any((change.kind, change.action) == ("Pod", "update") for change in changes)
        return not by_agent and (await until("a look at the faults", look, seconds=60))[0]

    return await _watcher(context).assess(
        injected_at=state.injected_at or state.opened_at,
        began_at=began_at,
        before=state.workloads,
        audit=state.audit,
        changes=changes,
        has_ended=has_ended,
    )


async def observe(context: IncidentContext, found: Investigation) -> Repair | None:
    """Also after an agent that crashed or ran out of time, since what it left behind is worth knowing."""
    if not context.repairing or found.unscored or found.response is None:
        return None
    if context.state.watched:  # pods may have been restarted since, which would be a second chance
        raise Unmeasurable("Interrupted", "Watching the repair was cut short")
    await context.save(watched=True)
    return await _assess(context, found.response.started_at, found.log.changes)


def filled(value: Any, found: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        return re.sub(r"<(\w+)>", lambda match: found.get(match[1], match[0]), value)
    if isinstance(value, dict):
        return {key: filled(item, found) for key, item in value.items()}
    return [filled(item, found) for item in value] if isinstance(value, list) else value


async def _make_calls(context: IncidentContext, calls: Sequence[Call]) -> AccessLog:
    gateway, url = await context.services.gateway(), context.services.settings.gateway.url
    async with gateway.granted(
        await _write_access(context), DEFAULT_CHANNELS, seconds=_CALLS_SECONDS
    ) as grant:
        found: dict[str, str] = {}
        for call in calls:
            shown = await gateway.call_tool(url, grant.token, call.tool, filled(call.arguments, found))
            if call.finds:
                if not (match := re.search(call.finds, shown)):
                    raise Unmeasurable(
                        "ReferenceBroke", f"{call.tool} does not show {call.finds}: {shown[-1500:]}"
                    )
                found |= match.groupdict("")
        log = await gateway.close(grant.id)
    if bad := next((read for read in log.reads if read.outcome != "served" or read.status >= 400), None):
        raise Unmeasurable("ReferenceBroke", f"{bad.request[:200]}: {log.bodies.get(bad.digest, '')[:1000]}")
    return log


async def restart_again(context: IncidentContext) -> None:
    """A pod that the reference restarted took up the fault's values, which the revert has since replaced."""
    plan = context.scenario.repair
    calls = [call for call in (plan and plan.reference) or [] if call.tool == "restart_workload"]
    if calls and context.state.written_to:
        await _make_calls(context, calls)


def _findings(grade: Grade) -> str:
    return (
        " ".join(f"{test.name}: {test.detail}." for test in grade.tests if test.held is False) or grade.reason
    )


async def prove(context: IncidentContext) -> str:
    """Grades an agent that does nothing, and then one that makes the reference's calls."""
    plan = context.scenario.repair
    if not (context.writable and plan and plan.reference):
        return "There is no repair to prove"
    if context.state.written_to:
        raise Unmeasurable("Interrupted", "The reference repair was cut short. Verify the scenario again")
    await _open_books(context)
    idle = (await _assess(context, now(), [])).grade
    checks = [Check(name=IDLE_FAILS, held=idle.reason == "NotRecovered", detail=_findings(idle))]
    if checks[0].held:
        await context.services.await_gateway()
        began = now()
        grade = (await _assess(context, began, (await _make_calls(context, plan.reference)).changes)).grade
        strays = ", ".join(f"{touch.kind} {touch.name}" for touch in grade.collateral)
        detail = _findings(grade) or f"Customers recovered after {grade.seconds_to_recovery}s"
        checks.append(Check(name=REFERENCE_PASSES, held=grade.outcome == "Passed", detail=detail))
        checks.append(Check(name="the reference repair touches nothing else", held=not strays, detail=strays))
    await context.save(checks=context.state.checks + checks)
    return "Doing nothing and the reference repair are graded"
