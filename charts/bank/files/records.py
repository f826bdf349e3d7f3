"""The card network's settlement records, which are only ever added to."""

import csv
import io
import time
from bisect import bisect_right
from datetime import UTC, datetime

import people
from books import Json

COLUMNS = (
    "id",
    "at",
    "kind",
    "reference",
    "customer",
    "merchant",
    "order_id",
    "amount",
    "currency",
    "rate",
    "original",
)
_PAGE = 100


class Records:
    def __init__(self) -> None:
        self.csv = bytearray(",".join(COLUMNS).encode() + b"\n")
        self._last = 0
        self._clearing: list[Json] = []

    def begin_with(self, rows: bytes, last: int, clearing: list[Json]) -> None:
        self.csv += rows
        self._last, self._clearing = last, clearing

    def add(self, fields: Json, at: float | None = None) -> Json:
        self._last += 1
        moment = datetime.fromtimestamp(at or time.time(), UTC).isoformat(timespec="milliseconds")
        record: Json = {name: fields.get(name) for name in COLUMNS}
        record |= {"id": self._last, "at": moment.replace("+00:00", "Z")}
        record["rate"] = record["rate"] or people.RATES.get(str(record["currency"]), "1")
        line = io.StringIO()
        csv.writer(line, lineterminator="\n").writerow(record.values())
        self.csv += line.getvalue().encode(errors="replace")
        if record["kind"] not in ("authorisation", "topup"):
            self._clearing.append(record)
        return record

    def clearing(self, after: int) -> list[Json]:
        """What the bank learns of in no other way."""
        start = bisect_right(self._clearing, after, key=lambda record: record["id"])
        return self._clearing[start : start + _PAGE]
