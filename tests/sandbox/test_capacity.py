import pytest

from sredrill.api.quantity import quantity
from sredrill.sandbox.capacity import Capacity, Survey, of_manifests, of_pod

MI = 2**20


def container(cpu, memory, kind="requests", **more):
    return {"resources": {kind: {"cpu": cpu, "memory": memory}}, **more}


def node(name, **spec):
    allocatable = {"cpu": "2", "memory": "4Gi", "pods": "10"}
    return {"metadata": {"name": name}, "spec": spec, "status": {"allocatable": allocatable}}


def pod(namespace, on, cpu):
    return {"metadata": {"namespace": namespace}, "spec": {"nodeName": on, "containers": [container(cpu, 0)]}}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("250m", 0.25),
        (2, 2),
        (0.5, 0.5),
        ("1.5Gi", 3 * 2**29),
        ("129e6", 129e6),
        ("1E", 1e18),
        ("1E3", 1000),
        ("4k", 4000),
    ],
)
def test_quantities_are_read_as_kubernetes_reads_them(text, value):
    assert quantity(text) == pytest.approx(value)


@pytest.mark.parametrize("text", ["1GB", "Mi", "", "lots"])
def test_what_is_no_quantity_is_refused(text):
    with pytest.raises(ValueError):
        quantity(text)


def test_a_pod_needs_its_sidecars_throughout_and_its_largest_init_container_once():
    spec = {
        "initContainers": [container("10m", "10Mi", restartPolicy="Always"), container("1", "1Mi")],
        "containers": [container("100m", "100Mi"), container("50m", "50Mi", "limits"), {"resources": None}],
    }
    assert of_pod(spec) == Capacity(1010, 160 * MI, 1)


def test_a_chart_needs_every_replica_and_one_more_pod_for_a_rollout():
    def workload(kind, cpu, **spec):
        return {"kind": kind, "spec": {"template": {"spec": {"containers": [container(cpu, "1Mi")]}}, **spec}}

    manifests = [
        None,
        {"kind": "Service", "spec": {}},
        workload("Deployment", "100m", replicas=3),
        workload("Deployment", "10m", replicas=0),
        workload("StatefulSet", "200m"),
        {"kind": "CronJob", "spec": {"jobTemplate": workload("Job", "1m")}},
    ]
    assert of_manifests(manifests) == Capacity(701, 6 * MI, 6)


def test_free_capacity_is_what_usable_nodes_have_left_less_what_was_promised():
    tainted = node("b", taints=[{"effect": "NoSchedule"}])
    survey = Survey([node("a"), tainted, node("c", unschedulable=True)])
    for each in (
        pod("team", "a", "500m"),
        pod("team", "b", "1"),
        pod("team", None, "9"),
        pod("mine", "a", "300m"),
    ):
        survey.count(each)
    assert survey.capacity.millicores == 6000
    assert survey.free([]) == Capacity(1200, 4096 * MI, 8)
    # Of 1000m, 300m is counted already.
    assert survey.free([(Capacity(1000, 96 * MI, 3), ["mine", "support"])]) == Capacity(500, 4000 * MI, 6)
    assert not Capacity(501).fits(Capacity(500, MI, 1))
    assert Capacity(500).fits(Capacity(500, MI, 1))
