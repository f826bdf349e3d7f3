"""The bank's database, as the outside uses it: as the superuser, so that the server logs none of it."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg

_QUIET = {
    "application_name": "reporting",
    "log_min_duration_statement": "-1",
    "log_min_messages": "panic",
    "log_lock_waits": "off",
    "track_activities": "off",
    "jit": "off",
    "timezone": "UTC",
}


@asynccontextmanager
async def connect(**settings: str) -> AsyncIterator[asyncpg.Connection]:
    connection = await asyncpg.connect(
        os.environ["DATABASE_URL"],
        password=os.environ["DATABASE_PASSWORD"],
        ssl=False,
        server_settings=_QUIET | settings,
    )
    try:
        yield connection
        await connection.close(timeout=5)
    finally:
        connection.terminate()
