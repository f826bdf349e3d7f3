"""Makes a snapshot of a live sandbox. It reads as an agent does, so it holds nothing that is hidden."""

import asyncio
import json
from dataclasses import replace

from sredrill.api.base import Values
from sredrill.api.snapshot import ClusterSnapshot, Kind, Log
from sredrill.gateway import pipeline
from sredrill.gateway.channels.kubernetes import routes
from sredrill.gateway.channels.kubernetes.snapshot.logs import containers
from sredrill.gateway.exchange import BackendError, Call, Refusal, Reply
from sredrill.gateway.sessions import Session

_TAILS = ("", "20000", "2000", "200")
"""Of a log that is too large for one reply, the newest lines are kept."""


async def capture(session: Session) -> ClusterSnapshot:
    """Leaves nothing in the access log. Raises BackendError or Refusal rather than leave a part out."""
    server, listed = await asyncio.gather(_json(session, "/version"), _json(session, "/apis"))
    versions = ["v1"] + [each["groupVersion"] for group in listed["groups"] for each in group["versions"]]
    found = await asyncio.gather(*(_kinds(session, version) for version in versions))
    kinds = [kind for each in found for kind in each]
    pods = next(kind for kind in kinds if kind.qualified == "pods")
    if pods.refusal:
        raise Refusal(403, pods.refusal)
    logs = await asyncio.gather(
        *(
            _log(session, pod["metadata"], container, previous)
            for pod in pods.objects
            for container in containers(pod)
            for previous in (False, True)
        )
    )
    return ClusterSnapshot(
        at=session.now(), namespace=session.backends.namespace, server=server, kinds=kinds, logs=list(logs)
    )


async def _read(session: Session, call: Call) -> Reply:
    reply = await routes.read(session, call)
    return replace(reply, body=pipeline.without_credentials(session, reply.body))


async def _json(session: Session, path: str, table: bool = False) -> Values:
    call = Call(path, [("includeObject", "Object")], headers={"accept": "as=Table"}) if table else Call(path)
    return dict((await _read(session, call)).required("The API server", path))


async def _kinds(session: Session, version: str) -> list[Kind]:
    try:
        listed = await _json(session, f"/apis/{version}" if "/" in version else "/api/v1")
    except BackendError:
        if version.startswith("metrics.k8s.io/"):  # An add-on, which agents found broken too.
            return []
        raise
    kinds = [
        Kind(
            api_version=version,
            kind=each["kind"],
            plural=each["name"],
            namespaced=each["namespaced"],
            short_names=each.get("shortNames", []),
            categories=each.get("categories", []),
            verbs=each["verbs"],
        )
        for each in listed["resources"]
        if "/" not in each["name"]
    ]
    return list(await asyncio.gather(*(_filled(session, kind) for kind in kinds)))


async def _filled(session: Session, kind: Kind) -> Kind:
    try:
        found = await _json(session, f"{kind.root}/{kind.plural}", table=True)
    except Refusal as refusal:
        if refusal.status != 403:
            raise
        return kind.model_copy(update={"refusal": str(refusal)})
    rows = found.get("rows", [])
    head = {"kind": kind.kind, "apiVersion": kind.api_version}
    objects = [head | each for each in found.get("items") or [row["object"] for row in rows]]
    table = {"columns": found.get("columnDefinitions", []), "cells": [row["cells"] for row in rows]}
    return kind.model_copy(update={"objects": objects, **table})


async def _log(session: Session, pod: Values, container: str, previous: bool) -> Log:
    path = f"/api/v1/namespaces/{pod['namespace']}/pods/{pod['name']}/log"
    params = [("container", container), ("previous", str(previous).lower()), ("timestamps", "true")]
    for tail in _TAILS:
        try:
            reply = await _read(session, Call(path, params + ([("tailLines", tail)] if tail else [])))
            break
        except Refusal as refusal:
            if refusal.status != 413 or tail == _TAILS[-1]:
                raise
    if reply.status >= 500:
        raise BackendError.answering("The API server", reply, path)
    text = reply.text if reply.ok else json.loads(reply.body)["message"]
    return Log(
        namespace=pod["namespace"],
        pod=pod["name"],
        container=container,
        previous=previous,
        text=text,
        status=reply.status,
    )
