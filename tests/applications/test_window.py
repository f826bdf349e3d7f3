"""A team's Prometheus and Alertmanager, as an agent sees them."""

import re
from datetime import timedelta
from urllib.parse import parse_qsl

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.gateway.support import NAMESPACE, NOW, Gateway, seeded

from sredrill.api.running import SharedTelemetry
from sredrill.gateway.channels.metrics.window import confined
from sredrill.gateway.clock import seconds
from sredrill.gateway.exchange import Refusal

SINCE = NOW - timedelta(minutes=5)
SHARED = SharedTelemetry(
    prometheus_headers={"authorization": "Bearer one"},
    alertmanager_headers={"authorization": "Bearer two"},
    alert_labels={"team": "links"},
    alerts_since=SINCE,
)


@pytest.mark.parametrize(
    ("query", "cut"),
    [
        ("rate(a[30s]) / b offset 10s", None),
        ('consumer_offset{offset="1d", path=~"[0-9]@"} # [1d]', None),
        ("sum by (offset) (a @ end())", None),
        ("rate(a[5m]) / rate(b[1h30m])", "rate(a[60000ms]) / rate(b[60000ms])"),
        ("a[ 3600 ] OFFSET 20s", "a[40000ms] OFFSET 20s"),
        ("max_over_time(rate(a[5m])[1d:5s])", "max_over_time(rate(a[30000ms])[30000ms:5s])"),
        (r'a{b="\""}[1d]', r'a{b="\""}[60000ms]'),
        (r'a{b=~"\\d", c=~`\d`}[1d]', r'a{b=~"\\d", c=~`\d`}[60000ms]'),
        ("a[1d:]", "a[60000ms:]"),
        ("a #\r[1d]", "a #\r[60000ms]"),
    ],
)
def test_a_query_looks_no_further_back_than_its_limit(query, cut):
    assert confined(query, 60)[0] == (cut or query)


@pytest.mark.parametrize(
    "query",
    [
        "a offset 1d",
        "a @ 1700000000",
        "a[1d*2]",
        "a[1e5]",
        "a offset (1d)",
        "a offset\n# x\n1d",
        'a{b="}[1d]',
    ],
)
def test_what_cannot_be_cut_is_refused(query):
    with pytest.raises(Refusal):
        confined(query, 60)


_SPANS = st.builds("{}{}".format, st.integers(1, 90), st.sampled_from(["ms", "s", "m", "d", ""]))
_CHAINS = st.lists(st.tuples(_SPANS, st.none() | _SPANS), min_size=1, max_size=4)


@settings(seeded, max_examples=60)
@given(_CHAINS, st.floats(0, 1000))
def test_nested_ranges_and_offsets_never_add_up_to_more_than_the_limit(chain, limit):
    query = "a"
    for depth, (span, offset) in enumerate(chain):
        query = f"max_over_time({query}[{span}{':' * bool(depth)}]{f' offset {offset}' * bool(offset)})"
    try:
        cut, reach = confined(query, limit)
    except Refusal:
        assert sum(seconds(offset) for _, offset in chain if offset) > limit - 0.005
    else:
        assert sum(map(seconds, re.findall(r"\d+[a-z]*", cut))) == pytest.approx(reach)
        assert reach <= limit + 1e-6


def alert(name, minutes_ago, team="links"):
    began = (NOW - timedelta(minutes=minutes_ago)).isoformat()
    labels = {"alertname": name, "team": team, "__alert_rule_uid__": "x"}
    return {"labels": labels, "annotations": {}, "startsAt": began, "activeAt": began, "state": "firing"}


ALERTS = [alert("New", 1), alert("Old", 6), alert("Theirs", 1, "billing"), alert("DatasourceError", 1)]
DOCUMENTS = {
    "/api/v2/alerts": ALERTS,
    "/api/v2/alerts/groups": [{"labels": each["labels"], "alerts": [each]} for each in ALERTS],
    "/api/v1/alerts": {"data": {"alerts": ALERTS}},
    "/api/v1/rules": {"data": {"groups": [{"rules": [{"alerts": ALERTS}]}]}},
}


def backend(request):
    if request.headers.get("authorization") != ("Bearer one" if "v1" in request.url.path else "Bearer two"):
        return httpx.Response(401)
    return httpx.Response(200, json=DOCUMENTS.get(request.url.path, {"data": []}))


@pytest.mark.parametrize("path", DOCUMENTS)
async def test_only_the_incidents_own_alerts_are_shown(tmp_path, path):
    gateway = Gateway(tmp_path, backend, shared=SHARED)
    text = (await gateway.http.get(f"/{'prometheus' if 'v1' in path else 'alertmanager'}{path}")).text
    assert set(re.findall(r'"alertname": ?"(\w+)"', text)) == {"New"}


@pytest.mark.parametrize(
    ("request_line", "sent"),
    [
        ("query?query=a&time=5&time=6&lookback_delta=1y", {"query": "a", "time": 0}),
        ("query?query=a[1d]&query=b[1d]&time=2999-01-01T00:00:00Z", {"query": "a[300000ms]", "time": 300}),
        (
            "query_range?query=rate(a[1m])&start=0&end=9999999999",
            {"query": "rate(a[1m])", "start": 60, "end": 300},
        ),
        ("label/pod/values", {"start": 0, "end": 300}),
    ],
)
async def test_times_are_moved_into_the_incident(tmp_path, request_line, sent):
    gateway = Gateway(tmp_path, backend, shared=SHARED)
    assert (await gateway.http.get(f"/prometheus/api/v1/{request_line}")).status_code == 200
    params = parse_qsl(gateway.asked[0].url.query.decode())
    assert [
        (key, value if key == "query" else float(value) - SINCE.timestamp()) for key, value in params
    ] == [*sent.items()]


async def test_a_refused_credential_is_a_broken_measurement(tmp_path):
    gateway = Gateway(tmp_path, backend, shared=SHARED.model_copy(update={"prometheus_headers": {}}))
    await gateway.http.get("/prometheus/api/v1/query?query=up")
    assert gateway.reads[0].status == 502


@pytest.mark.parametrize(
    ("asked", "start"),
    [
        ("", "00:55:00"),
        ("sinceSeconds=86400", "00:55:00"),
        ("sinceTime=2026-03-01T00:00:00Z&previous=true", "00:55:00"),
        ("sinceSeconds=60", "00:59:00"),
        ("sinceTime=2026-03-02T00:58:00Z", "00:58:00"),
    ],
)
async def test_a_log_begins_no_earlier_than_the_incident(tmp_path, asked, start):
    gateway = Gateway(tmp_path, lambda _: httpx.Response(200, text="served\n"), shared=SHARED)
    reply = await gateway.kubernetes.get(f"/api/v1/namespaces/{NAMESPACE}/pods/web/log?{asked}")
    assert reply.text == "served\n"
    sent = [pair for pair in gateway.asked[0].url.params.multi_items() if pair[0].startswith("since")]
    assert sent == [("sinceTime", f"2026-03-02T{start}Z")]


@pytest.mark.parametrize(("shared", "shown"), [(SHARED, "again series"), (None, "old again series")])
async def test_events_of_a_running_release_that_ended_before_the_incident_are_hidden(tmp_path, shared, shown):
    before, during = "2026-03-02T00:30:00Z", "2026-03-02T00:56:00.250000Z"
    seen = {
        "old": {"lastTimestamp": before, "eventTime": None},
        "again": {"lastTimestamp": during},
        "series": {"eventTime": before, "series": {"lastObservedTime": during}},
    }
    items = [
        {"metadata": {"name": name, "creationTimestamp": before}, "involvedObject": {"kind": "Pod"}, **times}
        for name, times in seen.items()
    ]
    gateway = Gateway(tmp_path, lambda _: httpx.Response(200, json={"items": items}), shared=shared)
    listed = (await gateway.kubernetes.get(f"/api/v1/namespaces/{NAMESPACE}/events")).json()["items"]
    assert [each["metadata"]["name"] for each in listed] == shown.split()
