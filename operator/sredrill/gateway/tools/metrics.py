"""Tools for alerts and metrics."""

import json
from datetime import UTC, datetime
from typing import Any

from pydantic import Field

from sredrill.gateway import telemetry
from sredrill.gateway.exchange import Call, Params
from sredrill.gateway.sessions import Session
from sredrill.gateway.tools.tool import Tool


def _series(labels: dict[str, str]) -> str:
    pairs = (
        f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in labels.items() if key != "__name__"
    )
    return f"{labels.get('__name__', '')}{{{', '.join(pairs)}}}"


def _number(text: str) -> str:
    """Six digits are plenty, except for byte counts and times, which would turn into exponents."""
    number = float(text)
    return f"{number:.0f}" if 1e5 <= abs(number) < 1e15 else f"{number:.6g}"


def _samples(series: dict[str, Any]) -> str:
    if "value" in series:
        return _number(series["value"][1])
    return " ".join(
        f"{datetime.fromtimestamp(at, UTC):%H:%M:%S}={_number(value)}"
        for at, value in series.get("values", [])
    )


class ListAlerts(Tool):
    """The alerts that are firing now."""

    channels = ("alerts",)

    async def run(self, session: Session) -> str:
        lines = []
        for alert in self.took(await telemetry.read_alerts(session, Call("/api/v2/alerts"))).json():
            labels = alert["labels"]
            lines.append(f"{labels.pop('alertname', '')}{_series(labels)} since {alert['startsAt']}")
            lines += [f"  {key}: {text}" for key, text in alert["annotations"].items()]
        return "\n".join(lines) or "No alerts are firing."


class ListMetrics(Tool):
    """The names of all Prometheus metrics, one a line."""

    channels = ("metrics",)

    async def run(self, session: Session) -> str:
        call = Call("/api/v1/label/__name__/values")
        return "\n".join(self.took(await telemetry.read_metrics(session, call)).json()["data"])


class QueryMetrics(Tool):
    """Evaluate PromQL now. Gives one line a series: its labels, then its value."""

    channels = ("metrics",)
    query: str

    async def run(self, session: Session) -> str:
        return await self._query(session, "/api/v1/query", [])

    async def _query(self, session: Session, path: str, params: Params) -> str:
        call = Call(path, [("query", self.query), *params])
        data = self.took(await telemetry.read_metrics(session, call)).json()["data"]
        if data["resultType"] in ("scalar", "string"):
            return str(data["result"][-1])
        return (
            "\n".join(f"{_series(each['metric'])} {_samples(each)}" for each in data["result"]) or "No data."
        )


class QueryMetricsRange(QueryMetrics):
    """Evaluate PromQL over the last minutes. Gives one line a series: its labels, then UTC time=value."""

    minutes: float = Field(default=10, gt=0, le=10_080)
    step_seconds: float = Field(default=10, ge=1, le=86_400)

    async def run(self, session: Session) -> str:
        end = int(session.now().timestamp())
        # Whole steps back, so that the last point is now.
        span = min(self.minutes * 60, max(0, end - session.backends.since.timestamp()))
        start = end - span // self.step_seconds * self.step_seconds
        times = [("start", str(start)), ("end", str(end)), ("step", str(self.step_seconds))]
        return await self._query(session, "/api/v1/query_range", times)
