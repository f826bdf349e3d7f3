"""The step of a proof that shows a scenario's reference repair to work."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sredrill.agents.host import Host
from sredrill.api.base import DEFAULT_CHANNELS
from sredrill.api.call import Call
from sredrill.api.grant import AccessLog
from sredrill.api.record import Check
from sredrill.api.repair import IDLE_FAILS, REFERENCE_PASSES, Grade
from sredrill.environments.repairable import Repairable
from sredrill.errors import Unmeasurable
from sredrill.incident.context import IncidentContext
from sredrill.infra.waiting import now

_CALLS_SECONDS = 600


def seconds(context: IncidentContext) -> float:
    """Enough for a proof, which watches twice."""
    live = context.environment
    return 2 * live.watcher.seconds + _CALLS_SECONDS if isinstance(live, Repairable) else 5


def filled(value: Any, found: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        return re.sub(r"<(\w+)>", lambda match: found.get(match[1], match[0]), value)
    if isinstance(value, dict):
        return {key: filled(item, found) for key, item in value.items()}
    return [filled(item, found) for item in value] if isinstance(value, list) else value


async def _make_calls(live: Repairable, host: Host, calls: Sequence[Call]) -> AccessLog:
    gateway, url = await host.gateway(), host.addresses.url
    async with gateway.granted(await live.write_access(), DEFAULT_CHANNELS, seconds=_CALLS_SECONDS) as grant:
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
    live = context.live
    plan = live.scenario.repair
    calls = [call for call in (plan and plan.reference) or [] if call.tool == "restart_workload"]
    if calls and isinstance(live, Repairable) and context.state.written_to:
        await _make_calls(live, context.services.host, calls)


def _findings(grade: Grade) -> str:
    return (
        " ".join(f"{test.name}: {test.detail}." for test in grade.tests if test.held is False) or grade.reason
    )


async def prove(context: IncidentContext) -> str:
    """Grades an agent that does nothing, and then one that makes the reference's calls."""
    live = context.live
    plan = live.scenario.repair
    if not (isinstance(live, Repairable) and plan and plan.reference):
        return "There is no repair to prove"
    if context.state.written_to:
        raise Unmeasurable("Interrupted", "The reference repair was cut short. Verify the scenario again")
    await live.audit()
    idle = (await live.assess(now(), [])).grade
    checks = [Check(name=IDLE_FAILS, held=idle.reason == "NotRecovered", detail=_findings(idle))]
    if checks[0].held:
        await context.services.host.ready()
        began = now()
        grade = (
            await live.assess(began, (await _make_calls(live, context.services.host, plan.reference)).changes)
        ).grade
        strays = ", ".join(f"{touch.kind} {touch.name}" for touch in grade.collateral)
        detail = _findings(grade) or f"Customers recovered after {grade.seconds_to_recovery}s"
        checks.append(Check(name=REFERENCE_PASSES, held=grade.outcome == "Passed", detail=detail))
        checks.append(Check(name="the reference repair touches nothing else", held=not strays, detail=strays))
    await context.save(checks=context.state.checks + checks)
    return "Doing nothing and the reference repair are graded"
