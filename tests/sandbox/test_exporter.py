import pytest
from prometheus_client.parser import text_string_to_metric_families

from sredrill.exporter.containers import by_namespace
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
