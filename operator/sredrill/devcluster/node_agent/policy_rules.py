"""From NetworkPolicies, pods and namespaces to the node's nftables rules.

They see packets after kube-proxy has replaced a ClusterIP with a pod's address. What the node itself sends,
such as the kubelet's probes, never meets them. As with kindnet, a connection that is open stays open.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from ipaddress import IPv4Interface, ip_network

from sredrill.infra.kube import Object
from sredrill.scenarios.labels import labels_match

_RESET = ["add table inet isolation", "delete table inet isolation"]
_DNS_PORTS = {("dns", "UDP"): 53, ("dns-tcp", "TCP"): 53}


@dataclass(frozen=True)
class Endpoint:
    address: str
    namespace: str
    labels: dict[str, str]
    named_ports: dict[tuple[str, str], int] = field(default_factory=dict)
    """By name and protocol."""

    @staticmethod
    def of(pod: Object, address: str) -> "Endpoint":
        containers = pod["spec"]["containers"] + pod["spec"].get("initContainers", [])
        ports = {
            (port["name"], port.get("protocol", "TCP")): port["containerPort"]
            for container in containers
            for port in container.get("ports", [])
            if "name" in port
        }
        return Endpoint(address, pod["metadata"]["namespace"], pod["metadata"].get("labels", {}), ports)


def ruleset(
    policies: list[Object], pods: list[Endpoint], namespaces: dict[str, dict[str, str]], node: IPv4Interface
) -> str:
    """A script that replaces the former rules in one step. `namespaces` has the labels of each."""
    known = _set([str(node.ip), *(pod.address for pod in pods)])
    chains: dict[str, list[str]] = {}
    for chain, own in (("egress", "saddr"), ("ingress", "daddr")):
        # A pod that is not known yet may be one that a policy, perhaps as new as the pod, isolates.
        lines = [f"ip {own} {node.network} ip {own} != {known} drop"]
        isolated: list[str] = []
        for policy in policies:
            if chain.title() in policy["spec"]["policyTypes"]:
                namespace = policy["metadata"]["namespace"]
                selector = policy["spec"].get("podSelector", {})
                chosen = [
                    pod for pod in pods if pod.namespace == namespace and labels_match(selector, pod.labels)
                ]
                isolated += [pod.address for pod in chosen]
                scope = _Scope(chain, namespace, chosen, pods, namespaces, str(node.ip))
                for rule in policy["spec"].get(chain, []) if chosen else []:
                    lines += [f"{match} return" for match in scope.matches(rule)]
        chains[chain] = lines + ([f"ip {own} {_set(isolated)} drop"] if isolated else [])
    # Pods have link-local IPv6 addresses, which no policy speaks of.
    common = ["ct state established,related accept", 'iifname "lo" accept', "meta nfproto ipv6 drop"]
    # No policy stops a pod from calling itself, also by way of its Service.
    hairpins = _set([f"{each} . {each}" for each in (node.ip, *(pod.address for pod in pods))])
    chains["forward"] = [
        "type filter hook forward priority filter",
        *common,
        f"ip saddr . ip daddr {hairpins} accept",
        "jump egress",
        "jump ingress",
    ]
    chains["input"] = ["type filter hook input priority filter", *common, "jump egress"]
    body = [line for name, lines in chains.items() for line in (f"chain {name} {{", *lines, "}")]
    return "\n".join([*_RESET, "table inet isolation {", *body, "}", ""])


def _set(members: list[str]) -> str:
    return f"{{ {', '.join(sorted(set(members)))} }}"


@dataclass(frozen=True)
class _Scope:
    """One direction of one policy."""

    direction: str
    namespace: str
    chosen: list[Endpoint]
    pods: list[Endpoint]
    namespaces: dict[str, dict[str, str]]
    node: str

    def matches(self, rule: Object) -> Iterator[str]:
        """What the rule allows, as nftables matches."""
        egress = self.direction == "egress"
        own, other = ("saddr", "daddr") if egress else ("daddr", "saddr")
        subject = f"ip {own} {_set([pod.address for pod in self.chosen])}"
        for peer in rule.get("to" if egress else "from") or [{"ipBlock": {"cidr": "0.0.0.0/0"}}]:
            for addresses in self._addresses(peer, other):
                for ports in _ports(rule, self.pods if egress else self.chosen):
                    yield f"{subject} {addresses} {ports}"
            # The node serves DNS itself. Policies are written for the pods that do so on other clusters.
            dns = Endpoint(self.node, "kube-system", {"k8s-app": "kube-dns"}, _DNS_PORTS)
            if egress and "ipBlock" not in peer and self._selects(peer, dns):
                for ports in _ports(rule, [dns]):
                    yield f"{subject} ip daddr {self.node} {ports} meta l4proto {{ tcp, udp }} th dport 53"

    def _addresses(self, peer: Object, side: str) -> Iterator[str]:
        if block := peer.get("ipBlock"):
            network, *holes = (
                ip_network(cidr, strict=False) for cidr in (block["cidr"], *block.get("except", []))
            )
            if network.version == 4:
                yield " ".join([f"ip {side} {network}", *(f"ip {side} != {hole}" for hole in holes)])
        elif selected := [pod.address for pod in self.pods if self._selects(peer, pod)]:
            yield f"ip {side} {_set(selected)}"

    def _selects(self, peer: Object, pod: Endpoint) -> bool:
        if "namespaceSelector" not in peer:
            inside = pod.namespace == self.namespace
        else:
            labels = self.namespaces.get(pod.namespace)
            inside = labels is not None and labels_match(peer["namespaceSelector"], labels)
        return inside and labels_match(peer.get("podSelector", {}), pod.labels)


def _ports(rule: Object, destinations: list[Endpoint]) -> Iterator[str]:
    if not rule.get("ports"):
        yield ""
    for entry in rule.get("ports", []):
        protocol, port = entry.get("protocol", "TCP"), entry.get("port")
        match = f"meta l4proto {protocol.lower()}"
        if port is None:
            yield match
        elif isinstance(port, int):
            yield f"{match} th dport {port}" + (
                f"-{entry['endPort']}" if entry.get("endPort", 0) > port else ""
            )
        else:  # a name means whatever each destination says it does
            name = (port, protocol)
            if pairs := [
                f"{pod.address} . {pod.named_ports[name]}" for pod in destinations if name in pod.named_ports
            ]:
                yield f"{match} ip daddr . th dport {_set(pairs)}"
