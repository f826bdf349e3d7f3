"""What the built-in agents share: a quick start, and a client for the gateway."""

import asyncio
import subprocess
import sys

import pytest
from starlette.responses import JSONResponse
from tests.gateway.support import listening

from sredrill.agents.builtin import alert_only, gateway


def test_the_agents_without_a_model_import_only_the_standard_library():
    script = (
        "import sys; before = set(sys.modules)\n"
        "import sredrill.agents.builtin.alert_only, sredrill.agents.builtin.runbook.rules\n"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["sredrill"]


async def test_calls_share_a_connection_until_it_has_been_idle_and_a_refusal_is_tried_again(monkeypatch):
    ports, statuses = [], [200, 503, 200, 200, 401, 401, 401]

    async def server(scope, receive, send):
        await receive()
        ports.append(scope["client"][1])
        await JSONResponse({"result": {"content": [{"text": "fine"}]}}, statuses.pop(0))(scope, receive, send)

    def calls(url):
        client = gateway.Gateway(url, "token")
        monkeypatch.setattr(gateway, "_IDLE_SECONDS", 600)
        assert client.call("a", {}) == client.call("b", {}) == ("fine", True)
        monkeypatch.setattr(gateway, "_IDLE_SECONDS", -1)
        client.call("c", {})
        with pytest.raises(ConnectionError, match="401"):
            client.call("d", {})

    monkeypatch.setattr(gateway, "_PAUSES", (0, 0, 0))
    async with listening(server) as url:
        await asyncio.to_thread(calls, url)
    assert ports[0] == ports[1] == ports[2] != ports[3] and not statuses


@pytest.mark.parametrize(("report", "blamed"), [("It feels slow", "outside"), (None, "chores")])
def test_alert_only_blames_a_warning_only_when_the_page_has_nothing_else(report, blamed):
    warning = {"labels": {"alertname": "Flapping", "severity": "warning", "service": "chores"}}
    page = {"alerts": [warning], "report": report, "findingsRequest": ""}
    assert f'"component": "{blamed}"' in alert_only.answer(page)
