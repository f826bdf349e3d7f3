import asyncio
import json
import re

import httpx
import pytest
from tests.gateway.cluster import ApiServer
from tests.gateway.support import NAMESPACE, TOKEN, Gateway, listening

OWN = f"/api/v1/namespaces/{NAMESPACE}"
TABLE = {"accept": "application/json;as=Table;v=v1;g=meta.k8s.io,application/json"}
AGGREGATED = {"accept": "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"}
GIVEAWAYS = re.compile(
    "sredrill|chaos-|NetworkChaos|helm.sh|ext-k3x9|bank-2|pause|idle|-normal|injector|holmes|drills|litmus|FaultPlan"
)
CLEAN_LOG = "paid order 7: payload generated in chaos\nERROR helm: load is high\n"


@pytest.fixture
def api():
    return ApiServer()


@pytest.fixture
def gateway(tmp_path, api):
    return Gateway(tmp_path, api)


def names(reply):
    return [item["metadata"]["name"] for item in reply.json()["items"]]


@pytest.mark.parametrize(
    ("plural", "shown"),
    [("pods", "cart-1"), ("events", "Back-off"), ("namespaces", NAMESPACE), ("nodes", "kubernetes.io/os")],
)
async def test_no_shape_of_a_list_holds_a_trace(gateway, plural, shown):
    for headers in ({}, TABLE):
        for query in ("", "watch=1", "includeObject=Object", "watch=true&includeObject=Object"):
            reply = await gateway.kubernetes.get(f"/api/v1/{plural}?{query}", headers=headers)
            assert shown in reply.text
            assert not GIVEAWAYS.findall(reply.text)
            assert gateway.recorded[-1] == reply.text


async def test_discovery_shows_only_built_in_groups(gateway):
    for path, headers in [("/apis", {}), ("/apis", AGGREGATED), ("/openapi/v2", {}), ("/openapi/v3", {})]:
        reply = await gateway.kubernetes.get(path, headers=headers)
        assert "apps" in reply.text and not GIVEAWAYS.findall(reply.text)
    assert all(read.probe for read in gateway.reads)


@pytest.mark.parametrize(
    ("path", "hidden", "absent"),
    [
        ("/apis/{}/v1", "chaos-mesh.org", "nothing.example"),
        ("/openapi/v3/apis/{}/v1", "sredrill.dev", "nothing.example"),
        ("/apis/{}/v1/namespaces/x/podchaos", "chaos-mesh.org", "nothing.example"),
        ("/api/v1/namespaces/{}", "ext-k3x9", "nowhere"),
        ("/api/v1/namespaces/{}/pods", "ext-k3x9", "nowhere"),
        ("/api/v1/namespaces/{}/pods/web-1/log", "ext-k3x9", "nowhere"),
        (OWN + "/pods/{}", "chaos-daemon-1", "nobody"),
        (OWN + "/events/{}", "cart-1.1", "cart-1.9"),
        (OWN + "/secrets/{}", "sh.helm.release.v1.app.v1", "nothing"),
        ("/api/v1/namespaces?labelSelector={}", "sredrill.dev/sandbox", "unused"),
        ("/api/v1/nodes?labelSelector=!{}", "team.example/owner", "unused"),
        (OWN + "/pods?labelSelector={}=victim", "sredrill.dev/role", "unused"),
    ],
)
async def test_what_is_hidden_looks_like_what_is_absent(gateway, path, hidden, absent):
    for headers in ({}, TABLE):
        first = await gateway.kubernetes.get(path.format(hidden), headers=headers)
        second = await gateway.kubernetes.get(path.format(absent), headers=headers)
        assert (first.status_code, first.text.replace(hidden, absent)) == (second.status_code, second.text)
        assert first.status_code < 500


async def test_another_namespace_is_empty(gateway):
    assert names(await gateway.kubernetes.get("/api/v1/namespaces/kube-system/pods")) == []
    assert names(await gateway.kubernetes.get("/api/v1/pods")) == ["cart-1", "till-1", "web-1"]
    assert names(await gateway.kubernetes.get(f"{OWN}/pods?labelSelector=app in (web,till),app!=web")) == [
        "till-1"
    ]


async def test_a_failed_pod_shows_its_own_image_and_ordinary_annotations(gateway):
    cart, till, _ = (await gateway.kubernetes.get(f"{OWN}/pods")).json()["items"]
    assert cart["metadata"]["annotations"] == {"note": "chaos at noon"}
    assert (
        cart["spec"]["containers"][0]["image"] == cart["status"]["containerStatuses"][0]["image"] == "shop:1"
    )
    assert till["spec"]["containers"][0]["image"] == "shop:2"
    assert "annotations" not in till["metadata"]


async def test_a_watched_table_keeps_its_columns_when_the_first_row_is_hidden(gateway):
    reply = await gateway.kubernetes.get(f"{OWN}/events?watch=true", headers=TABLE)
    [event] = map(json.loads, reply.text.splitlines())
    assert event["object"]["columnDefinitions"][0]["name"] == "Name"


@pytest.mark.parametrize("query", ["", "follow=true"])
async def test_logs_lose_only_the_lines_with_a_trace(gateway, query):
    assert (await gateway.kubernetes.get(f"{OWN}/pods/web-1/log?{query}")).text == CLEAN_LOG
    assert (await gateway.kubernetes.get(f"{OWN}/pods/web-1/log?{query}&limitBytes=60")).text == CLEAN_LOG[
        :60
    ]
    assert gateway.recorded == [CLEAN_LOG, CLEAN_LOG[:60]]
    assert {read.channel for read in gateway.reads} == {"logs"}


@pytest.mark.parametrize(
    "request_line",
    [
        f"GET {OWN}/secrets",
        "GET /api/v1/secrets?watch=true",
        f"GET {OWN}/pods/web-1/exec?command=sh",
        f"POST {OWN}/pods/web-1/attach",
        f"GET {OWN}/pods/web-1/portforward",
        f"GET {OWN}/services/web/proxy/metrics",
        "GET /api/v1/nodes/node-1/proxy/pods",
        f"DELETE {OWN}/pods/web-1",
        f"POST {OWN}/serviceaccounts/default/token",
        f"PATCH /apis/apps/v1/namespaces/{NAMESPACE}/deployments/web/scale",
        f"GET /api/v1/watch/namespaces/{NAMESPACE}/pods",
        "GET /apis/apiextensions.k8s.io/v1/customresourcedefinitions",
        "GET /api/v1/persistentvolumes",
        "GET /metrics",
    ],
)
async def test_forbidden_requests_are_refused_and_recorded(gateway, request_line):
    reply = await gateway.kubernetes.request(*request_line.split())
    assert (reply.status_code, reply.json()["reason"]) == (403, "Forbidden")
    assert [(read.request, read.outcome) for read in gateway.reads] == [(request_line, "refused")]
    assert not gateway.asked


async def test_a_path_cannot_climb_out_of_the_sandbox(gateway):
    assert (await gateway.kubernetes.get(f"{OWN}/pods/%2e%2e/log")).status_code == 400
    assert "dot segments" in await gateway.tool("get_resources", kind="pods", name="..")
    await gateway.kubernetes.get(f"{OWN}/pods/web-1%3Fwatch=1", headers={"impersonate-user": "admin"})
    assert [request.url.query for request in gateway.asked] == [b""]


async def test_the_api_servers_refusal_does_not_name_the_account(gateway):
    reply = await gateway.kubernetes.get(f"{OWN}/configmaps")
    assert reply.status_code == 403 and "viewer" not in reply.text


async def test_can_i_follows_the_policy(gateway):
    async def allowed(**attributes):
        path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
        reply = await gateway.kubernetes.post(path, json={"spec": {"resourceAttributes": attributes}})
        return reply.json()["status"]["allowed"]

    assert await allowed(verb="get", resource="pods", subresource="log")
    assert not await allowed(verb="delete", resource="pods")
    assert not await allowed(verb="list", resource="secrets")


@pytest.mark.parametrize("ending", ["the client leaves", "the trial ends"])
async def test_a_followed_log_is_recorded_as_it_goes_and_lets_go_of_the_backend(gateway, api, ending):
    api.follow = True
    headers = {"authorization": f"Bearer {TOKEN}"}
    async with (
        asyncio.timeout(60),
        listening(gateway.kubernetes_front) as url,
        httpx.AsyncClient(headers=headers, verify=False, trust_env=False, timeout=60) as http,
    ):
        async with http.stream("GET", f"{url}{OWN}/pods/web-1/log?follow=true") as reply:
            lines = reply.aiter_lines()
            assert [await anext(lines), await anext(lines)] == CLEAN_LOG.splitlines()
            assert gateway.recorded == [CLEAN_LOG]
            if ending == "the trial ends":
                gateway.session.closed.set()
                assert [line async for line in lines] == []
        await api.streams_closed.wait()


async def test_tools_show_the_same_filtered_view(gateway):
    assert await gateway.tool("get_resources", kind="po", selector="app=cart") == "NAME    MESSAGE\ncart-1"
    shown = await gateway.tool("get_resources", kind="Pod", name="cart-1", output="yaml")
    assert "image: shop:1" in shown and not GIVEAWAYS.findall(shown)
    assert await gateway.tool("get_events", name="cart") == (
        "2026-03-02T00:56:00Z Warning BackOff pod/cart-1: Back-off restarting failed container (x3)"
    )
    assert (
        await gateway.tool("get_logs", pod="web", contains="error")
        == "==> web-1 <==\nERROR helm: load is high"
    )
    assert await gateway.tool("get_logs", contains="sredrill") == "Nothing found."
    await gateway.tool("get_resources", kind="secrets")
    assert [read.outcome for read in gateway.reads] == ["served"] * 5 + ["refused"]
