"""The gateway's MCP tools, through the standard library alone, which starts many times faster."""

import json
import threading
import time
from collections.abc import Mapping
from http.client import HTTPConnection, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

Object = dict[str, Any]

_PAUSES = (0, 1, 1)
_IDLE_SECONDS = 2
"""Well within what servers allow, so that no call meets a closing connection."""


class _Line(threading.local):
    """A connection that is kept, because each new one costs a pod several DNS queries."""

    connection: HTTPConnection | None = None
    used_at = 0.0


class Gateway:
    def __init__(self, url: str, token: str) -> None:
        self._url = urlsplit(f"{url}/mcp")
        self._line = _Line()
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        self.calls: list[Object] = []

    def tools(self) -> list[Object]:
        return list(self._send("tools/list", {})["result"]["tools"])

    def call(self, tool: str, arguments: Mapping[str, object]) -> tuple[str, bool]:
        """What the tool said, and whether it succeeded."""
        self.calls.append(call := {"name": tool, "arguments": arguments})
        reply = self._send("tools/call", call)
        if "error" in reply:
            return reply["error"]["message"], False
        result = reply["result"]
        return "".join(part["text"] for part in result["content"]), not result.get("isError")

    def _send(self, method: str, params: Object) -> Object:
        message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        for pause in _PAUSES:
            time.sleep(pause)
            connection = self._connection()
            try:
                connection.request("POST", self._url.path, message, self._headers)
            except OSError as error:
                connection.close()
                trouble = str(error)
                continue
            # A call that breaks from here on may have changed something, so it is not sent again.
            response = connection.getresponse()
            body, self._line.used_at = response.read(), time.monotonic()
            if response.status == 200:
                return dict(json.loads(body))
            trouble = f"{response.status} {response.reason}"
        raise ConnectionError(f"The gateway did not take the call: {trouble}")

    def _connection(self) -> HTTPConnection:
        if self._line.connection is None:
            kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
            self._line.connection = kind(self._url.netloc, timeout=40)
        elif time.monotonic() - self._line.used_at > _IDLE_SECONDS:
            self._line.connection.close()  # it opens again by itself
        return self._line.connection
