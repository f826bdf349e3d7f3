"""`python -m sredrill.devcluster.node_agent`, inside the node's namespaces, with KUBECONFIG set."""

import asyncio
import logging
import os

from sredrill.devcluster.node_agent import definitions, network_chaos, pod_chaos, policies, stress_chaos
from sredrill.devcluster.node_agent.api import Api
from sredrill.devcluster.node_agent.experiments import Controller
from sredrill.devcluster.node_agent.pod_network import PodNetworks
from sredrill.devcluster.node_agent.work import Work
from sredrill.infra.kube import Kube


async def _serve_chaos(api: Api) -> None:
    await definitions.install(api)
    actions = {"PodChaos": pod_chaos, "NetworkChaos": network_chaos, "StressChaos": stress_chaos}
    work = {
        kind: Work(Controller(api, kind, each.apply, each.recover).reconcile)
        for kind, each in actions.items()
    }
    work["PodNetworkChaos"] = Work(PodNetworks(api).reconcile)
    await asyncio.gather(*(api.watch(kind, each.notice) for kind, each in work.items()))


async def _main() -> None:
    api = Api(await Kube.connect(os.environ["KUBECONFIG"]))
    await asyncio.gather(_serve_chaos(api), policies.enforce(api))


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s")
    asyncio.run(_main())
