import asyncio
import csv
import gc
import io
from contextlib import AsyncExitStack
from datetime import timedelta

import httpx
import pytest
from tests.gateway.support import NOW, Gateway, grant
from tests.replay.support import frozen

from sredrill.api.grant import RecordsAccess
from sredrill.environments.frozen import file
from sredrill.environments.frozen.hiding import Hider
from sredrill.gateway import harness_words, limits, tools
from sredrill.gateway.channels.records import mirror
from sredrill.gateway.channels.records.recording import Records
from sredrill.gateway.recording import Capture, Replay, Unusable
from sredrill.gateway.switchboard import Switchboard

HEADER = "id,at,kind,customer,merchant\n"
ROWS = [
    "1,2026-03-02T00:00:00Z,capture,7,Bakery\n",
    '2,2026-03-02T00:30:00Z,capture,8,"Fish, ""Chips""\nand Café"\n',
    "3,2026-03-02T00:50:00Z,refund,7,Bakery\n",
    "4,2026-03-02T00:59:00Z,capture,9,\n",
]


class Server:
    def __init__(self, rows=ROWS):
        self.content = (HEADER + "".join(rows)).encode()
        self.sent = 0

    def __call__(self, request):
        part = self.content[int(request.url.params["from"]) :]
        self.sent += len(part)
        return httpx.Response(200, content=part)


def serving(folder, server, **changes):
    url = f"http://customers.ext-k3x9.svc:8080/{folder.name}"
    return Gateway(
        folder, server, records=RecordsAccess(url=url, description="The scheme's file."), **changes
    )


def many(count):
    return [f"{n},2026-03-02T00:00:00Z,capture,{n % 50},{'m' * 60}\n" for n in range(count)]


def ids(text):
    return [row["id"] for row in csv.DictReader(io.StringIO(text)) if not row["id"].startswith("#")]


async def replayed(folder, live, stack, secrets=()):
    recording = await Records.capture(Capture(live.session, None, NOW, Hider(secrets)))
    incident = frozen()
    incident.served.recordings["records"] = recording
    served, board = file.unpack(file.pack(incident)).served, Switchboard()
    served.recordings["records"].check()
    replay = Replay(NOW, lambda handler: stack.enter_context(board.serving(handler)), stack, None)
    cluster = served.cluster.model_copy(update={"at": NOW})
    (folder := folder / "replay").mkdir()
    return Gateway(folder, board, cluster=cluster, **await served.recordings["records"].replay(replay))


@pytest.fixture(params=["live", "replay"])
async def gateway(request, tmp_path):
    live = serving(tmp_path, Server())
    async with AsyncExitStack() as stack:
        yield live if request.param == "live" else await replayed(tmp_path, live, stack)


@pytest.mark.parametrize(
    ("arguments", "query", "found"),
    [
        ({}, "", "1234"),
        ({"where": {"customer": 7}}, "customer=7", "13"),
        ({"where": {"customer": [8, "9"]}}, "customer=8&where.customer=9", "24"),
        ({"where": {"customer": 7, "kind": "refund"}}, "customer=7&kind=refund", "3"),
        ({"where": {"merchant": ""}}, "merchant=", "4"),
        ({"where": {"merchant": "' OR 1=1 --"}}, "merchant=' OR 1=1 --", ""),
        ({"since": "2026-03-02T01:30:00+01:00"}, "since=2026-03-02T00:30:00Z", "234"),
        ({"since": "45m", "until": "10m"}, "since=45m&until=2026-03-02T00:50:00Z", "23"),
        ({"offset": 3}, "offset=3", "4"),
        ({"offset": 9}, "offset=9", ""),
    ],
)
async def test_the_tool_and_the_route_filter_alike(gateway, arguments, query, found):
    expected = HEADER + "".join(ROWS[int(id) - 1] for id in found)
    assert await gateway.tool("get_records", **arguments) == expected.rstrip()
    assert (await gateway.http.get(f"/records?{query}")).text == expected
    assert [read.channel for read in gateway.reads] == ["records"] * 2
    assert gateway.recorded[1] == expected


async def test_columns_are_chosen_and_a_cut_says_how_to_go_on(gateway):
    shown = await gateway.tool("get_records", columns=["kind", "id"], offset=1, limit=2)
    assert shown == "kind,id\ncapture,2\nrefund,3\n# 1 more rows match. For the next, repeat with offset=3."
    reply = await gateway.http.get("/records?columns=kind,id&offset=1&limit=2")
    assert reply.text == shown + "\n"
    assert (reply.headers["x-total-count"], reply.headers["x-next-offset"]) == ("4", "3")


async def test_agents_are_told_what_the_records_are(gateway):
    (tool,) = (each for each in tools.listings(gateway.session) if each.name == "get_records")
    assert tool.description.endswith("The scheme's file.")
    about = await gateway.http.get("/records/about")
    assert about.text == "The scheme's file.\nColumns: id, at, kind, customer, merchant\n"


@pytest.mark.parametrize("query", ["nope=1", "columns=nope", "since=yesterday", "limit=0", "offset=x"])
async def test_a_bad_request_is_the_agents_own(gateway, query):
    assert (await gateway.http.get(f"/records?{query}")).status_code == 400
    assert gateway.reads[0].hindrance is None


async def test_a_variant_or_an_application_can_leave_them_out(tmp_path):
    without = serving(tmp_path, Server(), channels=["logs"]), Gateway(tmp_path, Server())
    assert [(await each.http.get("/records")).status_code for each in without] == [403, 404]
    assert not any("get_records" in tools.offered(each.session) or each.asked for each in without)


async def test_pages_end_at_a_whole_row_and_add_up_to_everything(tmp_path):
    gateway, found, offset = serving(tmp_path, Server(many(110_000))), [], "0"
    for _ in range(3):
        reply = await gateway.http.get(f"/records?offset={offset}")
        found, offset = found + ids(reply.text), reply.headers.get("x-next-offset")
    assert (found, offset) == (list(map(str, range(110_000))), None)
    shown = await gateway.tool("get_records", limit=5000)
    assert len(shown) <= limits.TOOL_CHARACTERS
    assert shown.endswith(f"offset={len(ids(shown))}.")
    assert shown.splitlines()[-2].endswith("m" * 60)


async def test_trials_share_one_copy_which_grows_and_goes_with_them(tmp_path):
    server = Server(many(1000))
    gateway = serving(tmp_path, server)
    access = gateway.session.backends.records
    gateway.open_sessions.open(grant("trial-2", "other", records=access))
    sessions = [gateway.session, gateway.open_sessions.get("trial-2")]
    await asyncio.gather(*(tools.call(each, "get_records", {}) for each in sessions))
    server.content += ROWS[2].encode() + b"5,2026-03-02T00:5"
    assert ids(await gateway.tool("get_records", offset=1000)) == ["3"]
    server.content += b"9:00Z,capture,1,Late\n"
    assert ids(await gateway.tool("get_records", offset=1000)) == ["3", "5"]
    assert server.sent < 1.1 * len(server.content)
    del gateway, sessions
    gc.collect()
    assert access.url not in mirror._by_url


async def test_a_server_that_began_again_is_read_again(tmp_path):
    gateway = serving(tmp_path, server := Server())
    await gateway.tool("get_records")
    server.content = Server(many(20)).content
    assert ids(await gateway.tool("get_records")) == list(map(str, range(20)))


def refused(request):
    raise httpx.ConnectError(f"no route to {request.url}")


@pytest.mark.parametrize(
    "server",
    [
        refused,
        lambda _: httpx.Response(404, text="customers: no such route"),
        lambda _: httpx.Response(200, text="customers\n"),
        Server(["1,2026-03-02T00:00:00Z,customers\n"]),
    ],
)
async def test_a_failure_is_ours_and_does_not_say_who_serves_them(tmp_path, server):
    gateway = serving(tmp_path, server)
    assert await gateway.tool("get_records") == "The records backend did not answer. Try again.\n"
    assert gateway.reads[0].hindrance == "BackendDown"


async def test_a_row_that_names_the_harness_is_left_out(tmp_path):
    gateway = serving(tmp_path, Server([ROWS[0], "2,2026-03-02T00:00:00Z,capture,7,loadgen\n"]))
    assert ids(await gateway.tool("get_records")) == ["1"]
    assert not harness_words.find(str(tools.listings(gateway.session)))


async def test_a_freeze_ends_at_its_time_and_hides_secrets(tmp_path):
    rows = ["1,2026-03-02T00:59:00Z,capture,7,key-0123456789abcdef\n", "2,2026-03-02T01:00:02Z,capture,7,\n"]
    async with AsyncExitStack() as stack:
        gateway = await replayed(tmp_path, serving(tmp_path, Server(rows)), stack, ["key-0123456789abcdef"])
        assert await gateway.tool("get_records", columns=["id", "merchant"]) == "id,merchant\n1,[redacted]"
        gateway.now += timedelta(minutes=9)
        by_its_own_clock = (gateway.now - timedelta(minutes=2)).isoformat()
        assert ids(await gateway.tool("get_records", since=by_its_own_clock)) == ["1"]


@pytest.mark.parametrize("content", [b"", b"id,at", b"id\n1\n", b"id,at\n1,2,3\n"])
def test_a_damaged_file_is_refused_before_any_trial(content):
    with pytest.raises(Unusable, match="damaged"):
        Records(description="x", attachments={"records.csv": content}).check()
