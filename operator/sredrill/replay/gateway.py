"""The usual gateway, in this process and on loopback."""

import os
import secrets
import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sredrill.agents.local import LocalHost
from sredrill.api.base import SecretKey
from sredrill.errors import UserError
from sredrill.gateway import certificate
from sredrill.gateway.client import GatewayClient
from sredrill.gateway.control import control_app
from sredrill.gateway.front import Front
from sredrill.gateway.serving import bound, serving
from sredrill.gateway.sessions import GatewaySettings, Sessions
from sredrill.gateway.switchboard import Switchboard
from sredrill.gateway.tools import mcp_server
from sredrill.infra.settings import GatewayAddresses


def _listener(port: int) -> socket.socket:
    try:
        return bound(port=port)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise UserError(f"Cannot listen on port {port}: {reason}. Choose another --port.") from None


@asynccontextmanager
async def running(
    keys: Mapping[SecretKey, str], path: str = "", port: int = 0, public_url: str | None = None
) -> AsyncIterator[tuple[LocalHost, Switchboard]]:
    """Yields a host whose agents have these keys and this PATH, and where the gateway finds its backends."""
    backends, mcp, credential = Switchboard(), mcp_server(), secrets.token_hex(24)
    failure = None
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="gateway-")))
        authority = certificate.write(folder / "tls.pem")
        sessions = Sessions(GatewaySettings(backends, "https://kubernetes.invalid", str), folder)
        enter = stack.enter_async_context
        addresses = GatewayAddresses(
            url=await enter(serving(Front(sessions, mcp.handle_request), _listener(port))),
            kubernetes_url=await enter(serving(Front(sessions, None), bound(), folder / "tls.pem")),
            control_url=await enter(serving(control_app(sessions, credential), bound())),
            public_url=public_url,
        )
        await enter(mcp.run())
        client = GatewayClient(addresses.control_url, credential)
        try:
            yield LocalHost(client, addresses, authority, keys, path), backends
        except Exception as error:  # The MCP server's task group would wrap it.
            failure = error
    if failure:
        raise failure
