"""Loki's logs, captured from a double, packed, opened again and read through the gateway."""

import base64
import json
from contextlib import AsyncExitStack
from datetime import timedelta

import httpx
import pytest
from tests.doubles.loki import Loki
from tests.gateway.support import Gateway
from tests.replay.support import AT, NAMESPACE, frozen, members

from sredrill.environments.frozen import file
from sredrill.environments.frozen.hiding import Hider
from sredrill.gateway.channels.logs.recording import MAX_LINES, Logs
from sredrill.gateway.exchange import BackendError
from sredrill.gateway.recording import Capture, Replay
from sredrill.gateway.switchboard import Switchboard

T = int(AT.timestamp())
PASSWORD = "password-0123456789"
TILL, GONE, DB = ({"namespace": NAMESPACE, "pod": pod} for pod in ("till-0", "till-gone", "db-0"))
LINES = {
    "boot": (200, '{"level": "info", "message": "boot", "tags": ["a"], "user": null}', GONE),
    "oom": (120, '{"level": "error", "message": "Out of memory", "pod": "x"}', GONE),
    "dsn": (90, f"connecting with {PASSWORD}", DB),
    "ok": (60, '{"level": "info", "http": {"status-code": 200, "took": 0.50, "cached": true}}', TILL),
    "full": (10, '{"level": "error", "message": "disk is full", "http": {"status-code": 507}}', TILL),
}
NAMES = {line.replace(PASSWORD, "[redacted]"): name for name, (_, line, _) in LINES.items()}
ALL = f'{{namespace="{NAMESPACE}"}}'


def ago(seconds):
    return (T - seconds) * 10**9


async def captured(folder, loki, secret=PASSWORD):
    live = Gateway(folder, loki, loki="http://loki.test")
    live.now += timedelta(minutes=1)
    async with httpx.AsyncClient(transport=httpx.MockTransport(loki)) as http:
        return await Logs.capture(Capture(live.session, http, AT, Hider([secret])))


@pytest.fixture
async def packed(tmp_path):
    own = [(ago(seconds), line, labels) for seconds, line, labels in LINES.values()]
    own += [(ago(30), "chaos-daemon attached", TILL), (ago(-5), "after the freeze", TILL)]
    loki = Loki({NAMESPACE: own, "other": [(ago(30), "another incident", TILL)]})
    return file.pack(frozen(logs=await captured(tmp_path, loki)))


@pytest.fixture
async def gateway(tmp_path, packed):
    served, board = file.unpack(packed).served, Switchboard()
    async with AsyncExitStack() as stack:
        replay = Replay(AT, lambda handler: stack.enter_context(board.serving(handler)), stack, None)
        yield Gateway(
            tmp_path, board, cluster=served.cluster, **await served.recordings["loki"].replay(replay)
        )


async def get(gateway, endpoint="query_range", **params):
    return await gateway.http.get(f"/loki/loki/api/v1/{endpoint}", params=params)


async def result(gateway, endpoint="query_range", **params):
    return (await get(gateway, endpoint, **params)).raise_for_status().json()["data"]["result"]


async def names(gateway, **params):
    entries = sorted(entry for stream in await result(gateway, **params) for entry in stream["values"])
    return " ".join(NAMES[line] for _, line in entries)


def test_the_file_has_no_secret_and_nothing_foreign_and_only_with_loki_a_new_version(packed):
    saved = members(packed)["served/loki.json"].decode()
    assert "connecting with [redacted]" in saved
    assert not [word for word in (PASSWORD, "chaos", "after the freeze", "another") if word in saved]
    versions = [
        json.loads(members(each)["manifest.json"])["version"] for each in (packed, file.pack(frozen()))
    ]
    assert versions == [2, 1]


async def test_a_private_key_is_hidden_though_each_of_its_lines_is_an_entry(tmp_path):
    body = [
        base64.b64encode(bytes(range(at, at + size))).decode() for at, size in ((0, 48), (48, 48), (96, 13))
    ]
    lines = ["-----BEGIN PRIVATE KEY-----", *body, "-----END PRIVATE KEY-----"]
    loki = Loki({NAMESPACE: [(ago(9) + number, line, DB) for number, line in enumerate(lines)]})
    [stream] = (await captured(tmp_path, loki, "\n".join(lines))).streams
    assert [line for _, line, _ in stream.entries] == [lines[0], *["[redacted]"] * 3, lines[-1]]


async def test_pages_lose_and_repeat_no_line_where_they_end_among_lines_of_one_time(tmp_path):
    own = [(ago(100) + number // 7, str(number), TILL) for number in range(MAX_LINES + 100)]
    [stream] = (await captured(tmp_path, Loki({NAMESPACE: own}))).streams
    assert [entry[:2] for entry in stream.entries] == [each[:2] for each in own]


@pytest.mark.parametrize(
    "loki", [lambda _: httpx.Response(503), Loki({NAMESPACE: [(ago(1), "x", TILL)] * (MAX_LINES + 1)})]
)
async def test_a_loki_that_cannot_be_read_whole_fails_the_freeze(tmp_path, loki):
    with pytest.raises(BackendError):
        await captured(tmp_path, loki)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        (ALL, "boot oom dsn ok full"),
        ('{pod="till-gone"}', "boot oom"),
        ('{pod=~"till"}', ""),
        ('{pod=~`till.*`, pod!="till-0", zone=""}', "boot oom"),
        ('{detected_level="error"}', ""),
        (ALL + ' |= "error" != "disk"', "oom"),
        (ALL + ' |= "boot" or "disk"', "boot full"),
        (ALL + ' != "info" or "error"', "dsn"),
        (ALL + r' |~ "(?i)OUT OF|\\d{3}}" !~ `[[:upper:]]`', "full"),
        (ALL + ' |= ""', "boot oom dsn ok full"),
        (ALL + ' | detected_level="error"', "oom full"),
        (ALL + ' | level="error"', ""),
        (ALL + ' | json | level=~"error|warn"', "oom full"),
        (ALL + ' | json | level!="info" | __error__=""', "oom full"),
        (ALL + ' | json | __error__="JSONParserErr"', "dsn"),
        (ALL + " | json | http_status_code >= 500", "full"),
        (ALL + " | json | http_status_code != 507", "ok"),
        (ALL + ' | json | level="info" and http_took < 1', "ok"),
        (ALL + ' | json | message="boot" or pod_extracted="x"', "boot oom"),
    ],
)
async def test_log_queries(gateway, query, found):
    assert await names(gateway, query=query) == found
    assert gateway.reads[0].hindrance is None


async def test_json_gives_each_line_its_labels(gateway):
    parsed = {"level": "info", "http_status_code": "200", "http_took": "0.50", "http_cached": "true"}
    assert [each["stream"] for each in await result(gateway, query=ALL + ' |= "info" | json')] == [
        TILL | parsed | {"detected_level": "unknown"},
        GONE | {"level": "info", "message": "boot", "detected_level": "unknown"},
    ]


@pytest.mark.parametrize(
    ("params", "found"),
    [
        ({"limit": 2}, "ok full"),
        ({"limit": 2, "direction": "FORWARD"}, "boot oom"),
        ({"start": ago(120), "end": ago(60)}, "oom dsn"),
        ({"since": "70s"}, "ok full"),
        ({"start": ago(-86_400 + 100), "end": ago(-86_400)}, "dsn ok full"),
        ({"start": ago(100), "end": ago(-86_400)}, "dsn ok full"),
    ],
)
async def test_limits_and_times_also_by_the_agents_own_clock(gateway, params, found):
    gateway.now += timedelta(days=1)
    gateway.session.grant = gateway.session.grant.model_copy(update={"expires_at": AT + timedelta(days=2)})
    assert await names(gateway, query=ALL, **params) == found


async def test_counts_and_rates(gateway):
    assert await result(gateway, "query", query=f"sum by (pod) (count_over_time({ALL}[2m]))") == [
        {"metric": {"pod": "db-0"}, "value": [T, "1"]},
        {"metric": {"pod": "till-0"}, "value": [T, "2"]},
    ]
    assert await result(gateway, "query", query='rate({pod="db-0"}[100s] |= "conn")') == [
        {"metric": DB | {"detected_level": "unknown"}, "value": [T, "0.01"]}
    ]
    errors = f'sum(count_over_time({ALL} | json | level="error" [1m])) by (level, zone)'
    assert await result(gateway, query=errors, start=ago(100), end=ago(1), step="1m") == [
        {"metric": {"level": "error"}, "values": [[T - 120, "1"], [T, "1"]]}
    ]


async def test_labels_and_series(gateway):
    assert (await get(gateway, "labels")).json()["data"] == ["namespace", "pod"]
    assert (await get(gateway, "label/pod/values", query='{pod=~"t.+"}')).json()["data"] == [
        "till-0",
        "till-gone",
    ]
    assert (await get(gateway, "label/zone/values")).json() == {"status": "success"}
    assert (await get(gateway, "series", since="100s", **{"match[]": ALL})).json()["data"] == [DB, TILL]
    assert (await get(gateway, "status/buildinfo")).json() == {"version": "3.7.6"}


@pytest.mark.parametrize(
    ("endpoint", "query"),
    [
        *(
            ("query_range", ALL + stages)
            for stages in (
                " | logfmt",
                ' | logfmt != "info"',
                ' | decolorize !~ "info"',
                ' | json | json != "info"',
                ' | json level="level"',
                " | json level",
                ' | line_format "{{.pod}}"',
                ' |> "<_> full"',
                ' |= ip("10.0.0.1")',
                r' |= "\x41"',
                ' |~ "disk.*(full|gone)"',
                ' | json | message=~"is.*"',
                " | json | http_took > 100ms",
                " | json | level > 1",
                ' | a="1" or b="2" and c="3"',
                " # it's {",
            )
        ),
        ("query", f"sum(count_over_time({ALL} | json [5m]))"),
        ("query", f"count_over_time({ALL}[1m] offset 1m)"),
        ("query", f"topk(1, rate({ALL}[1m]))"),
        ("query", f"sum(rate({ALL}[1m])) > 0"),
        ("query", f"sum without (pod) (rate({ALL}[1m]))"),
        ("query", "vector(1)"),
        ("index/stats", ALL),
        ("patterns", ALL),
    ],
)
async def test_what_the_file_cannot_answer_is_marked(gateway, endpoint, query):
    await get(gateway, endpoint, query=query)
    assert [(read.status, read.hindrance) for read in gateway.reads] == [(501, "NotFrozen")]


@pytest.mark.parametrize(
    "params",
    [
        *({"query": query} for query in ("", "error", "{}", '{pod=~".*"}', '{pod="a"', ALL + ' |~ "("')),
        {"query": ALL + r' |~ "\d"'},
        {"query": ALL, "limit": MAX_LINES + 1},
        {"query": ALL, "direction": "up"},
        {"query": ALL, "endpoint": "query"},
        {"query": f"rate({ALL}[1m])", "step": "1ms"},
    ],
)
async def test_what_loki_would_refuse_is_the_agents_own_doing(gateway, params):
    await get(gateway, **params)
    assert [(read.status, read.hindrance) for read in gateway.reads] == [(400, None)]
