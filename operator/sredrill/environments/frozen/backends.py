"""What stands behind the gateway in a replay. It is given what is served, and never the answer key."""

import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from sredrill.api.grant import AwsAccess, Backends
from sredrill.environments.frozen import alertmanager, prometheus, replayed_cloud, repository
from sredrill.environments.frozen.model import Served
from sredrill.environments.frozen.repository import GitServer

_Handler = Callable[[httpx.Request], Awaitable[httpx.Response]]


class Switchboard(httpx.AsyncBaseTransport):
    """The gateway's only way out, so that no address in a file can lead anywhere."""

    def __init__(self) -> None:
        self._hosts: dict[str, _Handler] = {}

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if request.url.host not in self._hosts:
            raise httpx.ConnectError("no such backend is being replayed")
        return await self._hosts[request.url.host](request)

    @asynccontextmanager
    async def serving(self, served: Served, git: GitServer | None, program: Path) -> AsyncIterator[Backends]:
        """`program` is Prometheus."""
        domain, account = f"{secrets.token_hex(4)}.invalid", served.cloud

        async def alerts(request: httpx.Request) -> httpx.Response:
            return alertmanager.answer(served.alerts, request)

        async def aws(request: httpx.Request) -> httpx.Response:
            assert account
            return replayed_cloud.answer(account, request)

        with TemporaryDirectory(prefix="metrics-") as folder:
            async with (
                httpx.AsyncClient(trust_env=False, verify=False) as http,  # Plain HTTP, on loopback.
                prometheus.running(program, Path(folder), served, http) as metrics,
            ):
                handlers: dict[str, _Handler] = {"prometheus": metrics, "alertmanager": alerts, "aws": aws}
                handlers |= {"git": git} if git else {}
                self._hosts |= {f"{name}.{domain}": handler for name, handler in handlers.items()}
                try:
                    yield _addresses(served, domain)
                finally:
                    for name in handlers:
                        del self._hosts[f"{name}.{domain}"]


def _addresses(served: Served, domain: str) -> Backends:
    account = served.cloud
    return Backends(
        namespace=served.cluster.namespace,
        since=served.scene.since,
        cluster=served.cluster,
        kubernetes_token="",
        prometheus=f"http://prometheus.{domain}",
        alertmanager=f"http://alertmanager.{domain}",
        repository=repository.access(f"http://git.{domain}") if served.source else None,
        aws=account
        and AwsAccess(
            endpoint=f"http://aws.{domain}",
            region=account.region,
            access_key_id="none",
            secret_access_key="none",
            prefix=account.prefix,
            trail=account.trail,
        ),
        documents=served.scene.documents,
    )
