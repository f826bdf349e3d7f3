"""Reads a sandbox's Prometheus, its Alertmanager and its load generator's account."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import httpx

from sredrill.api.application import Load
from sredrill.api.base import Values
from sredrill.api.record import Customers
from sredrill.errors import Unmeasurable
from sredrill.infra.waiting import now

_POINTS = 200


@dataclass(frozen=True)
class Telemetry:
    http: httpx.AsyncClient
    support_namespace: str

    @property
    def prometheus(self) -> str:
        return f"http://prometheus.{self.support_namespace}.svc:9090"

    @property
    def alertmanager(self) -> str:
        return f"http://alertmanager.{self.support_namespace}.svc:9093"

    async def headers(self, server: str) -> dict[str, str]:
        """The credentials for "prometheus" or "alertmanager"."""
        return {}

    async def query(self, query: str) -> list[Values]:
        return await self._results("query", {"query": query})

    async def series(self, query: str, since: datetime) -> list[tuple[float, float]]:
        start, end = since.timestamp(), now().timestamp()
        step = max(2, math.ceil((end - start) / _POINTS))
        results = await self._results(
            "query_range", {"query": query, "start": start, "end": end, "step": step}
        )
        points = [(float(at), float(value)) for result in results[:1] for at, value in result["values"]]
        return [point for point in points if math.isfinite(point[1])]

    async def stirring(self) -> list[str]:
        """The alerts that are pending or firing."""
        return sorted({result["metric"]["alertname"] for result in await self.query("ALERTS")})

    async def alerts(self) -> list[Values]:
        response = await self.http.get(
            f"{self.alertmanager}/api/v2/alerts", headers=await self.headers("alertmanager")
        )
        return [alert for alert in _json(response) or [] if alert["status"]["state"] == "active"]

    async def customers(self, load: Load, since: datetime) -> Customers | None:
        """None for a load that keeps no account."""
        if not load.port:
            return None
        span = {"since": since.timestamp(), "until": now().timestamp()}
        response = await self.http.get(
            f"http://{load.service}.{self.support_namespace}.svc:{load.port}/account", params=span
        )
        return Customers.model_validate(response.raise_for_status().json())

    async def _results(self, endpoint: str, form: Values) -> list[Values]:
        response = await self.http.post(
            f"{self.prometheus}/api/v1/{endpoint}", data=form, headers=await self.headers("prometheus")
        )
        if response.status_code == 400:
            raise Unmeasurable("BadQuery", f"Prometheus refused {form['query']!r}: {response.text[:500]}")
        data = _json(response)["data"]
        # A scalar is always there, so it would read as "healthy", or as "abort", whatever its value.
        if data["resultType"] in ("scalar", "string"):
            raise Unmeasurable(
                "BadQuery", f"{form['query']!r} must return series, not a {data['resultType']}"
            )
        return list(data["result"])


def _json(response: httpx.Response) -> Any:
    if response.status_code in (401, 403):
        raise Unmeasurable(
            "BadCredential", f"{response.url} answered {response.status_code}. Check its credential"
        )
    try:
        return response.raise_for_status().json()
    except ValueError:  # such as a proxy's sign-in page
        raise httpx.HTTPError(f"{response.url} did not answer with JSON. Check the URL") from None
