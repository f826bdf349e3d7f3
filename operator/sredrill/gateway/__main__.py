"""Runs the gateway in its pod: `python -m sredrill.gateway`."""

import asyncio
import logging
import os
import ssl
from pathlib import Path

import httpx

from sredrill.gateway.control import control_app
from sredrill.gateway.front import Front
from sredrill.gateway.pools import Pools
from sredrill.gateway.serving import bound, serving, until_terminated
from sredrill.gateway.sessions import GatewaySettings, Sessions
from sredrill.gateway.tools import mcp_server

_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_CREDENTIALS = Path("/credentials")
_LOGS = Path("/access")


def _settings() -> GatewaySettings:
    trust = httpx.create_ssl_context()
    trust.load_verify_locations(_ACCOUNT / "ca.crt")
    trust.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Some clusters' CAs lack what Python 3.13 demands.
    api = httpx.URL(
        scheme="https",
        host=os.environ["KUBERNETES_SERVICE_HOST"],
        port=int(os.environ["KUBERNETES_SERVICE_PORT"]),
    )
    token = _ACCOUNT / "token"  # The kubelet rotates it.
    return GatewaySettings(Pools(trust, str(api)), str(api), lambda: token.read_text().strip())


async def _main() -> None:
    open_sessions, mcp = Sessions(_settings(), _LOGS), mcp_server()
    control = control_app(open_sessions, (_CREDENTIALS / "gateway").read_text().strip())
    tls = _CREDENTIALS / "tls.crt", _CREDENTIALS / "tls.key"
    async with (
        mcp.run(),
        serving(Front(open_sessions, mcp.handle_request), bound("0.0.0.0", 8080)),
        serving(Front(open_sessions, None), bound("0.0.0.0", 8443), *tls),
        serving(control, bound("0.0.0.0", 9090)),
    ):
        await until_terminated()


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("uvicorn.error").setLevel(logging.ERROR)  # It warns of each malformed request.
    asyncio.run(_main())
