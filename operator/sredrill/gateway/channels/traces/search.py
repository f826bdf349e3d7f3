"""A search for traces, in Jaeger's terms. Times and durations are in microseconds.

Every search is parsed here and written out afresh, so Jaeger and a replay are asked the same valid question.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Self

from sredrill.api.base import Values
from sredrill.gateway.exchange import Params, Refusal

SECOND = 10**6
MAX_TRACES = 500
EXPORT_SECONDS = 6  # OpenTelemetry's SDKs send every 5 seconds, unless they are told otherwise.
_DEFAULT_TRACES = 100
_LATEST = 9 * 10**15  # Jaeger counts nanoseconds in 64 bits.
_UNITS = {"ns": 0.001, "us": 1, "µs": 1, "ms": 1000, "s": SECOND, "m": 60 * SECOND, "h": 3600 * SECOND}
_PART = re.compile(r"([0-9]{1,16}(?:\.[0-9]{1,9})?)(ns|us|µs|ms|s|m|h)")


@dataclass(frozen=True)
class Search:
    """Finds the traces in which one span meets every condition."""

    service: str
    start: int
    end: int
    operation: str = ""
    tags: dict[str, str] = field(default_factory=dict)
    shortest: int = 0
    longest: int = 0
    """0 is no limit."""
    limit: int = _DEFAULT_TRACES

    @classmethod
    def parse(cls, params: Params, now: int) -> Self:
        given = dict(reversed(params))
        if not given.get("service"):
            raise Refusal(400, "Give a service.")
        search = cls(
            service=given["service"],
            start=number(given, "start", 0),
            end=number(given, "end", now),
            operation=given.get("operation", ""),
            tags=_tags(params),
            shortest=_duration(given.get("minDuration", "")),
            longest=_duration(given.get("maxDuration", "")),
            limit=number(given, "limit", _DEFAULT_TRACES),
        )
        if not 1 <= search.limit <= MAX_TRACES:
            raise Refusal(400, f"The limit must be from 1 to {MAX_TRACES}.")
        if 0 < search.longest < search.shortest:
            raise Refusal(400, "The longest duration is below the shortest.")
        return search

    def params(self) -> Params:
        return [
            ("service", self.service),
            ("operation", self.operation),
            ("tags", json.dumps(self.tags)),
            ("start", str(self.start)),
            ("end", str(self.end)),
            ("minDuration", f"{self.shortest}us"),
            ("maxDuration", f"{self.longest}us"),
            ("limit", str(self.limit)),
        ]

    def spans_in(self, trace: Values) -> list[Values]:
        """Those that meet the conditions."""
        return [
            span
            for span in trace["spans"]
            if service_of(trace, span) == self.service
            and self.operation in ("", span["operationName"])
            and self.start <= span["startTime"] <= self.end
            and self.shortest <= span["duration"] <= (self.longest or _LATEST)
            and (not self.tags or self.tags.items() <= _searchable(trace, span))
        ]


def service_of(trace: Values, span: Values) -> str:
    return str(trace["processes"][span["processID"]]["serviceName"])


def parent_of(span: Values) -> str | None:
    return next((each["spanID"] for each in span["references"] or [] if each["refType"] == "CHILD_OF"), None)


def text_of(tag: Values) -> str:
    return tag["value"] if isinstance(tag["value"], str) else json.dumps(tag["value"])


def newest_first(traces: list[Values]) -> list[Values]:
    """Jaeger dates a trace by the span that reached it first, which is the first in its list."""
    return sorted(traces, key=lambda trace: (trace["spans"][0]["startTime"], trace["traceID"]), reverse=True)


def number(given: dict[str, str], name: str, default: int) -> int:
    if not given.get(name):
        return default
    if not re.fullmatch(r"[0-9]{1,19}", given[name]):
        raise Refusal(400, f"{name} must be a whole number.")
    return min(int(given[name]), _LATEST)


def _searchable(trace: Values, span: Values) -> set[tuple[str, str]]:
    logged = [each for entry in span["logs"] or [] for each in entry["fields"]]
    tags = [*(span["tags"] or []), *(trace["processes"][span["processID"]]["tags"] or []), *logged]
    return {(tag["key"], text_of(tag)) for tag in tags}


def _duration(text: str) -> int:
    if text not in ("", "0") and _PART.sub("", text):
        raise Refusal(400, "Give a duration with its unit, such as 250ms or 1.5s.")
    return min(round(sum(float(count) * _UNITS[unit] for count, unit in _PART.findall(text))), _LATEST)


def _tags(params: Params) -> dict[str, str]:
    pairs = [text.split(":", 1) for name, text in params if name == "tag"]
    try:
        tags = dict(pairs)
        for name, text in params:
            if name == "tags" and text:
                tags |= json.loads(text).items()
        if all(isinstance(value, str) for value in tags.values()):
            return tags
    except (ValueError, AttributeError, RecursionError):
        pass
    raise Refusal(400, 'Give tags as tag=KEY:VALUE, or as tags={"KEY":"VALUE"} with every value in quotes.')
