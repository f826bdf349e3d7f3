"""Furnishes the node's new namespaces. Nothing here is visible to, or outlives, the node."""

import ctypes
import os
import socket
from pathlib import Path

from sredrill.devcluster.embedded import cgroups
from sredrill.devcluster.state import Cluster
from sredrill.infra.commands import run

NODE = "node-1"
NODE_IP = "10.244.0.1"
HOST_IP = "10.244.1.1"
"""What `host.internal` resolves to."""
PODS = "10.244.0.0/24"
SERVICES = "10.96.0.0/16"
REPLACED = (Path("/run"), Path("/var/lib"), Path("/var/log"))
"""The node has its own of these, and cannot see the machine's."""

METADATA = ("169.254.0.0/16", "168.63.129.16", "100.100.100.200")
"""Where a cloud hands out the machine's credentials: link-local addresses, Azure's own and Alibaba's."""

_NEW_CGROUP, _NEW_NETWORK = 0x02000000, 0x40000000
# The kubelet writes these machine-wide settings unless it reads its own values there.
KUBELET_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/keys/root_maxbytes": 25_000_000,
}


def isolate(cluster: Cluster) -> None:
    groups = [Path(group) for group in cluster.cgroups]
    cgroups.join(groups)
    _libc("unshare", _NEW_CGROUP)
    socket.sethostname(NODE)
    _mount(cluster.disk)
    cgroups.mount_own(groups)
    run("mount", "--make-rshared", "/")  # the kubelet requires it; the host's mounts are no longer our peers
    _connect()


def enter_network(namespace: int) -> None:
    """Moves the calling thread, alone, to the network namespace that this descriptor holds."""
    _libc("setns", namespace, _NEW_NETWORK)


def refuse_metadata() -> None:
    """To pods and to the node, but for the node's name lookups: some clouds have their name server there."""
    commands = ["rule add priority 1 iif lo dport 53 lookup main"]
    commands += [f"rule add priority 2 to {each} prohibit" for each in METADATA]
    run("ip", "-batch", "-", stdin="\n".join(commands) + "\n")


def _mount(disk: Path) -> None:
    disk.mkdir(mode=0o700)
    run("mount", "--make-rprivate", "/")
    for kind, target in (("proc", "/proc"), ("sysfs", "/sys"), ("tmpfs", "/run")):
        run("mount", "-t", kind, kind, target)
    for name in ("lib", "log"):
        (disk / name).mkdir()
        run("mount", "--bind", disk / name, f"/var/{name}")
    for setting, value in KUBELET_SETTINGS.items():
        if Path("/proc/sys", setting).exists():
            stand_in = Path("/run", setting.replace("/", "."))
            stand_in.write_text(f"{value}\n")
            run("mount", "--bind", stand_in, f"/proc/sys/{setting}")


def _connect() -> None:
    commands = [
        "link set lo up",
        f"address add {HOST_IP}/32 dev lo",
        # A bridge without an address of its own takes a pod's, and changes it when that pod goes.
        "link add br0 address 02:00:0a:f4:00:01 type bridge",
        f"address add {NODE_IP}/24 dev br0",
        # Not promiscuous, or each packet to a Service arrives twice, and healthy pods show retransmits.
        "link set br0 up",
        f"route add {SERVICES} dev br0",
    ]
    run("ip", "-batch", "-", stdin="\n".join(commands) + "\n")
    for setting in ("ipv4/ip_forward", "bridge/bridge-nf-call-iptables"):  # both belong to the namespace
        Path("/proc/sys/net", setting).write_text("1")


def _libc(function: str, *arguments: int) -> None:
    """Python has `os.unshare` and `os.setns` only from 3.12."""
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
