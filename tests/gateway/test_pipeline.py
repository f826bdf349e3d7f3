"""Tokens, channels, limits, answers and the control port."""

import asyncio
import hashlib
import re
import subprocess
import sys
from datetime import timedelta
from unittest.mock import AsyncMock

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from tests.gateway.support import REPOSITORY, TOKEN, VIEWER, Gateway, client, grant, listening

from sredrill.errors import Unmeasurable
from sredrill.gateway import client as client_module
from sredrill.gateway import limits
from sredrill.gateway.client import GatewayClient
from sredrill.gateway.control import control_app
from sredrill.gateway.exchange import Refusal

QUERY = "/prometheus/api/v1/query?query=errors"
SOURCE = ("/source/files/a", "/source.git/info/refs?service=git-upload-pack")
DOCUMENTS = {"runbooks/cart.md": "Restart the cart.", "call/transcript.md": "Is it DNS?"}


def prometheus(request):
    return httpx.Response(200, json={"status": "success", "data": {"resultType": "vector", "result": []}})


@pytest.fixture
def gateway(tmp_path):
    return Gateway(tmp_path, prometheus, documents=DOCUMENTS)


async def test_a_token_works_only_while_its_trial_lasts(gateway):
    assert (await client(gateway.front, "other").get(QUERY)).status_code == 401
    assert (await client(gateway.kubernetes_front, "").get("/version")).json()["reason"] == "Unauthorized"
    assert (await gateway.http.get(QUERY, auth=("anyone", TOKEN))).status_code == 200
    gateway.now += timedelta(minutes=10)
    assert (await gateway.http.get(QUERY)).status_code == 401
    assert len(gateway.reads) == 1


async def test_a_closed_channel_is_refused_on_every_route(tmp_path):
    gateway = Gateway(tmp_path, prometheus, channels=["runbooks"], documents=DOCUMENTS)
    for path in (QUERY, "/alertmanager/api/v2/alerts", "/loki/api/v1/labels", "/source/files", "/aws/"):
        assert (await gateway.http.get(path)).status_code == 403
    assert (await gateway.kubernetes.get("/api/v1/pods")).status_code == 403
    assert "no access to logs" in await gateway.tool("get_logs")
    assert not gateway.asked
    assert await gateway.tool("list_documents") == "runbooks/cart.md"
    assert await gateway.tool("read_document", name="cart") == "Restart the cart."
    hidden, absent = [
        await gateway.http.get(f"/documents/call/{name}.md") for name in ("transcript", "other")
    ]
    assert (hidden.status_code, hidden.text) == (404, absent.text)


async def test_each_document_is_recorded_under_its_own_channel(gateway):
    await gateway.http.get("/documents/call/transcript.md")
    await gateway.tool("read_document", name="transcript.md")
    assert [read.channel for read in gateway.reads] == ["call", "call"]


async def test_nothing_is_served_that_could_not_be_recorded(gateway, tmp_path):
    [log] = tmp_path.iterdir()
    log.unlink()
    log.mkdir()
    with pytest.raises(OSError):
        await gateway.http.get("/documents/cart")
    assert (
        await client(control_app(gateway.open_sessions, "key"), "key").post("/grants/trial-1/close")
    ).status_code == 507


async def test_a_backends_credential_is_neither_served_nor_recorded(tmp_path):
    gateway = Gateway(tmp_path, prometheus, documents={"notes/a": f"token={VIEWER}"})
    assert [(await gateway.http.get("/documents/a")).text] == gateway.recorded == ["token=[redacted]"]


async def test_a_dead_backend_is_an_error_that_names_no_host(tmp_path):
    def dead(request):
        raise httpx.ConnectError("prometheus.ext-k3x9 refused")

    gateway = Gateway(tmp_path, dead)
    reply = await gateway.http.get(QUERY)
    assert reply.status_code == 502 and "ext-" not in reply.text
    assert gateway.reads[0].outcome == "error"


@pytest.mark.parametrize("trouble", [TimeoutError(), httpx.RemoteProtocolError(""), 500, 502])
async def test_a_request_that_upsets_a_backend_does_not_pass_for_an_outage(tmp_path, trouble):
    def upset(request):
        if isinstance(trouble, Exception):
            raise trouble
        return httpx.Response(trouble)

    gateway = Gateway(tmp_path, upset, repository=REPOSITORY, loki="http://loki.test")
    for path in (QUERY, "/loki/api/v1/labels", *SOURCE):
        await gateway.http.get(path)
    for path in ("/apis/metrics.k8s.io", "/api/v1/pods"):
        await gateway.kubernetes.get(path)
    assert len(gateway.reads) == 6 and {read.status for read in gateway.reads} <= {500, 503}


async def test_a_read_that_meets_a_closing_connection_is_repeated(tmp_path):
    def closing(request):
        if len(gateway.asked) == 1:
            raise httpx.RemoteProtocolError("closed")
        return prometheus(request)

    gateway = Gateway(tmp_path, closing)
    assert (await gateway.http.post(QUERY)).status_code == 200


async def test_a_backend_that_refuses_our_credential_is_an_outage_on_every_route(tmp_path):
    gateway = Gateway(tmp_path, lambda request: httpx.Response(401), repository=REPOSITORY)
    for path in SOURCE:
        await gateway.http.get(path)
    for path in ("/apis", "/api/v1/pods"):
        await gateway.kubernetes.get(path)
    assert [read.status for read in gateway.reads] == [502] * 4


async def test_an_agent_out_of_requests_can_still_answer(tmp_path):
    gateway = Gateway(tmp_path, prometheus, max_requests=2)
    await gateway.http.get("/prometheus/api/v1/query?query=up")  # A start-up check, which is free.
    assert [(await gateway.http.get(QUERY)).status_code for _ in range(3)] == [200, 200, 429]
    assert "All 2 requests" in await gateway.tool("list_metrics")
    assert await gateway.tool("submit_answer", answer="It is DNS.") == "Received."
    assert [read.probe for read in gateway.reads] == [True, False, False, False, False]


async def test_a_read_cannot_pass_for_a_start_up_check(gateway):
    await gateway.http.post("/prometheus/api/v1/query?query=up", data={"query": "errors"})
    gateway.session.requests = 0
    await gateway.http.get("/prometheus/api/v1/series?query=up&match[]=errors")
    assert [read.probe for read in gateway.reads] == [False, False]


async def test_oversized_requests_and_responses_are_refused(tmp_path, monkeypatch):
    async def endless():
        while True:
            yield b" " * limits.MIB

    gateway = Gateway(tmp_path, lambda request: httpx.Response(200, content=endless()), documents=DOCUMENTS)
    assert (await gateway.http.post("/answer", content=endless())).status_code == 413
    assert "16 KiB" in (await gateway.http.get(QUERY + "s" * 20_000)).text
    assert "16 KiB" in await gateway.tool("query_metrics", query="s" * 20_000)
    assert not gateway.asked
    assert "8 MiB" in (await gateway.http.get(QUERY)).text
    monkeypatch.setattr(limits, "LOG_BYTES", gateway.session.log.size + 5)
    assert (await gateway.http.get("/documents/cart")).status_code == 429
    assert [read.outcome for read in gateway.reads] == ["refused"] * 4


async def test_requests_beyond_the_rate_are_refused_and_bytes_are_slowed(monkeypatch):
    seconds = [0.0]
    meter = limits.Meter(lambda: seconds[0])

    def admitted():
        for count in range(1000):
            try:
                with meter.admit():
                    pass
            except Refusal:
                return count
        return None

    assert admitted() == limits.BURST
    seconds[0] += 1
    monkeypatch.setattr(limits, "asyncio", waits := AsyncMock())
    await meter.pace(limits.BURST_BYTES)
    await meter.pace(3 * limits.BYTES_A_SECOND)
    waits.sleep.assert_awaited_once_with(3)
    assert admitted() == limits.REQUESTS_A_SECOND


async def test_a_flood_holds_up_no_other_trial_and_does_not_fill_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORDED_EXCESS", 3)
    release = asyncio.Event()

    async def slow(request):
        if request.url.params["query"] == "errors":
            await release.wait()
        return prometheus(request)

    gateway = Gateway(tmp_path, slow)
    gateway.open_sessions.open(grant("trial-2", "second"))
    flood = [asyncio.create_task(gateway.http.get(QUERY)) for _ in range(limits.OPEN_REQUESTS + 6)]
    refused = await flood[-1]
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    assert len(gateway.asked) == limits.BACKEND_CALLS
    assert (await client(gateway.front, "second").get(QUERY + "_total")).status_code == 200
    assert (await gateway.http.post("/answer", content="It is DNS.")).status_code == 200
    release.set()
    await asyncio.gather(*flood)
    assert sum(read.outcome == "refused" for read in gateway.reads) == 3


async def test_a_late_or_empty_answer_is_not_taken(gateway):
    assert (await gateway.http.post("/answer", json={"answer": "DNS", "id": "trial-0"})).status_code == 409
    assert (await gateway.http.post("/answer", content=" \n")).status_code == 400
    assert "your page has ended" in await gateway.tool("submit_answer", answer="DNS", id="trial-0")
    assert gateway.session.answer is None
    assert await gateway.tool("submit_answer", answer="DNS", id=gateway.session.grant.id) == "Received."


async def test_a_long_lived_credential_leads_to_one_trial_at_a_time(gateway):
    async with listening(control_app(gateway.open_sessions, "key")) as url:
        control = GatewayClient(url, "key")
        with pytest.raises(Unmeasurable, match="401"):
            await GatewayClient(url, TOKEN).close("trial-1")
        await control.open(grant("trial-1"))
        with pytest.raises(Unmeasurable, match="one trial at a time") as busy:
            await control.open(grant("trial-2"))
        assert busy.value.reason == "CredentialInUse"
        await gateway.http.get("/documents/cart")
        assert await control.submitted("trial-1") is None
        await gateway.http.post("/answer", json={"answer": "DNS", "byHand": True})
        assert await control.submitted("trial-1") == "DNS"

        log = await control.close("trial-1")
        assert log.bodies == {hashlib.sha256(b"Restart the cart.").hexdigest(): "Restart the cart."}
        assert log.by_hand and log == await control.close("trial-1")
        assert (await gateway.http.get("/page")).status_code == 401
        await control.open(grant("trial-2"))
        await control.forget("trial-1")
        page = (await gateway.http.get("/page")).json()
        assert (page["id"], page["prompt"]) == ("trial-2", "Checkout is failing.")
        with pytest.raises(Unmeasurable, match="restarted"):
            await control.close("trial-1")


async def test_an_unreachable_gateway_is_unmeasurable(gateway, monkeypatch):
    monkeypatch.setattr(client_module, "_RETRY_SECONDS", (0,))
    async with listening(gateway.front) as url:
        pass
    with pytest.raises(Unmeasurable) as down:
        await GatewayClient(url, "key").close("trial-1")
    assert down.value.reason == "GatewayDown"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_mcp_client_gets_only_its_channels_tools(tmp_path, mode):
    gateway = Gateway(tmp_path, prometheus, channels=["alerts", "runbooks", "aws"], documents=DOCUMENTS)
    http = httpx2.AsyncClient(
        headers={"authorization": f"Bearer {TOKEN}"}, verify=False, trust_env=False, timeout=60
    )
    async with gateway.mcp.run(), listening(gateway.front) as url, http:
        async with Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as session:
            tools = (await session.list_tools()).tools
            assert {tool.name for tool in tools} == {
                "list_alerts",
                "list_documents",
                "read_document",
                "submit_answer",
            }
            assert all(tool.annotations.read_only_hint for tool in tools)
            refused = await session.call_tool("query_metrics", {"query": "up"})
            misspelt = await session.call_tool("read_document", {"title": "cart"})
            assert (
                refused.is_error and misspelt.is_error and "name: Field required" in misspelt.content[0].text
            )
        text = await GatewayClient("", "").call_tool(url, TOKEN, "read_document", {"name": "cart"})
    assert text == gateway.recorded[-1] == "Restart the cart."
    assert gateway.reads[-1].request == 'read_document {"name": "cart"}'


def test_the_pod_imports_nothing_that_only_freezing_and_replay_need():
    code = "import sys, sredrill.gateway.__main__; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    unwanted = r"re2|cramjam|google\.protobuf|sredrill\.(infra|environments|gateway\.channels\..*\.recording)"
    assert "sredrill.gateway.registry" in loaded and not list(filter(re.compile(unwanted).match, loaded))
