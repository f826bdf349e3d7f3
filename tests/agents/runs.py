"""One incident on the live cluster, taken by agents that a test defines."""

import asyncio
import secrets

from tests.live.kubectl import evalrun, records_in

from sredrill.api.evalrun import EvalRun
from sredrill.client.connection import connect
from sredrill.client.follow import run_to_end


def records_of(cluster, kubectl, folder, agents, **spec):
    """By agent."""
    manifest = evalrun(f"agents-{secrets.token_hex(3)}", agents=list(agents), **spec)
    kubectl.apply(manifest)

    async def run():
        await run_to_end(await connect(cluster.kubeconfig), EvalRun.model_validate(manifest), folder)

    asyncio.run(run())
    return {agent: record for (_, agent), record in records_in(folder).items()}
