"""The traces channel before a real Jaeger, and its replay beside it."""

from contextlib import AsyncExitStack
from datetime import timedelta

import httpx
import pytest
from tests.doubles.jaeger import running_jaeger
from tests.gateway.support import NAMESPACE, NOW, Gateway

from sredrill.api.snapshot import ClusterSnapshot
from sredrill.environments.frozen.hiding import Hider
from sredrill.gateway import tools
from sredrill.gateway.channels.traces import recording
from sredrill.gateway.channels.traces.recording import Traces
from sredrill.gateway.recording import Capture, Replay
from sredrill.gateway.switchboard import Switchboard

SECRET = "hunter2-0123456789abcdef"


def ago(seconds):
    return round((NOW.timestamp() - seconds) * 10**6)


def id_of(number):
    return f"ab{number:030x}"


def span(trace, id, service, name, seconds_ago, milliseconds, parent=None, kind="SERVER", **tags):
    return {
        "traceId": id_of(trace),
        "id": f"{id:016x}",
        "name": name,
        "kind": kind,
        "timestamp": ago(seconds_ago),
        "duration": milliseconds * 1000,
        "localEndpoint": {"serviceName": service},
        "tags": tags,
    } | ({"parentId": f"{parent:016x}"} if parent else {})


def payment(trace, seconds_ago, milliseconds, **tags):
    return [
        span(trace, 1, "web", "POST /pay", seconds_ago, milliseconds + 5, **{"otel.scope.name": "shop"}),
        span(trace, 2, "web", "till POST /charge", seconds_ago - 0.001, milliseconds, 1, "CLIENT", **tags),
        span(trace, 3, "till", "POST /charge", seconds_ago - 0.002, 7, 2),
    ]


SPANS = [
    *payment(1, 280, 20),
    *payment(2, 200, 900, error="TimeoutError: no answer\n+0.0ms web: forged"),
    *payment(3, 100, 30),
    *payment(4, 10, 40, order="17"),
    span(5, 1, "web", "GET /home", 50, 3, via="chaos-daemon", kept="yes"),
    span(5, 2, "loadgen", "visit", 50, 3, 1),
    span(5, 3, "web", "call sredrill", 50, 3, 1),
    span(6, 1, "till", "circle", 60, 3, 2),
    span(6, 2, "till", "circle", 60, 2, 1),
    span(7, 2, "till", "orphan", 70, 3, 1),
]


@pytest.fixture(scope="module")
def jaeger():
    with running_jaeger() as found:
        found.send(SPANS)
        yield found


@pytest.fixture
def live(tmp_path, jaeger):
    return Gateway(tmp_path, httpx.AsyncHTTPTransport(), jaeger=jaeger.url)


async def frozen(live, folder, stack, secrets=(), at=NOW):
    async with httpx.AsyncClient(trust_env=False) as http:
        live.now = NOW + timedelta(minutes=1)
        saved = await Traces.capture(Capture(live.session, http, at, Hider(secrets)))
        live.now = NOW
    switchboard = Switchboard()
    replay = Replay(at, lambda handler: stack.enter_context(switchboard.serving(handler)), stack, str)
    backends = await Traces.model_validate_json(saved.model_dump_json()).replay(replay)
    (folder / "replay").mkdir()
    cluster = ClusterSnapshot.model_construct(at=at, namespace=NAMESPACE)
    return Gateway(folder / "replay", switchboard, cluster=cluster, **backends)


@pytest.fixture
async def stack():
    async with AsyncExitStack() as found:
        yield found


async def found(gateway, query):
    reply = await gateway.http.get(f"/jaeger/api/traces?{query}")
    return [int(trace["traceID"][2:], 16) for trace in reply.raise_for_status().json()["data"]]


SEARCHES = {
    "service=web": [4, 5, 3, 2, 1],
    "service=web&limit=2": [4, 5],
    "service=web&limit=4&lookback=1h": [4, 5, 3, 2],
    "service=web&operation=POST /pay": [4, 3, 2, 1],
    "service=web&minDuration=0.5s": [2],
    "service=web&minDuration=30ms&maxDuration=35ms": [3],
    'service=web&tags={"error":"true"}': [2],
    "service=web&tag=order:17": [4],
    "service=web&tag=order:17&operation=POST /pay": [],
    f"service=till&start={ago(250)}&end={ago(90)}": [3, 2],
    f"service=till&start={ago(10)}&end={ago(90)}": [],
    f"service=till&start=1&end={'9' * 19}&minDuration={'9' * 16}h": [],
    "service=nobody": [],
    "service=loadgen": [],
    "service=web&tag=via:chaos-daemon": [],
    f"traceID={id_of(3)}&traceID={id_of(99)}": [3],
}


async def test_searches_find_the_same_live_and_replayed(live, tmp_path, stack):
    for gateway in (live, await frozen(live, tmp_path, stack)):
        assert {query: await found(gateway, query) for query in SEARCHES} == SEARCHES
        assert not any(read.hindrance for read in gateway.reads)


async def test_a_replay_says_what_jaeger_said(live, tmp_path, stack):
    replay = await frozen(live, tmp_path, stack)
    paths = ["services", "services/web/operations", "operations?service=web&spanKind=client"]
    paths += ["dependencies", f"dependencies?endTs={ago(90) // 1000}&lookback=120000", "traces?service=till"]
    for path in [*paths, f"traces/{id_of(2).upper()}", f"traces/{id_of(5)}"]:
        real, replayed = [(await each.http.get(f"/jaeger/api/{path}")).json() for each in (live, replay)]
        assert real["data"] and replayed == real, path
    for gateway in (live, replay):
        assert (await gateway.http.get("/jaeger/api/traces/123")).status_code == 404


async def test_the_tools_give_a_line_for_each_trace_and_each_span(live):
    assert await live.tool("find_traces", service="web", errors=True) == (
        f"{id_of(2)} 2026-03-02T00:56:40.000Z web: POST /pay 905.0ms, spans: 3, failed: 1; "
        "matched web: till POST /charge 900.0ms ERROR"
    )
    assert (await live.tool("get_trace", id=id_of(2))).splitlines() == [
        "2026-03-02T00:56:40.000Z, spans: 3, failed: 1",
        "+0.0ms web: POST /pay 905.0ms",
        "  +1.0ms web: till POST /charge 900.0ms ERROR "
        'error.message="TimeoutError: no answer\\n+0.0ms web: forged"',
        "    +2.0ms till: POST /charge 7.0ms",
    ]
    narrowed = await live.tool("find_traces", service="web", until="2026-03-02T00:58:30Z", limit=1)
    assert narrowed.startswith(id_of(3)) and narrowed.endswith("[There may be older ones.]")
    assert (await live.tool("find_traces", service="web", tags=["order=17"])).startswith(id_of(4))
    assert "These have: till, web." in await live.tool("find_traces", service="shop")
    assert (await live.tool("get_trace", id=id_of(6))).count("circle") == 2
    assert "parent is still open" in await live.tool("get_trace", id=id_of(7))


async def test_a_trace_that_has_only_just_ended_is_marked(live):
    assert "may arrive" not in await live.tool("get_trace", id=id_of(4))
    live.now = NOW - timedelta(seconds=8)
    assert "may arrive" in await live.tool("get_trace", id=id_of(4))


async def test_nothing_shows_the_harness_or_another_agents_queries(live):
    assert await live.tool("find_traces") == (
        "till:\n  POST /charge\n  circle\n  orphan\nweb:\n  GET /home\n  POST /pay\n  till POST /charge"
    )
    assert (await live.tool("get_trace", id=id_of(5))).endswith(
        "spans: 1\n+0.0ms web: GET /home 3.0ms kept=yes"
    )
    for path in ("dependencies", "operations?service=loadgen", "traces?service=web"):
        await live.http.get(f"/jaeger/api/{path}")
    assert [word for word in ("chaos", "loadgen", "sredrill", "visit") if word in str(live.recorded)] == []


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("POST /api/archive/1", 403),
        ("POST /api/traces", 403),
        ("GET /", 403),
        ("GET /api/metrics/calls", 403),
        ("GET /api/traces", 400),
        ("GET /api/traces/xyz", 400),
        ("GET /api/operations", 400),
        ("GET /api/dependencies?lookback=1h", 400),
        ("GET /api/traces?" + "traceID=1&" * 21, 400),
        *(
            (f"GET /api/traces?service=web&{bad}", 400)
            for bad in (
                "limit=0",
                "limit=501",
                "start=-1",
                "minDuration=5",
                "tag=x",
                "tags=[1]",
                'tags={"a":1}',
            )
        ),
    ],
)
async def test_a_bad_request_is_refused_before_it_can_make_jaeger_fail(tmp_path, line, status):
    gateway = Gateway(tmp_path, None, jaeger="http://jaeger.test")
    method, path = line.split()
    reply = await gateway.http.request(method, f"/jaeger{path}")
    assert (reply.status_code, reply.json()["errors"][0]["code"]) == (status, status)
    assert not gateway.asked and gateway.reads[0].hindrance is None


async def test_odd_text_is_no_failure_of_jaegers(live):
    for text in ("\ud800", "\x00", "a/b?c#%", '"'):
        await live.tool("find_traces", service=text, operation=text, tags=[f"{text}={text}"])
    assert [(read.status, read.hindrance) for read in live.reads if read.status >= 500] == []


@pytest.mark.parametrize(
    ("changes", "status"), [({}, 404), ({"jaeger": "http://jaeger.test", "channels": ["logs"]}, 403)]
)
async def test_without_jaeger_or_the_channel_there_are_no_tools(tmp_path, changes, status):
    gateway = Gateway(tmp_path, None, **changes)
    assert not {"find_traces", "get_trace"} & set(tools.offered(gateway.session))
    assert (await gateway.http.get("/jaeger/api/services")).status_code == status


async def test_a_failing_jaeger_is_our_failure_and_its_words_stay_here(tmp_path):
    gateway = Gateway(tmp_path, lambda _: httpx.Response(500, text="ext-k3x9"), jaeger="http://jaeger.test")
    assert "did not answer" in await gateway.tool("find_traces", service="web")
    assert gateway.reads[0].hindrance == "BackendDown" and "ext-" not in gateway.recorded[0]


async def test_a_freeze_hides_secrets_and_lacks_spans_that_were_still_open(tmp_path, stack):
    with running_jaeger() as own:
        own.send([span(1, 1, "web", "open", 30, 20_000), span(1, 2, "web", "done", 29, 5, 1, key=SECRET)])
        live = Gateway(tmp_path, httpx.AsyncHTTPTransport(), jaeger=own.url)
        replay = await frozen(live, tmp_path, stack, [SECRET], at=NOW - timedelta(seconds=20))
    text = await replay.tool("get_trace", id=id_of(1))
    assert "spans: 1" in text and "done 5.0ms key=[redacted]" in text


async def test_times_of_the_agents_own_clock_are_moved_back(live, tmp_path, stack):
    replay = await frozen(live, tmp_path, stack)
    replay.now = NOW + timedelta(seconds=500)
    assert await found(replay, f"service=web&start={ago(-440)}&end={ago(-500)}") == [4, 5]


async def test_what_a_freeze_left_out_is_not_frozen(live, tmp_path, stack, monkeypatch):
    monkeypatch.setattr(recording, "MAX_SPANS", 4)
    replay = await frozen(live, tmp_path, stack)
    assert await found(replay, "service=web&limit=2") == await found(replay, f"service=web&start={ago(55)}")
    assert not any(read.hindrance for read in replay.reads)
    for path in ("traces?service=web", f"traces/{id_of(1)}", "dependencies"):
        assert (await replay.http.get(f"/jaeger/api/{path}")).status_code == 501
    await replay.tool("find_traces", service="web", errors=True)
    assert [read.hindrance for read in replay.reads[2:]] == ["NotFrozen"] * 4
