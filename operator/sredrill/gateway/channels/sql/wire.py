"""As much of PostgreSQL's protocol as reading takes.

An agent that repairs can put its own code behind the database's address. The usual drivers would buffer a
message of any size for it, and hash a password for as many rounds as it asks, in the gateway's one process.
"""

import asyncio
import hashlib
import hmac
import secrets
import struct
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from sredrill.api.grant import SqlAccess

Row = list[str | None]

CONNECT_SECONDS = 15
_PROTOCOL = 3 << 16
_MOST_ROUNDS = 100_000
_HEAD = struct.Struct("!cI")
_LENGTH = struct.Struct("!i")


class ServerError(Exception):
    def __init__(self, body: bytes) -> None:
        fields = {each[:1]: each[1:2000] for each in body[:20_000].decode(errors="replace").split("\0")}
        labels = {"M": fields.get("V", "ERROR"), "D": "DETAIL", "H": "HINT"}
        super().__init__(
            "\n".join(f"{label}: {fields[key]}" for key, label in labels.items() if key in fields)
        )
        self.code = fields.get("C", "")
        self.is_fatal = fields.get("V", "ERROR") != "ERROR"


class TooMuch(Exception):
    """The server has more to send than the connection may receive."""


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, allowance: int) -> None:
        self._reader, self._writer = reader, writer
        self._buffer, self._at = bytearray(), 0
        self._allowance = allowance

    async def stream(self, statement: str, *parameters: str) -> AsyncIterator[Row]:
        """The columns' names, and then each row as text."""
        async for kind, body in self._exchange(statement, parameters):
            with _well_formed():
                row = _values(body) if kind == b"D" else _names(body) if kind == b"T" else None
            if row is not None:
                yield row

    async def rows(self, statement: str, *parameters: str) -> list[list[str]]:
        """Without the names, and with empty text for NULL."""
        return [[value or "" for value in row] async for row in self.stream(statement, *parameters)][1:]

    async def copy_out(self, query: str) -> bytes:
        content = bytearray()
        async for kind, body in self._exchange(f"COPY ({query}) TO STDOUT", ()):
            if kind == b"d":
                content += body
        return bytes(content)

    async def copy_in(self, table: str, content: bytes) -> None:
        async for kind, _ in self._exchange(f"COPY {table} FROM STDIN", ()):
            if kind == b"G":
                for start in range(0, len(content), 2**20):
                    self._writer.write(_message(b"d", content[start : start + 2**20]))
                    await self._writer.drain()
                self._writer.write(_message(b"c") + _message(b"S"))

    async def log_in(self, access: SqlAccess) -> None:
        given = ("user", access.user, "database", access.database, "client_encoding", "UTF8", "")
        self._writer.write(_message(b"", _LENGTH.pack(_PROTOCOL) + b"".join(map(_text, given))))
        first = f"n=,r={secrets.token_hex(16)}".encode()
        has_hashed = False
        async for kind, body in self._until_ready():
            step = int.from_bytes(body[:4]) if kind == b"R" else 0
            if step == 10:
                opening = _text("SCRAM-SHA-256") + _LENGTH.pack(len(first) + 3) + b"n,," + first
                self._writer.write(_message(b"p", opening))
            elif step == 11 and not has_hashed:
                has_hashed = True
                with _well_formed():
                    self._writer.write(_message(b"p", _proof(access.password, first, body[4:])))
            elif step not in (0, 12):
                raise ServerError(b"VFATAL\0C28000\0Mthe server asks for a login other than scram-sha-256")

    def _exchange(self, statement: str, parameters: tuple[str, ...]) -> AsyncIterator[tuple[bytes, bytes]]:
        """By the extended protocol, in which the server itself refuses a second statement."""
        values = b"".join(_LENGTH.pack(len(each)) + each for each in map(str.encode, parameters))
        self._writer.write(
            _message(b"P", b"\0" + _text(statement) + b"\0\0")
            + _message(b"B", b"\0\0\0\0" + len(parameters).to_bytes(2) + values + b"\0\0")
            + _message(b"D", b"P\0")
            + _message(b"E", b"\0\0\0\0\0")
            + _message(b"S")
        )
        return self._until_ready()

    async def _until_ready(self) -> AsyncIterator[tuple[bytes, bytes]]:
        error = None
        while True:
            if len(self._buffer) < self._at + _HEAD.size:
                await self._fill(_HEAD.size)
            kind, length = _HEAD.unpack_from(self._buffer, self._at)
            if length < 4:
                raise ConnectionError("the reply is not PostgreSQL's")
            self._allowance -= length + 1
            if self._allowance < 0:
                raise TooMuch
            if len(self._buffer) <= self._at + length:
                await self._fill(length + 1)
            body = bytes(self._buffer[self._at + _HEAD.size : self._at + length + 1])
            self._at += length + 1
            if kind == b"E":
                error = ServerError(body)
            if error and (kind == b"Z" or error.is_fatal):
                raise error
            if kind == b"Z":
                return
            yield kind, body

    async def _fill(self, size: int) -> None:
        del self._buffer[: self._at]
        self._at = 0
        while len(self._buffer) < size:
            await asyncio.sleep(0)  # A fast server must not keep other trials' reads waiting.
            if not (piece := await self._reader.read(2**16)):
                raise ConnectionError("the server closed the connection")
            self._buffer += piece


@asynccontextmanager
async def connected(access: SqlAccess, allowance: int) -> AsyncIterator[Connection]:
    """It may receive `allowance` bytes in all. Nothing that it leaves uncommitted lasts."""
    async with asyncio.timeout(CONNECT_SECONDS):
        reader, writer = await asyncio.open_connection(access.host, access.port)
    try:
        connection = Connection(reader, writer, allowance)
        async with asyncio.timeout(CONNECT_SECONDS):
            await connection.log_in(access)
        yield connection
    finally:
        writer.write(_message(b"X"))
        writer.transport.abort()


@contextmanager
def _well_formed() -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, struct.error):
        raise ConnectionError("the reply is not PostgreSQL's") from None


def _message(kind: bytes, body: bytes = b"") -> bytes:
    return kind + _LENGTH.pack(len(body) + 4) + body


def _text(text: str) -> bytes:
    return text.replace("\0", "").encode(errors="replace") + b"\0"


def _names(body: bytes) -> Row:
    names: Row = []
    at = 2
    while at < len(body):
        end = body.index(0, at)
        names.append(body[at:end].decode(errors="replace"))
        at = end + 19  # past the column's type and origin
    return names


def _values(body: bytes) -> Row:
    values: Row = []
    at = 2
    for _ in range(int.from_bytes(body[:2])):
        (length,) = _LENGTH.unpack_from(body, at)
        values.append(None if length < 0 else body[at + 4 : at + 4 + length].decode(errors="replace"))
        at += 4 + max(length, 0)
    return values


def _proof(password: str, first: bytes, challenge: bytes) -> bytes:
    """The client's last message of SCRAM (RFC 5802). The server is not trusted, whatever it proves."""
    given = {each[:1]: each[2:] for each in challenge[:1000].split(b",")}
    if (rounds := int(given[b"i"])) > _MOST_ROUNDS:
        raise ValueError
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), b64decode(given[b"s"]), rounds)
    key = hmac.digest(salted, b"Client Key", "sha256")
    last = b"c=biws,r=" + given[b"r"]
    signature = hmac.digest(hashlib.sha256(key).digest(), b",".join([first, challenge, last]), "sha256")
    return last + b",p=" + b64encode(bytes(a ^ b for a, b in zip(key, signature, strict=True)))
