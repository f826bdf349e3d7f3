"""Keeps the gateway's copy of a sandbox's records up to date. They only grow, so it asks for what is new."""

import asyncio
from contextlib import aclosing
from weakref import WeakKeyDictionary, WeakValueDictionary

import httpx

from sredrill.gateway import hindrance, limits
from sredrill.gateway.channels.records.table import Malformed, Table
from sredrill.gateway.exchange import DOWN, BackendError, Refusal
from sredrill.gateway.sessions import Session

MAX_BYTES = 64 * limits.MIB
_OVERLAP = 512


class _Mirror:
    def __init__(self, url: str) -> None:
        self._url = url
        self._lock = asyncio.Lock()
        self._forget()

    def _forget(self) -> None:
        self._table, self._size, self._end = Table(), 0, b""

    async def current(self, transport: httpx.AsyncBaseTransport) -> Table:
        async with self._lock:
            # The last bytes are read again, to notice a server that has restarted with other records.
            new = await self._download(transport, self._size - len(self._end))
            if not new.startswith(self._end):
                self._forget()
                new = await self._download(transport, 0)
            new = new[len(self._end) : new.rfind(b"\n") + 1]
            if new or not self._size:
                try:
                    await asyncio.to_thread(self._table.extend, new)
                except BaseException:  # Also when cancelled: the thread goes on, and would add rows twice.
                    self._forget()
                    raise
                self._size += len(new)
                self._end = (self._end + new[-_OVERLAP:])[-_OVERLAP:]
            return self._table

    async def _download(self, transport: httpx.AsyncBaseTransport, start: int) -> bytes:
        """Not by `Session.fetch`, whose limits are for what one trial has asked for."""
        # A kept connection may be closed by the server just as it is used again.
        request = httpx.Request("GET", self._url, params={"from": start}, headers={"connection": "close"})
        body = bytearray()
        async with (
            asyncio.timeout(limits.BACKEND_SECONDS),
            aclosing(await transport.handle_async_request(request)) as response,
        ):
            if response.status_code != 200:
                raise BackendError(f"{self._url} answered {response.status_code}")
            async for chunk in response.aiter_bytes():
                body += chunk
                if start + len(body) > MAX_BYTES:
                    raise Malformed(f"they are over the limit of {MAX_BYTES // limits.MIB} MiB")
        return bytes(body)


# Trials on one sandbox share a copy, which goes when the last of them is forgotten.
_by_url: WeakValueDictionary[str, _Mirror] = WeakValueDictionary()
_held: WeakKeyDictionary[Session, _Mirror] = WeakKeyDictionary()


async def current(session: Session) -> Table:
    if not (access := session.backends.records):
        raise Refusal(404, "There are no such records here.")
    mirror = _held[session] = _by_url.get(access.url) or _by_url.setdefault(access.url, _Mirror(access.url))
    try:
        return await mirror.current(session.settings.transport)
    except (httpx.ConnectError, Malformed) as error:
        raise BackendError(f"{access.url}: {error!r}", DOWN) from error
    except (httpx.HTTPError, TimeoutError, BackendError) as error:
        hindrance.note(504)
        raise BackendError(f"{access.url}: {error!r}") from error
