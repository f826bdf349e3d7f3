"""Takes what a live sandbox serves. What can be read through the gateway's own filters is read so."""

import asyncio
import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Any

import httpx

from sredrill.api.grant import Grant, Repository
from sredrill.api.snapshot import ClusterSnapshot
from sredrill.environments.frozen import cloud, git, samples
from sredrill.environments.frozen.hiding import Hider
from sredrill.environments.frozen.model import Alerts, Metrics, Pull, Scene, Served, Source
from sredrill.gateway import telemetry
from sredrill.gateway.access_log import LogFile
from sredrill.gateway.exchange import BackendError, Call, Reply
from sredrill.gateway.sessions import GatewaySettings, Session

_CLOCKS_DIFFER = timedelta(minutes=5)
_PAGE = 50
_PULL_FIELDS = ("number", "title", "body", "state", "merged", "merged_at", "merge_commit_sha")


def _json(reply: Reply, backend: str, path: str) -> Any:
    if not reply.ok:
        raise BackendError.answering(backend, reply, path)
    return reply.json()


async def _metrics(session: Session, http: httpx.AsyncClient) -> Metrics:
    async def data(path: str) -> Any:
        return _json(await telemetry.read_metrics(session, Call(f"/api/v1/{path}")), "Prometheus", path)[
            "data"
        ]

    config = await http.get(f"{session.backends.prometheus}/api/v1/status/config")
    interval = re.search(r"evaluation_interval: (\w+)", config.raise_for_status().text)
    return Metrics(
        evaluation_interval=interval[1] if interval else "1m",
        alerts=(await data("alerts"))["alerts"],
        groups=(await data("rules"))["groups"],
        targets=(await data("targets"))["activeTargets"],
        metadata=await data("metadata"),
        buildinfo=await data("status/buildinfo"),
    )


async def _alerts(session: Session) -> Alerts:
    found = {}
    for path in ("alerts", "alerts/groups", "silences", "receivers", "status"):
        reply = await telemetry.read_alerts(session, Call(f"/api/v2/{path}"))
        found[path.rpartition("/")[2]] = _json(reply, "Alertmanager", path)
    return Alerts(**found)


async def _source(http: httpx.AsyncClient, repository: Repository) -> Source:
    async def get(path: str, **params: str | int) -> httpx.Response:
        url = f"{repository.url}/api/v1/repos/{repository.owner}/{repository.name}{path}"
        headers = {"authorization": f"token {repository.token}"}
        return (await http.get(url, params=params, headers=headers, timeout=60)).raise_for_status()

    listed: list[Any] = []
    while len(listed) % _PAGE == 0:
        page = (await get("/pulls", state="all", limit=_PAGE, page=len(listed) // _PAGE + 1)).json()
        if not page:
            break
        listed += page
    pulls = [
        Pull(
            number=each["number"],
            details={name: each[name] for name in _PULL_FIELDS}
            | {
                "user": {name: each["user"][name] for name in ("login", "full_name")},
                "head": {"label": each["head"]["label"]},
            },
            diff=(await get(f"/pulls/{each['number']}.diff")).text,
        )
        for each in listed
    ]
    return Source(default_branch=(await get("")).json()["default_branch"], pulls=pulls)


async def take(grant: Grant, scene: Scene, cluster: ClusterSnapshot, hider: Hider) -> Served:
    """Call it as soon as `cluster` is taken. Samples end at its time; the rest is read as it is now."""
    backends, transport = grant.backends, httpx.AsyncHTTPTransport()
    session = Session(grant, GatewaySettings(transport, "", str), LogFile(Path(os.devnull)))
    async with httpx.AsyncClient(transport=transport, trust_env=False, timeout=30) as http:
        alerts, metrics = await asyncio.gather(_alerts(session), _metrics(session, http))
        account = await cloud.take(session, backends.aws, hider) if backends.aws else None
        repository = backends.repository
        return Served(
            scene=hider.model(scene),
            cluster=hider.model(cluster),
            metrics=hider.model(metrics),
            alerts=hider.model(alerts),
            source=hider.model(await _source(http, repository)) if repository else None,
            bundle=await asyncio.to_thread(git.bundle, repository) if repository else b"",
            cloud=account,
            # Last, so that a scrape that was under way at the freeze has been stored.
            samples=await samples.take(
                http, backends.prometheus, backends.since - _CLOCKS_DIFFER, cluster.at, hider
            ),
        )
