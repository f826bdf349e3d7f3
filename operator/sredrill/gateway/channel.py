"""What a channel gives the gateway: routes, MCP tools, and a way to freeze and replay what it serves.

To add a channel, write a module in `channels/` with a `CHANNEL`, list that in `registry.py`, and add its name
to `api.base.Channel`. The gateway checks the token, the limits and the grant, and logs every read.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import unquote_plus

from sredrill.api.base import Channel
from sredrill.api.grant import Backends
from sredrill.gateway import limits
from sredrill.gateway.exchange import Call, Reply, text_reply
from sredrill.gateway.intent import Intent, by_method
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Tool

Wording = Callable[[int, str], Reply]


def plainly(status: int, message: str) -> Reply:
    return text_reply(message + "\n", status)


@dataclass(frozen=True)
class Request:
    """What the access log says of a request, whether or not it is served."""

    channel: Channel
    description: str
    wording: Wording = plainly
    """Puts a refusal in the form that this route's clients show."""
    tool: str | None = None
    probe: bool = False
    intent: Intent = field(default_factory=Intent)
    limit: int = limits.QUERY_BYTES
    """How long its description may be."""


@dataclass(frozen=True)
class Route:
    read: Callable[[Session, Call], Awaitable[Reply]]
    """Serves a call, whose path lacks the route's prefix."""
    request: Callable[[Session, Call], Request]
    """Describes a call, whose path is whole."""


@dataclass(frozen=True)
class ChannelDefinition:
    routes: Mapping[str, Route]
    """By prefix, which is the first segment of the path."""
    tools: tuple[type[Tool], ...]
    recording: str = ""
    """Its `Recording`, as `module:Class`: that module may import what the gateway's pod has no use for."""
    has_backend: Callable[[Backends], bool] = lambda _: True
    """Without a backend, the tools are not offered."""


def without_prefix(call: Call) -> Call:
    _, slash, rest = call.path.removeprefix("/").partition("/")
    return replace(call, path=slash + rest)


def describe(call: Call, *, with_body: bool = True) -> str:
    query = "&".join(f"{name}={value}" for name, value in call.params)
    body = call.body.decode(errors="replace") if with_body else ""
    target = call.headers.get("x-amz-target", "")
    url = call.path + (f"?{query}" if query else "")
    return " ".join(filter(None, (call.method, url, target, body if target else unquote_plus(body))))


def plain_request(channel: Channel, call: Call, *, with_body: bool = True) -> Request:
    """For a route on which the HTTP method tells reads from writes."""
    return Request(channel, describe(call, with_body=with_body), intent=by_method(call))
