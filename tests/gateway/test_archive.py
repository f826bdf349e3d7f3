"""The archive, from what the API server tells it to what an agent reads, live and frozen."""

import asyncio
import json
from copy import deepcopy
from datetime import UTC, datetime

import httpx
import pytest
from tests.gateway.support import NAMESPACE, Gateway

from sredrill.environments.frozen.hiding import Hider
from sredrill.exporter.archive import changes, logs, server
from sredrill.exporter.archive.watch import Watch
from sredrill.gateway import tools
from sredrill.gateway.channels.changes.recording import Archive
from sredrill.gateway.recording import Capture, Replay

URL = "http://archive.test"
BOTH = {"gone_pods": URL, "changes": URL}


def pod(name, restarts=0, stopping=False, app="web"):
    metadata = {"name": name, "namespace": NAMESPACE, "uid": f"uid-{name}"}
    metadata["labels"] = {"app": app, "sredrill.dev/mark": "1"}
    status = {
        "name": "main",
        "image": "web",
        "containerID": "c",
        "restartCount": restarts,
        "state": {"running": {}},
    }
    return {
        "metadata": metadata | ({"deletionTimestamp": "2026-03-02T01:00:00Z"} if stopping else {}),
        "spec": {"containers": [{"name": "main"}]},
        "status": {"containerStatuses": [status]},
    }


def settings(version, manager="helm", name="settings", kind="ConfigMap", annotations=None, **data):
    write = {"manager": manager, "time": f"2026-03-02T00:00:{version:02}Z"}
    metadata = {"name": name, "uid": name, "resourceVersion": str(version), "managedFields": [write]}
    metadata["annotations"] = {"meta.helm.sh/release-namespace": "ext-k3x9"} | (annotations or {})
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": data}


class World(httpx.AsyncBaseTransport):
    """An API server's pods and logs, and the archive that watches them."""

    def __init__(self):
        self.present, self.written, self.count = {}, {}, 0
        api = httpx.AsyncClient(transport=httpx.MockTransport(self.api), base_url="https://api.test")
        self.logs, self.changes = logs.Logs(api, NAMESPACE, "2026-03-02T00:00:00Z"), changes.Changes()
        self.archive = httpx.ASGITransport(server.app(self.logs, self.changes))

    def write(self, name, *lines, key="current", at="2026-03-02T00:00:01"):
        for line in lines:
            self.count += 1
            self.written.setdefault((name, key), []).append(f"{at}.{self.count:09}Z {line}\n")

    def api(self, request):
        params = request.url.params
        if request.url.path.endswith("/pods"):
            return httpx.Response(200, json={"items": deepcopy(list(self.present.values()))})
        key = request.url.path.split("/")[-2], "previous" if params.get("previous") == "true" else "current"
        lines = [each for each in self.written.get(key, []) if each[:19] >= params.get("sinceTime", "")[:19]]
        return httpx.Response(
            200, text="".join(each[0 if "timestamps" in params else 31 :] for each in lines)
        )

    async def handle_async_request(self, request):
        is_api = request.url.host == "api.test"
        return self.api(request) if is_api else await self.archive.handle_async_request(request)

    async def become(self, name, found):
        self.logs.observe(self.present.pop(name, None), found)
        self.present |= {name: found} if found else {}
        await asyncio.gather(*self.logs.reads)

    async def live_and_go(self, name, *lines, app="web"):
        self.write(name, *lines)
        for found in (pod(name, app=app), pod(name, stopping=True, app=app), None):
            await self.become(name, found)


@pytest.fixture
def world():
    return World()


@pytest.fixture
def gateway(tmp_path, world):
    return Gateway(tmp_path, world, **BOTH)


async def test_a_selector_finds_gone_pods_beside_the_present_ones(world, gateway):
    await world.live_and_go("web-1", "old")
    await world.live_and_go("db-1", "other", app="db")
    world.write("web-2", "new")
    await world.become("web-2", pod("web-2"))
    present, new, gone, old = (await gateway.tool("get_logs", selector="app=web")).split("\n")
    assert (present, new, old) == ("==> web-2 <==", "new", "old")
    assert gone.startswith("==> web-1 (gone since 20") and "missing" not in gone
    assert await gateway.tool("get_logs", pod="web-1", namespace="other") == "No pod matches."
    assert await gateway.tool("get_logs", selector="sredrill.dev/mark") == "No pod matches."
    assert (await gateway.http.get("/logs/gone?labelSelector=app=db")).text.startswith("uid-db-1 db-1 (gone")
    assert (await gateway.http.get("/logs/gone/web-1?container=absent")).status_code == 400
    assert {read.channel for read in gateway.reads} == {"logs"}


async def test_each_line_is_kept_once_through_reads_and_a_restart(world, gateway):
    world.write("web-1", "before the sandbox", at="2026-03-01T00:00:00")
    world.write("web-1", "same", "chaos-daemon was here")
    await world.become("web-1", pod("web-1"))
    world.write("web-1", "same", "crash")
    world.written["web-1", "previous"] = world.written.pop(("web-1", "current"))
    world.write("web-1", "again", at="2026-03-02T00:00:05")
    world.logs.read_running()  # before the restart is reported
    await asyncio.gather(*world.logs.reads)
    await world.become("web-1", pod("web-1", restarts=1))
    world.write("web-1", "bye", at="2026-03-02T00:00:05")
    await world.become("web-1", pod("web-1", restarts=1, stopping=True))
    await world.become("web-1", None)
    assert (await gateway.http.get("/logs/gone/web-1")).text == "same\nsame\ncrash\nagain\nbye\n"


async def test_a_pod_deleted_by_force_has_its_last_read_and_says_so(world, gateway):
    await world.become("web-1", pod("web-1"))
    world.write("web-1", "read")
    world.logs.read_running()
    await asyncio.gather(*world.logs.reads)
    world.write("web-1", "unread")
    await world.become("web-1", None)
    assert (await gateway.tool("get_logs")).endswith("its last seconds may be missing) <==\nread")


async def test_a_noisy_pod_loses_its_own_lines_and_not_those_of_others(world, gateway, monkeypatch):
    monkeypatch.setattr(logs, "MAX_BYTES", 2000)
    await world.live_and_go("quiet", "kept")
    await world.live_and_go("noisy", *map(str, range(200)), "x" * 70_000)
    assert (await gateway.http.get("/logs/gone/quiet")).text == "kept\n"
    noisy = (await gateway.http.get("/logs/gone/noisy?timestamps=true")).text
    assert len(noisy) < 2000 and " 199\n" in noisy and noisy.endswith("bytes left out]\n")


async def test_gone_pods_never_crowd_out_the_present_ones(world, gateway, monkeypatch):
    monkeypatch.setattr(logs, "MAX_GONE", 55)
    for number in range(60):
        await world.live_and_go(f"job-{number}", "done")
    text = await gateway.tool("get_logs")
    assert text.startswith("==> job-59 ") and "[35 pods that went earlier are left out" in text


async def test_a_change_is_listed_and_shown_with_the_earlier_version(world, gateway):
    world.changes.observe(settings(1, pool="10", mode="a"), settings(2, pool="1", mode="a"))
    world.changes.observe(None, settings(3, "oncall", "web", "Service"))
    world.changes.observe(settings(3, "oncall", "web", "Service"), None)
    lines = [line.split(" ", 2) for line in (await gateway.tool("list_changes")).split("\n")]
    assert [line[2] for line in lines] == [
        "unknown deleted Service/web",
        "oncall created Service/web",
        "deploy-pipeline updated ConfigMap/settings: data.pool",
    ]
    shown = await gateway.tool("show_change", id=lines[2][0])
    assert shown == (await gateway.http.get(f"/changes/{lines[2][0]}")).text.rstrip()
    diff, earlier = shown.split("The earlier version:")
    assert "-  pool: '10'\n+  pool: '1'\n" in diff and "pool: '10'" in earlier and "ext-" not in shown
    assert (await gateway.tool("list_changes", kind="cm")).count("/") == 1
    assert (await gateway.tool("list_changes", name="w", limit=1)).endswith("a kind or a name.]")
    assert await gateway.tool("list_changes", since="2999-01-01T00:00:00Z") == "Nothing found."


@pytest.mark.parametrize("manager", ["helm", "deployer", "kr8s", "chaos-controller-manager"])
def test_all_of_our_own_clients_are_one_actor(manager):
    assert changes.actor(settings(1, "oncall"), settings(2, manager), datetime.now(UTC)) == "deploy-pipeline"


def test_an_edit_that_leaves_no_manager_is_not_blamed_on_the_last_one():
    assert changes.actor(settings(1, a="1"), settings(1), datetime.now(UTC)) == "unknown"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (settings(1), settings(2, annotations={"chaos-mesh.org/mark": "1"})),
        (settings(1), settings(2, annotations={"deployment.kubernetes.io/revision": "2"})),
        (settings(1), settings(2) | {"status": {"replicas": 1}}),
        (None, settings(1, name="sredrill-probe")),
        (None, settings(1, name="platform-egress", kind="NetworkPolicy")),
    ],
)
def test_what_is_hidden_or_routine_is_no_change(world, before, after):
    world.changes.observe(before, after)
    assert not world.changes.kept


async def test_the_oldest_changes_make_room_and_the_list_says_so(world, gateway, monkeypatch):
    monkeypatch.setattr(changes, "MAX_CHANGES", 2)
    for number in range(5):
        world.changes.observe(None, settings(number, name=f"c{number}"))
    text = await gateway.tool("list_changes")
    assert "c3" in text and "/c2" not in text and text.endswith("[The oldest 3 changes are no longer kept.]")


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("GET /changes?limit=0", 400),
        ("GET /changes?since=soon", 400),
        ("GET /changes/absent", 404),
        ("DELETE /changes", 403),
        ("GET /logs/gone/absent", 404),
        ("GET /logs/gone?labelSelector=((", 400),
    ],
)
async def test_bad_requests_are_the_agents_own(gateway, line, status):
    assert (await gateway.http.request(*line.split())).status_code == status
    assert gateway.reads[0].hindrance is None


async def test_a_variant_or_an_application_can_do_without(tmp_path, world):
    closed = Gateway(tmp_path, world, channels=["metrics"], **BOTH)
    assert [(await closed.http.get(path)).status_code for path in ("/changes", "/logs/gone")] == [403, 403]
    absent = Gateway(tmp_path, world)
    assert [(await absent.http.get(path)).status_code for path in ("/changes", "/logs/gone")] == [404, 404]
    assert "list_changes" not in tools.offered(absent.session) + tools.offered(closed.session)


async def test_an_archive_that_is_down_is_our_failure(tmp_path):
    gateway = Gateway(tmp_path, lambda request: httpx.Response(503), **BOTH)
    await gateway.tool("list_changes")
    assert gateway.reads[0].hindrance == "BackendDown"


async def test_a_watch_that_fell_behind_catches_up():
    listings = [[settings(1), settings(1, name="old")], [settings(3, a="3")]]
    events = [{"type": "MODIFIED", "object": settings(2, a="2")}, {"type": "ERROR", "object": {"code": 410}}]

    def api(request):
        if "watch" in request.url.params:
            return httpx.Response(200, text="".join(json.dumps(each) + "\n" for each in events))
        head = {"apiVersion": "v1", "kind": "ConfigMapList", "metadata": {"resourceVersion": "1"}}
        return httpx.Response(200, json=head | {"items": listings.pop(0)})

    found = changes.Changes()
    watch = Watch(httpx.AsyncClient(transport=httpx.MockTransport(api)), "https://api.test/", found.observe)
    await watch.begin()
    await watch.follow()
    seen = sorted((each["action"], each["name"]) for each, _ in found.kept.values())
    assert seen == [("deleted", "old"), ("updated", "settings"), ("updated", "settings")]


async def test_a_replay_says_the_same_but_for_secrets_and_what_came_later(world, gateway, tmp_path):
    secret = "hunter2-hunter2-hunter2"
    await world.live_and_go("web-1", "hello", f"key {secret}")
    world.changes.observe(settings(1, url=secret), settings(2, url="none"))
    paths = ["/logs/gone", "/logs/gone/web-1", "/changes", f"/changes/{next(iter(world.changes.kept))}"]
    live, at = [(await gateway.http.get(path)).text for path in paths], datetime.now(UTC)
    await world.live_and_go("web-2", "later")
    world.changes.observe(None, settings(3, name="later"))
    saved = await Archive.capture(Capture(gateway.session, None, at, Hider([secret])))
    saved, handlers = Archive.model_validate_json(saved.model_dump_json(exclude_defaults=True)), []
    backends = await saved.replay(Replay(at, lambda handler: handlers.append(handler) or URL, None, None))
    frozen = Gateway(tmp_path, handlers[0], **backends)
    replayed = [(await frozen.http.get(path)).text.replace("'[redacted]'", "[redacted]") for path in paths]
    assert replayed == [text.replace(secret, "[redacted]") for text in live] != live
