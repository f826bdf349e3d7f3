"""Changes as text: `/changes` lists them, and `/changes/ID` shows one."""

import asyncio
import re
from datetime import UTC

from sredrill.gateway import clock
from sredrill.gateway.changes import as_lines, diff
from sredrill.gateway.channels.changes import archive
from sredrill.gateway.channels.changes.archive import Change, Changes, Versions
from sredrill.gateway.channels.kubernetes.policy import RESOURCES
from sredrill.gateway.exchange import Call, Refusal, Reply, text_reply
from sredrill.gateway.sessions import Session

LISTED, MAX_LISTED = 100, 1000
_DURATION = re.compile(r"([0-9]{1,9}[smhdw])+")


async def read(session: Session, call: Call) -> Reply:
    if call.method != "GET":
        raise Refusal(403, "The record of changes is read-only.")
    if session.backends.changes is None:
        return text_reply("Changes are not recorded here.\n", 404)
    found = await archive.changes(session)
    if not (id := call.path.strip("/")):
        return text_reply(_listing(found, call, _since(session, call.param("since"))))
    change = next((each for each in found.changes if each.id == id), None)
    if not change or not (versions := await archive.versions(session, change)):
        return text_reply("There is no change with that id.\n", 404)
    return text_reply(await asyncio.to_thread(_shown, change, versions))


def _since(session: Session, given: str) -> float:
    if not given:
        return 0
    if _DURATION.fullmatch(given):
        return session.now().timestamp() - clock.seconds(given)
    return clock.unix_time(clock.placed(session, [("start", given)])[0][1])


def _is_kind(change: Change, given: str) -> bool:
    """By any name that kubectl takes."""
    names = ({each.plural, *each.aliases.split()} for each in RESOURCES)
    return any({change.kind.lower(), given.lower().partition(".")[0]} <= each for each in names)


def _listing(found: Changes, call: Call, since: float) -> str:
    kind, name, limit = call.param("kind"), call.param("name"), call.param("limit") or str(LISTED)
    if not re.fullmatch("[0-9]{1,4}", limit) or not 1 <= int(limit) <= MAX_LISTED:
        raise Refusal(400, f"Give a limit from 1 to {MAX_LISTED}.")
    chosen = [
        each
        for each in reversed(found.changes)
        if each.at.timestamp() >= since and each.name.startswith(name) and (not kind or _is_kind(each, kind))
    ]
    lines = [_line(each) for each in chosen[: int(limit)]]
    if (more := len(chosen) - len(lines)) > 0:
        lines.append(f"[{more} earlier changes left out. Give a higher limit, a kind or a name.]")
    if found.dropped:
        lines.append(f"[The oldest {found.dropped} changes are no longer kept.]")
    return "".join(f"{line}\n" for line in lines)


def _line(change: Change) -> str:
    what = f"{change.action} {change.kind}/{change.name}"
    line = f"{change.id} {change.at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ} {change.actor} {what}"
    return f"{line}: {', '.join(change.fields)}" if change.fields else line


def _shown(change: Change, versions: Versions) -> str:
    parts = [_line(change) + "\n", diff(f"{change.kind}/{change.name}", versions.before, versions.after)]
    if versions.before and versions.after:  # Otherwise the diff is the whole object.
        parts.append("\n".join(["The earlier version:", *as_lines(versions.before), ""]))
    return "\n".join(parts)
