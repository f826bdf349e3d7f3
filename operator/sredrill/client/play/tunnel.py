"""The cluster's gateway on two ports of this machine, which stay the same for as long as the play lasts."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from sredrill.errors import UserError
from sredrill.infra.children import child
from sredrill.infra.waiting import Overdue, until


@asynccontextmanager
async def to_gateway(
    kubectl: str, env: dict[str, str], namespace: str, log: Path
) -> AsyncIterator[tuple[str, str]]:
    """Yields the gateway's address, and that of its Kubernetes port."""
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        plain, secure = one.getsockname()[1], other.getsockname()[1]
    argv = [kubectl, "port-forward", f"--namespace={namespace}", "--address=127.0.0.1", "service/gateway"]
    argv += [f"{plain}:8080", f"{secure}:8443"]
    said = ""

    async def keep_up() -> None:
        """kubectl gives up when a connection is reset or has been idle for long."""
        nonlocal said
        while True:
            async with child(argv, env, log) as process:
                await process.wait()
            said = log.read_text(errors="replace").strip()[-500:]
            await asyncio.sleep(0.2)

    async def is_listening() -> bool:
        return log.exists() and log.read_bytes().count(b"Forwarding from") == 2

    keeper = asyncio.create_task(keep_up())
    try:
        try:
            await until("the gateway", is_listening, seconds=60, every=0.2)
        except Overdue:
            raise UserError(f"Could not port-forward to the gateway in {namespace}. {said}") from None
        yield f"http://127.0.0.1:{plain}", f"https://127.0.0.1:{secure}"
    finally:
        keeper.cancel()
        await asyncio.gather(keeper, return_exceptions=True)
