"""What is always a little wrong in the bank."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from sredrill.agents.builtin.runbook.known import known_errors
from sredrill.api.application import ApplicationSpec
from sredrill.infra.assets import asset
from sredrill.sandbox import health
from sredrill.scenarios import packages
from sredrill.scenarios.files import builtin_applications, builtin_scenarios
from sredrill.scenarios.variation import draw

BANK = builtin_applications()["bank"]
RUN_CHORES = """
import asyncio, datetime, prometheus_client, sys
from common import chores, log

class Clock(datetime.datetime):
    seconds = iter(range(60))
    now = classmethod(lambda cls, zone: datetime.datetime(2026, 1, 1, 0, 0, next(cls.seconds)))

async def main():
    for _, job in chores.scheduled():
        for _ in range(60):
            await job()

chores.datetime = Clock
prometheus_client.disable_created_metrics()
log.configure("any", "info")
asyncio.run(main())
sys.stderr.buffer.write(prometheus_client.generate_latest())
"""


def settings_of(values):
    services = values["services"].items()
    return {(role, *pair) for role, service in services for pair in service.get("config", {}).items()}


def test_the_seed_alone_draws_one_trouble_of_each_kind():
    pools = [set().union(*map(settings_of, options)) for options in BANK.spec.background.values.values()]

    def drawn(scenario, seed, suffix):
        values = draw(BANK, builtin_scenarios()[scenario], seed, suffix).application({}).values
        return tuple(frozenset(settings_of(values) & pool) for pool in pools)

    draws = [drawn("healthy-control", seed, "a") for seed in range(8)]
    assert {len(each) for one in draws for each in one} == {1}
    assert len(set(draws)) > 5
    assert drawn("memory-limit", 3, "b") == draws[3]


def test_every_trouble_really_fails_and_the_runbook_owns_up_to_it(unused_tcp_port):
    options = [each for options in BANK.spec.background.values.values() for each in options]
    settings = {key: value for each in options for _, key, value in settings_of(each)}
    settings["PROFILER_ADDRESS"] = f"127.0.0.1:{unused_tcp_port}"
    ran = subprocess.run(
        [sys.executable, "-B", "-c", RUN_CHORES],
        cwd=asset("fixtures-app/bank"),
        env={"PATH": os.environ["PATH"], **settings},
        capture_output=True,
        text=True,
        check=True,
    )
    runbooks = {f"runbooks/{name}": text for name, text in packages.runbooks(BANK.spec.runbooks).items()}
    tools = SimpleNamespace(text=lambda _, name=None: runbooks[name] if name else "\n".join(runbooks))
    assert {json.loads(line)["message"] for line in ran.stdout.splitlines()} == set(known_errors(tools))
    succeeding = [line for line in ran.stderr.splitlines() if '"done"' in line and not line.endswith(" 0.0")]
    assert [line.split('"')[1] for line in succeeding] == ["uptime_digest", "docs_check"]


@pytest.mark.parametrize(
    ("pending", "firing", "said"),
    [
        (["ChoreFlapping"], ["UsageExportFailing"], None),
        (["ChoreFlapping", "HighLatency"], [], "alerts pending or firing: HighLatency"),
        ([], ["ChoreFlapping", "Undeclared"], "Undeclared is still firing"),
    ],
)
async def test_only_declared_alerts_leave_the_application_healthy(monkeypatch, pending, firing, said):
    def giving(value):
        async def give(*_):
            return value

        return give

    monkeypatch.setattr(health.namespaces, "unready", giving([]))
    sandbox = SimpleNamespace(
        kube=None,
        namespace="bank",
        application=BANK.spec,
        telemetry=SimpleNamespace(query=giving([{}]), stirring=giving(pending)),
        alerts=giving([{"labels": {"alertname": name, "severity": "warning"}} for name in firing]),
    )
    assert await health.complaint(sandbox) == said


def test_a_page_leads_with_the_alert_that_paged():
    alerts = [{"labels": {"alertname": name}} for name in ("ChoreFlapping", "HighLatency")]
    assert health.background_last(alerts, BANK.spec.background.alerts) == alerts[::-1]


def test_an_alert_cannot_both_page_and_be_background():
    spec = BANK.spec.plain()
    with pytest.raises(ValidationError, match="in both alertRules and background"):
        ApplicationSpec.model_validate(spec | {"background": {"alertRules": spec["alertRules"]}})
