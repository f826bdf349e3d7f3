"""What the gateway adds to a small read: `python -m benchmarks.gateway`.

The client, the gateway and a backend that answers at once are three processes on loopback.
"""

import asyncio
import json
import socket
import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path

import httpx
from starlette.responses import JSONResponse

from sredrill.api.base import DEFAULT_CHANNELS
from sredrill.api.grant import Backends, Grant
from sredrill.gateway import limits
from sredrill.gateway.front import Front
from sredrill.gateway.pools import Pools
from sredrill.gateway.serving import bound, serving, until_terminated
from sredrill.gateway.sessions import GatewaySettings, Sessions
from sredrill.gateway.tools import mcp_server

_READS = 300
_SERIES = [{"metric": {"service": f"web-{number}"}, "value": [0, "0.25"]} for number in range(10)]
_TOOL = {"name": "query_metrics", "arguments": {"query": "errors"}}
_HEADERS = {"Authorization": "Bearer token", "Accept": "application/json, text/event-stream"}


async def _backend(listener: socket.socket) -> None:
    reply = JSONResponse({"status": "success", "data": {"resultType": "vector", "result": _SERIES}})
    async with serving(reply, listener):
        await until_terminated()


async def _gateway(listener: socket.socket, url: str, folder: str) -> None:
    now = datetime.now(UTC)
    backends = Backends(namespace="shop", since=now, prometheus=url, alertmanager=url)
    open_sessions, mcp = (
        Sessions(GatewaySettings(Pools(httpx.create_ssl_context()), url, str), Path(folder)),
        mcp_server(),
    )
    end = now + timedelta(hours=1)
    open_sessions.open(
        Grant(
            id="1",
            token="token",
            channels=DEFAULT_CHANNELS,
            backends=backends,
            max_requests=10_000,
            expires_at=end,
        )
    )
    async with mcp.run(), serving(Front(open_sessions, mcp.handle_request), listener):
        await until_terminated()


def _milliseconds(port: int, path: str, body: object = None) -> list[float]:
    connection, times = HTTPConnection("127.0.0.1", port), []
    headers = _HEADERS | {"Content-Type": "application/json"}
    for _ in range(_READS):
        time.sleep(1 / limits.REQUESTS_A_SECOND)
        start = time.perf_counter()
        connection.request(
            "POST" if body else "GET", path, json.dumps(body).encode() if body else None, headers
        )
        assert b"web-9" in connection.getresponse().read()
        times.append((time.perf_counter() - start) * 1000)
    return times


def main() -> None:
    back, front = bound(), bound()
    direct, through = back.getsockname()[1], front.getsockname()[1]
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": _TOOL}
    with tempfile.TemporaryDirectory() as folder:
        processes = get_context("fork")
        processes.Process(target=lambda: asyncio.run(_backend(back)), daemon=True).start()
        processes.Process(
            target=lambda: asyncio.run(_gateway(front, f"http://127.0.0.1:{direct}", folder)), daemon=True
        ).start()
        for name, times in {
            "backend alone": _milliseconds(direct, "/api/v1/query?query=errors"),
            "gateway, HTTP": _milliseconds(through, "/prometheus/api/v1/query?query=errors"),
            "gateway, MCP": _milliseconds(through, "/mcp", call),
        }.items():
            deciles = statistics.quantiles(times, n=10)
            print(f"{name}: median {deciles[4]:.1f} ms, p90 {deciles[8]:.1f} ms")


if __name__ == "__main__":
    main()
