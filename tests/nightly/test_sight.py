"""Metrics, the chart's rules and dashboard, and the served report."""

import json
import re
import shutil
import subprocess
from datetime import timedelta
from pathlib import Path

import httpx
import pytest
import yaml
from prometheus_client import REGISTRY
from tests.results import factory
from tests.results.factory import START

from sredrill.api.nightly import GATE, SERIES
from sredrill.api.record import Usage
from sredrill.cli.nightly import read_config
from sredrill.controller import metrics
from sredrill.incident import pending_writes, quarantine  # noqa: F401  (they register their gauges)
from sredrill.infra.assets import asset
from sredrill.infra.programs import program
from sredrill.reports import server
from sredrill.store.records import Store
from sredrill_judges.verdict import Vote


def helm(values):
    command = [program("helm"), "template", "x", asset("charts/sredrill"), "--values=-"]
    command += ["-s", "templates/nightly.yaml", "-s", "templates/monitoring.yaml"]
    return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)


@pytest.fixture(scope="module")
def chart():
    run = {"agents": ["runbook"], "ttlSecondsAfterFinished": 2592000}
    nightly = {"enabled": True, "run": run, "gate": {"floor": "70%"}}
    monitoring = {"serviceMonitor": True, "alertRules": True, "dashboard": True}
    done = helm({"nightly": nightly, "monitoring": monitoring})
    assert done.returncode == 0, done.stderr
    return {(each["kind"], each["metadata"]["name"]): each for each in yaml.safe_load_all(done.stdout)}


def test_the_command_reads_what_the_chart_writes(chart, tmp_path):
    (tmp_path / "nightly.json").write_text(chart["ConfigMap", "nightly"]["data"]["nightly.json"])
    config = read_config(tmp_path / "nightly.json")
    assert (config.gate.floor, config.run.ttl_seconds_after_finished) == (0.7, 2592000)
    assert "secrets" not in json.dumps(chart["Role", "nightly"])
    refused = helm({"nightly": {"enabled": True, "rotate": True, "run": {"agents": ["a"]}}})
    assert "needs a budget" in refused.stderr


def test_promtool_fires_every_alert_and_parses_every_panel(chart, tmp_path):
    rules = chart["PrometheusRule", "sredrill"]["spec"]
    panels = json.loads(chart["ConfigMap", "sredrill-dashboard"]["data"]["sredrill.json"])["panels"]
    queries = [target["expr"].replace("$__range", "1d") for panel in panels for target in panel["targets"]]
    recorded = [{"record": f"panel{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.json").write_text(
        json.dumps({"groups": [*rules["groups"], {"name": "p", "rules": recorded}]})
    )
    shutil.copy(Path(__file__).with_name("alerts_test.yaml"), tmp_path)
    for arguments in ("check", "rules", "rules.json"), ("test", "rules", "alerts_test.yaml"):
        done = subprocess.run([program("promtool"), *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    assert len(rules["groups"][0]["rules"]) == 9

    exported = {family.name for family in [*REGISTRY.collect(), *metrics.gauges([], [], 0, home="", kept=[])]}
    used = set(re.findall(r"sredrill_\w+", json.dumps([rules, queries])))
    assert {re.sub("_(total|bucket)$", "", name) for name in used} <= exported


def test_each_trial_is_counted_once_with_its_cost_and_its_judges_errors(tmp_path):
    store = metrics.CountingStore(tmp_path)
    votes = [Vote(judge="away", family="x", met=None), Vote(judge="there", family="x", met=False)]
    judged = {"findings": [factory.finding(votes=votes)] * 2}
    factory.add(store, agent="counted", judged=judged, response=factory.response(usage=Usage(cost_usd=0.5)))
    crash = factory.response(ending="crashed", usage=Usage(cost_usd=0.25))
    factory.add(store, None, agent="counted", repeat=2, response=crash)

    def value(name, **labels):
        return REGISTRY.get_sample_value(f"sredrill_{name}_total", labels)

    outcomes = [value("trials", agent="counted", outcome=each) for each in ("Passed", "Failed", "Unscored")]
    assert outcomes == [1, 1, None]
    assert value("agent_spend_usd", agent="counted") == 0.75
    assert (value("judge_errors", judge="away"), value("judge_errors", judge="there")) == (1, None)


def test_a_fault_counts_as_on_until_it_is_known_to_be_off():
    def status(**states):
        about = {"reason": "x", "lastTransitionTime": START}
        return {"conditions": [{"type": name, "status": state, **about} for name, state in states.items()]}

    def quarantined(sandbox):
        found = status(FaultInjected="True", Reverted="False", Quarantined="True")
        found["conditions"][-1]["reason"] = "RevertUnverified"
        return {"status": found | {"sandbox": sandbox}}

    def night(number, gate, namespace="home"):
        about = {"creationTimestamp": number, "labels": {SERIES: "n"}, "annotations": {GATE: gate}}
        about["namespace"] = namespace
        return {"metadata": about, "spec": {}, "status": status(Succeeded="True") | {"finishedAt": START}}

    incidents = [
        {},
        {"status": status(FaultInjected="Unknown")},
        {"status": status(FaultInjected="True", Reverted="False", Removed="False", Succeeded="False")},
        {"status": status(FaultInjected="True", Reverted="True")},
        {"status": status(FaultInjected="True", Reverted="False", Removed="True")},
        quarantined("kept"),
        quarantined("deleted-by-hand"),
    ]
    nights = [night(2, "failed"), night(1, "passed"), night(3, "passed", "somebody-else")]
    families = metrics.gauges(nights, incidents, START.timestamp() + 90, home="home", kept=["kept"])
    found = {family.name.removeprefix("sredrill_"): family.samples[0].value for family in families}
    assert (found["active_faults"], found["oldest_fault_age_seconds"]) == (3, 90)
    assert found["nightly_gate_passed"] == 0


async def test_the_latest_report_is_served_read_only(tmp_path):
    store = Store(tmp_path / "results")
    transport = httpx.ASGITransport(server.app(store, scratch=tmp_path / "reports"))
    async with httpx.AsyncClient(
        transport=transport, base_url="http://localhost", follow_redirects=True
    ) as web:
        assert "no report yet" in (await web.get("/")).text
        for days, name in enumerate(("older", "newer", "just-begun")):
            store.write_run(factory.run(name, started_at=START + timedelta(days=days)))
        for name in ("older", "newer"):
            factory.add(store, run_id=name, agent=f"agent-of-{name}")

        page = (await web.get("/")).text
        assert "agent-of-newer" in page
        assert "agent-of-older" not in page
        assert "OOMKilled" in (await web.get("/latest/pages/trial-1.html")).text
        assert "ledger" not in (await web.get("/history")).text
        assert "served/" not in (await web.get("/runs/newer?brief")).text
        assert (await web.get("/latest/%2e%2e/%2e%2e/results/runs/older/run.json")).status_code == 404
        assert (await web.delete("/runs/older")).status_code == 405
        assert (await web.get("/history", headers={"Host": "other.test"})).status_code == 400
