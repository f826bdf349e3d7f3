"""Prometheus's samples, taken by remote read and kept as remote-write requests.

Unlike a query, this carries staleness markers, without which a deleted pod would seem to live five minutes
longer. A read's result and a write's request are the same protobuf message: a list of series in field 1.
"""

from collections.abc import Iterator
from datetime import datetime

import cramjam
import httpx

from sredrill.gateway.recording import MAX_BYTES, Hiding, damaged, too_large

HEADERS = {"content-type": "application/x-protobuf", "content-encoding": "snappy"}
_WINDOW_MS = 5 * 60_000
"""Prometheus refuses samples that are an hour behind its newest, so series go in side by side."""
_MATCHES_PATTERN = 2
_BYTES = 2


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    return _varint(number << 3 | _BYTES) + _varint(len(value)) + value


def _read_varint(message: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while message[at] & 128:
        number, shift, at = number | (message[at] & 127) << shift, shift + 7, at + 1
    return number | message[at] << shift, at + 1


def _leading(message: bytes) -> Iterator[bytes]:
    """The messages in field 1, which comes first: a response's results, their series, a series' labels."""
    at = 0
    while at < len(message) and message[at] == 1 << 3 | _BYTES:
        size, at = _read_varint(message, at + 1)
        yield message[at : at + size]
        at += size


async def take(
    http: httpx.AsyncClient, url: str, since: datetime, until: datetime, hider: Hiding
) -> list[bytes]:
    every_series = field(1, _MATCHES_PATTERN) + field(2, b"__name__") + field(3, b".+")
    first, last = int(since.timestamp() * 1000), round(until.timestamp() * 1000)
    requests, size = [], 0
    for start in range(first, last + 1, _WINDOW_MS):
        query = field(1, start) + field(2, min(last, start + _WINDOW_MS - 1)) + field(3, every_series)
        body = bytes(cramjam.snappy.compress_raw(field(1, query)))
        response = await http.post(f"{url}/api/v1/read", content=body, headers=HEADERS, timeout=60)
        results = _leading(bytes(cramjam.snappy.decompress_raw(response.raise_for_status().content)))
        # A series goes whole, since with a label blanked it could collide with another.
        kept = [
            field(1, series)
            for result in results
            for series in _leading(result)
            if not hider.finds(b"".join(_leading(series)))
        ]
        if kept:
            requests.append(bytes(cramjam.snappy.compress_raw(b"".join(kept))))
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
