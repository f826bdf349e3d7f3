"""Prometheus's samples, taken by remote read and kept as remote-write requests.

Unlike a query, this carries staleness markers, without which a deleted pod would seem to live five minutes
longer. A read's result and a write's request are the same protobuf message: a list of series in field 1.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import cramjam
import httpx
import numpy as np
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessages
from numpy.typing import NDArray

from sredrill.gateway.recording import MAX_BYTES, Hiding, damaged, too_large

HEADERS = {"content-type": "application/x-protobuf", "content-encoding": "snappy"}
_WINDOW_MS = 5 * 60_000
"""Of one request. A past's stretch is no longer, so it lies whole in the first."""
_MATCHES_PATTERN = 2
_STALE = 0x7FF0000000000002
"""The NaN by which Prometheus marks a series as ended."""

Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Series:
    labels: dict[str, str]
    times: Numbers
    """Unix milliseconds."""
    values: Numbers
    """NaN where it is absent."""

    @property
    def name(self) -> str:
        return self.labels.get("__name__", "")


def _message(kind: str, **fields: int) -> Any:
    """A class for a message whose fields are numbered from 1. Each is a list, and others are kept unread."""
    file = FileDescriptorProto(name=kind)
    described = file.message_type.add(name=kind).field
    for number, (name, type) in enumerate(fields.items(), 1):
        described.add(name=name, number=number, type=type, label=Field.LABEL_REPEATED)
    return GetMessages([file], DescriptorPool())[kind]


_Items = _message("Items", items=Field.TYPE_BYTES)
"""A request's queries, a response's results, their series, and a series' labels are each in field 1."""
_Query = _message("Query", start=Field.TYPE_INT64, end=Field.TYPE_INT64, matchers=Field.TYPE_BYTES)
_Matcher = _message("Matcher", type=Field.TYPE_INT64, name=Field.TYPE_STRING, value=Field.TYPE_STRING)
_Series = _message("Series", labels=Field.TYPE_BYTES, samples=Field.TYPE_BYTES)
_Label = _message("Label", name=Field.TYPE_STRING, value=Field.TYPE_STRING)
_Sample = _message("Sample", value=Field.TYPE_DOUBLE, time=Field.TYPE_INT64)
_ENCODED_SAMPLE = np.dtype([("head", "S3"), ("value", "<u8"), ("tag", "S1"), ("time", "u1", 6)])
"""A series' field 2. Times until the year 2109 fit a varint of six bytes, so all samples have one size."""


def _packed(items: list[bytes]) -> bytes:
    return bytes(cramjam.snappy.compress_raw(_Items(items=items).SerializeToString()))


def span(since: datetime, until: datetime) -> tuple[int, int]:
    return int(since.timestamp() * 1000), round(until.timestamp() * 1000)


async def read(http: httpx.AsyncClient, url: str, first: int, last: int) -> list[bytes]:
    """Every series, still encoded, with its samples between those milliseconds."""
    every_series = _Matcher(type=[_MATCHES_PATTERN], name=["__name__"], value=[".+"]).SerializeToString()
    body = _packed([_Query(start=[first], end=[last], matchers=[every_series]).SerializeToString()])
    response = await http.post(f"{url}/api/v1/read", content=body, headers=HEADERS, timeout=60)
    results = unpacked([response.raise_for_status().content])
    return [series for result in results for series in _Items.FromString(result).items]


async def take(
    http: httpx.AsyncClient, url: str, since: datetime, until: datetime, hider: Hiding
) -> list[bytes]:
    first, last = span(since, until)
    requests, size = [], 0
    for start in range(first, last + 1, _WINDOW_MS):
        # A series goes whole, since with a label blanked it could collide with another.
        kept = [
            series
            for series in await read(http, url, start, min(last, start + _WINDOW_MS - 1))
            if not hider.finds(b"".join(_Items.FromString(series).items))
        ]
        if kept:
            requests.append(_packed(kept))
            if (size := size + sum(map(len, kept))) > MAX_BYTES:
                raise too_large("Prometheus's data")
    return requests


def unpacked(messages: Iterable[bytes]) -> Iterator[bytes]:
    for message in messages:
        yield from _Items.FromString(bytes(cramjam.snappy.decompress_raw(message))).items


def parsed(encoded: Iterable[bytes], since: datetime, until: datetime) -> list[Series]:
    """Those that have samples between the two times, with just these."""
    (first, last), found = span(since, until), []
    for series in map(_Series.FromString, encoded):
        points = []
        for sample in map(_Sample.FromString, series.samples):
            if (time := sum(sample.time)) > last:  # each is a list of one, or of none for zero
                break
            if time >= first:
                points.append((time, sum(sample.value)))
        if points:
            labels = {
                "".join(each.name): "".join(each.value) for each in map(_Label.FromString, series.labels)
            }
            found.append(Series(labels, *np.array(points, dtype=float).T))
    return found


def request(batch: list[Series]) -> bytes:
    return _packed([_encoded(series) for series in batch])


def _encoded(series: Series) -> bytes:
    """The samples are laid out by numpy, as protobuf would take seconds over a day of them."""
    points = np.empty(len(series.times), _ENCODED_SAMPLE)
    points["head"], points["tag"] = b"\x12\x10\x09", b"\x10"
    points["value"] = np.where(np.isnan(series.values), _STALE, series.values.view(np.uint64))
    times = series.times.astype(np.int64)
    for place in range(6):
        points["time"][:, place] = (times >> 7 * place) & 0x7F | (0x80 if place < 5 else 0)
    labels = [
        _Label(name=[key], value=[text]).SerializeToString() for key, text in sorted(series.labels.items())
    ]
    return bytes(_Items(items=labels).SerializeToString()) + points.tobytes()


def check(requests: list[bytes]) -> None:
    try:
        size = sum(cramjam.snappy.decompress_raw_len(each) for each in requests)
    except cramjam.DecompressionError:
        raise damaged("Prometheus's data is not compressed by snappy") from None
    if size > MAX_BYTES:
        raise too_large("Prometheus's data")
