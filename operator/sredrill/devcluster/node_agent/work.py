"""Runs a reconcile function for each object that changed, one call at a time for any one object."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from sredrill.infra.commands import run
from sredrill.infra.kube import Object


class Retry(Exception):
    """A failure that has been reported already."""


async def command(*words: str, stdin: str = "") -> str:
    return await asyncio.to_thread(run, *words, stdin=stdin, timeout=30)


class Work:
    def __init__(self, reconcile: Callable[[str], Awaitable[float | None]]) -> None:
        """`reconcile` takes a key, and returns the seconds after which it wants to look again, if any."""
        self._reconcile = reconcile
        self._running: dict[str, tuple[asyncio.Event, asyncio.Task[None]]] = {}
        self._seen: dict[str, object] = {}

    def poke(self, key: str) -> None:
        if key in self._running:
            self._running[key][0].set()
        else:
            poked = asyncio.Event()
            self._running[key] = poked, asyncio.create_task(self._drive(key, poked))

    def notice(self, objects: dict[str, Object]) -> None:
        """Pokes what changed, other than in its status: writing a failure must not cut the back-off short."""
        fields = ("uid", "annotations", "deletionTimestamp")
        latest: dict[str, object] = {
            key: (item.get("spec"), *map(item["metadata"].get, fields)) for key, item in objects.items()
        }
        for key in latest.keys() | self._seen.keys():
            if latest.get(key) != self._seen.get(key):
                self.poke(key)
        self._seen = latest

    async def _drive(self, key: str, poked: asyncio.Event) -> None:
        backoff = 0.2
        while True:
            poked.clear()
            try:
                pause, backoff = await self._reconcile(key), 0.2
            except Exception as error:  # one bad object must not stop the others
                logging.warning("Will retry %s: %s", key, error, exc_info=not isinstance(error, Retry))
                pause, backoff = backoff, min(backoff * 2, 10)
            if pause is None and not poked.is_set():
                del self._running[key]
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await poked.wait()
