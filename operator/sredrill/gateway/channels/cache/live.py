"""Asks the real server, on a connection that lasts for one read. Every reply leaves here filtered."""

import asyncio
import base64
import errno
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from sredrill.api.grant import CacheAccess
from sredrill.gateway.channels.cache.commands import ON_A_KEY
from sredrill.gateway.channels.cache.filters import CLIENT_NAME, Filter, key_name
from sredrill.gateway.channels.cache.wire import Connection, Garbled, Value, error_in
from sredrill.gateway.exchange import DOWN, BackendError
from sredrill.gateway.sessions import Session

SECONDS = 5.0
VALUE_BYTES = 16 * 1024
_REMEMBERED_KEYS = 50_000
_OUR_OWN = (socket.EAI_AGAIN, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EADDRNOTAVAIL)

_real_keys: WeakKeyDictionary[Session, dict[str, str]] = WeakKeyDictionary()
"""By the names under which SCAN showed them, where those differ."""


class Trouble(Exception):
    """The server cannot be asked. That is a symptom, which the agent is told as a client would tell it."""


@dataclass(frozen=True)
class Server:
    _connection: Connection
    _filter: Filter
    _keys: dict[str, str]

    async def ask(self, commands: Sequence[Sequence[str]]) -> list[Value]:
        async with asyncio.timeout(SECONDS):
            values = await self._connection.ask_all([each for sent in commands for each in self._words(sent)])
        found, rest = [], iter(values)
        for sent in commands:
            value = next(rest)
            try:
                if sent[0] == "GET":
                    value = _value(value, next(rest), next(rest))
                elif sent[0] == "SCAN" and not error_in(value):
                    self._remember(value[1])
                found.append(self._filter.reply(sent, value))
            except (TypeError, AttributeError, LookupError, ValueError) as error:
                raise Garbled from error
        return found

    def _words(self, sent: Sequence[str]) -> list[Sequence[str]]:
        if sent[0] not in ON_A_KEY:
            return [sent]
        key = self._keys.get(sent[1], sent[1])
        if sent[0] == "GET":  # A value may have 512 MiB, and copying it would hold up the server.
            return [("GETRANGE", key, "0", str(VALUE_BYTES - 1)), ("STRLEN", key), ("TYPE", key)]
        return [(*sent[0].split(), key)]

    def _remember(self, keys: list[str]) -> None:
        self._keys.update({name: k for k in keys if (name := key_name(k, self._filter.secret_keys)) != k})
        for oldest in list(self._keys)[:-_REMEMBERED_KEYS]:
            del self._keys[oldest]


def _value(start: Value, length: Value, kind: Value) -> Value:
    if error_in(start):
        return start
    if kind == "none":
        return None
    return f"{start}\n[The first {VALUE_BYTES} of {length} bytes.]" if length > VALUE_BYTES else start


@asynccontextmanager
async def connected(session: Session, access: CacheAccess) -> AsyncIterator[Server]:
    address, writer = urlsplit(access.url), None
    try:
        async with asyncio.timeout(SECONDS):
            reader, writer = await asyncio.open_connection(address.hostname, address.port)
        connection, password = Connection(reader, writer), access.password
        refusal = await _log_in(connection, password)
        if refusal.startswith("WRONGPASS") and (newer := await _password_now(session, access)):
            refusal = await _log_in(connection, password := newer)
        shown = Filter(access.secret_keys, password)
        if refusal:
            raise Trouble(error_in(shown.reply(("HELLO",), {"error": refusal})))
        yield Server(connection, shown, _real_keys.setdefault(session, {}))
    except TimeoutError:
        raise Trouble(f"The cache did not answer within {SECONDS:g} seconds.") from None
    except Garbled:
        raise Trouble("The cache's reply is too large, or is not in its protocol.") from None
    except (EOFError, ConnectionResetError, BrokenPipeError):
        raise Trouble("The cache closed the connection.") from None
    except OSError as error:
        if error.errno in _OUR_OWN:
            raise BackendError(f"{access.url}: {error!r}", DOWN) from error
        why = "its name does not resolve" if isinstance(error, socket.gaierror) else "it is unreachable"
        why = "connection refused" if isinstance(error, ConnectionRefusedError) else why
        raise Trouble(f"Could not connect to the cache: {why}.") from None
    finally:
        if writer:
            writer.transport.abort()


async def _log_in(connection: Connection, password: str) -> str:
    """Returns the server's refusal, if any. One command logs in and names, so it is never seen nameless."""
    login = ("AUTH", "default", password) if password else ()
    async with asyncio.timeout(SECONDS):
        if refusal := error_in(await connection.ask("HELLO", "2", *login, "SETNAME", CLIENT_NAME)):
            return refusal
        # So that a look at a key does not save it from eviction. Before 7.2 it is refused, harmlessly.
        await connection.ask("CLIENT", "NO-TOUCH", "ON")
    return ""


async def _password_now(session: Session, access: CacheAccess) -> str:
    """A repair may have changed it since the trial began."""
    backends, api = session.backends, session.settings.kubernetes_url
    if not (access.secret and backends.writes and api):
        return ""
    path = f"/api/v1/namespaces/{backends.namespace}/secrets/{access.secret.name}"
    login = {"authorization": f"Bearer {backends.writes.kubernetes_token}"}
    found = await session.fetch(api, path, headers=login)
    encoded = found.json().get("data", {}).get(access.secret.key, "") if found.ok else ""
    return base64.b64decode(encoded).decode(errors="replace")
