"""Connections to the backends."""

import ssl
from collections.abc import Callable
from time import monotonic

import httpx

from sredrill.gateway import limits

# Each trial has limits of its own. One on a shared pool would let a trial block the others.
_POOL = httpx.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=30)
_UNUSED_SECONDS = 2 * limits.BACKEND_SECONDS


class Pools(httpx.AsyncBaseTransport):
    """One for each backend, because httpx polls all of a pool's idle connections twice for each request."""

    def __init__(
        self, trust: ssl.SSLContext, streaming: str = "", seconds: Callable[[], float] = monotonic
    ) -> None:
        """Sandboxes come and go, so an unused pool is closed, except that of the `streaming` URL."""
        self._trust, self._streaming, self._seconds = trust, httpx.URL(streaming).netloc, seconds
        self._pools: dict[bytes, httpx.AsyncHTTPTransport] = {}
        self._used_at: dict[bytes, float] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        backend, now = request.url.netloc, self._seconds()
        if backend not in self._pools:
            self._pools[backend] = httpx.AsyncHTTPTransport(self._trust, limits=_POOL)
        if backend != self._streaming:
            self._used_at[backend] = now
        while unused := next((each for each, at in self._used_at.items() if now - at > _UNUSED_SECONDS), b""):
            del self._used_at[unused]
            await self._pools.pop(unused).aclose()
        return await self._pools[backend].handle_async_request(request)

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()
