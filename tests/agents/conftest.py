"""The real gateway on loopback, and a way to run a trial against it with no cluster."""

import json
from contextlib import AsyncExitStack
from datetime import UTC, datetime

import httpx
import pytest
from starlette.applications import Starlette
from starlette.routing import Route
from tests.agents.samples import PAGE, SECRETS, SETTINGS
from tests.gateway.support import listening

from sredrill.agents import a2a, calls, investigation, paging
from sredrill.agents.host import ClusterHost
from sredrill.api.agent import Agent
from sredrill.api.evalrun import Variant
from sredrill.api.grant import Backends
from sredrill.errors import UserError
from sredrill.gateway.control import control_app
from sredrill.gateway.front import Front
from sredrill.gateway.sessions import GatewaySettings, Sessions
from sredrill.infra.settings import Settings


class Secrets:
    def __init__(self):
        self.annotations = {}

    async def get(self, kind, name, namespace):
        return {"metadata": {"annotations": {key: text for key, text in self.annotations.items() if text}}}

    async def patch(self, kind, name, namespace, changes):
        self.annotations |= changes["metadata"]["annotations"]

    async def secret(self, reference, namespace):
        if reference.key not in SECRETS:
            raise UserError(f"Secret {reference.name!r} has no key {reference.key!r}")
        return SECRETS[reference.key]


class Runner:
    def __init__(self, stack, open_sessions, backends, url, control_url):
        self._stack, self.open_sessions, self.backends, self.url = stack, open_sessions, backends, url
        self.kube = Secrets()
        gateway = {"url": url, "kubernetesUrl": "https://gateway:8443", "controlUrl": control_url}
        self.settings = Settings.model_validate(SETTINGS | {"gateway": gateway})

    async def host(self, handle):
        """Serves `handle(request, body)` on every path, and gives its URL."""

        async def endpoint(request):
            content = await request.body()
            assert not content or request.headers["content-type"] == "application/json"
            return await handle(request, json.loads(content) if content else None)

        route = Route("/{path:path}", endpoint, methods=["GET", "POST", "DELETE"])
        return await self._stack.enter_async_context(listening(Starlette(routes=[route])))

    async def as_agent(self, method, path, token=SECRETS["token"], **options):
        async with calls.client() as http:
            headers = {"Authorization": f"Bearer {token}"}
            return await http.request(method, self.url + path, headers=headers, **options)

    async def trial(self, spec, id="0123456789abcdef", seconds=30, page=PAGE):
        agent = Agent.model_validate({"metadata": {"name": "vendor"}, "spec": spec})
        backends = Backends(
            namespace=page.namespace,
            since=datetime.now(UTC),
            kubernetes_token="viewer",
            prometheus="http://prometheus.test",
            alertmanager="http://alertmanager.test",
            documents={"runbooks/cart.md": "Restart it."},
        )
        return await investigation.investigate(
            ClusterHost(self.kube, self.settings),
            trial_id=id,
            agent=agent.model_copy(
                update={"spec": agent.spec.model_copy(update={"timeout_seconds": seconds})}
            ),
            variant=Variant(name="default"),
            page=page,
            backends=backends,
        )


@pytest.fixture
async def runner(tmp_path, monkeypatch):
    monkeypatch.setattr(calls, "_RETRY_PAUSES", (0, 0))
    monkeypatch.setattr(paging, "_POLL_SECONDS", 0.01)
    monkeypatch.setattr(a2a, "_POLL_SECONDS", 0.01)
    monkeypatch.setenv("no_proxy", "*")
    backends = httpx.MockTransport(lambda request: httpx.Response(400, text=f"Bad query: {request.content}"))
    open_sessions = Sessions(GatewaySettings(backends, "https://api.test", lambda: "own"), tmp_path)
    async with AsyncExitStack() as stack:
        url = await stack.enter_async_context(listening(Front(open_sessions, lambda *_: None)))
        control_url = await stack.enter_async_context(
            listening(control_app(open_sessions, SECRETS["gateway"]))
        )
        yield Runner(stack, open_sessions, backends, url, control_url)
