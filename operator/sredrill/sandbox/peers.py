"""The parts of which NetworkPolicies are made."""

import ipaddress
import re
from pathlib import Path

from sredrill.infra.kube import Object

_RESOLV_CONF = Path("/etc/resolv.conf")


def block(network: str) -> Object:
    return {"ipBlock": {"cidr": str(ipaddress.ip_network(network))}}


def namespace(name: str) -> Object:
    return {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}}


def pods(home: str, labels: dict[str, str]) -> Object:
    return namespace(home) | {"podSelector": {"matchLabels": labels}}


def dns() -> Object:
    """An egress rule. No selector finds a DNS cache on the node, but the operator's pod has its address."""
    own = re.findall(r"(?m)^nameserver\s+([0-9a-fA-F.:]+)", _RESOLV_CONF.read_text())
    return {
        "to": [pods("kube-system", {"k8s-app": "kube-dns"}), *map(block, own)],
        "ports": [{"protocol": "UDP", "port": 53}, {"protocol": "TCP", "port": 53}],
    }
