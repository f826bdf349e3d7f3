"""Reads the sandbox's archive (`exporter/archive/`), which has already left out all that is hidden."""

from pydantic import AwareDatetime

from sredrill.api.base import Data, Values
from sredrill.gateway.exchange import BackendError, Reply
from sredrill.gateway.sessions import Session


class GonePod(Data):
    uid: str
    name: str
    labels: dict[str, str]
    containers: list[str]
    """The main one first."""
    gone_at: AwareDatetime
    complete: bool
    """False if it went before the end of its logs could be read, as when it is deleted by force."""


class GonePods(Data):
    pods: list[GonePod]
    """In the order in which they went."""


class Change(Data):
    id: str
    at: AwareDatetime
    actor: str
    action: str
    kind: str
    name: str
    fields: list[str]


class Changes(Data):
    changes: list[Change]
    """Oldest first."""
    dropped: int
    """How many older ones are no longer kept."""


class Versions(Data):
    before: Values | None
    after: Values | None


async def _get(session: Session, base: str, path: str) -> Reply:
    """A 404 is for something that was dropped since it was listed."""
    reply = await session.fetch(base, path)
    if not reply.ok and reply.status != 404:
        raise BackendError.answering("The archive", reply, path)
    return reply


async def gone_pods(session: Session) -> list[GonePod]:
    if not (base := session.backends.gone_pods):
        return []
    return GonePods.model_validate_json((await _get(session, base, "/pods")).body).pods


async def log(session: Session, pod: GonePod, container: str) -> str:
    """Each line begins with its time."""
    return (await _get(session, session.backends.gone_pods or "", f"/pods/{pod.uid}/{container}")).text


async def changes(session: Session) -> Changes:
    return Changes.model_validate_json((await _get(session, session.backends.changes or "", "/changes")).body)


async def versions(session: Session, change: Change) -> Versions | None:
    reply = await _get(session, session.backends.changes or "", f"/changes/{change.id}")
    return Versions.model_validate_json(reply.body) if reply.ok else None
