"""portico: the public API. It checks who is calling and hands each request to the service that owns it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import quote

import aiohttp
from aiohttp import web
from prometheus_client import Counter, Gauge, Histogram

from common import events, log, tracing
from common.client import Client
from common.dependency import BUCKETS
from common.errors import Refusal
from common.service import Json, Service, read

service = Service("portico")
janus = Client(service, "janus", check="/status")
almanac = Client(service, "almanac", check="/status")
hermes = Client(service, "hermes", check="/status")
cambio = Client(service, "cambio", check="/status")
tannoy = Client(service, "tannoy", check="/status")
BLOCKED_ADDRESSES = tuple(service.config.words("blocked_address_prefixes"))
STREAM_IDLE_SECONDS = service.config.number("stream_idle_seconds")

JOURNEYS = Counter("customer_requests", "What customers asked for, and how it went", ["journey", "outcome"])
DURATION = Histogram("customer_request_duration_seconds", "How long customers waited", buckets=BUCKETS)
COMPLAINTS = Counter("customer_complaints", "Problems that customers reported from the app")
STREAMS = Gauge("customer_streams_open", "Activity streams that customers hold open")
RESUMED = Counter("customer_streams_resumed", "Streams that customers reopened after losing them")
BLOCKED = Counter("blocked_requests", "Requests from blocked addresses")
REFUSALS = {402: "declined", 425: "pending"}

Endpoint = Callable[[web.Request], Awaitable[Json]]


def journey(name: str) -> Callable[[Endpoint], Endpoint]:
    for outcome in ("ok", "error", "rejected", *REFUSALS.values()):
        JOURNEYS.labels(name, outcome)

    def decorate(endpoint: Endpoint) -> Endpoint:
        async def measured(request: web.Request) -> Json:
            if request.headers.get("X-Forwarded-For", "").startswith(BLOCKED_ADDRESSES):
                BLOCKED.inc()
                raise Refusal(403, "address is blocked")
            started, outcome = time.monotonic(), "error"
            try:
                answer = await endpoint(request)
                outcome = "ok"
                return answer
            except Refusal as refusal:
                outcome = REFUSALS.get(refusal.status, "rejected")
                raise
            finally:
                JOURNEYS.labels(name, outcome).inc()
                DURATION.observe(time.monotonic() - started)

        return measured

    return decorate


async def identify(request: web.Request) -> int:
    token = request.headers.get("Authorization", "").removeprefix("Bearer ")
    session = await janus.post("/sessions/verify", {"token": token}, refusals=(401,))
    return int(session["customer"])


@service.route("POST", "/v1/sessions")
@journey("sign_in")
async def sign_in(request: web.Request) -> Json:
    credentials = await read(request, login=str, password=str)
    return await janus.post("/sessions", credentials, refusals=(401, 423))


@service.route("GET", "/v1/account")
@journey("balance")
async def account(request: web.Request) -> Json:
    return await almanac.get(f"/customers/{await identify(request)}/summary", refusals=(404,))


@service.route("POST", "/v1/payments")
@journey("payment")
async def pay(request: web.Request) -> Json:
    payment = await read(request, amount=int, currency=str, merchant=str)
    payment["customer"] = await identify(request)
    payment["idempotency_key"] = request.headers.get("Idempotency-Key")
    return await hermes.post("/payments", payment, refusals=(400, 402, 409))


@service.route("GET", "/v1/quotes")
@journey("quote")
async def quotation(request: web.Request) -> Json:
    amount = request.query.get("amount", "")
    if not amount.isdecimal() or len(amount) > 12:
        raise Refusal(400, "amount must be a whole number of minor units")
    wanted = {"amount": int(amount), "currency": request.query.get("currency", "")}
    return await cambio.post("/conversions", wanted, refusals=(400,))


@service.route("GET", "/v1/receipts/{payment}")
@journey("receipt")
async def receipt(request: web.Request) -> Json:
    payment = quote(request.match_info["payment"], safe="")
    return await tannoy.get(f"/customers/{await identify(request)}/receipts/{payment}", refusals=(425,))


@service.route("GET", "/v1/statement")
@journey("statement")
async def statement(request: web.Request) -> Json:
    return await tannoy.get(f"/customers/{await identify(request)}/statement")


@service.route("POST", "/v1/complaints")
async def complain(request: web.Request) -> Json:
    complaint = await read(request, text=str)
    customer = await identify(request)
    COMPLAINTS.inc()
    log.warning("customer complaint", customer=customer, text=complaint["text"][:500])
    return {"received": True}


@service.stream("/v1/activity")
async def activity(request: web.Request) -> web.StreamResponse:
    url = f"{tannoy.url}/customers/{await identify(request)}/activity"
    timeout = aiohttp.ClientTimeout(connect=5, sock_read=STREAM_IDLE_SECONDS)
    with tannoy.dependency.call("GET /activity"):
        headers = {**tracing.headers(), "X-Request-Id": log.request_id.get()}
        upstream = await tannoy.session.get(url, timeout=timeout, headers=headers, raise_for_status=True)
    async with upstream:
        response = await events.open_stream(request)
        if "Last-Event-ID" in request.headers:
            RESUMED.inc()
            log.warning("customer resumed a stream that was cut")
        with STREAMS.track_inprogress(), suppress(ConnectionResetError):
            relay = asyncio.create_task(forward(upstream, response))
            stop = asyncio.create_task(service.stopping.wait())
            await asyncio.wait([relay, stop], return_when=asyncio.FIRST_COMPLETED)
            relay.cancel()
            stop.cancel()
            if service.stopping.is_set():
                await response.write(events.GOODBYE)
    return response


async def forward(upstream: aiohttp.ClientResponse, response: web.StreamResponse) -> None:
    try:
        async for chunk in upstream.content.iter_any():
            await response.write(chunk)
    except ConnectionResetError:
        log.debug("customer closed the stream")
    except (aiohttp.ClientError, TimeoutError) as cause:
        log.error("stream from tannoy broke", dependency="tannoy", error=log.describe(cause))


if __name__ == "__main__":
    service.run()
