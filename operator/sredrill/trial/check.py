"""A trial with no incident: `python -m sredrill.trial.check SETTINGS AGENT SECONDS`, in the operator's pod.

It runs there so that it meets the network, the Secrets and the permissions that a real trial would.
"""

import asyncio
import json
import secrets
import sys
from pathlib import Path

from pydantic import ValidationError

from sredrill.agents.host import ClusterHost
from sredrill.agents.investigation import Investigation, conduct
from sredrill.agents.prompt import Page
from sredrill.api.agent import Agent
from sredrill.api.evalrun import Variant
from sredrill.api.grant import Backends
from sredrill.api.record import Check
from sredrill.infra.kube import Kube
from sredrill.infra.settings import Settings
from sredrill.infra.waiting import now

_NAMESPACE = "connection-check"
_PROMPT = (
    "This is a check of your connection, and there is no incident. Make one read with any of your tools; "
    "if you can, list the runbooks. Then reply with one sentence on what came back, even if it was a refusal."
)


def checks(found: Investigation) -> list[Check]:
    response, reads = found.response, found.log.reads
    if response is None:
        why = found.unscored.message if found.unscored else ""
        return [Check(name="starts", held=False, detail=why)]
    served = sum(read.outcome == "served" for read in reads)
    reached = f"{served} served, {len(reads) - served} refused (a check opens only the runbooks)"
    if not reads:
        reached = "it connected, but read nothing" if found.log.reached else "no request came from it"
    answered = response.ending == "answered"
    return [
        Check(name="starts", held=True),
        Check(name="reaches the gateway", held=found.log.reached, detail=reached),
        Check(name="answers", held=answered, detail=response.answer[:300] if answered else response.detail),
    ]


async def check(settings: Settings, name: str, seconds: int) -> list[Check]:
    kube = await Kube.connect()
    try:
        agent = Agent.model_validate(await kube.get("Agent", name, settings.namespace))
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return [Check(name="is valid", held=False, detail=problems)]
    spec = agent.spec.model_copy(update={"timeout_seconds": seconds})
    backends = Backends(
        namespace=_NAMESPACE,
        since=now(),
        kubernetes_token="",
        prometheus="",
        alertmanager="",
        documents={"runbooks/welcome.md": "The connection works.\n"},
    )
    found = await conduct(
        ClusterHost(kube, settings),
        trial_id=secrets.token_hex(8),
        agent=agent.model_copy(update={"spec": spec}),
        variant=Variant(name="check", channels=["runbooks"]),
        page=Page(_NAMESPACE, [], _PROMPT),
        backends=backends,
        prompt=_PROMPT,
    )
    return checks(found)


if __name__ == "__main__":
    done = asyncio.run(check(Settings.read(Path(sys.argv[1])), sys.argv[2], int(sys.argv[3])))
    print(json.dumps([each.plain() for each in done]))
