"""What `sredrill agent check` makes of an agent that fails."""

import asyncio

import pytest
from starlette.responses import PlainTextResponse
from tests.agents.samples import SECRETS, TOKEN
from tests.gateway.support import listening

from sredrill.agents.builtin.gateway import Gateway
from sredrill.gateway import tools
from sredrill.gateway.front import Front
from sredrill.trial.check import checks


@pytest.mark.parametrize("lists_tools", [True, False])
async def test_an_agent_that_lists_tools_and_fails_on_its_model_has_reached_the_gateway(runner, lists_tools):
    mcp = tools.mcp_server()
    async with mcp.run(), listening(Front(runner.open_sessions, mcp.handle_request)) as url:

        async def handle(request, body):
            if lists_tools:
                await asyncio.to_thread(Gateway(url, SECRETS["token"]).tools)
            return PlainTextResponse("The model refused its key.", 500)

        found = await runner.trial({"http": {"url": await runner.host(handle)}, **TOKEN})
    assert [check.held for check in checks(found)] == [True, lists_tools, False]
