"""Tools for metrics."""

import math
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import Field

from sredrill.gateway.channels.metrics import routes
from sredrill.gateway.exchange import Call, Params
from sredrill.gateway.sessions import Session
from sredrill.gateway.telemetry import series_text
from sredrill.gateway.tool import Tool

_UNDATED_SECONDS = 12 * 3600
_POINTS = 120


def _number(text: str) -> str:
    """Six digits are plenty, except for byte counts and times, which would turn into exponents."""
    number = float(text)
    return f"{number:.0f}" if 1e5 <= abs(number) < 1e15 else f"{number:.6g}"


def _samples(series: dict[str, Any]) -> str:
    if "value" in series:
        return _number(series["value"][1])
    points = series.get("values", [])
    form = "%m-%dT%H:%M:%S" if points and points[-1][0] - points[0][0] > _UNDATED_SECONDS else "%H:%M:%S"
    return " ".join(f"{datetime.fromtimestamp(at, UTC):{form}}={_number(value)}" for at, value in points)


class ListMetrics(Tool):
    """The names of all Prometheus metrics, one a line."""

    channels = ("metrics",)

    async def run(self, session: Session) -> str:
        call = Call("/api/v1/label/__name__/values")
        return "\n".join(self.took(await routes.read(session, call)).json()["data"])


class QueryMetrics(Tool):
    """Evaluate PromQL now. Gives one line a series: its labels, then its value."""

    channels = ("metrics",)
    query: str

    async def run(self, session: Session) -> str:
        return await self._query(session, "/api/v1/query", [])

    async def _query(self, session: Session, path: str, params: Params) -> str:
        call = Call(path, [("query", self.query), *params])
        data = self.took(await routes.read(session, call)).json()["data"]
        if data["resultType"] in ("scalar", "string"):
            return str(data["result"][-1])
        return (
            "\n".join(f"{series_text(each['metric'])} {_samples(each)}" for each in data["result"])
            or "No data."
        )


class QueryMetricsRange(QueryMetrics):
    """Evaluate PromQL over the last minutes. Gives one line a series: its labels, then UTC time=value.

    Older samples may be up to two minutes apart, so beyond the last 15 minutes take rates over [5m].
    """

    minutes: float = Field(default=10, gt=0, le=10_080)
    step_seconds: float | None = Field(
        default=None, ge=1, le=86_400, description=f"Default: 10, or what gives {_POINTS} points."
    )

    async def run(self, session: Session) -> str:
        end = int(session.now().timestamp())
        past = session.backends.metric_past
        since = past.joins_at - timedelta(hours=past.hours) if past else session.backends.since
        span = min(self.minutes * 60, max(0, end - since.timestamp()))
        step = self.step_seconds or max(10, math.ceil(span / _POINTS))
        # Whole steps back, so that the last point is now.
        start = end - span // step * step
        times = [("start", str(start)), ("end", str(end)), ("step", str(step))]
        return await self._query(session, "/api/v1/query_range", times)
