"""Turns a NetworkChaos into rules in the PodNetworkChaos of each pod, and waits until they hold.

Those objects live beside the pods, and outlast the fault. Peers are named by pod address alone, so rules on
the way out miss whatever is sent to a ClusterIP.
"""

import asyncio
from ipaddress import IPv4Network

from sredrill.devcluster.node_agent.api import CHAOS
from sredrill.devcluster.node_agent.experiments import INJECTED, NOT_INJECTED, Experiment, Failed
from sredrill.infra.kube import Object
from sredrill.scenarios.chaos_specs import NetworkChaos, Traffic

_SECTIONS = ("ipsets", "iptables", "tcs")
_editing = asyncio.Lock()  # experiments share a pod's object


def rules(spec: NetworkChaos, source: str, side: str, peers: list[str]) -> dict[str, list[Object]]:
    """For a pod that `side` chose, given the addresses of the other side's pods."""
    sends, receives = spec.direction != "from", spec.direction != "to"
    if side == ".Target":
        sends, receives = receives, sends
    common = {"source": source, "device": spec.device if side == "." else spec.target_device}
    cidrs = [str(IPv4Network(each, strict=False)) for each in (*peers, *spec.external_targets)]
    names = [f"{source}{side}"] if cidrs else []
    found: dict[str, list[Object]] = {section: [] for section in _SECTIONS}
    if spec.action == "partition":
        for direction, blocked in (("output", sends), ("input", receives)):
            if blocked:
                rule = {"name": f"{direction.upper()}/{source}", "direction": direction, "ipsets": names}
                found["iptables"].append(rule | common)
    elif sends:
        blocks = spec.model_dump(include=set(Traffic.model_fields), exclude_none=True)
        sort = "bandwidth" if spec.action == "bandwidth" else "netem"
        found["tcs"].append({"type": sort, "ipset": "".join(names), **blocks, **common})
    if found["iptables"] or found["tcs"]:
        found["ipsets"] = [
            {"name": name, "ipsetType": "hash:net", "cidrs": cidrs, "source": source} for name in names
        ]
    return found


async def apply(experiment: Experiment[NetworkChaos], record: Object) -> str:
    if record["phase"] != NOT_INJECTED:
        holds = await _in_effect(experiment, record)
        return NOT_INJECTED if holds is None else INJECTED if holds else str(record["phase"])
    pods = {each["id"]: await experiment.api.request("GET", "Pod", each["id"]) for each in experiment.records}
    for key, pod in pods.items():
        if pod["spec"].get("hostNetwork") or not pod["status"].get("podIP"):
            raise Failed(f"pod {key} has no network of its own")
    wanted: dict[str, list[Object]] = {section: [] for section in _SECTIONS}
    for side in [each["selectorKey"] for each in experiment.records if each["id"] == record["id"]]:
        peers = [
            pods[each["id"]]["status"]["podIP"] for each in experiment.records if each["selectorKey"] != side
        ]
        try:
            for section, entries in rules(experiment.spec, experiment.key, side, peers).items():
                wanted[section] += entries
        except ValueError as error:
            raise Failed(f"externalTargets must be IPv4 addresses or ranges: {error}") from None
    if not any(wanted.values()):
        return INJECTED
    await _commit(experiment, pods[record["id"]], record["id"], wanted)
    return f"{NOT_INJECTED}/Wait"


async def recover(experiment: Experiment[NetworkChaos], record: Object) -> str:
    if record["phase"] != INJECTED:
        return str(record["phase"]) if await _in_effect(experiment, record) is False else NOT_INJECTED
    pod = await experiment.api.get("Pod", record["id"])
    if pod is None or await experiment.api.get("PodNetworkChaos", record["id"]) is None:
        return NOT_INJECTED
    await _commit(experiment, pod, record["id"], {})
    return f"{INJECTED}/Wait"


async def _commit(
    experiment: Experiment[NetworkChaos], pod: Object, key: str, wanted: dict[str, list[Object]]
) -> None:
    """Replaces this experiment's rules for the pod, and keeps those of others."""
    owner = {
        "apiVersion": "v1",
        "kind": "Pod",
        "name": pod["metadata"]["name"],
        "uid": pod["metadata"]["uid"],
    }
    async with _editing:
        current = await experiment.api.get("PodNetworkChaos", key)
        inherited = current is not None and current["metadata"]["ownerReferences"] == [owner]
        before = current["spec"] if current and inherited else {}
        spec = {
            section: [entry for entry in before.get(section, []) if entry["source"] != experiment.key]
            + wanted.get(section, [])
            for section in _SECTIONS
        }
        metadata = {"name": owner["name"], "ownerReferences": [owner]}
        body = {"apiVersion": CHAOS, "kind": "PodNetworkChaos", "metadata": metadata, "spec": spec}
        written = await experiment.api.request("APPLY", "PodNetworkChaos", key, body, force="true")
    experiment.status.setdefault("instances", {})[key] = written["metadata"]["generation"]


async def _in_effect(experiment: Experiment[NetworkChaos], record: Object) -> bool | None:
    """None if the pod's object is gone."""
    if (written := await experiment.api.get("PodNetworkChaos", record["id"])) is None:
        return None
    status = written.get("status", {})
    if status.get("failedMessage"):
        raise Failed(status["failedMessage"])
    return bool(status.get("observedGeneration", 0) >= experiment.status["instances"][record["id"]])
