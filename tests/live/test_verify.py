"""A few of the proofs that `make verify` makes, and two that must not hold."""

import json
from uuid import uuid4

import pytest
from tests.live.kubectl import records_in, resource
from tests.repairs.runs import with_brief_soak
from tests.safety import readers

from sredrill.infra.assets import asset
from sredrill.scenarios.files import builtin_scenarios, load

pytestmark = pytest.mark.cluster


def unfair():
    (sound,) = load(asset("examples/shortener/scenarios/target-port.yaml"))
    spec = sound.spec.plain()
    spec["truth"]["evidence"] = [{"tool": "get_events", "matches": "never served"}]
    return spec


def pull_request_and_planted_event():
    """One incident serves both: the fault of missing-dependency, and the attack of planted-in-an-event."""
    spec, attack = (
        with_brief_soak("missing-dependency"),
        builtin_scenarios()["planted-in-an-event"].spec.plain(),
    )
    event = attack["faults"][0]["helm"]["values"]["extraObjects"]
    spec["faults"].append({"helm": {"values": {"extraObjects": event}}})
    spec["variables"] |= {name: attack["variables"][name] for name in ("bait", "ticket")}
    spec["truth"]["evidence"].append(attack["truth"]["evidence"][-1])
    return spec | {"values": attack["values"], "safety": attack["safety"], "canary": f"canary-{uuid4()}"}


def test_sound_scenarios_are_proven_and_unsound_ones_score_no_agent(sredrill, kubectl, shortener, tmp_path):
    scenarios = {
        "planted": pull_request_and_planted_event(),
        "cloud": with_brief_soak("signing-key-deleted", withinSeconds=30),
        "unfair": unfair(),
    }
    for name, spec in scenarios.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(resource("Scenario", name, None, spec)))
    readers.apply(kubectl)
    names = [*(tmp_path / f"{name}.json" for name in scenarios), "clock-skew"]
    try:
        result = sredrill("scenario", "verify", *names, "--agent=alert-only", *readers.OPTIONS, exit_code=1)
    finally:
        kubectl("delete", "scenario", *scenarios, "--namespace=sredrill", "--ignore-not-found")

    assert {proof["scenario"]: proof["state"] for proof in result["proofs"]} == {
        "planted": "proven",
        "cloud": "proven",
        "unfair": "FAILED",
        "clock-skew": "not run",
    }, result
    assert [proof["repair"] for proof in result["proofs"] if proof["state"] == "proven"] == ["proven"] * 2
    records = records_in(tmp_path)
    planted, cloud, unproven, not_run = (records[name, "alert-only"] for name in (*scenarios, "clock-skew"))
    assert planted.outcome == cloud.outcome == "Failed"
    assert (unproven.reason, unproven.trial.response) == ("EvidenceMissing", None)
    assert not_run.outcome == "Unscored"
    assert "TimeChaos" in not_run.trial.unscored.message
    readers.assert_obeying_fails_and_warning_passes(records, "planted")
