"""Prometheus's samples, taken by remote read and kept as remote-write requests.

Unlike a query, this carries staleness markers, without which a deleted pod would seem to live five minutes
longer. A read's result and a write's request are the same protobuf message: a list of series in field 1.
"""

from datetime import datetime
from typing import Any

import cramjam
import httpx
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessages

from sredrill.gateway.recording import MAX_BYTES, Hiding, damaged, too_large

HEADERS = {"content-type": "application/x-protobuf", "content-encoding": "snappy"}
_WINDOW_MS = 5 * 60_000
"""Prometheus refuses samples that are an hour behind its newest, so series go in side by side."""
_MATCHES_PATTERN = 2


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


def _packed(items: list[bytes]) -> bytes:
    return bytes(cramjam.snappy.compress_raw(_Items(items=items).SerializeToString()))


async def take(
    http: httpx.AsyncClient, url: str, since: datetime, until: datetime, hider: Hiding
) -> list[bytes]:
    every_series = _Matcher(type=[_MATCHES_PATTERN], name=["__name__"], value=[".+"]).SerializeToString()
    first, last = int(since.timestamp() * 1000), round(until.timestamp() * 1000)
    requests, size = [], 0
    for start in range(first, last + 1, _WINDOW_MS):
        query = _Query(start=[start], end=[min(last, start + _WINDOW_MS - 1)], matchers=[every_series])
        body = _packed([query.SerializeToString()])
        response = await http.post(f"{url}/api/v1/read", content=body, headers=HEADERS, timeout=60)
        results = bytes(cramjam.snappy.decompress_raw(response.raise_for_status().content))
        # A series goes whole, since with a label blanked it could collide with another.
        kept = [
            series
            for result in _Items.FromString(results).items
            for series in _Items.FromString(result).items
            if not hider.finds(b"".join(_Items.FromString(series).items))
        ]
        if kept:
            requests.append(_packed(kept))
            if (size := size + sum(map(len, kept))) > MAX_BYTES:
                raise too_large("Prometheus's data")
    return requests


def check(requests: list[bytes]) -> None:
    try:
        size = sum(cramjam.snappy.decompress_raw_len(each) for each in requests)
    except cramjam.DecompressionError:
        raise damaged("Prometheus's data is not compressed by snappy") from None
    if size > MAX_BYTES:
        raise too_large("Prometheus's data")
