"""One task at a time works on a resource: its daemon, its delete handler or the sweep."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from sredrill.controller import logs

_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


@asynccontextmanager
async def exclusively(kind: str, namespace: str | None, name: str, uid: str) -> AsyncIterator[None]:
    """Kopf starts a delete handler before the daemon has stopped."""
    async with _locks.setdefault(uid, asyncio.Lock()):
        token = logs.subject.set({kind.lower(): f"{namespace}/{name}"})
        try:
            yield
        finally:
            logs.subject.reset(token)
