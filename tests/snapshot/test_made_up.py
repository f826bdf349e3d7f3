"""From a scenario's manifests to a cluster."""

import copy
import random
from datetime import timedelta

import pytest
from tests.gateway.support import NOW
from tests.snapshot.support import build, deployment

from sredrill.scenarios.findings import RenderError
from sredrill.scenarios.made_up.cells import age, look_up

SERVICE = {
    "kind": "Service",
    "metadata": {"name": "web"},
    "spec": {"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": "http"}]},
}
CRASHED = {
    "name": "app",
    "restartCount": 4,
    "lastState": {"terminated": {"exitCode": 1, "finishedAt": "<now-2m>"}},
}
WAITING = {"name": "app", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}


def rows(cluster, name):
    kind = next(each for each in cluster.kinds if each.kind == name)
    pairs = zip(kind.objects, kind.cells, strict=True)
    return [row for found, row in pairs if found["metadata"].get("namespace", "shop") == "shop"]


def having(*statuses, **group):
    return {"status": {"containerStatuses": list(statuses)}, **group}


def test_an_unready_pod_shows_in_its_deployment_its_endpoints_and_its_budget():
    spec = {"minAvailable": "50%", "selector": {"matchLabels": {"app": "web"}}}
    budget = {"kind": "PodDisruptionBudget", "metadata": {"name": "web"}, "spec": spec}
    cluster = build([budget, SERVICE, deployment(replicas=3, pods=[{"count": 2}, having(CRASHED | WAITING)])])
    assert sorted(row[1:4] for row in rows(cluster, "Pod")) == [
        ["0/1", "CrashLoopBackOff", "4 (2m ago)"],
        *[["1/1", "Running", "0"]] * 2,
    ]
    assert rows(cluster, "Deployment")[0][1] == "2/3"
    assert rows(cluster, "Endpoints")[0][1].count(":8080") == 2
    assert rows(cluster, "PodDisruptionBudget")[0][3] == 0


@pytest.mark.parametrize(
    ("since", "reason"), [("9m", "ReplicaSetUpdated"), ("11m", "ProgressDeadlineExceeded")]
)
def test_a_rollout_with_old_pods_runs_into_its_deadline(since, reason):
    old = {"age": "3d", "template": {"spec": {"containers": [{"name": "app", "image": "shop/web:1"}]}}}
    groups = [{"count": 2, "revision": 1}, {"nodes": []}]
    cluster = build([deployment(revisions=[old, {"age": since}], pods=groups)])
    assert cluster.objects("Deployment")[-1]["status"]["conditions"][1]["reason"] == reason
    assert sorted((row[6], row[1], row[3]) for row in rows(cluster, "ReplicaSet")) == [
        ("shop/web:1", 2, 2),
        ("shop/web:2", 1, 0),
    ]


def test_repeats_are_numbered_and_the_same_at_every_build():
    written = [deployment("web-<n>", 1, repeat=10), deployment("<item>", 1, repeat=["a", "b"])]
    names = [row[0] for row in rows(build(written), "Deployment")]
    assert names[:3] + names[-1:] == ["a", "b", "web-01", "web-10"]
    assert build(written) == build(written)


def test_an_init_container_that_fails_holds_the_others_back():
    cluster = build("""
      - kind: Pod
        metadata: {name: job}
        spec: {initContainers: [{name: prepare, image: a}], containers: [{name: app, image: b}]}
        status: {initContainerStatuses: [{name: prepare, state: {terminated: {exitCode: 1, reason: Error}}}]}
        logs: {prepare: no such table}
    """)
    assert rows(cluster, "Pod")[0][1:3] == ["0/1", "Init:Error"]
    logs = {log.container: (log.status, log.text) for log in cluster.logs if log.pod == "job"}
    assert logs["prepare"][1].endswith(" no such table\n")
    assert logs["app"] == (400, 'container "app" in pod "job" is waiting to start: PodInitializing')


def drawn_to(field, key, operator, *values):
    written = deployment(replicas=3)
    terms = [{field: [{"key": key, "operator": operator, "values": list(values)}]}]
    affinity = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    written["spec"]["template"]["spec"]["affinity"] = {"nodeAffinity": affinity}
    return written


@pytest.mark.parametrize(
    ("term", "node"),
    [
        (("matchExpressions", "cores", "Gt", "8"), "n-16"),
        (("matchExpressions", "cores", "Lt", "8"), "n-4"),
        (("matchFields", "metadata.name", "In", "n-8"), "n-8"),
    ],
)
def test_node_affinity_places_pods_by_number_and_by_name(term, node):
    metadata = {"name": "n-<item>", "labels": {"cores": "<item>"}}
    cluster = build([{"kind": "Node", "metadata": metadata, "repeat": ["4", "8", "16"]}, drawn_to(*term)])
    own = [pod for pod in cluster.objects("Pod") if pod["metadata"]["namespace"] == "shop"]
    assert [pod["spec"]["nodeName"] for pod in own] == [node] * 3


def container(**changes):
    written = deployment()
    written["spec"]["template"]["spec"]["containers"][0] |= changes
    return written


@pytest.mark.parametrize(
    ("written", "place", "message"),
    [
        (deployment(kind="Deploymnet"), "kind", "Did you mean 'Deployment'"),
        (deployment(apiVersion="extensions/v1beta1"), "apiVersion", "apps/v1"),
        (deployment(replicas="two"), "spec.replicas", "integer"),
        (deployment(log="x"), "log", "not a field"),
        (deployment(age="a week"), "age", "such as 45s"),
        (deployment(logs="<now-5x> late"), "logs", "such as 45s"),
        (deployment(repeat=10**30), "repeat", "from 1 to 5000"),
        (deployment(repeat=2), "", "put <n> in the name"),
        (deployment(logs="x" * 2**20, replicas=20), "", "over 5000 objects or 16 MiB"),
        (deployment(pods=[{"nodes": ["worker-9"]}]), "pods.0", "no node named 'worker-9'"),
        (deployment(pods=[{}, {"revision": 2}]), "pods.1", "no revision 2"),
        (deployment(pods=[{"previousLogs": "x"}]), "pods.0", "needs a lastState.terminated"),
        (deployment(pods=[having({"name": "ap"})]), "pods.0", "Did you mean 'app'"),
        (deployment(pods=[{"status": {"startTime": "noon"}}]), "pods.0.status.startTime", "not a time"),
        (deployment(usage={"cpu": "lots", "memory": "1Gi"}), "usage.cpu", "not a quantity"),
        (container(resources={"requests": {"cpu": "5"}}), "", "no room for this pod's cpu"),
        (drawn_to("matchExpressions", "zone", "in", "a"), "", "no operator named 'in'"),
        (drawn_to("matchExpressions", "cores", "Gt", "many"), "", "a whole number"),
        (SERVICE | {"logs": "x"}, "logs", "Only these kinds"),
        ({"kind": "Secret", "metadata": {"name": "a"}}, "kind", "never read"),
        ({"kind": "ConfigMap", "metadata": {}}, "", "needs the field 'name'"),
    ],
)
def test_a_mistake_is_refused_with_its_place(written, place, message):
    with pytest.raises(RenderError, match=message) as refused:
        build([SERVICE | {"metadata": {"name": "other"}}, written])
    assert ".".join(map(str, refused.value.location)) == f"spec.cluster.objects.1.{place}".rstrip(".")


def test_a_misspelt_unreadable_part_is_refused_since_it_would_hide_nothing():
    with pytest.raises(RenderError, match=r"unreadable\.0\.namespaces\.0: .*Did you mean 'shop'"):
        build([SERVICE], unreadable=[{"namespaces": ["shops"]}])


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


def test_no_damage_to_a_manifest_gets_past_as_another_error():
    group = having(CRASHED, previousLogs="x", events=[{"reason": "A", "message": "b"}])
    whole = [SERVICE | {"metadata": {"name": "a", "namespace": "kube-system"}}, SERVICE]
    whole.append(deployment(replicas=1, pods=[group], revisions=[{"age": "1d"}]))
    draw, refused = random.Random(1), 0
    for _ in range(120):
        written = copy.deepcopy(whole)
        holder, key = draw.choice([place for each in written for place in places(each)])
        holder[key] = draw.choice([None, "", "<now+9999d>", -1, 10**30, True, [], [None], {}, {"a": {}}])
        try:
            build(written)
        except RenderError:
            refused += 1
    assert refused > 60


def test_ages_are_rounded_as_kubectl_rounds_them():
    told = {119: "119s", 125: "2m5s", 601: "10m", 10860: "3h1m", 30000: "8h", 180000: "2d2h", 700000: "8d"}
    assert {seconds: age((NOW - timedelta(seconds=seconds)).isoformat(), NOW) for seconds in told} == told


def test_a_printer_column_may_filter_and_a_path_that_is_not_understood_is_refused():
    found = {"items": [{"type": "A", "a.b": 1}, {"type": "B", "a.b": 2}]}
    assert look_up(found, r'.items[?(@.type=="B")].a\.b') == [2]
    assert look_up(found, ".items[5].type") == []
    with pytest.raises(ValueError, match="not a path"):
        look_up(found, ".items[1:2]")
