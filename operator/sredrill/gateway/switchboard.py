"""The backends of a replay, each a handler in this process."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from sredrill.gateway.recording import Handler


class Switchboard(httpx.AsyncBaseTransport):
    """The gateway's only way out, so that no address in a file can lead anywhere."""

    def __init__(self) -> None:
        self._hosts: dict[str, Handler] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if request.url.host not in self._hosts:
            raise httpx.ConnectError("no such backend is being replayed")
        response = self._hosts[request.url.host](request)
        return response if isinstance(response, httpx.Response) else await response

    @contextmanager
    def serving(self, handler: Handler) -> Iterator[str]:
        """Yields the handler's URL."""
        host = f"{secrets.token_hex(8)}.invalid"
        self._hosts[host] = handler
        try:
            yield f"http://{host}"
        finally:
            del self._hosts[host]
