"""Where the kernel would send a packet of a node with `--internet`. Nothing is sent."""

import os
import subprocess
import sys

import pytest

from sredrill.infra.commands import run
from sredrill.infra.programs import program

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="Only root on Linux makes network namespaces"
)

NETWORK = """
link set lo up
link add br0 up type bridge
address add 10.244.0.1/24 dev br0
link add tap0 up type bridge
address add 10.0.2.100/24 dev tap0
route add default via 10.0.2.2
"""
REFUSE = """
from sredrill.devcluster.embedded import isolation
open("/proc/sys/net/ipv4/ip_forward", "w").write("1")
isolation.refuse_metadata()
"""
POD, NODE = "from 10.244.0.5 iif br0", ""


@pytest.fixture(scope="module")
def ip():
    """In a network namespace that has no cable."""
    command = ["unshare", "--net", "sh", "-c", "echo; read _"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        enter = ["nsenter", f"--target={holder.pid}", "--net"]
        run(*enter, program("ip"), "-batch", "-", stdin=NETWORK)
        path = f"{program('ip').parent}:{os.environ['PATH']}"
        run(*enter, sys.executable, "-c", REFUSE, env={"PATH": path})
        yield lambda words: subprocess.run(
            [*enter, program("ip"), *words.split()], capture_output=True, text=True, check=False
        )


@pytest.mark.parametrize("sender", [POD, NODE])
def test_link_local_addresses_are_refused_and_their_neighbours_are_not(ip, sender):
    for address in ("169.254.0.1", "169.254.255.254"):
        assert "Permission denied" in ip(f"route get {address} {sender} ipproto tcp dport 80").stderr
    for address in ("169.253.255.254", "169.255.0.1", "198.51.100.2"):
        assert "dev tap0" in ip(f"route get {address} {sender} ipproto tcp dport 80").stdout


def test_only_the_node_may_ask_a_link_local_name_server(ip):
    assert "dev tap0" in ip(f"route get 169.254.0.1 {NODE} ipproto udp dport 53").stdout
    assert "Permission denied" in ip(f"route get 169.254.0.1 {POD} ipproto udp dport 53").stderr
