"""A copy of the records that can be filtered. SQLite holds it, since Python's rows would take ten times the
memory, and a scan of them would hold up every other trial."""

import csv
import io
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from weakref import finalize

from sredrill.gateway import harness_words
from sredrill.gateway.exchange import Refusal

TIME = "at"


class Malformed(Exception):
    """What was served is not CSV of the agreed shape."""


@dataclass(frozen=True)
class Query:
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """A row must have one of the values in each of these columns."""
    since: float | None = None
    until: float | None = None
    """Unix times, both included."""
    columns: Sequence[str] = ()
    offset: int = 0
    limit: int | None = None


@dataclass(frozen=True)
class Page:
    csv: bytes
    rows: int
    total: int
    """Of the rows that match, on all pages."""


class Table:
    """Its methods block, so call them in a thread."""

    def __init__(self) -> None:
        self.columns: list[str] = []
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._lock = threading.Lock()
        finalize(self, self._database.close)

    def extend(self, lines: bytes) -> None:
        """Adds whole lines, of which the very first is the header. Do not use the table after `Malformed`."""
        text = io.TextIOWrapper(io.BytesIO(lines), encoding="utf-8", errors="replace", newline="")
        rows: Iterator[list[str]] = filter(None, csv.reader(text, strict=True))
        if harness_words.find(lines.decode("latin-1")):
            rows = (row for row in rows if not harness_words.find(",".join(row)))
        try:
            with self._lock, self._database:
                if not self.columns:
                    self._create(next(rows, []))
                at, marks = self.columns.index(TIME), ",?" * len(self.columns)
                timed = ((_unix_time(row[at]), *row) for row in rows)
                self._database.executemany(f"INSERT INTO records VALUES (?{marks})", timed)
        except (csv.Error, sqlite3.Error, IndexError, ValueError) as error:
            raise Malformed(repr(error)) from error

    def _create(self, header: list[str]) -> None:
        if TIME not in header or len(set(header)) < len(header):
            raise Malformed(f"the header must name each column once, and one of them {TIME!r}")
        # Columns go by number, so that no text from outside becomes SQL.
        numbered = ", ".join(f"c{number} TEXT" for number in range(len(header)))
        self._database.execute(f"CREATE TABLE records (time REAL, {numbered})")
        self.columns = header

    def page(self, query: Query, most_bytes: int) -> Page:
        """Ends with a whole row, and has at least one if any is left, so that paging always moves on."""
        names = query.columns or self.columns
        condition, values = self._condition(query)
        chosen, matching = ", ".join(map(self._column, names)), f"FROM records WHERE {condition}"
        written = _Written()
        writer = csv.writer(written, lineterminator="\n")
        writer.writerow(names)
        count, span = 0, [-1 if query.limit is None else query.limit, query.offset]
        with self._lock, closing(self._database.cursor()) as cursor:
            (total,) = cursor.execute(f"SELECT count(*) {matching}", values).fetchone()
            cursor.execute(f"SELECT {chosen} {matching} ORDER BY rowid LIMIT ? OFFSET ?", values + span)
            for row in cursor:
                size = writer.writerow(row)
                if count and len(written.content) > most_bytes:
                    del written.content[-size:]
                    break
                count += 1
        return Page(bytes(written.content), count, total)

    def _condition(self, query: Query) -> tuple[str, list[object]]:
        terms: list[str] = ["1"]
        values: list[object] = []
        for name, allowed in query.where.items():
            terms.append(f"{self._column(name)} IN ({','.join('?' * len(allowed))})")
            values += [each.encode(errors="replace").decode() for each in allowed]
        for term, bound in (("time >= ?", query.since), ("time <= ?", query.until)):
            if bound is not None:
                terms.append(term)
                values.append(bound)
        return " AND ".join(terms), values

    def _column(self, name: str) -> str:
        if name not in self.columns:
            raise Refusal(400, f"There is no such column. The columns are {', '.join(self.columns)}.")
        return f"c{self.columns.index(name)}"


class _Written:
    """A file for `csv.writer` that counts in bytes."""

    def __init__(self) -> None:
        self.content = bytearray()

    def write(self, text: str) -> int:
        self.content += (encoded := text.encode())
        return len(encoded)


def _unix_time(text: str) -> float:
    if not (moment := datetime.fromisoformat(text)).tzinfo:
        moment = moment.replace(tzinfo=UTC)
    return moment.timestamp()
