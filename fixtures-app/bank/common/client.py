"""Calls to other HTTP services, found through NAME_URL."""

import asyncio
import json
import socket
from collections.abc import Mapping
from functools import cached_property

import aiohttp
from aiohttp.abc import ResolveResult
from prometheus_client import Histogram

from common import log, tracing
from common.dependency import BUCKETS, Dependency
from common.errors import Refusal, Unavailable
from common.service import Json, Service

_LOOKUPS = Histogram("dns_lookup_duration_seconds", "Time to resolve a service's name", buckets=BUCKETS)


class BadResponse(Exception):
    pass


class _TimedResolver(aiohttp.ThreadedResolver):
    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        with _LOOKUPS.time():
            return await super().resolve(host, port, family)


class Client:
    def __init__(self, service: Service, name: str, *, check: str = "/readyz") -> None:
        self._config = service.config
        self._timeout = self._config.number("http_timeout_seconds")
        self._retries = self._config.integer("http_retries")
        self._backoff = self._config.number("http_retry_backoff_seconds")
        self._check = check
        self.url = self._config.text(f"{name}_url")
        self.dependency = Dependency(name)
        service.checks[name] = self._ping
        service.on_stop.append(lambda: self.session.close())

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        dns_seconds = self._config.integer("dns_cache_seconds")
        # A connection a request: Services balance connections, so kept-alive ones pin us to one pod.
        connector = aiohttp.TCPConnector(
            force_close=True,
            resolver=_TimedResolver(),
            limit=self._config.integer("http_max_connections"),
            use_dns_cache=dns_seconds > 0,
            ttl_dns_cache=dns_seconds,
        )
        return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())

    async def get(self, path: str, *, refusals: tuple[int, ...] = ()) -> Json:
        return await self._call("GET", path, None, {}, refusals)

    async def post(
        self, path: str, body: Json, *, headers: Mapping[str, str] = {}, refusals: tuple[int, ...] = ()
    ) -> Json:
        """Statuses in `refusals` are passed on to our caller. Any other but 200 is a failure."""
        return await self._call("POST", path, body, headers, refusals)

    async def _call(
        self, method: str, path: str, body: Json | None, headers: Mapping[str, str], refusals: tuple[int, ...]
    ) -> Json:
        attempt = 0
        while True:
            try:
                with self.dependency.call(f"{method} {path}"):
                    return await self._send(method, path, body, headers, refusals)
            except Unavailable:
                attempt += 1
                if attempt > self._retries:
                    raise
                log.warning("retrying", dependency=self.dependency.name, attempt=attempt, of=self._retries)
                await asyncio.sleep(self._backoff * attempt)

    async def _send(
        self, method: str, path: str, body: Json | None, headers: Mapping[str, str], refusals: tuple[int, ...]
    ) -> Json:
        headers = {**headers, **tracing.headers(), "X-Request-Id": log.request_id.get()}
        try:
            async with (
                asyncio.timeout(self._timeout),
                self.session.request(method, self.url + path, json=body, headers=headers) as response,
            ):
                text = await response.text()
        except TimeoutError:
            raise TimeoutError(f"no answer from {self.url} within {self._timeout:g}s") from None
        if response.status in refusals and response.content_type == "application/json":
            raise Refusal(response.status, json.loads(text)["error"])
        if response.status != 200:
            raise BadResponse(f"{self.url} answered {response.status}: {text[:200]}")
        answer: Json = json.loads(text)
        return answer

    async def _ping(self) -> None:
        async with self.session.get(self.url + self._check) as response:
            response.raise_for_status()
