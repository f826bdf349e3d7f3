"""The usual gateway, in this process and on loopback."""

import os
import secrets
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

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


@dataclass(frozen=True)
class LocalGateway:
    client: GatewayClient
    addresses: GatewayAddresses
    authority: str
    backends: Switchboard


def _listener(port: int) -> socket.socket:
    try:
        return bound(port=port)
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise UserError(f"Cannot listen on port {port}: {reason}. Choose another --port.") from None


@asynccontextmanager
async def running(port: int = 0, public_url: str | None = None) -> AsyncIterator[LocalGateway]:
    backends, mcp, credential = Switchboard(), mcp_server(), secrets.token_hex(24)
    failure = None
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="gateway-")))
        authority = certificate.write(folder / "tls.pem")
        open_sessions = Sessions(GatewaySettings(backends, "https://kubernetes.invalid", str), folder)
        enter = stack.enter_async_context
        addresses = GatewayAddresses(
            url=await enter(serving(Front(open_sessions, mcp.handle_request), _listener(port))),
            kubernetes_url=await enter(serving(Front(open_sessions, None), bound(), folder / "tls.pem")),
            control_url=await enter(serving(control_app(open_sessions, credential), bound())),
            public_url=public_url,
        )
        await enter(mcp.run())
        try:
            yield LocalGateway(
                GatewayClient(addresses.control_url, credential), addresses, authority, backends
            )
        except Exception as error:  # The MCP server's task group would wrap it.
            failure = error
    if failure:
        raise failure
