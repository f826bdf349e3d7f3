"""The route and the tool, and how a reply is written."""

import json
import shlex
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from pydantic import Field

from sredrill.api.base import Values
from sredrill.gateway.channel import Request, plain_request
from sredrill.gateway.channels.cache import commands, live
from sredrill.gateway.channels.cache.wire import Value, error_in
from sredrill.gateway.exchange import Call, Refusal, Reply, encode, text_reply
from sredrill.gateway.intent import Intent
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Tool


def _words(call: Call) -> list[str]:
    with suppress(ValueError):
        return shlex.split(call.param("command"))
    return []


def request(_: Session, call: Call) -> Request:
    """The command tells what is meant, and the method does not: a client may POST a read."""
    posted = (call.document() or {}).get("command")
    return replace(plain_request("cache", call), intent=_intent(posted or call.param("command")))


def _intent(command: object) -> Intent:
    words = list(map(str, command if isinstance(command, list) else [command]))
    return Intent("write" if commands.would_write(words) else "read")


async def read(session: Session, call: Call) -> Reply:
    if call.method != "GET" or call.path.strip("/") or not (words := _words(call)):
        raise Refusal(400, f"Ask with GET /cache?command=WORDS, which takes: {commands.USAGE}.")
    return await _answer(session, words)


async def _answer(session: Session, words: list[str]) -> Reply:
    if not (access := session.backends.cache):
        raise Refusal(404, "There is no cache here.")
    command = commands.parse(words)
    if not access.url.startswith("redis:"):
        found = await session.fetch(access.url, "/", method="POST", body=encode(command.sent))
        if not found.ok:
            return text_reply(found.text, found.status)
        value = found.json()
    else:
        try:
            async with session.calls, live.connected(session, access) as server:
                (value,) = await server.ask([command.sent])
        except live.Trouble as trouble:
            value = {"error": str(trouble)}
    # An error is a reply like any other: it is what the agent came to find out.
    text = f"(error) {error}" if (error := error_in(value)) else _written(command.sent, command.narrow(value))
    await session.meter.pace(len(text))
    return text_reply(text + "\n")


def _written(sent: tuple[str, ...], value: Value) -> str:
    if not isinstance(value, list):
        return "(nil)" if value is None else str(value) or '""'
    match sent[0]:
        case "SCAN":
            lines = [f"next cursor: {value[0]}", *value[1]]
        case "SLOWLOG":
            lines = [
                f"id={id} at={datetime.fromtimestamp(at, UTC).isoformat()} microseconds={took} "
                f"client={client} name={name} command={json.dumps(words, ensure_ascii=False)}"
                for id, at, took, words, client, name, *_ in value
            ]
        case "CONFIG":
            lines = [f"{name} {json.dumps(setting, ensure_ascii=False)}" for name, setting in value]
        case "MEMORY":
            lines = [f"{name} {figure}" for name, figure in zip(value[::2], value[1::2], strict=False)]
        case _:
            lines = list(map(str, value))
    return "\n".join(lines) or "(empty)"


class QueryCache(Tool):
    """Run one read-only command on the application's cache (Valkey or Redis): PING, INFO [section], DBSIZE,
    ROLE, SLOWLOG GET [count], SLOWLOG LEN, CLIENT LIST, CONFIG GET pattern, MEMORY STATS, LATENCY LATEST,
    SCAN cursor [MATCH pattern] [COUNT up to 1000], and with one key TYPE, TTL, PTTL, EXISTS, GET, STRLEN,
    HLEN, LLEN, SCARD, ZCARD, XLEN, MEMORY USAGE, OBJECT ENCODING. A key that holds a token is shown by an
    alias, which these commands accept."""

    channels = ("cache",)
    command: list[str] = Field(min_length=1, max_length=30)
    """Its words, such as ["INFO", "memory"]."""

    @classmethod
    async def intent(cls, session: Session, arguments: Values) -> Intent:
        return _intent(arguments.get("command"))

    async def run(self, session: Session) -> str:
        return self.took(await _answer(session, self.command)).text
