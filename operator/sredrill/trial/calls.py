"""Makes a scenario's reference calls through the gateway, with the tools that an agent has."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sredrill.agents.host import Host
from sredrill.api.base import DEFAULT_CHANNELS
from sredrill.api.call import Call
from sredrill.api.change import Change
from sredrill.api.grant import AccessLog, Backends
from sredrill.errors import Unmeasurable
from sredrill.infra.waiting import Overdue, until

_WORK_SECONDS = 600
_REPEAT_SECONDS = 2
_SHOWN = 1500


@dataclass(frozen=True)
class Made:
    changes: list[Change]
    found: dict[str, str]
    last_reply: str
    counted: list[str]
    """The replies of the calls with `counts`, and of the last call."""


def seconds(calls: Sequence[Call]) -> float:
    """The longest that they can take."""
    return _WORK_SECONDS + sum((call.wait_seconds or 0) + (call.within_seconds or 0) for call in calls)


def filled(value: Any, found: Mapping[str, str]) -> Any:
    if isinstance(value, str):
        return re.sub(r"<(\w+)>", lambda match: found.get(match[1], match[0]), value)
    if isinstance(value, dict):
        return {key: filled(item, found) for key, item in value.items()}
    return [filled(item, found) for item in value] if isinstance(value, list) else value


def excerpt(reply: str) -> str:
    return reply if len(reply) <= _SHOWN else f"{reply[: _SHOWN // 2]} [...] {reply[-_SHOWN // 2 :]}"


def refusal(log: AccessLog) -> str | None:
    """The first request that failed, unless it succeeded when it was repeated."""
    for read in {read.request: read for read in log.reads}.values():
        if read.outcome != "served" or read.status >= 400:
            return f"{read.request[:200]}: {log.bodies.get(read.digest, '')[:1000]}"
    return None


async def make(host: Host, backends: Backends, calls: Sequence[Call], given: Mapping[str, str]) -> Made:
    """`given` is what the calls may write as `<name>` from the start. Raises Unmeasurable if one fails."""
    gateway, found, reply, unmet = await host.gateway(), dict(given), "", None

    replies: list[tuple[Call, str]] = []

    async def succeeds(call: Call) -> bool:
        nonlocal reply
        assert call.tool is not None
        arguments = filled(call.arguments, found)
        reply = await gateway.call_tool(host.addresses.url, grant.token, call.tool, arguments)
        if match := re.search(call.finds or "", reply):
            found.update(match.groupdict(""))
        return match is not None

    async def in_time(call: Call) -> bool:
        if not (within := call.within_seconds):
            return await succeeds(call)
        with suppress(Overdue):
            return await until("a reply", lambda: succeeds(call), seconds=within, every=_REPEAT_SECONDS)
        return False

    async with gateway.granted(backends, DEFAULT_CHANNELS, seconds=seconds(calls)) as grant:
        for number, call in enumerate(calls, 1):
            if call.wait_seconds:
                await asyncio.sleep(call.wait_seconds)
            elif await in_time(call):
                replies.append((call, reply))
            else:
                unmet = f"Call {number}, {call.tool}, does not show {call.finds}: {excerpt(reply)}"
                break
        log = await gateway.close(grant.id)
    if problems := [each for each in (unmet, refusal(log)) if each]:
        raise Unmeasurable("ReferenceBroke", " This failed: ".join(problems))
    return Made(log.changes, found, reply, [text for call, text in replies[:-1] if call.counts] + [reply])
