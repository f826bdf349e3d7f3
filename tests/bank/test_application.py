"""The source that agents read, and the alerts that page them."""

import json
import re
import subprocess

import pytest

from sredrill.gateway import harness_words
from sredrill.infra.assets import asset
from sredrill.infra.programs import program
from sredrill.scenarios.files import builtin_applications, builtin_scenarios
from sredrill.scenarios.source import source_files
from sredrill.scenarios.variation import draw


@pytest.fixture(scope="module")
def vary():
    bank, control = builtin_applications()["bank"], builtin_scenarios()["healthy-control"]
    return lambda seed: draw(bank, control, seed, "x")


def readable(variation):
    runbooks = asset(variation.spec.runbooks).glob("*.md")
    files = source_files(variation) | {
        variation.rename(p.name): variation.rename(p.read_text()) for p in runbooks
    }
    return "\n".join(f"{path}\n{text}" for path, text in files.items()).lower()


def test_nothing_that_agents_read_gives_the_drill_away(vary):
    text = readable(vary(None))
    assert harness_words.find(text) == []
    assert re.findall(r"chaos|scenario|sandbox|inject|drill|\bfaults?\b", text) == []


def test_disguises_are_distinct_and_mean_nothing_else_in_the_source(vary):
    roles = vary(None).spec.roles.values()
    disguises = [name for role in roles for name in role.disguises]
    assert len(set(disguises) | {role.name for role in roles}) == len(disguises) + len(roles)
    text = readable(vary(None))
    assert [name for name in disguises if name in text] == []


def test_no_true_name_survives_a_disguise(vary):
    text = readable(vary(1))
    assert [role.name for role in vary(None).spec.roles.values() if role.name in text] == []


def requests(journey, outcome, values):
    return {
        "series": f'customer_requests_total{{journey="{journey}", outcome="{outcome}"}}',
        "values": values,
    }


def waits(quick):
    name = "customer_request_duration_seconds"
    return [
        {"series": f"{name}_count", "values": "0+10x30"},
        {"series": f'{name}_bucket{{le="1.0"}}', "values": quick},
    ]


def test_alerts_fire_for_harm_and_only_for_harm(vary, tmp_path):
    """One sample every two seconds, judged after a minute."""
    steady = [
        requests(journey, "ok", "0+2x30") for journey in ("sign_in", "balance", "payment", "receipt", "quote")
    ]
    cases = [
        ([], []),
        ([requests("balance", "ok", "0x29 5")], []),
        ([*steady, *waits("0+10x30")], []),
        ([*steady, requests("payment", "error", "0x24 1x5"), *waits("0+10x24 246+10x5")], []),
        ([*steady, requests("balance", "error", "0+1x30")], ["HighErrorRate"]),
        ([*steady, requests("payment", "error", "0+0.3x30")], ["PaymentsFailing"]),
        ([*steady, requests("payment", "declined", "0+0.3x30")], ["PaymentsDeclined"]),
        ([*steady, requests("sign_in", "rejected", "0+1x30")], ["SignInFailures"]),
        ([*steady, requests("balance", "rejected", "0+1x30")], ["RequestsRejected"]),
        ([*steady, requests("receipt", "pending", "0+0.3x30")], ["ReceiptsLate"]),
        ([*steady, *waits("0+8x30")], ["HighLatency"]),
        ([{"series": "customer_complaints_total", "values": "0+1x30"}], ["CustomerComplaints"]),
        ([{"series": "customer_streams_resumed_total", "values": "_x25 6x5"}], ["StreamsDropped"]),
        ([{"series": "customer_streams_resumed_total", "values": "6x30"}], []),
        ([requests("balance", "ok", "0+10x20 stale")], ["NoCustomerTraffic"]),
    ]
    firing = 'count by (alertname) (ALERTS{alertstate="firing"})'
    tests = [
        {
            "interval": "2s",
            "input_series": series,
            "promql_expr_test": [
                {
                    "expr": firing,
                    "eval_time": "60s",
                    "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in names],
                }
            ],
        }
        for series, names in cases
    ]
    (tmp_path / "rules.json").write_text(json.dumps({"groups": vary(None).spec.alert_rules}))
    suite = {"rule_files": ["rules.json"], "evaluation_interval": "2s", "tests": tests}
    (tmp_path / "suite.json").write_text(json.dumps(suite))
    command = [program("promtool"), "test", "rules", "suite.json"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
