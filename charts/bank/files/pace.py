"""Open-loop arrivals: new work starts on time, however the earlier work is faring."""

import asyncio
import itertools
import signal
import sys
import time
from collections.abc import Callable, Coroutine

import aiohttp
import uvloop


async def arrivals(
    per_second: Callable[[], float], start: Callable[[int], Coroutine[None, None, None]]
) -> None:
    due = time.monotonic()
    async with asyncio.TaskGroup() as group:
        for number in itertools.count():
            group.create_task(start(number))
            # After a stall, carry on from now: a burst to catch up would be a fault of our own making.
            due = max(due + 1 / per_second(), time.monotonic())
            await asyncio.sleep(due - time.monotonic())


async def every(seconds: float, work: Callable[[], Coroutine[None, None, None]]) -> None:
    """For work that needs the bank, which may be down."""
    while True:
        try:
            await work()
        except Exception as error:
            print(f"{work.__name__} failed: {error!r}", flush=True)
        await asyncio.sleep(seconds)


def connect(url: str) -> aiohttp.ClientSession:
    """A connection a request, as from many devices, so that faults in Services and DNS show at once."""
    connector = aiohttp.TCPConnector(force_close=True, limit=0, ttl_dns_cache=5)
    return aiohttp.ClientSession(
        url,
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        skip_auto_headers=["Accept-Encoding"],
    )


def run(main: Coroutine[None, None, None]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # PID 1 has no default handler
    uvloop.run(main)
