"""Containers' CPU, memory and network use, from each kubelet's cAdvisor."""

import asyncio
import re
import time
from collections import defaultdict
from pathlib import Path

import httpx

_TOKEN = Path("/var/run/secrets/kubernetes.io/serviceaccount/token")
_KEPT = ("container_cpu_", "container_memory_", "container_network_", "container_oom_", "container_spec_")
_NAMESPACE = re.compile(r',namespace="([^"]+)",')
# cAdvisor is costly, and refreshes no faster than this. All sandboxes share one read.
_FRESH_SECONDS = 10
_KEPT_ALIVE = httpx.Limits(keepalive_expiry=3 * _FRESH_SECONDS)  # Or each read begins with a TLS handshake.


def by_namespace(exposition: str) -> dict[str, str]:
    lines = defaultdict(list)
    for line in exposition.split("\n"):
        if line.startswith(_KEPT) and (found := _NAMESPACE.search(line)):
            lines[found[1]].append(line)
    return {namespace: "\n".join(own) + "\n" for namespace, own in lines.items()}


class Kubelets:
    def __init__(self) -> None:
        # Kubelets serve self-signed certificates unless a cluster is set up otherwise.
        self._http = httpx.AsyncClient(verify=False, timeout=10, limits=_KEPT_ALIVE)
        self._lock = asyncio.Lock()
        self._latest: dict[str, tuple[float, dict[str, str]]] = {}

    async def metrics(self, address: str, namespace: str) -> str:
        async with self._lock:
            read_at, texts = self._latest.get(address, (-_FRESH_SECONDS, {}))
            if time.monotonic() - read_at >= _FRESH_SECONDS:
                url = httpx.URL(scheme="https", host=address, port=10250, path="/metrics/cadvisor")
                response = await self._http.get(
                    url, headers={"Authorization": f"Bearer {_TOKEN.read_text()}"}
                )
                texts = by_namespace(response.raise_for_status().text)
                self._latest[address] = time.monotonic(), texts
            return texts.get(namespace, "")
