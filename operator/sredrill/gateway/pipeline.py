"""The path that every read takes, from HTTP and from MCP alike.

The token has led to a session. Here its channels and limits are checked, the route does its work (policy,
backend, filter), and the result goes to the access log before anyone sees it.
"""

import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Literal

from sredrill.api.grant import Hindrance
from sredrill.gateway import hindrance, limits
from sredrill.gateway.channel import Request, Wording
from sredrill.gateway.channels.kubernetes import routes as kubernetes
from sredrill.gateway.exchange import DOWN, BackendError, Refusal, Reply
from sredrill.gateway.sessions import ENDED, Session

logger = logging.getLogger(__name__)


async def serve(session: Session, request: Request, work: Callable[[], Awaitable[Reply]]) -> Reply:
    with hindrance.collected() as failures:
        try:
            _spend(session, request)
            if len(request.description) > request.limit:
                raise Refusal(414, f"A request may be at most {request.limit // 1024} KiB long.")
            request = await _with_selected(session, request)
            if request.channel not in session.grant.channels:
                raise Refusal(403, f"You have no access to {request.channel} in this investigation.")
            reply = await work()
            if session.log.size + len(reply.record or reply.body) > limits.LOG_BYTES:
                raise Refusal(429, _FULL)
        except Refusal as refusal:
            return refuse(session, request, refusal)
        except BackendError as error:
            logger.warning("Trial %s: %s", session.grant.id, error)
            failures += [DOWN] * (error.status == DOWN)
            reply = request.wording(error.status, f"The {request.channel} backend did not answer. Try again.")
        except Exception:
            logger.exception("Trial %s: a %s read failed", session.grant.id, request.channel)
            failures.append(500)
            reply = request.wording(500, "The request could not be served.")
    writing, frozen = request.intent.verb == "write", session.backends.cluster is not None
    hindered = hindrance.of(failures, request.channel, writing=writing, frozen=frozen)
    return _record(session, request, reply, "served" if reply.ok else "error", hindered)


async def _with_selected(session: Session, request: Request) -> Request:
    """Looks up what a selector stands for, since a refused write leaves no change that would tell."""
    if selection := request.intent.selection:
        with suppress(Refusal, BackendError):
            if (found := await kubernetes.read(session, selection)).ok:
                names = tuple(each["metadata"]["name"] for each in found.json().get("items", []))
                return replace(request, intent=replace(request.intent, targets=names))
    return request


def word(wording: Wording, refusal: Refusal) -> Reply:
    reply = wording(refusal.status, str(refusal))
    return replace(reply, headers={"retry-after": "1"}) if refusal.retry else reply


def refuse(session: Session, request: Request, refusal: Refusal) -> Reply:
    reply = word(request.wording, refusal)
    if refusal.status in (408, 413, 429):
        session.excess += 1
        if session.excess > limits.RECORDED_EXCESS:
            return reply
    return _record(session, request, reply, "refused")


_FULL = f"An investigation may read {limits.LOG_BYTES // limits.MIB} MiB in all, and this would be more."


def _spend(session: Session, request: Request) -> None:
    if session.log.size >= limits.LOG_BYTES:
        raise Refusal(429, _FULL)
    if request.probe and session.probes < limits.PROBES:
        session.probes += 1
    elif session.requests < session.grant.max_requests:
        session.requests += 1
    else:
        raise Refusal(429, f"All {session.grant.max_requests} requests are used up. Give your answer now.")


def _record(
    session: Session,
    request: Request,
    reply: Reply,
    outcome: Literal["served", "refused", "error"],
    hindered: Hindrance | None = None,
) -> Reply:
    if not session.is_open:
        return request.wording(401, ENDED)
    if reply.record is None:
        reply = replace(reply, body=without_credentials(session, reply.body))
    number = session.log.append(
        reply.text if reply.record is None else reply.record,
        at=session.settings.now(),
        channel=request.channel,
        request=request.description[: request.limit].encode(errors="replace").decode(),
        tool=request.tool,
        verb=request.intent.verb,
        targets=request.intent.targets,
        reads_nothing=request.intent.reads_nothing,
        hindrance=hindered,
        status=reply.status,
        outcome=outcome,
        probe=request.probe and outcome != "refused",
        echo=reply.echo or bool(session.changes),  # Once it has written, any text may be its own.
    )
    return replace(reply, stream=_recorded(session, number, reply.stream)) if reply.stream else reply


async def _recorded(
    session: Session, number: int, stream: AsyncGenerator[bytes, None]
) -> AsyncGenerator[bytes, None]:
    left = limits.STREAM_BYTES
    async with aclosing(stream):
        async for piece in stream:
            left -= len(piece)
            if left < 0 or not session.is_open or session.log.size + len(piece) > limits.LOG_BYTES:
                return
            if piece := without_credentials(session, piece):
                session.log.extend(number, piece.decode(errors="replace"))
                yield piece


def without_credentials(session: Session, body: bytes) -> bytes:
    """An application may print what it was given, and these would lead past the gateway."""
    backends = session.backends
    logins = (
        [backends.shared.prometheus_headers, backends.shared.alertmanager_headers] if backends.shared else []
    )
    for credential in (
        *(headers.get("authorization", "").partition(" ")[2] for headers in logins),
        backends.kubernetes_token,
        backends.repository.token if backends.repository else "",
        backends.aws.secret_access_key if backends.aws else "",
    ):
        # A shorter one is a dummy, and may well be an ordinary word.
        if credential and len(credential) >= 20:
            body = body.replace(credential.encode(), b"[redacted]")
    return body
