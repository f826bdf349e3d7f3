"""An agent's Job from its making to its removal, against an API server on loopback."""

import asyncio
import json

import pytest
from starlette.responses import JSONResponse, Response, StreamingResponse
from tests.agents.samples import SETTINGS
from tests.gateway.support import listening

from sredrill.agents import job
from sredrill.agents.manifests import Launch
from sredrill.api.agent import Command
from sredrill.errors import Unmeasurable
from sredrill.infra import kube as kube_module
from sredrill.infra.kube import Kube
from sredrill.infra.settings import Settings

settings = Settings.model_validate(SETTINGS)
LAUNCH = Launch("0123", Command(argv=["agent"]), ["agent"], seconds=60)
TIMES = {"startedAt": "2026-03-02T00:00:00Z", "finishedAt": "2026-03-02T00:00:01Z"}


def pod(**state):
    return {"metadata": {"name": "pod", "uid": "p"}, "status": {"containerStatuses": [{"state": state}]}}


PENDING, RUNNING = pod(waiting={"reason": "PodInitializing"}), pod(running=TIMES)
ENDED = pod(terminated={"exitCode": 0, "message": "a\x85b", **TIMES})


class Server:
    """Its pod moves on to the next state with each list or event. None stands for no pod."""

    def __init__(self):
        self.states, self.watching, self.calls, self.objects = [], "works", [], {}

    def pods(self):
        state = self.states.pop(0) if len(self.states) > 1 else self.states[0]
        return [state] if state else []

    async def events(self):
        if self.watching == "expired":
            yield json.dumps({"type": "ERROR", "object": {"code": 410, "metadata": {}}}) + "\n"
        elif self.watching == "works":
            now = self.pods()
            event = {"type": "MODIFIED" if now else "DELETED", "object": (now or [RUNNING])[0]}
            line = json.dumps(event, ensure_ascii=False) + "\n"
            yield line[:20]
            await asyncio.sleep(0.01)
            yield line[20:]
            await asyncio.Event().wait()

    async def __call__(self, scope, receive, send):
        if scope["path"].startswith("/version"):
            await JSONResponse({"gitVersion": "v1.33.0"})(scope, receive, send)
            return
        plural, _, name = scope["path"].partition("/ops-oncall/")[2].partition("/")
        verb = "WATCH" if b"watch=" in scope["query_string"] else scope["method"]
        self.calls.append((verb, plural))
        kept, body = self.objects.setdefault(plural, {}), (await receive())["body"]
        if verb == "WATCH":
            reply = (
                Response(status_code=403) if self.watching == "refused" else StreamingResponse(self.events())
            )
        elif name == "pod/log":
            reply = Response(b"started\nDNS")
        elif verb == "PATCH":
            made = kept.setdefault(name, {"metadata": {"uid": name}})
            made["metadata"] |= json.loads(body)["metadata"]
            reply = JSONResponse(made)
        elif name:
            found = kept.pop(name, None) if verb == "DELETE" else kept.get(name)
            reply = JSONResponse(found or {"message": "not found"}, 200 if found else 404)
        else:
            items = self.pods() if plural == "pods" else list(kept.values())
            reply = JSONResponse({"metadata": {"resourceVersion": "1"}, "items": items})
        await reply(scope, receive, send)


@pytest.fixture
def server():
    return Server()


@pytest.fixture
async def kube(server, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    async with listening(server) as url:
        config = {
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": {"server": url}}],
            "users": [{"name": "test", "user": {"token": "test"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        yield await Kube.connect(str(tmp_path / "kubeconfig"))


async def test_a_job_comes_after_its_policy_owns_its_parts_and_is_watched(kube, server):
    server.states = [None, RUNNING, RUNNING, ENDED]
    ended = await job.run(kube, settings, LAUNCH)

    assert (ended.output, ended.errors) == ("DNS", "a\x85b")
    assert [verb for verb, plural in server.calls if plural == "pods"] == ["GET", "WATCH"] * 2 + ["GET"]
    made = [plural for verb, plural in server.calls if verb == "PATCH"]
    assert (sorted(made[:3]), made[3]) == (["networkpolicies", "secrets", "secrets"], "jobs")
    parts = [*server.objects["secrets"].values(), *server.objects["networkpolicies"].values()]
    assert [part["metadata"]["ownerReferences"][0]["name"] for part in parts] == ["oncall-0123"] * 3
    assert kube._watches == 0


async def test_a_job_that_ended_while_nobody_looked_is_picked_up(kube, server):
    server.states = [ENDED]
    await job.run(kube, settings, LAUNCH)
    server.calls.clear()
    assert (await job.run(kube, settings, LAUNCH)).output == "DNS"
    assert server.calls == [("GET", "jobs"), ("GET", "pods"), ("GET", "pods")]


@pytest.mark.parametrize("watching", ["refused", "expired", "closed", "over the limit"])
async def test_without_a_watch_the_pod_is_asked_for_again(kube, server, monkeypatch, watching):
    server.states, server.watching = [PENDING, ENDED], watching
    if watching == "over the limit":
        monkeypatch.setattr(kube_module, "_MAX_WATCHES", 0)
    assert (await job.run(kube, settings, LAUNCH)).output == "DNS"
    assert (("WATCH", "pods") in server.calls) == (watching != "over the limit")


@pytest.mark.parametrize(
    ("states", "reason"),
    [
        ([RUNNING, RUNNING, None], "AgentDisrupted"),
        ([PENDING, pod(waiting={"reason": "ErrImagePull"})], "AgentNotStarted"),
    ],
)
async def test_a_pod_that_goes_or_cannot_start_is_unscored(kube, server, states, reason):
    server.states = list(states)
    with pytest.raises(Unmeasurable) as raised:
        await job.run(kube, settings, LAUNCH)
    assert raised.value.reason == reason


async def test_the_policy_stays_until_the_pod_has_stopped(kube, server):
    server.states = [ENDED]
    await job.run(kube, settings, LAUNCH)
    server.states, server.calls = [RUNNING, RUNNING, None], []

    assert await job.remove(kube, settings, "0123")
    steps = [call for call in server.calls if call[0] != "GET"]
    assert steps[:3] == [("DELETE", "pods"), ("WATCH", "pods"), ("DELETE", "jobs")]
    assert not any(server.objects.values())
    assert not await job.remove(kube, settings, "0123")
