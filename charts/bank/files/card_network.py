"""The outside card network: it authorises payments as BEHAVIOUR says, and publishes rates and records."""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
from aiohttp import web

import people


class CardNetwork:
    def __init__(self, api_key: str, behaviour: dict[str, Any], keeper: str) -> None:
        """The records are with the `keeper`, a pod that no change of behaviour restarts."""
        self._keeper = keeper
        self._api_key = api_key
        self._behaviour = behaviour
        self._workers = asyncio.Semaphore(behaviour["workers"])
        self._waiting = 0
        self._owed = 0.0

    def app(self) -> web.Application:
        app = web.Application()
        app.router.add_get("/readyz", self._rates)
        app.router.add_get("/v2/rates", self._rates)
        app.router.add_post("/v2/authorisations", self._authorise)
        app.router.add_get("/v2/{what:clearing|records}", self._relay)
        app.cleanup_ctx.append(self._connect)
        return app

    async def _connect(self, app: web.Application) -> AsyncIterator[None]:
        async with aiohttp.ClientSession(self._keeper, timeout=aiohttp.ClientTimeout(20)) as self._session:
            yield

    async def _relay(self, request: web.Request) -> web.Response:
        async with self._session.get(f"/{request.match_info['what']}", params=request.query) as kept:
            return web.Response(body=await kept.read(), status=kept.status, content_type=kept.content_type)

    async def _rates(self, request: web.Request) -> web.Response:
        return web.json_response({"base": "GBP", "rates": people.RATES | self._behaviour["rates"]})

    async def _authorise(self, request: web.Request) -> web.Response:
        if request.headers.get("X-Api-Key") != self._api_key:
            return web.json_response({"error": "API key not recognised"}, status=401)
        payment = await request.json()
        if self._waiting >= self._behaviour["backlog"]:
            return web.json_response({"error": "too many concurrent requests from this member"}, status=429)
        # Work goes on after its caller has given up, as it does in most real servers.
        self._waiting += 1
        async with self._workers:
            self._waiting -= 1
            await asyncio.sleep(self._behaviour["latencyMs"] / 1000)
        failure = self._behaviour["failure"]
        if not self._fails(payment["currency"]):
            async with self._session.post("/authorisations", json=payment) as kept:
                kept.raise_for_status()
            return web.json_response({"approved": True, "code": "00", "text": "approved"})
        if failure["status"] == 200:
            return web.json_response({"approved": False, "code": "91", "text": failure["text"]})
        return web.json_response({"error": failure["text"]}, status=failure["status"])

    def _fails(self, currency: str) -> bool:
        """Evenly spaced, not random, so that a partial outage shows in every alert window."""
        failure = self._behaviour["failure"]
        if failure["currencies"] and currency not in failure["currencies"]:
            return False
        self._owed += failure["percent"]
        if self._owed < 100:
            return False
        self._owed -= 100
        return True


if __name__ == "__main__":
    network = CardNetwork(
        os.environ["API_KEY"], json.loads(os.environ["BEHAVIOUR"]), os.environ["KEEPER_URL"]
    )
    web.run_app(network.app(), host=os.environ["BIND_ADDRESS"], port=int(os.environ["PORT"]), access_log=None)
