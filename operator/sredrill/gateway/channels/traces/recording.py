"""Freezes the newest traces, and answers from them as Jaeger's in-memory store does."""

import asyncio
from collections import Counter
from typing import Any, Self

import httpx

from sredrill.api.base import Values
from sredrill.gateway.channels.traces import routes
from sredrill.gateway.channels.traces.search import (
    EXPORT_SECONDS,
    SECOND,
    Search,
    newest_first,
    parent_of,
    service_of,
)
from sredrill.gateway.exchange import NOT_FROZEN, BackendError, Call, Params
from sredrill.gateway.recording import Capture, Recording, Replay

MAX_SPANS = 60_000
_STEP = 30 * SECOND
_NO_LIMIT = 10**6


class Traces(Recording):
    name = "jaeger"
    format_version = 2

    operations: dict[str, list[Values]]
    """By service."""
    traces: list[Values]
    whole_since: int = 0
    """Traces whose spans all began before this Unix microsecond may have been left out."""

    @classmethod
    async def capture(cls, capture: Capture) -> Self | None:
        if not capture.session.backends.jaeger:
            return None
        await capture.wait_for_delivery(EXPORT_SECONDS)
        operations = {
            service: await _listed(capture, "operations", [("service", service)])
            for service in await _listed(capture, "services", [])
        }
        traces, whole_since = await _newest(capture, list(operations))
        found = cls(operations=operations, traces=traces, whole_since=whole_since)
        return await asyncio.to_thread(capture.hider.model, found)

    async def replay(self, replay: Replay) -> Values:
        return {"jaeger": replay.serve(lambda request: asyncio.to_thread(self._answer, request))}

    def _answer(self, request: httpx.Request) -> httpx.Response:
        data = self._data(request.url.path.removeprefix("/api/"), request.url.params)
        return httpx.Response(NOT_FROZEN if data is None else 200, json=routes.envelope(data))

    def _data(self, path: str, params: httpx.QueryParams) -> list[Any] | None:
        """None where traces that were left out could change it. The route has checked the request."""
        match path.split("/"):
            case ["services"]:
                return list(self.operations)
            case ["operations"]:
                return self.operations.get(params["service"], [])
            case ["traces", id]:
                found = [trace for trace in self.traces if trace["traceID"].zfill(32) == id.lower().zfill(32)]
                return found if found or not self.whole_since else None
            case ["traces"]:
                search = Search.parse(params.multi_items(), 0)
                found = newest_first([trace for trace in self.traces if search.spans_in(trace)])
                found = found[: search.limit]
                is_full = (
                    len(found) == search.limit and found[-1]["spans"][0]["startTime"] >= self.whole_since
                )
                return found if is_full or search.start >= self.whole_since else None
            case ["dependencies"]:
                end = int(params["endTs"]) * 1000
                start = end - int(params["lookback"]) * 1000
                return _links(self.traces, start, end) if start >= self.whole_since else None
        return None


async def _listed(capture: Capture, path: str, params: Params) -> list[Any]:
    reply = await routes.read(capture.session, Call(f"/api/{path}", params))
    return list(reply.required("Jaeger", path)["data"])


async def _newest(capture: Capture, services: list[str]) -> tuple[list[Values], int]:
    """With `whole_since`. It asks Jaeger itself, because the route's limits are an agent's."""
    backends = capture.session.backends
    began, at = (round(moment.timestamp() * SECOND) for moment in (backends.since, capture.at))
    traces: dict[str, Values] = {}
    end, spans = at, 0
    while end >= 0 and spans < MAX_SPANS:
        start = end - _STEP if end - _STEP > began else 0
        for service in services:
            query = dict(Search(service, start, end, limit=_NO_LIMIT).params())
            try:
                reply = await capture.http.get(f"{backends.jaeger}/api/traces", params=query)
                found = reply.raise_for_status().json()["data"] or []
            except httpx.HTTPError as error:
                raise BackendError(f"Jaeger: {error!r}") from error
            for trace in found:
                if trace["traceID"] not in traces and (kept := _as_at(trace, at)):
                    traces[trace["traceID"]] = kept
                    spans += len(kept["spans"])
        end = start - 1
    return list(traces.values()), end + 1


def _as_at(trace: Values, at: int) -> Values | None:
    """A span is exported when it ends, so one that was still open had not been seen."""
    spans = [span for span in trace["spans"] if span["startTime"] + span["duration"] <= at]
    processes = {span["processID"]: trace["processes"][span["processID"]] for span in spans}
    return routes.shown(trace | {"spans": spans, "processes": processes}) if spans else None


def _links(traces: list[Values], start: int, end: int) -> list[Values]:
    calls: Counter[tuple[str, str]] = Counter()
    for trace in traces:
        if any(start < span["startTime"] < end for span in trace["spans"]):
            services = {span["spanID"]: service_of(trace, span) for span in trace["spans"]}
            for span in trace["spans"]:
                caller, called = services.get(parent_of(span)), service_of(trace, span)
                if caller and caller != called:
                    calls[caller, called] += 1
    return [
        {"parent": parent, "child": child, "callCount": count} for (parent, child), count in calls.items()
    ]
