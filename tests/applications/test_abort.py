"""The abort query's watch ends with the step that it guards, and the step ends with its caller."""

import asyncio
from types import SimpleNamespace

import httpx
import pytest
from starlette.responses import Response
from tests.gateway.support import listening

from sredrill.incident import abort


@pytest.fixture
async def connect():
    """While it connects, the HTTP client cancels its caller's task and then takes that back."""
    closing = Response(headers={"connection": "close"})
    async with listening(closing) as url, httpx.AsyncClient(trust_env=False) as http:

        async def request():
            await http.get(url)

        yield request


async def after(ticks):
    for _ in range(ticks):
        await asyncio.sleep(0)
    return "done"


def guard(reason_to_abort, act):
    sandbox = SimpleNamespace(reason_to_abort=reason_to_abort)
    context = SimpleNamespace(state=SimpleNamespace(unscored=None), sandbox=sandbox)
    return asyncio.create_task(abort.guarded(context, act))


async def test_a_step_ends_at_whatever_moment_of_a_query(connect):
    for ticks in range(30):
        guarded = guard(connect, lambda ticks=ticks: after(ticks))
        await asyncio.wait([guarded], timeout=30)
        assert guarded.done() and guarded.result() == "done", ticks


async def test_a_step_is_cancelled_at_whatever_moment_of_its_own_request(connect):
    async def act():
        await connect()
        await asyncio.Event().wait()

    for ticks in range(30):
        guarded = guard(lambda: asyncio.sleep(0), act)
        await after(ticks)
        guarded.cancel()
        await asyncio.wait([guarded], timeout=30)
        assert guarded.cancelled(), ticks
