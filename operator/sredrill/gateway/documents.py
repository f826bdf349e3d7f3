"""Runbooks, the incident call and notes on past incidents. Each is a channel of its own."""

from sredrill.api.base import Channel
from sredrill.gateway.exchange import Call, Refusal, Reply, text_reply
from sredrill.gateway.sessions import Session

CHANNELS: tuple[Channel, ...] = ("runbooks", "call", "notes")


def _granted(session: Session) -> dict[str, str]:
    documents = session.backends.documents.items()
    return {name: text for name, text in documents if name.partition("/")[0] in session.grant.channels}


def _resolved(session: Session, name: str) -> str | None:
    """Runbooks and alerts name a document by its file alone."""
    names = [each for each in _granted(session) if f"/{each}".endswith((f"/{name}", f"/{name}.md"))]
    return name if name in names else names[0] if len(names) == 1 else None


def channel(session: Session, name: str) -> Channel:
    """A document that is not granted counts under one that is, and so looks absent."""
    granted = [each for each in CHANNELS if each in session.grant.channels] or ["runbooks"]
    folder = (_resolved(session, name) or "").partition("/")[0]
    return next((each for each in granted if each == folder), granted[0])


async def read(session: Session, call: Call) -> Reply:
    if call.method != "GET":
        raise Refusal(403, "Documents are read-only.")
    if not call.path.strip("/"):
        return text_reply("".join(f"{name}\n" for name in sorted(_granted(session))))
    name = _resolved(session, call.path.strip("/"))
    return text_reply(_granted(session)[name]) if name else text_reply("There is no such document.\n", 404)
