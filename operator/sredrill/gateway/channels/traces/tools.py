"""The tools for traces: a line for each trace that is found, and a line for each span of one."""

import json
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from pydantic import Field

from sredrill.api.base import Values
from sredrill.gateway import clock
from sredrill.gateway.channels.traces import routes
from sredrill.gateway.channels.traces.search import (
    EXPORT_SECONDS,
    SECOND,
    Search,
    parent_of,
    service_of,
    text_of,
)
from sredrill.gateway.exchange import Call, Params
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Failed, Tool

# What exporters add to every span, and what a span's line says in another way.
_UNSAID = ("otel.", "internal.", "telemetry.sdk.")
_SAID = ("error", "service.name", "span.kind")
_OPERATIONS = 60
_DEEPEST = 30


async def _data(session: Session, path: str, params: Params | None = None) -> list[Any]:
    reply = await routes.read(session, Call(f"/api/{path}", params or []))
    if not reply.ok:
        raise Failed(reply.status, reply.json()["errors"][0]["msg"])
    return list(reply.json()["data"])


class FindTraces(Tool):
    """The newest traces in which one span of a service meets every condition. With no arguments, lists the
    services and their operations."""

    channels = ("traces",)
    service: str = ""
    operation: str = ""
    """A span's whole name."""
    errors: bool = False
    """Only spans that failed."""
    tags: list[str] = Field(default=[], max_length=20)
    """Each as KEY=VALUE, such as http.status_code=502."""
    min_duration: str = ""
    """Such as 250ms or 1.5s."""
    max_duration: str = ""
    since: str = ""
    """RFC 3339 or Unix seconds."""
    until: str = ""
    limit: int = Field(default=20, ge=1, le=200)

    async def run(self, session: Session) -> str:
        if not self.service and not self.model_dump(exclude_defaults=True, exclude={"limit"}):
            return await _catalogue(session)
        params = self._params()
        search = routes.search_of(session, params)
        traces = await _data(session, "traces", params)
        if not traces and self.service not in (services := await _data(session, "services")):
            raise Failed(404, f"That service has no traces. These have: {', '.join(services) or 'none'}.")
        lines = [summary(trace, search) for trace in traces]
        return "\n".join(lines + ["[There may be older ones.]"] * (len(lines) == self.limit))

    def _params(self) -> Params:
        if not all("=" in tag for tag in self.tags):
            raise Failed(400, "Give each tag as KEY=VALUE.")
        tags = dict(tag.split("=", 1) for tag in self.tags) | ({"error": "true"} if self.errors else {})
        times = {"start": self.since, "end": self.until}
        return [
            ("service", self.service),
            ("operation", self.operation),
            ("tags", json.dumps(tags)),
            ("minDuration", self.min_duration),
            ("maxDuration", self.max_duration),
            ("limit", str(self.limit)),
            *((name, str(round(clock.unix_time(text) * SECOND))) for name, text in times.items() if text),
        ]


class GetTrace(Tool):
    """One trace as a tree of spans, each with its start after the trace's, its duration and its tags."""

    channels = ("traces",)
    id: str = Field(pattern=r"^[0-9a-fA-F]{1,32}$")
    """From find_traces, or a log line's trace_id. A span arrives a few seconds after it ends."""

    async def run(self, session: Session) -> str:
        (trace,) = await _data(session, f"traces/{self.id}")
        ended = max(span["startTime"] + span["duration"] for span in trace["spans"]) / SECOND
        # A missing span would otherwise read as a call that never arrived. A freeze has waited for them.
        is_fresh = not session.backends.cluster and session.now().timestamp() - ended < EXPORT_SECONDS
        return tree(trace) + "\n[More of its spans may arrive in the next few seconds.]" * is_fresh


async def _catalogue(session: Session) -> str:
    lines = []
    for service in await _data(session, "services"):
        found = await _data(session, "operations", [("service", service)])
        names = list(dict.fromkeys(each["name"] for each in found))
        more = [f"[{len(names) - _OPERATIONS} more]"] * (len(names) > _OPERATIONS)
        lines += [f"{service}:", *(f"  {_text(name)}" for name in names[:_OPERATIONS] + more)]
    return "\n".join(lines)


def summary(trace: Values, search: Search) -> str:
    first = min(trace["spans"], key=lambda span: (span["startTime"], -span["duration"]))
    line = f"{trace['traceID']} {_time(first)} {_named(trace, first)}, {_counts(trace)}"
    match = max(search.spans_in(trace), key=lambda span: span["duration"], default=first)
    return line if match is first else f"{line}; matched {_named(trace, match)}"


def tree(trace: Values) -> str:
    spans = sorted(trace["spans"], key=lambda span: (span["startTime"], -span["duration"]))
    ids = {span["spanID"] for span in spans}
    children = defaultdict(list)
    for index, span in enumerate(spans):
        children[parent_of(span)].append(index)
    lines, seen = [f"{_time(spans[0])}, {_counts(trace)}"], set()
    # Roots first. What is left after them is a circle of parents, which is shown all the same.
    for top in sorted(range(len(spans)), key=lambda index: parent_of(spans[index]) in ids):
        waiting = [(top, 0)]
        while waiting:
            index, depth = waiting.pop()
            if index in seen:
                continue
            seen.add(index)
            span = spans[index]
            offset = _milliseconds(span["startTime"] - spans[0]["startTime"])
            orphan = " [its parent is still open, or was lost]" * (parent_of(span) not in {None, *ids})
            lines.append(f"{'  ' * min(depth, _DEEPEST)}+{offset} {_named(trace, span)}{_tags(span)}{orphan}")
            waiting += [(child, depth + 1) for child in reversed(children[span["spanID"]])]
    return "\n".join(lines)


def _counts(trace: Values) -> str:
    failed = sum(map(_failed, trace["spans"]))
    return f"spans: {len(trace['spans'])}" + f", failed: {failed}" * bool(failed)


def _named(trace: Values, span: Values) -> str:
    name = _text(f"{service_of(trace, span)}: {span['operationName']}")
    return f"{name} {_milliseconds(span['duration'])}{' ERROR' * _failed(span)}"


def _failed(span: Values) -> bool:
    return any(tag["key"] == "error" and text_of(tag) == "true" for tag in span["tags"] or [])


def _tags(span: Values) -> str:
    tags = {tag["key"]: text_of(tag) for tag in span["tags"] or []}
    pairs = sorted(each for each in tags.items() if each[0] not in _SAID and not each[0].startswith(_UNSAID))
    pairs += [(each["key"], text_of(each)) for entry in span["logs"] or [] for each in entry["fields"]]
    return "".join(f" {_text(key)}={_text(value, quoted=' ' in value)}" for key, value in pairs)


def _text(text: str, quoted: bool = False) -> str:
    """Never more than one line, so that a span's text cannot pass for another span."""
    return text if text.isprintable() and not quoted else json.dumps(text, ensure_ascii=False)


def _milliseconds(microseconds: int) -> str:
    return f"{microseconds / 1000:.1f}ms"


def _time(span: Values) -> str:
    moment = datetime.fromtimestamp(min(span["startTime"] / SECOND, 2**33), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
