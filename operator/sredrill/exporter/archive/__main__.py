"""Runs the archive in its pod: `python -m sredrill.exporter.archive NAMESPACE SINCE [logs] [changes]`."""

import asyncio
import os
import ssl
import sys
from pathlib import Path

import httpx

from sredrill.exporter.archive.changes import RESOURCES, Changes
from sredrill.exporter.archive.logs import Logs
from sredrill.exporter.archive.server import app
from sredrill.exporter.archive.watch import Watch
from sredrill.gateway.serving import bound, serving, until_terminated

_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


def _api() -> httpx.AsyncClient:
    def signed(request: httpx.Request) -> httpx.Request:
        token = (_ACCOUNT / "token").read_text().strip()  # The kubelet rotates it.
        request.headers["authorization"] = f"Bearer {token}"
        return request

    trust = ssl.create_default_context(cafile=_ACCOUNT / "ca.crt")
    trust.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Some clusters' CAs lack what Python 3.13 demands.
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], int(os.environ["KUBERNETES_SERVICE_PORT"])
    return httpx.AsyncClient(
        base_url=httpx.URL(scheme="https", host=host, port=port),
        auth=signed,
        verify=trust,
        timeout=30,
        trust_env=False,
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=40, keepalive_expiry=60),
    )


async def _main(namespace: str, since: str, *kept: str) -> None:
    api = _api()
    logs, changes = Logs(api, namespace, since), Changes()
    pods = Watch(api, f"/api/v1/namespaces/{namespace}/pods", logs.observe)
    objects = [
        Watch(api, f"{root}/namespaces/{namespace}/{plural}", changes.observe)
        for root, plurals in RESOURCES.items()
        for plural in plurals.split()
    ]
    watches = [pods] * ("logs" in kept) + objects * ("changes" in kept)
    await asyncio.gather(*(watch.begin() for watch in watches))
    for pod in pods.known.values():
        logs.observe(None, pod)
    async with asyncio.TaskGroup() as group, serving(app(logs, changes), bound("0.0.0.0", 8080)):
        tasks = [group.create_task(logs.run()), *(group.create_task(each.run()) for each in watches)]
        await until_terminated()
        for task in tasks:
            task.cancel()


asyncio.run(_main(*sys.argv[1:]))
