"""Tools for metrics."""

from datetime import UTC, datetime
from typing import Any

from pydantic import Field

from sredrill.gateway.channels.metrics import routes
from sredrill.gateway.exchange import Call, Params
from sredrill.gateway.sessions import Session
from sredrill.gateway.telemetry import series_text
from sredrill.gateway.tool import Tool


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
