"""What pods can reach, with `cluster up --internet` and without."""

import pytest
from tests.cgroup2.machine import LINK_LOCAL, NAME, PRIVATE_PORT, SERVER, SHARED_PORT, cabled, fetching
from tests.unchanged_host import unchanged_host  # noqa: F401

pytestmark = pytest.mark.long

SHARED = f"host.internal:{SHARED_PORT}"
# slirp4netns would take the first two for the machine's loopback and for its name server.
PRIVATE = [f"{each}:{PRIVATE_PORT}" for each in ("10.0.2.2", "10.0.2.3", "host.internal", "10.244.0.1")]


@pytest.fixture(scope="module")
def machine(unchanged_host, tmp_path_factory):  # noqa: F811
    with cabled(tmp_path_factory.mktemp("machine")) as machine:
        yield machine


def reached(machine):
    return set(machine.in_pod(fetching(NAME, SERVER, SHARED, LINK_LOCAL, *PRIVATE)).split())


def test_with_the_flag_pods_resolve_and_reach_a_server_but_not_the_loopback_or_link_local(machine):
    with machine.cluster("--internet", f"--host-port={SHARED_PORT}"):
        assert SERVER in machine.in_pod(f"nslookup -type=a {NAME}.")
        assert reached(machine) == {NAME, SERVER, SHARED}


def test_without_the_flag_pods_reach_only_the_port_that_was_shared(machine):
    with machine.cluster(f"--host-port={SHARED_PORT}"):
        assert "NXDOMAIN" in machine.in_pod(f"nslookup -type=a {NAME}. || true")
        assert reached(machine) == {SHARED}
