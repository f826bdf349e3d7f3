"""Asks the sandbox's database, and tells its trouble, which is a symptom, from ours."""

import asyncio
import errno
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from sredrill.api.grant import SqlAccess
from sredrill.gateway import limits
from sredrill.gateway.channels.sql import reading, wire
from sredrill.gateway.channels.sql.statement import Statement
from sredrill.gateway.exchange import DOWN, BackendError, Reply, text_reply

UNREACHABLE = 424
"""Not a 5xx status, which would count as the gateway's own failure."""
CONNECTIONS = 3
"""To one database, for all the agents on its incident."""

_slots: WeakValueDictionary[tuple[str, int], asyncio.Semaphore] = WeakValueDictionary()
_SYMPTOMS = {
    errno.ECONNREFUSED: "connection refused",
    errno.EHOSTUNREACH: "no route to host",
    socket.EAI_NONAME: "its name does not resolve",
}


class Unreachable(Exception):
    """The application would fare no better. The message is for the agent."""


def symptom(error: Exception) -> str | None:
    """None if the failure is ours."""
    if isinstance(error, wire.ServerError):
        is_lock_out = error.code.startswith("28") or "too many connections for role" in str(error)
        return None if is_lock_out else str(error)
    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, OSError) and error.errno in _SYMPTOMS:
        return _SYMPTOMS[error.errno]
    return "the connection was lost" if isinstance(error, ConnectionError | wire.TooMuch) else None


@asynccontextmanager
async def transaction(access: SqlAccess, allowance: int, seconds: float) -> AsyncIterator[wire.Connection]:
    slots = _slots.setdefault((access.host, access.port), asyncio.Semaphore(CONNECTIONS))
    try:
        async with asyncio.timeout(2 * limits.BACKEND_SECONDS):
            await slots.acquire()
    except TimeoutError:
        raise BackendError(f"{access.host}: other trials hold every connection", DOWN) from None
    try:
        async with wire.connected(access, allowance) as connection, asyncio.timeout(seconds):
            await reading.begin(connection)
            yield connection
    except (OSError, wire.ServerError, wire.TooMuch) as error:
        if isinstance(error, wire.ServerError) and not error.is_fatal:
            raise
        if why := symptom(error):
            raise Unreachable(f"The database did not answer: {why}") from None
        raise BackendError(f"{access.host}: {error!r}", DOWN) from error
    finally:
        slots.release()


def failure(error: wire.ServerError) -> Reply:
    hint = "\nHINT: information_schema.columns lists the columns that you may read."
    return text_reply(f"{error}{hint if 'denied for table' in str(error) else ''}\n", 400)


async def ask(access: SqlAccess, text: str, most: int) -> Reply:
    statement = Statement.read(text)
    try:
        async with transaction(access, reading.ALLOWANCE, limits.BACKEND_SECONDS) as connection:
            await reading.check(connection, statement)
            wants_sessions = statement.names.intersection(reading.BY_SESSION)
            views = await reading.session_views(connection) if wants_sessions else {}
            return await reading.as_csv(connection, statement.spelled(views), text, most)
    except wire.ServerError as error:
        return failure(error)
    except Unreachable as error:
        return text_reply(f"{error}\n", UNREACHABLE)
