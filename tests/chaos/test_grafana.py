"""Grafana and Loki cannot run here: their configuration is rendered, and Grafana's API is a strict double."""

import base64
import json
import re
from types import SimpleNamespace
from unittest.mock import AsyncMock

import httpx
import pytest
import yaml

from sredrill.gateway import harness_words
from sredrill.infra.assets import asset
from sredrill.infra.commands import run
from sredrill.infra.programs import program
from sredrill.infra.settings import Settings
from sredrill.sandbox import grafana
from sredrill.sandbox.sandbox import Sandbox

RULE = {
    "alert": "HighErrorRate",
    "expr": 'errors{route=~"/a$"} == 0',
    "labels": {"owner": "{{ $labels.team }}"},
    "annotations": {"summary": "{{ $value | humanizePercentage }} fail"},
}
GROUPS = [
    {"name": "sums", "rules": [{"record": "errors", "expr": "1"}]},
    {"name": "customers", "labels": {"severity": "page"}, "rules": [RULE, RULE | {"for": "5s"}]},
]


def render(chart, **values):
    text = run(
        program("helm"), "template", "x", asset(f"charts/{chart}"), "-f", "-", stdin=json.dumps(values)
    )
    found = filter(None, yaml.load_all(text, yaml.CSafeLoader))
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in found}


def settings_in(rendered):
    files = [text for each in rendered.values() for text in each.get("data", {}).values()]
    return Settings.model_validate(yaml.safe_load(next(text for text in files if "toolingNamespace" in text)))


@pytest.fixture(scope="module")
def enabled():
    return render("sredrill", grafana={"enabled": True}, loki={"enabled": True})


@pytest.fixture(scope="module")
def provisioned():
    values = {"image": "grafana", "gatewayUrl": "http://gateway", "loki": True}
    files = render("telemetry", grafana=values, alertRules=GROUPS)["ConfigMap/grafana"]["data"]
    return {name: yaml.safe_load(files[f"{name}.yaml"]) for name in ("rules", "datasources")}


def test_both_are_off_by_default():
    rendered = render("sredrill")
    settings = settings_in(rendered)
    assert (settings.grafana_image, settings.loki_url) == (None, None)
    assert "Grafana" not in settings.capabilities
    assert not [
        name for name in rendered | render("telemetry", grafana={}) if re.search("loki|grafana", name)
    ]


def test_alert_rules_are_prometheuss_with_its_meaning(provisioned):
    (group,) = provisioned["rules"]["groups"]
    first, second = group["rules"]
    assert (first["title"], first["for"], second["for"]) == ("HighErrorRate", "0s", "5s")
    assert first["uid"] != second["uid"]
    assert first["noDataState"] == "OK" and first["execErrState"] != "Alerting"
    steps = {step["refId"]: step for step in first["data"]}
    assert steps["query"]["model"]["expr"] == RULE["expr"]
    assert steps["query"]["datasourceUid"] in [
        each["uid"] for each in provisioned["datasources"]["datasources"]
    ]
    assert "is_number($query)" in steps[first["condition"]]["model"]["expression"]


def test_templates_survive_the_expansion_of_environment_variables(provisioned):
    rule = provisioned["rules"]["groups"][0]["rules"][0]
    assert rule["labels"] == {"owner": "{{ .Labels.team }}", "severity": "page"}
    assert rule["annotations"] == {"summary": "{{ .Values.query.Value | humanizePercentage }} fail"}


def test_every_datasource_goes_through_the_gateway(provisioned):
    sources = provisioned["datasources"]["datasources"]
    assert [each["url"] for each in sources] == [
        f"http://gateway/{name}" for name in ("prometheus", "alertmanager", "loki")
    ]
    assert {each["secureJsonData"]["httpHeaderValue1"] for each in sources} == {"Bearer $GATEWAY_TOKEN"}


def test_loki_keeps_tenants_apart_and_its_shipper_has_no_right_to_logs_of_its_own(enabled):
    files = enabled["ConfigMap/loki"]["data"]
    assert yaml.safe_load(files["loki.yaml"])["auth_enabled"] is True
    assert re.search(r'stage.tenant {\s*label = "namespace"', files["shipper.alloy"])
    assert f"{settings_in(enabled).loki_url}/loki/api/v1/push" in files["shipper.alloy"]
    defined = {".".join(pair) for pair in re.findall(r'(?m)^([\w.]+) "(\w+)"', files["shipper.alloy"])}
    used = set(re.findall(r"([\w.]+)\.(?:targets|output|receiver)\b", files["shipper.alloy"]))
    assert used == defined - {"loki.source.kubernetes.sandboxes"}
    assert not harness_words.find(" ".join(re.findall(r'target_label += "(.*)"', files["shipper.alloy"])))
    assert [rule["resources"] for rule in enabled["ClusterRole/log-shipper"]["rules"]] == [
        ["namespaces", "pods"]
    ]


def alert(name, state="active"):
    labels = {"alertname": name, "__alert_rule_uid__": "rule-0-0"}
    return {"labels": labels, "annotations": {"__values__": "{}"}, "status": {"state": state}}


class Services:
    """The API server, the gateway's control port and Grafana, which answers its administrator alone."""

    def __init__(self):
        self.stored, self.grants = None, {}

    async def get(self, kind, name, namespace):
        return self.stored

    async def apply(self, secret):
        self.stored = secret

    async def request(self, method, kind, name, namespace):
        assert {"name": name, "namespace": namespace} == self.stored["metadata"]
        data = {
            key: base64.b64encode(text.encode()).decode() for key, text in self.stored["stringData"].items()
        }
        return httpx.Response(
            200, json={"metadata": {"creationTimestamp": "2026-01-01T00:00:00Z"}, "data": data}
        )

    async def secret(self, key, namespace):
        return "control"

    async def open(self, grant):
        self.grants[grant.id] = grant

    async def forget(self, id):
        del self.grants[id]

    def serve(self, request):
        if request.url.host == "alertmanager.ext-abc.svc":
            return httpx.Response(200, json=[alert("FromAlertmanager")])
        assert request.url == "http://grafana.ext-abc.svc:3000/api/alertmanager/grafana/api/v2/alerts"
        login = base64.b64encode(f"admin:{self.stored['stringData']['password']}".encode()).decode()
        if request.headers.get("authorization") != f"Basic {login}":
            return httpx.Response(401, json={"message": "Unauthorized"})
        names = ["DatasourceNoData", "DatasourceError", "HighErrorRate"]
        return httpx.Response(200, json=[*map(alert, names), alert("Silenced", "suppressed")])


@pytest.fixture
def services(enabled, monkeypatch):
    services = Services()
    monkeypatch.setattr(grafana.GatewayClient, "connect", AsyncMock(return_value=services))

    def sandbox(source):
        spec = SimpleNamespace(alerts=SimpleNamespace(source=source))
        variation = SimpleNamespace(namespace="shop-abc", scenario=SimpleNamespace(spec=spec))
        http = httpx.AsyncClient(transport=httpx.MockTransport(services.serve))
        return Sandbox(services, settings_in(enabled), variation, http)

    services.sandbox = sandbox
    return services


def grafana_of(sandbox):
    return grafana.Grafana(sandbox.kube, sandbox.settings, sandbox.namespace, sandbox.telemetry)


async def test_a_scenario_waits_on_the_source_that_it_names(services):
    sandbox = services.sandbox("grafana")
    assert "Grafana" in sandbox.settings.capabilities
    await grafana_of(sandbox).prepare()
    (firing,) = await sandbox.alerts()
    assert (firing["labels"], firing["annotations"]) == ({"alertname": "HighErrorRate"}, {})
    assert (await services.sandbox("alertmanager").alerts())[0]["labels"]["alertname"] == "FromAlertmanager"


async def test_its_grant_outlives_restarts_and_ends_with_the_sandbox(services):
    own = grafana_of(services.sandbox("grafana"))
    values = await own.prepare()
    token = services.stored["stringData"]["token"]
    assert token not in json.dumps(values)
    await own.prepare()  # the operator restarted
    services.grants.clear()  # and then the gateway
    await own.alerts()
    (grant,) = services.grants.values()
    assert (grant.token, sorted(grant.channels)) == (token, ["alerts", "logs", "metrics"])
    await own.close()
    assert not services.grants
