"""The route and the tool. They take the same arguments, and differ in the size of a page."""

import asyncio
import re
from dataclasses import replace

from pydantic import Field, ValidationError

from sredrill.api.base import Values
from sredrill.gateway import clock, limits
from sredrill.gateway.channels.records import mirror
from sredrill.gateway.channels.records.table import Query
from sredrill.gateway.exchange import Call, Refusal, Reply, problems, text_reply
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Tool

_PAGE_ROWS = 50_000
_NOTE_BYTES = 200
_SPAN = re.compile(r"([0-9]{1,6}[smhdw]){1,5}")
_CSV = "text/csv; charset=utf-8"


class GetRecords(Tool):
    """An outside party's own records, as CSV with a header, oldest first. If more rows match than are shown,
    a last line that begins with # says how to get them."""

    channels = ("records",)
    where: dict[str, str | list[str]] = Field(default_factory=dict)
    """By column, the exact value that a row must have, or a list of values of which it must have one."""
    since: str = ""
    """The earliest time in the column `at`: RFC 3339, Unix seconds, or a span back from now such as 15m."""
    until: str = ""
    """The latest time, written in the same way."""
    columns: list[str] = Field(default_factory=list, max_length=100)
    """The columns to show. Default: all. With fewer, more rows fit."""
    offset: int = Field(default=0, ge=0, le=10**9)
    """How many matching rows to skip."""
    limit: int = Field(default=100, ge=1, le=10**9)

    @classmethod
    def about(cls, session: Session) -> str:
        return f"They are: {session.backends.records.description}" if session.backends.records else ""

    async def run(self, session: Session) -> str:
        return (await self.page(session, self.most_characters)).text

    async def page(self, session: Session, most_bytes: int) -> Reply:
        query = self._query(session)
        table = await mirror.current(session)
        page = await asyncio.to_thread(table.page, query, most_bytes - _NOTE_BYTES)
        await session.meter.pace(len(page.csv))
        reply = Reply(page.csv, content_type=_CSV, headers={"x-total-count": str(page.total)})
        if (following := self.offset + page.rows) >= page.total:
            return reply
        # In the body too, since few clients show headers, and a part must not pass for the whole.
        note = f"# {page.total - following} more rows match. For the next, repeat with offset={following}.\n"
        headers = {**reply.headers, "x-next-offset": str(following)}
        return replace(reply, body=page.csv + note.encode(), headers=headers)

    def _query(self, session: Session) -> Query:
        given = {"start": self.since, "end": self.until}
        times = [(name, repr(_time(text, session))) for name, text in given.items() if text]
        placed = {name: float(text) for name, text in clock.placed(session, times)}
        where = {name: [value] if isinstance(value, str) else value for name, value in self.where.items()}
        return Query(where, placed.get("start"), placed.get("end"), self.columns, self.offset, self.limit)


def _time(text: str, session: Session) -> float:
    if _SPAN.fullmatch(text):
        return session.now().timestamp() - clock.seconds(text)
    return clock.unix_time(text)


async def read(session: Session, call: Call) -> Reply:
    if call.method != "GET":
        raise Refusal(403, "The records are read-only.")
    if call.path == "/about" and (access := session.backends.records):
        table = await mirror.current(session)
        return text_reply(f"{access.description}\nColumns: {', '.join(table.columns)}\n")
    if call.path.strip("/"):
        raise Refusal(404, "There is no such path. Try /records or /records/about.")
    arguments: Values = {"where": {}, "columns": [], "limit": _PAGE_ROWS}
    for name, value in call.params:
        if name == "columns":
            arguments[name] += filter(None, value.split(","))
        elif name in ("since", "until", "offset", "limit"):
            arguments[name] = value
        else:
            arguments["where"].setdefault(name.removeprefix("where."), []).append(value)
    try:
        asked = GetRecords.model_validate(arguments)
    except ValidationError as error:
        raise Refusal(400, problems(error)) from None
    return await asked.page(session, limits.RESPONSE_BYTES)
