"""Which route a request belongs to, and under which channel it is recorded."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from urllib.parse import unquote_plus

from sredrill.api.base import Channel
from sredrill.gateway import answers, aws, documents, kubernetes, loki, source, telemetry
from sredrill.gateway.aws import intent as aws_intent
from sredrill.gateway.exchange import Call, Reply, json_reply, text_reply
from sredrill.gateway.intent import by_method
from sredrill.gateway.kubernetes import intent as kubernetes_intent
from sredrill.gateway.pipeline import Request, Wording, plainly
from sredrill.gateway.sessions import Session

Reader = Callable[[Session, Call], Awaitable[Reply]]
Route = tuple[Request, Callable[[], Awaitable[Reply]]]

_ROUTES: dict[str, tuple[Channel, Reader, Wording]] = {
    "prometheus": ("metrics", telemetry.read_metrics, telemetry.prometheus_wording),
    "alertmanager": ("alerts", telemetry.read_alerts, telemetry.alertmanager_wording),
    "loki": ("logs", loki.read, plainly),
    "source.git": ("source", source.read_git, plainly),
    "source": ("source", source.read, plainly),
    "aws": ("aws", aws.read, plainly),
    "documents": ("runbooks", documents.read, plainly),
}
_ALWAYS_PROBES = ("/status/buildinfo", "/-/healthy", "/-/ready", "/api/v2/status")
_START_UP_PATHS = ("/prometheus/api/v1/query", "/loki/api/v1/query_range")
_START_UP_QUERIES = ("up", '{job="test_endpoint"}')
"""HolmesGPT's checks that Prometheus and Loki answer."""


def _describe(call: Call, with_body: bool) -> str:
    query = "&".join(f"{name}={value}" for name, value in call.params)
    body = call.body.decode(errors="replace") if with_body else ""
    target = call.headers.get("x-amz-target", "")
    parts = (
        call.method,
        call.path + (f"?{query}" if query else ""),
        target,
        body if target else unquote_plus(body),
    )
    return " ".join(filter(None, parts))


def kubernetes_route(session: Session, call: Call) -> Route:
    description = _describe(call, with_body=False)
    request = Request(
        kubernetes.channel(call),
        description,
        kubernetes.wording,
        probe=kubernetes.is_probe(call),
        intent=kubernetes_intent.of_call(call),
    )
    return request, partial(kubernetes.read, session, call)


def route(session: Session, call: Call) -> Route | None:
    name = call.path.removeprefix("/").partition("/")[0]
    if name not in _ROUTES:
        return None
    channel, read, wording = _ROUTES[name]
    inner = replace(call, path=call.path[len(name) + 1 :])
    if name == "aws":
        wording = partial(aws.wording, call)
    if name == "documents":
        channel = documents.channel(session, inner.path.strip("/"))
    starting = call.method == "GET" and not session.requests and call.param("query") in _START_UP_QUERIES
    probe = name in ("prometheus", "alertmanager", "loki") and (
        call.path.endswith(_ALWAYS_PROBES) or (starting and call.path.endswith(_START_UP_PATHS))
    )
    description = _describe(
        aws.described(call) if name == "aws" else call, with_body=not name.startswith("source")
    )
    intent = aws_intent.of_call(inner) if name == "aws" else by_method(call)
    return Request(channel, description, wording, probe=probe, intent=intent), partial(read, session, inner)


def runner(session: Session, call: Call) -> Reply:
    """The page and the answer, which are not reads."""
    grant = session.grant
    if (call.method, call.path) == ("GET", "/page"):
        return json_reply({"id": grant.id, "prompt": grant.prompt, "expiresAt": grant.expires_at.isoformat()})
    if (call.method, call.path) != ("POST", "/answer"):
        served = ", ".join(f"/{name}" for name in (*_ROUTES, "mcp"))
        return text_reply(f"Not found. There are {served}, GET /page and POST /answer.\n", 404)
    return answers.receive(session, call)
