"""Makes each pod's network namespace do what its PodNetworkChaos says."""

import re
from ipaddress import IPv4Network

from sredrill.devcluster.node_agent.api import Api
from sredrill.devcluster.node_agent.attachments import attachments
from sredrill.devcluster.node_agent.packet_queue import PacketQueue
from sredrill.devcluster.node_agent.shaping import Shaper
from sredrill.devcluster.node_agent.work import Retry, command
from sredrill.errors import UserError
from sredrill.infra.kube import Object
from sredrill.scenarios.chaos_specs import Traffic


def _device(rule: Object) -> str:
    device = rule.get("device") or "eth0"
    if not re.fullmatch(r"\w[-\w.]{0,14}", device):
        raise ValueError(f"{device!r} is not the name of a network device")
    return str(device)


def _peers(spec: Object, names: list[str]) -> list[IPv4Network]:
    """A rule that names no set is for everyone."""
    cidrs = [cidr for ipset in spec.get("ipsets", []) if ipset["name"] in names for cidr in ipset["cidrs"]]
    return [IPv4Network(cidr) for cidr in cidrs or ["0.0.0.0/0"]]


def partitions(spec: Object) -> str:
    """An nftables script that replaces the former one in a single step."""
    lines = ["add table ip partitions", "delete table ip partitions", "table ip partitions {"]
    for hook, device, address in (("input", "iifname", "saddr"), ("output", "oifname", "daddr")):
        lines += [f"chain {hook} {{", f"type filter hook {hook} priority filter"]
        lines += [
            f'{device} "{_device(rule)}" ip {address} {peer} drop'
            for rule in spec.get("iptables", [])
            if rule["direction"] == hook
            for peer in _peers(spec, rule["ipsets"])
        ]
        lines.append("}")
    return "\n".join([*lines, "}", ""])


def _shaper(spec: Object, rule: Object) -> Shaper:
    blocks = (
        ["bandwidth"] if rule["type"] == "bandwidth" else ["delay", "loss", "duplicate", "corrupt", "rate"]
    )
    traffic = Traffic.model_validate({block: rule.get(block) for block in blocks})
    return Shaper(traffic, _peers(spec, [rule["ipset"]]))


class PodNetworks:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._queues: dict[str, PacketQueue] = {}

    async def reconcile(self, key: str) -> None:
        resource = await self._api.get("PodNetworkChaos", key)
        if resource is None:
            self._close(key)
            return
        failure = ""
        try:
            await self._program(key, resource)
        except (UserError, OSError, ValueError) as error:
            failure = str(error)
        status = {"observedGeneration": resource["metadata"]["generation"], "failedMessage": failure}
        if status != resource.get("status"):
            await self._api.request("PATCH", "PodNetworkChaos", f"{key}/status", {"status": status})
            if failure:
                await self._api.event(resource, "Failed", f"Failed to set the pod's network: {failure}")
            else:
                await self._api.event(
                    resource, "Updated", "Successfully update ObservedGeneration of resource"
                )
        if failure:
            raise Retry(failure)

    async def _program(self, key: str, resource: Object) -> None:
        spec = resource["spec"]
        attachment = attachments().get(resource["metadata"]["ownerReferences"][0]["uid"])
        if attachment is None:
            self._close(key)
            if any(spec.values()):
                raise ValueError(f"pod {key} has no network namespace")
            return
        inside = ("nsenter", f"--net={attachment.namespace}")
        shapers = [_shaper(spec, rule) for rule in spec.get("tcs", [])]
        await command(*inside, "nft", "--file", "-", stdin=partitions(spec))
        # Through iptables, because not every kernel has nftables' own queue statement.
        mangle = (*inside, "iptables", "--table", "mangle")
        await command(*mangle, "--flush", "POSTROUTING")
        self._close(key)
        if shapers:
            self._queues[key] = PacketQueue(attachment.namespace, shapers)
        for rule, shaper in zip(spec.get("tcs", []), shapers, strict=True):
            match = ("--out-interface", _device(rule), "--destination", ",".join(map(str, shaper.peers)))
            await command(*mangle, "--append", "POSTROUTING", *match, "--jump", "NFQUEUE", "--queue-bypass")

    def _close(self, key: str) -> None:
        if queue := self._queues.pop(key, None):
            queue.close()
