"""What an MCP tool is: arguments, and reads through the same routes that HTTP requests take."""

import json
from abc import abstractmethod
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from sredrill.api.base import Channel, Values
from sredrill.gateway import limits
from sredrill.gateway.exchange import JSON, Reply
from sredrill.gateway.intent import Intent, aimed
from sredrill.gateway.sessions import Session

_DESCRIBED = 3000


def shortened(arguments: Values) -> Values:
    """A change may be longer than a logged request, and its diff has all of it."""
    texts = {
        name: value if isinstance(value, str) else json.dumps(value) for name, value in arguments.items()
    }
    return arguments | {
        name: f"{text[:_DESCRIBED]}..." for name, text in texts.items() if len(text) > _DESCRIBED
    }


def name_of(arguments: Values) -> str:
    """The object's name, which models also give with its kind, as in secret/NAME."""
    return str(arguments.get("name") or str(arguments.get("kind")).partition("/")[2])


class Failed(Exception):
    """An error that ends the tool, and is no refusal."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def message_of(reply: Reply) -> str:
    found = reply.json() if reply.content_type.startswith(JSON) else reply.text
    return str(found.get("message") or found.get("error") if isinstance(found, dict) else found)


class Tool(BaseModel):
    """The class's name in snake case is the tool's, and its docstring is what the model reads."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True)

    channels: ClassVar[tuple[Channel, ...]]
    """Any one of them makes the tool available."""
    writes: ClassVar[bool] = False
    """It is offered only with write access."""
    request_bytes: ClassVar[int] = limits.QUERY_BYTES
    _echo: bool = False
    _whole: bool = False

    @property
    def most_characters(self) -> int:
        """Where its output is cut. A program may ask for as much as HTTP would give it."""
        return limits.RESPONSE_BYTES if self._whole else limits.TOOL_CHARACTERS

    @classmethod
    def about(cls, session: Session) -> str:
        """What this application adds to the tool's description."""
        return ""

    @classmethod
    def described(cls, arguments: Values) -> Values:
        """The arguments as the access log may keep them."""
        return arguments

    @classmethod
    async def intent(cls, session: Session, arguments: Values) -> Intent:
        """From the arguments as they were given, since a call that is not valid is an attempt too."""
        return aimed("write", name_of(arguments)) if cls.writes else Intent()

    def channel(self, session: Session) -> Channel:
        return self.channels[0]

    @abstractmethod
    async def run(self, session: Session) -> str:
        """Never repeats its arguments: a record would show them as something that the gateway served."""

    def took(self, reply: Reply) -> Reply:
        if not reply.ok:
            raise Failed(reply.status, message_of(reply))
        self._echo |= reply.echo
        return reply

    async def reply(self, session: Session, whole: bool = False) -> Reply:
        self._whole = whole
        try:
            text, status = await self.run(session), 200
        except Failed as failure:
            text, status = str(failure), failure.status
        if (over := len(text) - self.most_characters) > 0:
            text = f"{text[: self.most_characters]}\n[{over} more characters left out. Ask for less.]"
        return Reply((text.rstrip() or "Nothing found.").encode(errors="replace"), status, echo=self._echo)
