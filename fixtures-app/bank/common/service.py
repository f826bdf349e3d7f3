"""An HTTP service: routes, probes, metrics, background jobs and an orderly shutdown."""

import asyncio
import gc
import os
import signal
import time
from collections.abc import Awaitable, Callable
from typing import Any

import prometheus_client
import uvloop
from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import Counter, Gauge, Histogram

from common import chores, log, tracing
from common.config import Config
from common.dependency import BUCKETS
from common.errors import Refusal, Unavailable

Json = dict[str, Any]
Job = Callable[[], Awaitable[object]]

_SERVED = Counter("http_requests", "Requests served", ["route", "status"])
_DURATION = Histogram("http_request_duration_seconds", "Time to answer", ["route"], buckets=BUCKETS)
_IN_FLIGHT = Gauge("http_requests_in_flight", "Requests being served or waiting for a worker")


class Service:
    def __init__(self, name: str) -> None:
        self.config = Config(name)
        self.stopping = asyncio.Event()
        self.checks: dict[str, Job] = {}
        self.on_start: list[Job] = []
        self.on_stop: list[Job] = []
        self._jobs: list[tuple[float, Job]] = []
        self._workers = asyncio.Semaphore(self.config.integer("max_concurrency"))
        self.app = web.Application(client_max_size=64 * 1024)
        self.app.router.add_get("/healthz", self._alive)
        self.app.router.add_get("/readyz", self._ready)
        self.app.router.add_get("/status", self._status)
        self.app.router.add_get("/metrics", self._metrics)
        log.configure(name, self.config.text("log_level"))
        tracing.configure(name)

    def route(self, method: str, path: str) -> Callable[[Callable[[web.Request], Awaitable[Json]]], None]:
        def register(handler: Callable[[web.Request], Awaitable[Json]]) -> None:
            async def respond(request: web.Request) -> web.StreamResponse:
                with _IN_FLIGHT.track_inprogress():
                    async with self._workers:
                        return web.json_response(await handler(request))

            self.app.router.add_route(method, path, _observed(f"{method} {path}", respond))

        return register

    def stream(self, path: str) -> Callable[[Handler], None]:
        """A response that stays open. It holds no worker, and must end once `stopping` is set."""

        def register(handler: Handler) -> None:
            self.app.router.add_route("GET", path, _observed(f"GET {path}", handler, timed=False))

        return register

    def every(self, seconds: float, job: Job) -> None:
        self._jobs.append((seconds, job))

    def run(self) -> None:
        self._jobs += chores.scheduled()
        prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
        prometheus_client.REGISTRY.unregister(prometheus_client.GC_COLLECTOR)
        gc.freeze()
        gc.enable()
        uvloop.run(self._serve())

    async def _serve(self) -> None:
        terminated = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, terminated.set)
        runner = web.AppRunner(self.app, access_log=None, shutdown_timeout=2)
        await runner.setup()
        for job in self.on_start:
            await _attempt(job)
        host, port = self.config.text("bind_address"), self.config.integer("port")
        await web.TCPSite(runner, host, port).start()
        jobs = [asyncio.create_task(self._repeat(seconds, job)) for seconds, job in self._jobs]
        log.info("listening", address=f"{host}:{port}", revision=os.environ.get("SOURCE_REVISION"))

        await terminated.wait()
        log.info("received SIGTERM, draining")
        # New connections keep arriving until every node has dropped this pod from its endpoints.
        await asyncio.sleep(self.config.number("drain_seconds"))
        self.stopping.set()
        await runner.cleanup()
        await asyncio.gather(*jobs)
        for job in self.on_stop:
            await _attempt(job)
        log.info("stopped")

    async def _repeat(self, seconds: float, job: Job) -> None:
        while not self.stopping.is_set():
            await _attempt(job)
            await self.pause(seconds)

    async def pause(self, seconds: float) -> None:
        """Sleep, but no longer than until shutdown."""
        try:
            await asyncio.wait_for(self.stopping.wait(), seconds)
        except TimeoutError:
            return

    async def _alive(self, request: web.Request) -> web.Response:
        return web.Response(text="ok")

    async def _ready(self, request: web.Request) -> web.Response:
        # Not tied to dependencies: one outage would take every caller out of service with it.
        return web.Response(status=503 if self.stopping.is_set() else 200)

    async def _status(self, request: web.Request) -> web.Response:
        """Whether everything that this service needs answers. For people and for release tooling."""
        results = await asyncio.gather(
            *(asyncio.wait_for(check(), 4) for check in self.checks.values()), return_exceptions=True
        )
        failing = [name for name, r in zip(self.checks, results, strict=True) if isinstance(r, Exception)]
        return web.json_response({"failing": failing}, status=503 if failing else 200)

    async def _metrics(self, request: web.Request) -> web.Response:
        content_type = "text/plain; version=0.0.4; charset=utf-8"
        return web.Response(body=prometheus_client.generate_latest(), headers={"Content-Type": content_type})


async def read(request: web.Request, **fields: type) -> Json:
    """The request's JSON body, which must have these fields with these types."""
    try:
        body = await request.json()
    except ValueError:
        raise Refusal(400, "the body is not JSON") from None
    if not isinstance(body, dict):
        raise Refusal(400, "the body is not a JSON object")
    for name, kind in fields.items():
        if type(body.get(name)) is not kind:
            raise Refusal(400, f"field {name} must be of type {kind.__name__}")
    return body


async def _attempt(job: Job) -> None:
    try:
        with tracing.job(job):
            await job()
    except Unavailable:
        return
    except Exception as cause:
        log.exception("background job failed", cause)


def _observed(route: str, handler: Handler, *, timed: bool = True) -> Handler:
    for status in (200, 500, 502, 504):
        _SERVED.labels(route, status)

    async def observe(request: web.Request) -> web.StreamResponse:
        log.request_id.set(request.headers.get("X-Request-Id", "")[:64] or os.urandom(8).hex())
        started = time.monotonic()
        fields: Json = {}
        if "X-Forwarded-For" in request.headers:
            fields = {
                "client": request.headers["X-Forwarded-For"],
                "agent": request.headers.get("User-Agent"),
            }
        try:
            response = await handler(request)
        except Exception as cause:
            status, fields["error"] = _explain(cause)
            response = web.json_response({"error": fields["error"]}, status=status)
        elapsed = time.monotonic() - started
        _SERVED.labels(route, response.status).inc()
        if timed:
            _DURATION.labels(route).observe(elapsed)
        write = log.error if response.status >= 500 else log.warning if response.status >= 400 else log.info
        write("request", route=route, status=response.status, duration_ms=round(elapsed * 1000), **fields)
        return response

    return tracing.served(route, observe)


def _explain(cause: Exception) -> tuple[int, str]:
    if isinstance(cause, Refusal | web.HTTPClientError):
        return cause.status, cause.reason
    if isinstance(cause, Unavailable):
        return 504 if cause.timed_out else 502, "a dependency is unavailable"
    log.exception("unhandled exception", cause)
    return 500, "internal error"
