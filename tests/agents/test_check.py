"""What `sredrill agent check` makes of an agent that fails."""

import asyncio

import pytest
from starlette.responses import PlainTextResponse
from tests.agents.samples import SECRETS, TOKEN
from tests.gateway.support import listening

from sredrill.agents.builtin.gateway import Gateway
from sredrill.agents.host import ClusterHost
from sredrill.api.agent import Agent
from sredrill.gateway import tools
from sredrill.gateway.front import Front
from sredrill.trial.check import check_agent


@pytest.mark.parametrize("lists_tools", [True, False])
async def test_an_agent_that_lists_tools_and_fails_on_its_model_has_reached_the_gateway(runner, lists_tools):
    mcp = tools.mcp_server()
    async with mcp.run(), listening(Front(runner.sessions, mcp.handle_request)) as url:

        async def handle(request, body):
            if lists_tools:
                await asyncio.to_thread(Gateway(url, SECRETS["token"]).tools)
            return PlainTextResponse("The model refused its key.", 500)

        agent = Agent(metadata={"name": "vendor"}, spec={"http": {"url": await runner.host(handle)}, **TOKEN})
        found = await check_agent(agent, ClusterHost(runner.kube, runner.settings))
    assert [check.held for check in found] == [True, lists_tools, False]
