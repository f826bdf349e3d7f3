"""A real Prometheus, started empty and given a frozen incident's samples."""

import asyncio
import os
import re
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import parse_qsl

import httpx

from sredrill.api.base import Values
from sredrill.environments.frozen import samples
from sredrill.environments.frozen.file import damaged
from sredrill.environments.frozen.model import Metrics, Served
from sredrill.errors import UserError
from sredrill.gateway.clock import with_times_placed
from sredrill.infra.children import child

_START_SECONDS = 60
_TRIES = 3
_NEWER_FUNCTION = re.compile(
    rb'unknown function with name \\"histogram_(avg|count|fraction|std(dev|var)|sum)\\"'
)
"""What a live Prometheus 3 would have answered. A 501 unscores the trial, as for all that is not saved."""
# As in charts/telemetry, so that the same queries are too costly.
_LIMITS = ("--query.timeout=20s", "--query.max-samples=2000000")


class Prometheus:
    def __init__(self, http: httpx.AsyncClient, url: str, served: Served) -> None:
        self._http, self.url = http, url
        self._metrics, self._frozen_at = served.metrics, served.cluster.at.timestamp()

    async def __call__(self, request: httpx.Request) -> httpx.Response:
        path = request.url.path
        if (saved := _saved(self._metrics, path.removeprefix("/api/v1/"), request.url.params)) is not None:
            return httpx.Response(200, json={"status": "success", "data": saved})
        posted = request.method == "POST"
        given = parse_qsl((request.content if posted else request.url.query).decode(), keep_blank_values=True)
        params = httpx.QueryParams(tuple(with_times_placed(given, self._frozen_at, time.time())))
        outgoing = httpx.Request(
            request.method,
            request.url.copy_with(netloc=httpx.URL(self.url).netloc, params=None if posted else params),
            headers={"content-type": "application/x-www-form-urlencoded"},
            content=str(params) if posted else None,
        )
        outgoing.extensions["timeout"] = {}  # The gateway has one.
        reply = await self._http.send(outgoing, stream=True)
        was_newer = not str(self._metrics.buildinfo.get("version", "2.")).startswith("2.")
        if was_newer and reply.status_code == 400 and _NEWER_FUNCTION.search(await reply.aread()):
            return httpx.Response(501)
        return reply


def _saved(metrics: Metrics, endpoint: str, params: httpx.QueryParams) -> Values | None:
    """What a Prometheus that scrapes and evaluates nothing could not tell."""
    match endpoint:
        case "alerts":
            return {"alerts": metrics.alerts}
        case "targets":
            return {"activeTargets": metrics.targets}
        case "status/buildinfo":
            return metrics.buildinfo
        case "rules":
            return {"groups": _groups(metrics.groups, params)}
        case "metadata":
            found = [each for each in metrics.metadata.items() if params.get("metric") in (None, "", each[0])]
            limit = params.get("limit", "")
            return dict(found[: int(limit)] if limit.isdecimal() and len(limit) < 10 else found)
    return None


def _groups(groups: list[Values], params: httpx.QueryParams) -> list[Values]:
    def wanted(name: str, item: Values) -> bool:
        return name not in params or item.get("name") in params.get_list(name)

    def rules(group: Values) -> list[Values]:
        return [
            rule
            for rule in group.get("rules", [])
            if wanted("rule_name[]", rule) and rule.get("type", "").startswith(params.get("type", "").lower())
        ]

    return [group | {"rules": rules(group)} for group in groups if wanted("rule_group[]", group)]


@asynccontextmanager
async def running(
    program: Path, folder: Path, served: Served, http: httpx.AsyncClient
) -> AsyncIterator[Prometheus]:
    samples.check(served.samples)
    config, log = folder / "prometheus.yaml", folder / "prometheus.log"
    config.write_text(f"global: {{evaluation_interval: {served.metrics.evaluation_interval}}}\n")
    for _ in range(_TRIES):  # It cannot be handed a socket, so another process may get to its port first.
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        argv = [
            str(program),
            f"--config.file={config}",
            f"--storage.tsdb.path={folder / 'data'}",
            f"--web.listen-address={address}",
            "--web.enable-remote-write-receiver",
            *_LIMITS,
        ]
        async with child(argv, {"PATH": os.pathsep.join(os.get_exec_path())}, log) as process:
            if await _started(process, log):
                await _load(http, f"http://{address}", served.samples)
                yield Prometheus(http, f"http://{address}", served)
                return
        if b"address already in use" not in log.read_bytes():
            break
    raise UserError(f"{program} did not start. Its log ends: {log.read_text(errors='replace')[-500:]}")


async def _started(process: asyncio.subprocess.Process, log: Path) -> bool:
    """By its own word: whatever answers on the port may be another's."""
    deadline = time.monotonic() + _START_SECONDS
    while process.returncode is None and time.monotonic() < deadline:
        if b"Server is ready to receive web requests" in log.read_bytes():
            return True
        await asyncio.sleep(0.02)
    return False


async def _load(http: httpx.AsyncClient, url: str, requests: list[bytes]) -> None:
    for content in requests:
        try:
            reply = await http.post(
                f"{url}/api/v1/write", content=content, headers=samples.HEADERS, timeout=120
            )
        except httpx.HTTPError as error:
            raise UserError(f"Prometheus stopped while it took in the samples: {error!r}") from None
        if reply.is_error:
            raise damaged(f"Prometheus refuses its samples ({reply.text.strip()[:200]})")
