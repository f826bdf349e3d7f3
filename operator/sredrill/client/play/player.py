"""The player as an Agent, and the watch that hands each of its pages over."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import httpx
from pydantic import ValidationError

from sredrill.api.agent import Agent
from sredrill.client.play.folder import Access, Folder
from sredrill.client.progress import note
from sredrill.errors import UserError
from sredrill.infra.programs import program
from sredrill.printable import printable

_POLL_SECONDS = 0.3


def agent(name: str, seconds: int) -> Agent:
    """A `page` agent with nobody to notify, which records mark as a person and leave out of latency."""
    spec = {
        "description": "A player of `sredrill play`.",
        "page": {},
        "gatewayToken": {"name": f"play-{name}"[:63].rstrip("-"), "key": "token"},
        "timeoutSeconds": seconds,
        "maxRequests": 10_000,
    }
    try:
        return Agent.model_validate({"metadata": {"name": name}, "spec": spec})
    except ValidationError:
        raise UserError(
            f"--name {name[:100]!r} must be lower-case letters, digits and hyphens, such as ana-silva."
        ) from None


def kubectl() -> str:
    return str(Path(shutil.which("kubectl") or program("kubectl")).absolute())


async def _tools(http: httpx.AsyncClient, url: str) -> list[str]:
    """Their names. None if the page has closed meanwhile."""
    asking = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    reply = await http.post(
        f"{url}/mcp", json=asking, headers={"Accept": "application/json, text/event-stream"}
    )
    return [tool["name"] for tool in reply.json()["result"]["tools"]] if reply.is_success else []


async def _hand_over(folder: Folder, url: str, token: str, access: Callable[[], Awaitable[Access]]) -> None:
    shown = None
    headers = {"Authorization": f"Bearer {token}"}
    async with httpx.AsyncClient(headers=headers, trust_env=False, verify=False) as http:  # Plain HTTP.
        while True:
            with suppress(httpx.TransportError):
                reply = await http.get(f"{url}/page")
                if reply.is_success and (page := reply.json())["id"] != shown:
                    folder.open_page(page["id"], page["prompt"], await access(), await _tools(http, url))
                    print(printable(page["prompt"]), flush=True)
                    if shown is None:
                        note(f"{folder.guide}\nThe MCP address is {url}/mcp.")
                    note("Waiting for the answer. Use the commands from another terminal. Ctrl-C gives up.")
                    shown = page["id"]
            await asyncio.sleep(_POLL_SECONDS)


@asynccontextmanager
async def handing_over(
    folder: Folder, url: str, token: str, access: Callable[[], Awaitable[Access]]
) -> AsyncIterator[None]:
    """For the length of the block, prints each page that opens for the token and writes it to the folder."""
    try:
        async with asyncio.TaskGroup() as group:
            watch = group.create_task(_hand_over(folder, url, token, access))
            yield
            watch.cancel()
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
