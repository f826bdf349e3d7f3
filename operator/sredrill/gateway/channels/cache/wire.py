"""The server's protocol, RESP2. Client libraries take a reply of any size, and in a repair the agent's own
code may be what answers."""

import asyncio
from collections.abc import Sequence
from typing import Any

from sredrill.gateway import limits

Value = Any
"""Text, a number, None, a list of values, or `{"error": text}`. Bytes that are no UTF-8 are surrogates."""

_DEEPEST = 4
_COST_OF_A_VALUE = 32


class Garbled(Exception):
    """The reply is too large, or not in the protocol."""


def error_in(value: Value) -> str:
    return str(value["error"]) if isinstance(value, dict) else ""


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._left = 0

    async def ask(self, *words: str) -> Value:
        return (await self.ask_all([words]))[0]

    async def ask_all(self, commands: Sequence[Sequence[str]]) -> list[Value]:
        self._writer.write(b"".join(map(_encoded, commands)))
        self._left = limits.RESPONSE_BYTES
        try:
            return [await self._value(0) for _ in commands]
        except (ValueError, asyncio.LimitOverrunError) as error:
            raise Garbled from error

    async def _value(self, depth: int) -> Value:
        line = await self._reader.readuntil(b"\r\n")
        kind, rest = line[:1], line[1:-2]
        self._left -= _COST_OF_A_VALUE + len(line) + (max(int(rest), 0) if kind == b"$" else 0)
        if self._left < 0 or depth > _DEEPEST:
            raise Garbled
        match kind:
            case b"+":
                return _text(rest)
            case b"-":
                return {"error": _text(rest)}
            case b":":
                return int(rest)
            case b"$" | b"*" if int(rest) < 0:
                return None
            case b"$":
                return _text((await self._reader.readexactly(int(rest) + 2))[:-2])
            case b"*":
                return [await self._value(depth + 1) for _ in range(int(rest))]
        raise Garbled


def _text(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def _encoded(words: Sequence[str]) -> bytes:
    parts = [word.encode(errors="surrogateescape") for word in words]
    return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%s\r\n" % (len(part), part) for part in parts)
