"""A gateway in this process, in front of whatever backends a test gives it."""

from datetime import UTC, datetime, timedelta
from typing import get_args

import httpx
from hypothesis import settings

from sredrill.api.base import Channel
from sredrill.api.grant import AwsAccess, Backends, Grant, Repository
from sredrill.gateway import tools
from sredrill.gateway.access_log import LogReader
from sredrill.gateway.front import Front
from sredrill.gateway.serving import bound, serving
from sredrill.gateway.sessions import GatewaySettings, Sessions

NAMESPACE = "shop-k3x9"
NOW = datetime(2026, 3, 2, 1, 0, tzinfo=UTC)
TOKEN = "agent-token"
VIEWER = "viewer-token-0123456789abcdef"
REPOSITORY = Repository(url="http://git.test", owner="eng", name="shop", token="reader")
seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)


def aws_access(endpoint="http://aws.test", prefix=NAMESPACE, **more):
    keys = {"access_key_id": "dummy", "secret_access_key": "dummy"}
    return AwsAccess(endpoint=endpoint, region="us-east-1", prefix=prefix, **keys, **more)


def grant(id="trial-1", token=TOKEN, channels=None, max_requests=1000, **backends):
    defaults = {
        "namespace": NAMESPACE,
        "since": NOW - timedelta(minutes=5),
        "kubernetes_token": VIEWER,
        "prometheus": "http://prometheus.test",
        "alertmanager": "http://alertmanager.test",
    }
    return Grant(
        id=id,
        token=token,
        channels=list(get_args(Channel)) if channels is None else channels,
        backends=Backends(**defaults | backends),
        max_requests=max_requests,
        expires_at=NOW + timedelta(minutes=10),
        prompt="Checkout is failing.",
    )


def logged(session):
    """Its reads, and its bodies as plain text."""
    reader = LogReader()
    reader.feed(session.log.path.read_bytes())
    reads, bodies = reader.finish()
    return reads, dict(bodies)


class Gateway:
    def __init__(self, folder, backend, **changes):
        self.now = NOW
        self.asked = []

        def handle(request):
            self.asked.append(request)
            return backend(request)

        transport = backend if isinstance(backend, httpx.AsyncBaseTransport) else httpx.MockTransport(handle)
        self.open_sessions = Sessions(
            GatewaySettings(transport, "https://api.test", lambda: "own-token", lambda: self.now), folder
        )
        self.mcp = tools.mcp_server()
        self.front = Front(self.open_sessions, self.mcp.handle_request)
        self.kubernetes_front = Front(self.open_sessions, None)
        self.http, self.kubernetes = client(self.front), client(self.kubernetes_front)
        self.open_sessions.open(grant(**changes))
        self.session = self.open_sessions.get("trial-1")

    async def tool(self, tool, /, **arguments):
        return (await tools.call(self.session, tool, arguments)).text

    @property
    def reads(self):
        return logged(self.session)[0]

    @property
    def recorded(self):
        reads, bodies = logged(self.session)
        return [bodies[read.digest] for read in reads]


def client(app, token=TOKEN):
    headers = {"authorization": f"Bearer {token}"}
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://gateway", headers=headers)


def listening(app):
    """On a loopback port, for real clients and for streams."""
    return serving(app, bound())
