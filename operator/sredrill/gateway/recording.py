"""A channel's part of a frozen incident: how it is captured from a live sandbox, and how it is replayed."""

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import ClassVar, Protocol, Self, TypeVar

import httpx
from pydantic import Field

from sredrill.api.base import Data, Values
from sredrill.gateway.sessions import Session

MAX_BYTES = 256 * 2**20
"""Of a frozen file, and also of what it unpacks to."""

Handler = Callable[[httpx.Request], httpx.Response | Awaitable[httpx.Response]]
_Model = TypeVar("_Model", bound=Data)


class Unusable(Exception):
    """Why a frozen incident is refused, as the rest of a sentence that begins with the file's name."""


def damaged(how: str) -> Unusable:
    return Unusable(f"is damaged: {how}. Copy it again, or freeze the incident anew.")


def too_large(what: str) -> Unusable:
    return Unusable(f"is too large: {what} is over the limit of {MAX_BYTES // 2**20} MiB.")


def tampered(how: str) -> Unusable:
    return Unusable(f"is not safe to use: {how}. `sredrill freeze` writes no such file.")


class Hiding(Protocol):
    """Blanks credentials and Secrets' values. Everything that is saved must pass through it."""

    def model(self, model: _Model) -> _Model: ...
    def content(self, content: bytes) -> bytes: ...
    def finds(self, content: bytes) -> bool: ...


@dataclass(frozen=True)
class Capture:
    session: Session
    """Read through the channel's own route where that is possible, so that its filters apply."""
    http: httpx.AsyncClient
    at: datetime
    """The time of the freeze."""
    hider: Hiding

    async def wait_for_delivery(self, seconds: float) -> None:
        """Waits until that long after the freeze, for data that was still on its way to a backend."""
        await asyncio.sleep(min(seconds, seconds - (self.session.now() - self.at).total_seconds()))


@dataclass(frozen=True)
class Replay:
    at: datetime
    """The time of the freeze."""
    serve: Callable[[Handler], str]
    """Makes a handler one of the gateway's backends, and returns its URL."""
    stack: AsyncExitStack
    """Closed when the replay ends."""
    program: Callable[[str], Path]
    texts: dict[str, str] = field(default_factory=dict)
    """Add here what the scanner must check but cannot find by reading as an agent does."""


class Recording(Data):
    """A subclass's fields are saved as `served/NAME.json`."""

    name: ClassVar[str]
    required: ClassVar[bool] = False
    format_version: ClassVar[int] = 1
    """The first version of the file format that has it."""
    attachment_names: ClassVar[str] = ""
    """A regular expression."""
    attachments: dict[str, bytes] = Field(default={}, exclude=True)
    """Binary files, by their names under `served/`."""

    @classmethod
    @abstractmethod
    async def capture(cls, capture: Capture) -> Self | None:
        """None if the sandbox has no such backend. Raises rather than leave a part out."""

    def check(self) -> None:
        """Raises `Unusable` for what is wrong with the attachments, before any agent is paid for."""

    @abstractmethod
    async def replay(self, replay: Replay) -> Values:
        """Starts to answer in the backend's place, and returns the fields of `Backends` that lead there.

        It answers `NOT_FROZEN` wherever it cannot know what the live backend would have said.
        """
