"""What every write shares: it runs alone, it runs to its end, and it leaves a diff."""

import asyncio
import difflib
import hmac
import json
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import yaml

from sredrill.api.change import Change, WriteAccess
from sredrill.gateway import limits
from sredrill.gateway.exchange import Refusal
from sredrill.gateway.sessions import ENDED, Session

T = TypeVar("T")

UNCONFIRMED = "# Sent, but the backend did not confirm it.\n"
_COMPARED_LINES = 3000
"""difflib is quadratic, so longer texts are shown whole."""


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" * ("\n" in text))
)


def access(session: Session) -> WriteAccess:
    if session.backends.writes is None:
        raise Refusal(403, "Your access is read-only.")
    return session.backends.writes


async def alone(session: Session, write: Callable[[], Awaitable[T]]) -> T:
    """A client that hangs up does not stop the write, which would then go unrecorded."""

    async def in_turn() -> T:
        async with session.writing:
            if not session.is_open:
                raise Refusal(401, ENDED)
            size = sum(len(change.diff) for change in session.changes)
            if len(session.changes) >= limits.CHANGES or size >= limits.DIFF_BYTES:
                raise Refusal(
                    429,
                    f"You may make {limits.CHANGES} changes, of {limits.DIFF_BYTES // limits.MIB} MiB in "
                    "all, and they are used up.",
                )
            return await write()

    access(session)
    return await asyncio.shield(in_turn())


def record(session: Session, **change: Any) -> None:
    """Takes the fields of a `Change`, apart from its time."""
    session.changes.append(Change(at=session.settings.now(), **change))


def digest(session: Session, content: Any) -> str:
    """Keyed, or a short password could be guessed from it."""
    if content is None:
        return ""
    key = access(session).kubernetes_token.encode()
    return hmac.new(key, json.dumps(content, sort_keys=True).encode(), "sha256").hexdigest()[:16]


def diff(label: str, before: Any, after: Any) -> str:
    """Of two texts, or of JSON data as YAML. None is a thing that does not exist."""
    old, new = as_lines(before), as_lines(after)
    names = ["/dev/null" if side is None else label for side in (before, after)]
    if old != new and max(len(old), len(new)) > _COMPARED_LINES:
        lines = [f"--- {names[0]}", f"+++ {names[1]}", f"@@ -1,{len(old)} +1,{len(new)} @@"]
        lines += [f"-{line}" for line in old] + [f"+{line}" for line in new]
    else:
        lines = list(difflib.unified_diff(old, new, names[0], names[1], lineterm=""))
    return "".join(f"{line}\n" for line in lines)


def as_lines(value: Any) -> list[str]:
    if value is None:
        return []
    text = value if isinstance(value, str) else yaml.dump(value, Dumper=_Dumper, width=1000)
    return text.removesuffix("\n").split("\n")


def by_name(items: Any) -> dict[str, Any] | None:
    """A list whose members Kubernetes tells apart by name, such as containers. None for anything else."""
    if not isinstance(items, list) or not all(isinstance(item, dict) and "name" in item for item in items):
        return None
    named = {str(item["name"]): item for item in items}
    return named if len(named) == len(items) else None


def fields(before: Any, after: Any, path: str = "") -> list[str]:
    """Where two objects differ, such as spec.containers[web].image."""
    if before == after:
        return []
    if path.endswith(("annotations", "labels")):  # The first and the last of them are no different.
        before, after = before or {}, after or {}
    form = f"{path}.{{}}" if path else "{}"
    if (old := by_name(before)) is not None and (new := by_name(after)) is not None:
        before, after, form = old, new, f"{path}[{{}}]"
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return [path]
    start, _, end = form.rpartition("{}")
    found = [
        field
        for key in before | after
        for field in fields(before.get(key), after.get(key), f"{start}{key}{end}")
    ]
    return found or [path]
