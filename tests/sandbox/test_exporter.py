import asyncio

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from sredrill.exporter import containers
from sredrill.exporter.containers import by_namespace
from sredrill.exporter.counters import freshened
from sredrill.exporter.node import Node
from sredrill.exporter.state import exposition

KILLED = {
    "metadata": {"name": "web-1", "namespace": "shop", "creationTimestamp": "2026-01-01T00:00:00Z"},
    "spec": {"containers": [{"name": "web", "resources": {"limits": {"memory": "24Mi", "cpu": "250m"}}}]},
    "status": {
        "phase": "Running",
        "containerStatuses": [
            {
                "name": "web",
                "ready": False,
                "restartCount": 3,
                "state": {"waiting": {"reason": "CrashLoopBackOff"}},
                "lastState": {"terminated": {"reason": "OOMKilled"}},
            }
        ],
    },
}


def scraped(pod):
    return {
        (sample.name, sample.labels.get("reason") or sample.labels.get("resource")): sample.value
        for family in text_string_to_metric_families(exposition([pod], []).decode())
        for sample in family.samples
    }


def test_a_killed_container_shows_under_the_names_that_agents_know():
    samples = scraped(KILLED)
    assert samples["kube_pod_container_status_restarts_total", None] == 3
    assert samples["kube_pod_container_status_last_terminated_reason", "OOMKilled"] == 1
    assert samples["kube_pod_container_status_waiting_reason", "CrashLoopBackOff"] == 1
    assert samples["kube_pod_container_resource_limits", "memory"] == 24 * 2**20
    assert samples["kube_pod_container_resource_limits", "cpu"] == 0.25


def test_container_metrics_are_of_one_namespace_only():
    line = 'container_memory_rss{{container="web",namespace="{}",pod="web-1"}} 1\n'.format
    others = line("shop-2") + line("") + line("my-shop") + line("shop").replace("memory", "tasks")
    assert by_namespace(line("shop") + others + line("shop"))["shop"] == line("shop") * 2


@pytest.mark.parametrize(("amount", "value"), [("1Pi", 2**50), ("2E", 2e18), ("500u", 5e-4), ("1e3", 1000)])
def test_no_amount_that_kubernetes_takes_fails_the_scrape(amount, value):
    container = {"name": "web", "resources": {"requests": {"memory": amount}}}
    samples = scraped(KILLED | {"spec": {"containers": [container]}})
    assert samples["kube_pod_container_resource_requests", "memory"] == pytest.approx(value)


WEB, SIDECAR, ENDED = "a" * 64, "b" * 64, "c" * 64
SNMP = "Ip: Forwarding\nIp: 2\nTcp: MaxConn InSegs OutSegs RetransSegs\nTcp: -1 900 800 7\n"
DEVICES = "Inter-| Receive\n    lo: 1 1 0 0 0 0 0 0 1 1\n  eth0: 300 3 0 0 0 0 0 0 400 4\n"
PERIODS = "nr_periods 40\nnr_throttled 30\n"
VERSION_1 = {
    f"cpu/kubepods/pod1/{WEB}/cpu.stat": PERIODS + "throttled_time 1500000000\n",
    f"cpu/kubepods/pod1/{WEB}/cgroup.procs": "41\n42\n",
    f"cpuacct/kubepods/pod1/{WEB}/cpuacct.usage": "2500000000\n",
    f"cpu/kubepods/pod1/{SIDECAR}/cpu.stat": "nr_periods 0\nnr_throttled 0\nthrottled_time 0\n",
    f"cpu/kubepods/pod1/{SIDECAR}/cgroup.procs": "42\n",
    f"cpuacct/kubepods/pod1/{SIDECAR}/cpuacct.usage": "1000000000\n",
}
SLICE = "kubelet.slice/kubelet-kubepods-pod1.slice/cri-containerd"
VERSION_2 = {
    "cgroup.controllers": "cpu\n",
    f"{SLICE}-{WEB}.scope/cpu.stat": "usage_usec 2500000\n" + PERIODS + "throttled_usec 1500000\n",
    f"{SLICE}-{WEB}.scope/cgroup.procs": "41\n42\n",
    f"{SLICE}-{SIDECAR}.scope/cpu.stat": "usage_usec 1000000\n",
    f"{SLICE}-{SIDECAR}.scope/cgroup.procs": "42\n",
}
LATE = 'container_cpu_usage_seconds_total{container="web"} 1 1000\ncontainer_memory_rss{container="web"} 5\n'


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_the_kernels_counters_replace_cadvisors_late_ones(tmp_path, files):
    for name, text in (files | {"proc/42/net/snmp": SNMP, "proc/42/net/dev": DEVICES}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    statuses = [
        {"name": name, "image": "web:1", "containerID": f"containerd://{id}", "state": {"running": {}}}
        for name, id in (("web", WEB), ("sidecar", SIDECAR), ("ended", ENDED))
    ]
    counters = Node(tmp_path, tmp_path / "proc").counters([WEB, SIDECAR, ENDED])
    text = freshened(LATE, [KILLED | {"status": {"containerStatuses": statuses}}], counters)
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    assert sorted((each.name, each.labels.get("container", ""), each.value) for each in samples) == [
        ("container_cpu_cfs_periods_total", "web", 40),
        ("container_cpu_cfs_throttled_periods_total", "web", 30),
        ("container_cpu_cfs_throttled_seconds_total", "web", 1.5),
        ("container_cpu_usage_seconds_total", "sidecar", 1),
        ("container_cpu_usage_seconds_total", "web", 2.5),
        ("container_memory_rss", "web", 5),
        ("container_network_receive_bytes_total", "", 300),
        ("container_network_tcp_retransmitted_segments_total", "", 7),
        ("container_network_tcp_sent_segments_total", "", 800),
        ("container_network_transmit_bytes_total", "", 400),
    ]


def test_a_node_without_a_reader_keeps_cadvisors_samples():
    assert freshened(LATE, [KILLED], {}) == LATE


async def test_a_slow_kubelet_holds_up_no_scrape_and_its_answer_serves_the_next(tmp_path, monkeypatch):
    line, answers, asked = 'container_memory_rss{id="1",namespace="shop",pod="web"} 5\n', asyncio.Event(), []

    async def kubelet(request):
        asked.append(request)
        await answers.wait()
        return httpx.Response(200, text=line)

    (tmp_path / "token").write_text("token")
    monkeypatch.setattr(containers, "_TOKEN", tmp_path / "token")
    kubelets = containers.Kubelets()
    kubelets._http = httpx.AsyncClient(transport=httpx.MockTransport(kubelet))
    with monkeypatch.context() as impatient:
        impatient.setattr(containers, "_WAIT_SECONDS", 0)
        assert await kubelets.metrics("node.test", "shop") == ""
    answers.set()
    assert (await kubelets.metrics("node.test", "shop"), len(asked)) == (line, 1)


def test_gauges_lose_cadvisors_stamp_and_counters_keep_it():
    labels = '{id="1",namespace="shop",pod="web"}'
    gauge, counter = f"container_memory_rss{labels} 5", f"container_oom_events_total{labels} 1 1000"
    assert by_namespace(f"{gauge} 1000\n{counter}\n") == {"shop": f"{gauge}\n{counter}\n"}
