"""Freezes every line that Loki has of the incident, also of pods that are gone, and answers from them."""

import asyncio
import heapq
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal
from itertools import islice
from typing import Self

import httpx

from sredrill.api.base import Data, Values
from sredrill.gateway import clock, harness_words
from sredrill.gateway.channels.logs import logql
from sredrill.gateway.channels.logs.logql import Invalid, Labels, Query, Unsupported
from sredrill.gateway.channels.logs.loki import SECOND, nanoseconds
from sredrill.gateway.exchange import NOT_FROZEN, BackendError
from sredrill.gateway.recording import MAX_BYTES, Capture, Recording, Replay, too_large

# Loki's defaults, which our chart keeps.
MAX_LINES = 5000
_MAX_SERIES = 500
_MAX_POINTS = 11_000

_MAX_COUNTS = 10**6
_EVERY_STREAM = '{namespace=~".+"}'
_SHIPPING_SECONDS = 5
_CLOCKS_DIFFER = timedelta(hours=1)
_UNSUPPORTED = (
    "This Loki cannot answer that. It has selectors, line filters, json, label filters, count_over_time, "
    "rate and sum.\n"
)

_Entry = tuple[int, str, Labels]
_Series = tuple[tuple[str, str], ...]


class Stream(Data):
    labels: Labels
    entries: list[_Entry]
    """Unix nanoseconds, the line, and structured metadata such as `detected_level`."""


class Logs(Recording):
    name = "loki"
    format_version = 2

    buildinfo: Values
    streams: list[Stream]

    @classmethod
    async def capture(cls, capture: Capture) -> Self | None:
        if not capture.session.backends.loki:
            return None
        await capture.wait_for_delivery(_SHIPPING_SECONDS)
        found = cls(buildinfo=await _get(capture, "status/buildinfo"), streams=await _streams(capture))
        return await asyncio.to_thread(capture.hider.model, found)

    async def replay(self, replay: Replay) -> Values:
        return {"loki": replay.serve(lambda request: asyncio.to_thread(self._answer, request))}

    def _answer(self, request: httpx.Request) -> httpx.Response:
        endpoint = request.url.path.removeprefix("/loki/api/v1/")
        if endpoint == "status/buildinfo":
            return httpx.Response(200, json=self.buildinfo)
        try:
            data = _data(self.streams, endpoint, request.url.params)
        except Invalid as error:
            return httpx.Response(400, text=str(error))
        except Unsupported:
            return httpx.Response(NOT_FROZEN, text=_UNSUPPORTED)
        if not data and endpoint != "series":  # Loki leaves out an empty list of labels.
            return httpx.Response(200, json={"status": "success"})
        return httpx.Response(200, json={"status": "success", "data": data})


async def _get(capture: Capture, path: str, **params: str | int) -> Values:
    backends = capture.session.backends
    # Without the flag, structured metadata could not be told from a stream's labels.
    headers = {"x-scope-orgid": backends.namespace, "x-loki-response-encoding-flags": "categorize-labels"}
    try:
        reply = await capture.http.get(f"{backends.loki}/loki/api/v1/{path}", params=params, headers=headers)
        return dict(reply.raise_for_status().json())
    except httpx.HTTPError as error:
        raise BackendError(f"Loki: {error!r}") from error


async def _streams(capture: Capture) -> list[Stream]:
    start = nanoseconds((capture.session.backends.since - _CLOCKS_DIFFER).isoformat())
    end = nanoseconds(capture.at.isoformat()) + 1
    streams: dict[_Series, list[_Entry]] = defaultdict(list)
    size = 0
    while start < end:
        found = await _get(
            capture,
            "query_range",
            query=_EVERY_STREAM,
            start=start,
            end=end,
            limit=MAX_LINES,
            direction="forward",
        )
        page = [
            (each["stream"], (int(at), line, more[0].get("structuredMetadata", {}) if more else {}))
            for each in found["data"]["result"]
            for at, line, *more in each["values"]
        ]
        # A full page may end among lines that have the same time, so the next page begins with those.
        following = max(entry[0] for _, entry in page) if len(page) >= MAX_LINES else end
        if following == start:
            raise BackendError(f"Loki has over {MAX_LINES} lines with the same time")
        for labels, entry in page:
            if entry[0] < following and not harness_words.find_in([labels, entry]):
                streams[_series(labels)].append(entry)
                size += len(entry[1])
        if size > MAX_BYTES:
            raise too_large("Loki's data")
        start = following
    return [
        Stream(labels=dict(labels), entries=sorted(entries, key=lambda entry: entry[0]))
        for labels, entries in sorted(streams.items())
    ]


def _series(labels: Labels) -> _Series:
    return tuple(sorted(labels.items()))


def _data(streams: list[Stream], endpoint: str, params: httpx.QueryParams) -> object:
    """The route has given every time in nanoseconds."""
    start, end = (int(params.get(name) or params["time"]) for name in ("start", "end"))
    if end < start:
        raise Invalid("end timestamp must not be before or equal to start time")
    match endpoint.split("/"):
        case ["labels"]:
            return sorted({name for each in _selected(streams, params, "query") for name in each.labels})
        case ["label", name, "values"]:
            return sorted({each.labels.get(name, "") for each in _selected(streams, params, "query")} - {""})
        case ["series"]:
            found = (each for each in _selected(streams, params, "match[]") if each.entries)
            return [
                each.labels for each in found if each.entries[0][0] <= end and start <= each.entries[-1][0]
            ]
        case ["query" | "query_range"]:
            query = logql.parse(params.get("query", ""))
            streams = [each for each in streams if query.selects(each.labels)]
            if endpoint == "query_range" and query.function:
                series = _counts(streams, query, _steps(start, end, params.get("step", "")))
                result: list[Values] = [
                    {"metric": dict(labels), "values": points} for labels, points in series
                ]
                return {"resultType": "matrix", "result": result}
            if endpoint == "query_range":
                return {"resultType": "streams", "result": _lines(streams, query, start, end, params)}
            if query.function:
                series = _counts(streams, query, range(end, end + 1))
                result = [{"metric": dict(labels), "value": points[0]} for labels, points in series]
                return {"resultType": "vector", "result": result}
            raise Invalid(
                "log queries are not supported as an instant query type, please change your query to a range "
                "query type"
            )
    raise Unsupported


def _selected(streams: list[Stream], params: httpx.QueryParams, name: str) -> list[Stream]:
    texts = [text for text in params.get_list(name) if text]
    try:
        queries = [logql.parse(text) for text in texts]
    except Invalid:
        raise Unsupported from None  # These endpoints take some selectors that a query does not, such as {}.
    if any(query.stages or query.function for query in queries):
        raise Unsupported
    return [each for each in streams if not queries or any(query.selects(each.labels) for query in queries)]


def _kept(streams: list[Stream], query: Query, start: int, end: int, backward: bool) -> Iterator[_Entry]:
    """From `start` to just before `end`, in order, each with all of its labels."""

    def entries(stream: Stream) -> Iterator[_Entry]:
        for at, line, metadata in reversed(stream.entries) if backward else stream.entries:
            if start <= at < end:
                yield at, line, stream.labels | metadata

    merged = heapq.merge(*map(entries, streams), key=lambda entry: entry[0], reverse=backward)
    return (entry for entry in merged if query.keeps(entry[1], entry[2]))


def _lines(
    streams: list[Stream], query: Query, start: int, end: int, params: httpx.QueryParams
) -> list[Values]:
    limit, direction = params.get("limit") or "100", (params.get("direction") or "backward").lower()
    if not re.fullmatch(r"\+?0*[1-9][0-9]{0,18}", limit):
        raise Invalid("limit must be a positive value")
    if int(limit) > MAX_LINES:
        raise Invalid(
            f"max entries limit per query exceeded, limit > max_entries_limit_per_query ({MAX_LINES})"
        )
    if direction not in ("backward", "forward"):
        raise Invalid("invalid direction")
    if params.get("interval"):
        raise Unsupported
    found = defaultdict(list)
    for at, line, labels in islice(_kept(streams, query, start, end, direction == "backward"), int(limit)):
        found[_series(labels)].append([str(at), line])
    return [{"stream": dict(labels), "values": values} for labels, values in sorted(found.items())]


def _steps(start: int, end: int, given: str) -> range:
    """Loki widens the span to whole steps since 1970."""
    if not re.fullmatch(r"([0-9]{1,9}(ms|[smhdw]))*|[0-9]{1,9}(\.[0-9]{1,3})?", given):
        raise Unsupported
    step = round(1000 * (clock.seconds(given) if given else max((end - start) // SECOND // 250, 1))) * 10**6
    if not step:
        raise Invalid("zero or negative query resolution step widths are not accepted")
    if (end - start) // step > _MAX_POINTS:
        raise Invalid("exceeded maximum resolution of 11,000 points per time series")
    return range(start - start % step, end + step, step)


def _counts(streams: list[Stream], query: Query, steps: range) -> list[tuple[_Series, list[object]]]:
    """A window holds its end and not its start, and one without lines gives no point."""
    span = round(query.seconds * 1000) * 10**6
    times = defaultdict(list)
    for at, _, labels in _kept(streams, query, steps[0] - span + 1, steps[-1] + 1, backward=False):
        if "__error__" in labels:
            raise Unsupported  # Loki fails, unless it found that it need not parse the line.
        names = labels if query.sum_by is None else query.sum_by
        times[_series({name: labels[name] for name in names if labels.get(name)})].append(at)
    if len(times) > _MAX_SERIES or len(times) * len(steps) > _MAX_COUNTS:
        raise Unsupported

    def points(found: list[int]) -> list[object]:
        counts = ((at, bisect_right(found, at) - bisect_right(found, at - span)) for at in steps)
        divisor = query.seconds if query.function == "rate" else 1
        return [[at // 10**6 / 1000, f"{Decimal(str(n / divisor)).normalize():f}"] for at, n in counts if n]

    return [(labels, shown) for labels, found in sorted(times.items()) if (shown := points(found))]
