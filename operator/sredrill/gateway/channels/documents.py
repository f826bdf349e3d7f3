"""The `runbooks`, `call` and `notes` channels. A grant carries their documents, so no backend is frozen."""

from pydantic import Field

from sredrill.api.base import Channel
from sredrill.gateway.channel import ChannelDefinition, Request, Route, plain_request, without_prefix
from sredrill.gateway.exchange import Call, Refusal, Reply, text_reply
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Tool

_CHANNELS: tuple[Channel, ...] = ("runbooks", "call", "notes")


def _granted(session: Session) -> dict[str, str]:
    documents = session.backends.documents.items()
    return {name: text for name, text in documents if name.partition("/")[0] in session.grant.channels}


def _resolved(session: Session, name: str) -> str | None:
    """Runbooks and alerts name a document by its file alone."""
    names = [each for each in _granted(session) if f"/{each}".endswith((f"/{name}", f"/{name}.md"))]
    return name if name in names else names[0] if len(names) == 1 else None


def _channel(session: Session, name: str) -> Channel:
    """A document that is not granted counts under one that is, and so looks absent."""
    granted = [each for each in _CHANNELS if each in session.grant.channels] or ["runbooks"]
    folder = (_resolved(session, name) or "").partition("/")[0]
    return next((each for each in granted if each == folder), granted[0])


def _request(session: Session, call: Call) -> Request:
    return plain_request(_channel(session, without_prefix(call).path.strip("/")), call)


async def read(session: Session, call: Call) -> Reply:
    if call.method != "GET":
        raise Refusal(403, "Documents are read-only.")
    if not call.path.strip("/"):
        return text_reply("".join(f"{name}\n" for name in sorted(_granted(session))))
    name = _resolved(session, call.path.strip("/"))
    return text_reply(_granted(session)[name]) if name else text_reply("There is no such document.\n", 404)


class ListDocuments(Tool):
    """The names of the team's documents, such as runbooks."""

    channels = _CHANNELS

    def channel(self, session: Session) -> Channel:
        return _channel(session, "")

    async def run(self, session: Session) -> str:
        return self.took(await read(session, Call("/"))).text


class ReadDocument(Tool):
    """One document, by a name from list_documents."""

    channels = _CHANNELS
    name: str = Field(min_length=1)

    def channel(self, session: Session) -> Channel:
        return _channel(session, self.name)

    async def run(self, session: Session) -> str:
        return self.took(await read(session, Call(f"/{self.name}"))).text


CHANNEL = ChannelDefinition(routes={"documents": Route(read, _request)}, tools=(ListDocuments, ReadDocument))
