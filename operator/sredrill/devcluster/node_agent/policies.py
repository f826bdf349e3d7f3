"""Keeps the node's firewall in step with NetworkPolicies, pods and namespaces."""

import asyncio
import json
from functools import partial
from ipaddress import IPv4Interface

from sredrill.devcluster.node_agent.api import Api
from sredrill.devcluster.node_agent.attachments import attachments, on_change
from sredrill.devcluster.node_agent.policy_rules import Endpoint, ruleset
from sredrill.devcluster.node_agent.work import Work, command
from sredrill.infra.kube import Object

_KINDS = ("NetworkPolicy", "Pod", "Namespace")


async def enforce(api: Api) -> None:
    links = json.loads(await command("ip", "-json", "-4", "address", "show", "type", "bridge"))
    bridge = next(address for link in links for address in link.get("addr_info", []))
    node = IPv4Interface((bridge["local"], bridge["prefixlen"]))
    seen: dict[str, dict[str, Object]] = {}
    loaded = None

    async def reconcile(_: str) -> None:
        nonlocal loaded
        if len(seen) < len(_KINDS):  # after a restart, the former rules stay until all is known again
            return
        policies, pods, namespaces = (list(seen[kind].values()) for kind in _KINDS)
        attached = attachments()
        endpoints = [
            Endpoint.of(pod, attached[uid].address)
            for pod in pods
            if (uid := pod["metadata"]["uid"]) in attached
        ]
        labels = {each["metadata"]["name"]: each["metadata"].get("labels", {}) for each in namespaces}
        if (script := ruleset(policies, endpoints, labels, node)) != loaded:
            await command("nft", "--file", "-", stdin=script)
            loaded = script

    def changed(kind: str, objects: dict[str, Object]) -> None:
        seen[kind] = objects
        work.poke("policies")

    work = Work(reconcile)
    on_change(partial(work.poke, "policies"))
    await asyncio.gather(*(api.watch(kind, partial(changed, kind)) for kind in _KINDS))
