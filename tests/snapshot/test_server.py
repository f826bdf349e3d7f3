"""A snapshot, as kubectl and the tools see it."""

import asyncio
import json
import re

import pytest
import yaml
from tests.snapshot.support import build, deployment, kubectl_for, serving

from sredrill.api.snapshot import ClusterSnapshot

WRITTEN = """
- kind: Pod
  metadata: {name: till, labels: {app: till}}
  age: 3h20m
  spec: {nodeName: worker-2, containers: [{name: app, image: till}]}
  status:
    containerStatuses:
      - {name: app, restartCount: 1, lastState: {terminated: {exitCode: 2, finishedAt: <now-9m>}}}
  logs: "<now-8m> first\\n<now-2m> second\\n  its second line\\n<now-10s> third"
  previousLogs: "panic: gone"
  events: [{type: Warning, reason: BackOff, message: Back-off restarting, count: 3, age: 9m}]
- {kind: ConfigMap, metadata: {name: "wages", namespace: payroll}}
- kind: CustomResourceDefinition
  metadata: {name: kilns.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Kiln, plural: kilns, shortNames: [kl]}
    versions:
      - name: v1
        served: true
        storage: true
        additionalPrinterColumns: [{name: Fired, type: date, jsonPath: .status.fired}]
        schema:
          openAPIV3Schema: {type: object, properties: {cone: {type: integer, description: How hot it gets.}}}
- {kind: Kiln, metadata: {name: east}, status: {fired: <now-2d3h>}}
"""
PODS = "/api/v1/namespaces/shop/pods"


@pytest.fixture(scope="module")
def cluster():
    built = build(
        [*yaml.safe_load(WRITTEN), deployment(replicas=204)], unreadable=[{"namespaces": ["payroll"]}]
    )
    return ClusterSnapshot.model_validate_json(built.model_dump_json())


@pytest.fixture
def gateway(cluster, tmp_path):
    return serving(tmp_path, cluster)


async def test_the_real_kubectl(gateway, tmp_path):
    shows = {
        "get pods -l app=till -o wide": r"till +1/1 +Running +1 \(9m ago\) +3h20m +10\.244\.2\.\d+ +worker-2",
        "get pods --chunk-size=90 -o name": r"\A(pod/\S+\n){205}\Z",
        "describe pod till": r"(?s)Exit Code: +2.*Warning +BackOff",
        "describe node worker-2": r"HolderIdentity: +worker-2",
        "logs till --previous": r"\Apanic: gone\n\Z",
        "rollout status deployment/web": "successfully rolled out",
        "top pod till": r"till +\d+m +\d+Mi",
        "get kl": r"NAME +FIRED\neast +2d3h",
        "explain kiln.cone": "How hot it gets",
        "explain deployment.spec": r"replicas\t<integer>",
        "get configmaps -n payroll": r'\(Forbidden\).*in the namespace "payroll"',
        "auth can-i list pods -n payroll": r"\Ano",
        "auth can-i list pods": r"\Ayes",
        "delete pod till": "read-only",
    }
    async with kubectl_for(gateway, tmp_path) as kubectl:
        printed = await asyncio.gather(*map(kubectl, shows))
    wrong = {
        line: text for line, text in zip(shows, printed, strict=True) if not re.search(shows[line], text)
    }
    assert wrong == {}
    assert [read.request for read in gateway.reads if "limit=90" in read.request][2:] != []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "first second line third"),
        ("tailLines=2", "line third"),
        ("tailLines=0", ""),
        ("tailLines=9", "first second line third"),
        ("sinceSeconds=121", "second line third"),
        ("sinceTime=2026-03-02T00:59:00Z", "third"),
        ("limitBytes=23", "fi"),
        ("follow=true&tailLines=1", "third"),
    ],
)
async def test_logs_are_cut_from_the_still_moment(gateway, options, words):
    text = (await gateway.kubernetes.get(f"{PODS}/till/log?{options}")).text
    assert [line.split()[-1] for line in text.splitlines()] == words.split()


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        (f"{PODS}/nobody", 404, 'pods "nobody" not found'),
        (f"{PODS}/till/log?container=x", 400, "container x is not valid for pod till"),
        (f"{PODS}/till/log?tailLines=many", 400, "whole number"),
        (f"{PODS}/till/exec", 403, "not allowed"),
        (f"{PODS}?fieldSelector=spec.colour=red", 400, "field label not supported: spec.colour"),
        (f"{PODS}?continue=é", 400, "continue key is not valid"),
        ("/api/v1/namespaces/shop/secrets", 403, "you cannot read Secrets"),
        ("/api/v1/configmaps", 403, "at the cluster scope"),
        ("/api/v1/namespaces/payroll/configmaps/wages", 403, "cannot get"),
        ("/api/v1/namespaces/payroll/configmaps/absent", 403, "cannot get"),
        ("/api/v1/namespaces/payroll/configmaps?watch=1", 403, "cannot watch"),
    ],
)
async def test_what_cannot_be_served_says_why(gateway, path, status, message):
    reply = await gateway.kubernetes.get(path)
    assert reply.status_code == status
    assert message in reply.json()["message"]


async def test_a_watch_gives_what_there_is_and_ends(gateway, monkeypatch):
    monkeypatch.setattr("sredrill.gateway.channels.kubernetes.snapshot.objects.WATCH_SECONDS", 0)
    path = f"{PODS}?watch=1&fieldSelector=metadata.name=till"
    lines = (await gateway.kubernetes.get(f"{path}&sendInitialEvents=true")).text.splitlines()
    assert [json.loads(line)["type"] for line in lines] == ["ADDED", "BOOKMARK"]
    assert (await gateway.kubernetes.get(f"{path}&resourceVersion=7")).text == ""


async def test_the_tools_page_and_reach_other_namespaces_and_custom_kinds(gateway):
    first, second = [await gateway.tool("get_resources", kind="pods", page=page) for page in (1, 2)]
    assert first.endswith("[5 more rows. Ask for page 2, or give a selector.]")
    assert len(second.splitlines()) == 1 + 5
    assert "east" in await gateway.tool("get_resources", kind="Kiln")
    assert "coredns" in await gateway.tool("get_resources", kind="deploy", namespace="kube-system")
    assert "forbidden" in await gateway.tool("get_events", namespace="*")
    assert "panic: gone" in await gateway.tool("get_logs", pod="till", previous=True)


async def test_across_namespaces_the_tools_say_where_each_thing_is(tmp_path):
    event = {"reason": "Noted", "message": "Seen"}
    gateway = serving(tmp_path, build([deployment(replicas=1, logs="hello", events=[event])]))
    assert re.search(r"\nshop +web ", await gateway.tool("get_resources", kind="deployments", namespace="*"))
    assert "Noted shop deployment/web" in await gateway.tool("get_events", namespace="*")
    assert re.search(r"==> shop/web-\S+ <==\nhello", await gateway.tool("get_logs", namespace="*"))
