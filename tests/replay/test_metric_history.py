"""A day of history, in a real Prometheus that has just seen an application start."""

import asyncio
from contextlib import asynccontextmanager
from datetime import timedelta
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
from tests.gateway.support import Gateway
from tests.replay.support import AT, frozen

from sredrill.api.metric_history import MetricHistory, MetricPast
from sredrill.environments.frozen import file
from sredrill.environments.frozen.hiding import Hider
from sredrill.gateway.channels.metrics import past, recording, samples
from sredrill.gateway.recording import Unusable
from sredrill.gateway.switchboard import Switchboard
from sredrill.infra.programs import program
from sredrill.sandbox import metric_history

T = AT.timestamp()
BASELINE_ENDS = AT - timedelta(seconds=60)
JOIN = T - 84
PAST = MetricPast(hours=24, joins_at=AT - timedelta(seconds=84), sampled_until=BASELINE_ENDS)
POD = {"pod": "till-5d8f7-abcde"}


def live():
    """Pods start two minutes before `AT`, and fail until they begin to serve, 20 seconds later."""
    age = np.arange(0.7, 120, 2)
    serving = np.maximum(0, age - 20)
    served = np.floor(5 * serving)

    def series(name, values, labels=POD, **more):
        return samples.Series(
            {"__name__": name, **labels, **more}, (T - 120 + age) * 1000, values + 0.0 * age
        )

    return [
        series("requests_total", served, outcome="ok"),
        series("requests_total", np.minimum(age, 20) // 2, outcome="error"),
        series("sent_total", np.floor(1.1 * serving)),
        series("received_total", np.floor(1.1 * (serving // 3 * 3))),
        series("wait_seconds_count", served),
        series("wait_seconds_sum", served * 0.0437),
        *(series("wait_seconds_bucket", np.floor(served * share), le=le) for le, share in BUCKETS.items()),
        series("memory_bytes", 50e6 + age * 4096),
        series("start_time_seconds", T - 120),
        series("replicas_available", age > 20, {"instance": "state:8080"}),
        series("ALERTS", np.where(age % 12 < 6, 1, np.nan), alertname="Flapping"),
    ]


BUCKETS = {"0.05": 0.8, "0.1": 1, "1.0": 1, "+Inf": 1}


@asynccontextmanager
async def started(folder, monkeypatch):
    metrics = frozen().served.recordings["prometheus"]
    metrics.attachments["samples/0000.snappy"] = samples.request(live())
    monkeypatch.setattr(recording, "_LIMITS", ("--web.enable-admin-api",))
    monkeypatch.setattr(metric_history, "now", lambda: BASELINE_ENDS)
    async with (
        httpx.AsyncClient(trust_env=False, verify=False) as http,
        recording.running(program("prometheus"), folder, metrics, http) as url,
    ):
        telemetry = SimpleNamespace(http=http, prometheus=url)
        assert await metric_history.write(telemetry, MetricHistory()) == PAST
        yield telemetry


async def values(telemetry, query, start=T - 86_400, step=60):
    """The query's one series, which must have a point at every step."""
    params = {"query": query, "start": start, "end": T, "step": step}
    reply = await telemetry.http.get(f"{telemetry.prometheus}/api/v1/query_range", params=params)
    [series] = reply.json()["data"]["result"]
    assert len(series["values"]) == (T - start) // step + 1, query
    return np.array([float(value) for _, value in series["values"]])


LEVELS = {
    "sum(rate(requests_total[5m]))": (4.6, 5.4),
    'sum(rate(requests_total{outcome="error"}[5m]))': (0, 0),
    "histogram_quantile(0.95, sum by (le) (rate(wait_seconds_bucket[5m])))": (0.08, 0.095),
    "sum(rate(wait_seconds_sum[5m])) / sum(rate(wait_seconds_count[5m]))": (0.03, 0.056),
    'sum(increase(wait_seconds_bucket{le="+Inf"}[5m])) - sum(increase(wait_seconds_count[5m]))': (0, 0),
    "sum(increase(sent_total[1h])) - sum(increase(received_total[1h]))": (-4, 4),
    "sum(memory_bytes)": (48e6, 52e6),
    "sum(replicas_available)": (1, 1),
    "time() - sum(start_time_seconds) > bool 0": (1, 1),
}


async def test_the_day_and_its_join_are_at_the_healthy_level_with_no_trace_of_the_start(
    tmp_path, monkeypatch
):
    async with started(tmp_path, monkeypatch) as telemetry:
        for query, (low, high) in LEVELS.items():
            for found in await values(telemetry, query), await values(telemetry, query, JOIN - 60, 1):
                assert low <= found.min() <= found.max() <= high, query
        assert np.std(await values(telemetry, "sum(rate(requests_total[5m]))")) > 0.02
        quick = await values(telemetry, "sum(rate(requests_total[30s]))", T - 900, 1)
        assert 4.3 < quick.min() < quick.max() < 5.7
        assert 0.2 < np.mean(await values(telemetry, "sum(ALERTS) or vector(0)")) < 0.8


async def test_a_second_attempt_replaces_the_first(tmp_path, monkeypatch):
    async with started(tmp_path, monkeypatch) as telemetry:
        monkeypatch.setattr(metric_history, "now", lambda: AT - timedelta(seconds=10))
        await metric_history.write(telemetry, MetricHistory())
        assert set(await values(telemetry, "sum(replicas_available)")) == {1}


async def test_a_replay_has_the_same_day_from_a_file_that_does_not_hold_it(tmp_path, monkeypatch):
    query = "sum by (pod) (rate(wait_seconds_bucket[5m])) or memory_bytes or replicas_available"
    asked = {"query": query, "start": T - 86_400, "end": T, "step": 300}
    incident, board = frozen(), Switchboard()
    async with started(tmp_path, monkeypatch) as telemetry:
        http, url = telemetry.http, telemetry.prometheus
        was = (await http.get(f"{url}/api/v1/query_range", params=asked)).json()["data"]
        [taken] = await samples.take(http, url, PAST.joins_at, AT, Hider([]))
    recordings = incident.served.recordings
    kept = {"history": PAST, "attachments": {"samples/0000.snappy": taken}}
    recordings["prometheus"] = recordings["prometheus"].model_copy(update=kept)
    content = await asyncio.to_thread(file.pack, incident)
    assert len(content) < 10_000
    async with file.unpack(content).served.replay(board) as (backends, _):
        gateway = Gateway(tmp_path, board, **dict(backends))
        assert (await gateway.http.get("/prometheus/api/v1/query_range", params=asked)).json()["data"] == was
        day = await gateway.tool("query_metrics_range", query="sum(replicas_available)", minutes=1440)
    assert day.split()[1:3] == [f"{AT - timedelta(minutes=ago):%m-%dT%H:%M:%S}=1" for ago in (1440, 1428)]


def test_a_history_with_unreadable_samples_is_refused():
    kept = {"history": PAST, "attachments": {"samples/0000.snappy": b"\x02\x04\x0a\x7f"}}
    with pytest.raises(Unusable, match="cannot be read"):
        frozen().served.recordings["prometheus"].model_copy(update=kept).check()


@pytest.mark.parametrize(
    ("name", "seen", "level"),
    [
        pytest.param("open_files", [7, 7, np.nan, 7, 7], {7}, id="a scrape failed"),
        pytest.param("open_files", [7, 7, 7, 7, np.nan], {7}, id="the last scrape failed"),
        pytest.param("up", [1, 1, 0, 1, 1], {1}, id="the failed scrape itself"),
        pytest.param("open_files", [7, 7, 7, np.nan], set(), id="its pod has gone"),
        pytest.param("open_files", [7, 7], set(), id="too seldom sampled"),
    ],
)
def test_what_a_stretch_with_gaps_gives(name, seen, level):
    times = (JOIN + 1 + 5 * np.arange(len(seen))) * 1000
    made = past.extended(
        PAST, [samples.Series({"__name__": name, **POD}, times, np.array(seen, dtype=float))]
    )
    assert {value for series in made for value in series.values[:-1]} == level
