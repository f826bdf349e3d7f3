import os
from datetime import UTC, datetime
from ipaddress import IPv4Address, IPv4Interface, IPv4Network
from random import Random

import pytest
from tests.chaos.samples import SAMPLES, chaos

from sredrill.devcluster.node_agent.experiments import conditions, state
from sredrill.devcluster.node_agent.network_chaos import rules
from sredrill.devcluster.node_agent.pod_chaos import swap_images
from sredrill.devcluster.node_agent.pod_network import partitions
from sredrill.devcluster.node_agent.policy_rules import Endpoint, ruleset
from sredrill.devcluster.node_agent.shaping import Shaper
from sredrill.devcluster.node_agent.stress_chaos import cgroup_files
from sredrill.infra.commands import run
from sredrill.infra.programs import program
from sredrill.scenarios.chaos import parse
from sredrill.scenarios.chaos_specs import Traffic

PEER = IPv4Address("10.0.0.7")
PAUSED = {"annotations": {"experiment.chaos-mesh.org/pause": "true"}}


@pytest.mark.parametrize(
    ("action", "metadata", "minute", "expected"),
    [
        ("pod-failure", {}, 1, ("Started", 240)),
        ("pod-failure", {}, 5, ("TimeUp", None)),
        ("pod-failure", PAUSED, 1, ("Paused", 240)),
        ("pod-kill", PAUSED, 9, ("Started", None)),
        ("pod-kill", {"deletionTimestamp": "set"}, 1, ("Deleted", None)),
    ],
)
def test_duration_counts_from_creation_and_one_shots_ignore_it(action, metadata, minute, expected):
    spec = parse(chaos("PodChaos", action=action, duration="5m"))
    created = {"creationTimestamp": "2026-01-01T00:00:00Z"}
    assert state(created | metadata, spec, datetime(2026, 1, 1, 0, minute, tzinfo=UTC)) == expected


def test_all_recovered_holds_before_injection_as_upstream():
    true = {
        each["type"] for each in conditions([{"phase": "Not Injected"}], False) if each["status"] == "True"
    }
    assert true == {"Selected", "AllRecovered"}


def test_pod_failure_keeps_the_first_image_when_repeated():
    spec = {"containers": [{"name": "a", "image": "a:1"}], "initContainers": [{"name": "b", "image": "b:1"}]}
    paused = swap_images({"metadata": {}, "spec": spec}, "ext/x", paused=True)
    assert paused["metadata"]["annotations"] == {
        "chaos-mesh-x-pod-failure-a-normal-image": "a:1",
        "chaos-mesh-x-pod-failure-b-init-image": "b:1",
    }
    assert swap_images(paused, "ext/x", paused=True)["metadata"]["annotations"] == {}
    assert swap_images(paused, "ext/x", paused=False)["spec"] == spec


def test_cgroups_are_found_under_both_versions(tmp_path):
    files = [tmp_path / "cpu/kubepods/x/cgroup.procs", tmp_path / "kubepods/x/cgroup.procs"]
    for file in files:
        file.parent.mkdir(parents=True)
        file.touch()
    assert cgroup_files("4:cpu,cpuacct:/kubepods/x\n3:rdma:/\n0::/kubepods/x\n", tmp_path) == files


def releases(count, size=1000, destination=PEER, **blocks):
    shaper = Shaper(Traffic.model_validate(blocks), [IPv4Network("10.0.0.0/24")], Random(1))
    return [shaper.release(destination, size, 0) for _ in range(count)]


def test_delay_varies_within_its_jitter_and_spares_other_peers():
    delay = {"latency": "100ms", "jitter": "20ms"}
    times = releases(500, delay=delay)
    assert 0.08 <= min(times) < 0.085 and 0.115 < max(times) <= 0.12
    assert releases(1, destination=IPv4Address("10.0.1.1"), delay=delay) == [0]


def test_loss_drops_its_share():
    assert 250 < releases(1000, loss={"loss": "30"}).count(None) < 350


def test_bandwidth_allows_a_burst_then_paces_then_drops():
    bandwidth = {"rate": "1kbps", "buffer": 2000, "limit": 2000}
    assert releases(5, bandwidth=bandwidth) == [0, 0, 1, 2, None]


def policy(**spec):
    types = [name.title() for name in ("ingress", "egress") if name in spec]
    spec |= {"podSelector": {"matchLabels": {"app": "web"}}, "policyTypes": types}
    return {"metadata": {"namespace": "shop"}, "spec": spec}


def firewall(*policies):
    pods = [
        Endpoint("10.0.0.2", "shop", {"app": "web"}, {("http", "TCP"): 80}),
        Endpoint("10.0.0.3", "shop", {"app": "db"}),
        Endpoint("10.0.0.4", "other", {"app": "db"}),
    ]
    return ruleset(list(policies), pods, {"shop": {}, "other": {"team": "b"}}, IPv4Interface("10.0.0.1/24"))


def allowed(*policies):
    return [
        " ".join(line.split()[:-1]) for line in firewall(*policies).splitlines() if line.endswith("return")
    ]


@pytest.mark.parametrize(
    ("peer", "sources"),
    [
        ({"podSelector": {"matchLabels": {"app": "db"}}}, "{ 10.0.0.3 }"),
        ({"podSelector": {"matchLabels": {"app": "db"}}, "namespaceSelector": {}}, "{ 10.0.0.3, 10.0.0.4 }"),
        ({"namespaceSelector": {"matchLabels": {"team": "b"}}}, "{ 10.0.0.4 }"),
        (
            {"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]}},
            "10.0.0.0/8 ip saddr != 10.1.0.0/16",
        ),
    ],
)
def test_a_peer_admits_what_it_selects(peer, sources):
    assert allowed(policy(ingress=[{"from": [peer]}])) == [f"ip daddr {{ 10.0.0.2 }} ip saddr {sources}"]


@pytest.mark.parametrize(
    "rule",
    [
        {"to": [{"podSelector": {"matchLabels": {"app": "nobody"}}}]},
        {"to": [{"ipBlock": {"cidr": "::/0"}}]},
        {"ports": [{"port": "unheard-of"}]},
    ],
)
def test_a_rule_that_matches_nothing_allows_nothing(rule):
    assert allowed(policy(egress=[rule])) == []
    assert "ip saddr { 10.0.0.2 } drop" in firewall(policy(egress=[rule]))


def test_a_pod_that_is_not_known_yet_is_cut_off_even_before_the_first_policy():
    drops = [line for line in firewall().splitlines() if line.startswith("ip ") and line.endswith("drop")]
    known = "{ 10.0.0.1, 10.0.0.2, 10.0.0.3, 10.0.0.4 }"
    assert drops == [f"ip {side} 10.0.0.0/24 ip {side} != {known} drop" for side in ("saddr", "daddr")]


@pytest.mark.skipif(os.geteuid() != 0, reason="a network namespace for nft needs root")
def test_the_kernel_accepts_every_sort_of_rule():
    ports = [
        {"port": "http"},
        {"port": 53, "protocol": "UDP"},
        {"port": 1, "endPort": 9},
        {"protocol": "SCTP"},
    ]
    peers = [{"namespaceSelector": {}}, {"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]}}]
    script = firewall(
        policy(ingress=[{}, {"from": peers, "ports": ports}], egress=[{"to": peers, "ports": ports}])
    )
    for side, addresses in ((".", ["10.0.0.3"]), (".Target", [])):
        script += partitions(rules(parse(SAMPLES["NetworkChaos/partition"]), "ext/x", side, addresses))
    listing = run(
        "unshare", "--net", "sh", "-c", '"$0" -f - && "$0" list ruleset', program("nft"), stdin=script
    )
    assert "table inet isolation" in listing and 'iifname "eth0"' in listing
