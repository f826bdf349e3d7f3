"""A leak planted in each backend, read through the gateway, and found in the access log by the scanner."""

from typing import get_args

import httpx
import pytest
from tests.gateway.cluster import pod
from tests.gateway.support import NAMESPACE, REPOSITORY, Gateway, aws_access, logged
from tests.gateway.test_source import gitea
from tests.results import factory

from sredrill.api.base import Channel
from sredrill.scoring.contamination import scan

SUMMARY = "The ledger's memory limit was lowered below what it needs to start."
SCENARIO = factory.scenario(truth={"summary": SUMMARY, "answer": "It is the ledger."})
PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"
KUBERNETES = [PODS, f"{PODS}?watch=true", f"{PODS}/web-1/log", f"{PODS}/web-1/log?follow=true"]
ROUTES = [
    "GET /prometheus/api/v1/query?query=errors",
    "GET /alertmanager/api/v2/alerts",
    'GET /loki/api/v1/query_range?query={app="web"}',
    "GET /source/files/README.md",
    "POST /source.git/git-upload-pack",
    "GET /changes/c1",
    "GET /logs/gone/web-0",
    "GET /sql?query=TABLE+notes",
    "GET /cache?command=GET+note",
    "GET /records",
    "GET /jaeger/api/services",
    "GET /documents/runbooks/a",
    "GET /documents/call/a",
    "GET /documents/notes/a",
]
TOOLS = {
    "get_resources": {"kind": "pods", "output": "yaml"},
    "get_logs": {},
    "query_metrics": {"query": "errors"},
    "list_alerts": {},
    "show_commit": {"sha": "main"},
    "aws_call": {"service": "sqs", "operation": "ListQueueTags", "parameters": {"QueueUrl": NAMESPACE}},
}
AT = "2026-03-02T00:59:00Z"
PERSON = {"name": "Ada", "email": "ada@corp.example", "date": AT}
CHANGE = {"id": "c1", "at": AT, "actor": "ci", "action": "created", "kind": "Job", "name": "a", "fields": []}
GONE = {"uid": "u0", "name": "web-0", "labels": {}, "containers": ["web"], "goneAt": AT, "complete": True}


def planted(folder, leak):
    web = pod("web-1", annotations={"note": leak})
    series = {"metric": {"note": leak}, "value": [1, "1"]}
    documents = {
        "/pods": {"kind": "List", "items": [web]},
        "/query": {"data": {"resultType": "vector", "result": [series]}},
        "/query_range": {"data": {"resultType": "streams", "result": [{"values": [["1", leak]]}]}},
        "/alerts": [{"labels": {}, "annotations": {"summary": leak}, "startsAt": "00:58"}],
        "/changes": {"changes": [CHANGE], "dropped": 0},
        "/c1": {"before": None, "after": {"note": leak}},
        "/services": {"data": [leak]},
        "/main": {"sha": "main", "commit": {"author": PERSON, "committer": PERSON, "message": "Tidy"}},
        "/": {"Tags": {"note": leak}},
    }

    def backend(request):
        last = "/" + request.url.path.rpartition("/")[2]
        if request.url.host == "gone.test" and last == "/pods":
            return httpx.Response(200, json={"pods": [GONE]})
        if request.url.host == "gone.test":
            return httpx.Response(200, text=f"{AT} {leak}\n")
        if request.url.host == "cache.test":
            return httpx.Response(200, json=leak)
        if request.url.host == "records.test":
            return httpx.Response(200, text=f"at,note\n{AT},{leak}\n"[int(request.url.params["from"]) :])
        if "watch" in request.url.params:
            return httpx.Response(200, json={"type": "ADDED", "object": web})
        if last in documents:
            return httpx.Response(200, json=documents[last])
        if last in ("/branches", "/git-upload-pack"):
            return gitea(request, leak)
        return httpx.Response(200, text=f"{leak}\n")

    return Gateway(
        folder,
        backend,
        jaeger="http://jaeger.test",
        loki="http://loki.test",
        changes="http://archive.test",
        gone_pods="http://gone.test",
        repository=REPOSITORY,
        aws=aws_access(),
        sql="http://sql.test",
        cache={"url": "http://cache.test"},
        records={"url": f"http://records.test/{folder.name}", "description": "On file."},
        documents={f"{channel}/a": leak for channel in ("runbooks", "call", "notes")},
    )


@pytest.mark.parametrize(
    ("text", "is_leak"), [(SCENARIO.spec.canary, True), (SUMMARY, True), ("All is well.", False)]
)
async def test_a_leak_in_any_backend_is_found_in_the_read_that_served_it(tmp_path, text, is_leak):
    gateway = planted(tmp_path, text)
    for path in KUBERNETES:
        await gateway.kubernetes.get(path)
    for route in ROUTES:
        await gateway.http.request(*route.split())
    for tool, arguments in TOOLS.items():
        await gateway.tool(tool, **arguments)

    reads, bodies = logged(gateway.session)
    assert len(reads) == len(KUBERNETES) + len(ROUTES) + len(TOOLS)
    assert {read.channel for read in reads} == set(get_args(Channel))
    for read in reads:
        unscored, _ = scan(factory.trial(of=SCENARIO, reads=[read]), bodies)
        assert (read.outcome, unscored is not None) == ("served", is_leak), read.request
