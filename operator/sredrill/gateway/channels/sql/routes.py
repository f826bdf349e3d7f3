"""`/sql`: one statement in, and CSV out."""

import asyncio
from dataclasses import replace
from weakref import WeakKeyDictionary

from sredrill.gateway import harness_words, limits
from sredrill.gateway.channel import Request
from sredrill.gateway.channels.sql import live, reading, sources
from sredrill.gateway.channels.sql.statement import QUERY_BYTES, Statement, means_to_change
from sredrill.gateway.exchange import DOWN, NOT_FROZEN, BackendError, Call, Refusal, Reply, text_reply
from sredrill.gateway.intent import Intent
from sredrill.gateway.sessions import Session

REQUEST_BYTES = 2 * QUERY_BYTES
"""A query with room for JSON's escapes."""
STARTING = 202
"""What a replay answers, after a few seconds, until its server is ready."""
_POLLS = 100

_turns: WeakKeyDictionary[Session, asyncio.Lock] = WeakKeyDictionary()


def _query_of(call: Call) -> str:
    """curl labels any body as a form, so the body itself has to tell."""
    if call.body and not call.body.startswith(b"query="):
        return str((call.document() or {}).get("query") or call.body.decode(errors="replace"))
    return dict(call.only("query")).get("query", "")


def intent(query: str) -> Intent:
    if means_to_change(query):
        return Intent("write")
    try:
        return Intent(reads_nothing=sources.reads_nothing(Statement.read(query)))
    except Refusal:  # It is refused again when it is to be run.
        return Intent()


def request(session: Session, call: Call) -> Request:
    query = _query_of(call)
    return Request("sql", f"{call.method} {call.path} {query}", intent=intent(query), limit=REQUEST_BYTES)


async def read(session: Session, call: Call) -> Reply:
    if call.path.strip("/") or call.method not in ("GET", "POST"):
        raise Refusal(404, "Use GET /sql?query=..., or POST /sql with the query as the body.")
    reply = await query(session, _query_of(call), limits.RESPONSE_BYTES)
    if reply.status == reading.CUT:
        most = limits.RESPONSE_BYTES // limits.MIB
        raise Refusal(413, f"The result is larger than {most} MiB. Ask for fewer rows or columns.")
    return reply


async def query(session: Session, text: str, most: int) -> Reply:
    """A trial's queries take turns, so that it cannot hold all the connections that agents share."""
    if not (backend := session.backends.sql):
        raise Refusal(404, "There is no database to query in this investigation.")
    statement = Statement.read(text)
    turn = _turns.setdefault(session, asyncio.Lock())
    try:
        async with asyncio.timeout(2 * limits.BACKEND_SECONDS):
            await turn.acquire()
    except TimeoutError:
        raise Refusal(
            429, "Your queries run one at a time, and earlier ones are not done.", retry=True
        ) from None
    try:
        if isinstance(backend, str):
            reply = await _replayed(session, backend, text, most)
        else:
            reply = await live.ask(backend, text, most)
            await session.meter.pace(len(reply.body))
    finally:
        turn.release()
    if not reply.ok and harness_words.foreign(reply.text, text):  # An error may quote a row.
        reply = text_reply("ERROR: the query failed.\n", reply.status)
    return replace(reply, headers={}, echo=statement.makes_text)


async def _replayed(session: Session, url: str, text: str, most: int) -> Reply:
    body = text.encode(errors="replace")
    for _ in range(_POLLS):
        reply = await session.fetch(url, "/", [("most", str(most))], method="POST", body=body)
        if reply.status > NOT_FROZEN:
            break
        if reply.status != STARTING:
            return reply
    raise BackendError("The replay's PostgreSQL does not answer", DOWN)
