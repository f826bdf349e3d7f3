"""A freeze saves every record. A replay serves them as the live server does, so one filter serves both."""

import asyncio
from typing import Self

import httpx

from sredrill.api.base import Values
from sredrill.api.grant import RecordsAccess
from sredrill.gateway.channels.records import mirror
from sredrill.gateway.channels.records.table import Malformed, Query, Table
from sredrill.gateway.recording import Capture, Recording, Replay, damaged

_FILE = "records.csv"


class Records(Recording):
    name = "records"
    format_version = 2
    attachment_names = r"records\.csv"

    description: str

    @classmethod
    async def capture(cls, capture: Capture) -> Self | None:
        if not (access := capture.session.backends.records):
            return None
        table = await mirror.current(capture.session)
        page = await asyncio.to_thread(table.page, Query(until=capture.at.timestamp()), 2 * mirror.MAX_BYTES)
        content = await asyncio.to_thread(capture.hider.content, page.csv)
        found = capture.hider.model(cls(description=access.description))
        return found.model_copy(update={"attachments": {_FILE: content}})

    def check(self) -> None:
        content = self.attachments.get(_FILE, b"")
        if len(content) > mirror.MAX_BYTES or not content.endswith(b"\n"):
            raise damaged(f"served/{_FILE} is missing, cut short or too large")
        try:
            Table().extend(content)
        except Malformed:
            raise damaged(f"served/{_FILE} is not a table of records") from None

    async def replay(self, replay: Replay) -> Values:
        def answer(request: httpx.Request) -> httpx.Response:
            return httpx.Response(200, content=self.attachments[_FILE][int(request.url.params["from"]) :])

        return {"records": RecordsAccess(url=replay.serve(answer), description=self.description)}
