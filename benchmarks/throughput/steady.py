"""What a healthy bank's customers notice while two other sandboxes are installed and deleted beside it."""

import asyncio
import json
import time
from typing import Any
from urllib.parse import urlencode

from benchmarks.throughput.meter import Meter
from benchmarks.throughput.runs import Runs, Timeline

from sredrill.devcluster.state import Cluster
from sredrill.infra.waiting import until
from sredrill.sandbox.namespaces import support_namespace_of

_CONTROL = "healthy-control"
_ROUNDS = 2


async def _reach(runs: Runs, run: str, step: str, count: int) -> list[Timeline]:
    async def there() -> list[Timeline] | None:
        return (
            found
            if len(found := [each for each in runs.timelines(run) if step in each.ended]) == count
            else None
        )

    return await until(f"{run} to pass {step}", there, seconds=300)


async def measure(cluster: Cluster, runs: Runs, meter: Meter) -> dict[str, Any]:
    await runs.add_agent("bench-patient", seconds=500)
    spec = {"scenarios": [_CONTROL], "agents": ["bench-patient"]}
    steady = await runs.start(**spec)
    try:
        (timeline,) = await _reach(runs, steady, "Proven", 1)
        began = time.time()
        for _ in range(_ROUNDS):
            others = await runs.start(**spec, repeats=2)
            try:
                await _reach(runs, others, "Healthy", 2)
            finally:
                await runs.delete(others)
        noticed = await asyncio.to_thread(_read, cluster, timeline.incident.status.sandbox or "", began)
        return noticed | {"peakMiB": round(meter.between(began, time.time())[1])}
    finally:
        await runs.delete(steady)


def _read(cluster: Cluster, sandbox: str, since: float) -> dict[str, Any]:
    def get(service: str, path: str, **query: object) -> Any:
        home = f"/api/v1/namespaces/{support_namespace_of(sandbox)}/services/{service}/proxy"
        return json.loads(cluster.kubectl("get", "--raw", f"{home}/{path}?{urlencode(query)}"))

    def ask(query: str) -> Any:
        return get("prometheus:9090", "api/v1/query", query=query)["data"]["result"]

    seconds = round(time.time() - since)
    durations = f"sum by (le) (increase(customer_request_duration_seconds_bucket[{seconds}s]))"
    return get("customers:8080", "account", since=since) | {
        "seconds": seconds,
        "p99Milliseconds": round(1000 * float(ask(f"histogram_quantile(0.99, {durations})")[0]["value"][1])),
        "alertsPendingOrFiring": [
            each["metric"]["alertname"] for each in ask(f"max_over_time(ALERTS[{seconds}s])")
        ],
    }
