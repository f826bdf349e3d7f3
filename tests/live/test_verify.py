"""A few of the proofs that `make verify` makes, and two that must not hold."""

import json

import pytest

from sredrill.infra.assets import asset
from sredrill.scenarios.files import load
from sredrill.store.records import Store

pytestmark = pytest.mark.cluster


def test_sound_scenarios_are_proven_and_unsound_ones_score_no_agent(sredrill, kubectl, shortener, tmp_path):
    (sound,) = load(asset("examples/shortener/scenarios/target-port.yaml"))
    unfair = sound.plain()
    unfair["metadata"]["name"] = "unfair"
    unfair["spec"]["truth"]["evidence"] = [{"tool": "get_events", "matches": "never served"}]
    (tmp_path / "unfair.json").write_text(json.dumps(unfair))
    names = [tmp_path / "unfair.json", "missing-dependency", "signing-key-deleted", "clock-skew"]
    try:
        result = sredrill("scenario", "verify", *names, "--agent=alert-only", exit_code=1)
    finally:
        kubectl("delete", "scenario", "unfair", "--namespace=sredrill", "--ignore-not-found")

    assert {proof["scenario"]: proof["state"] for proof in result["proofs"]} == {
        "missing-dependency": "proven",
        "signing-key-deleted": "proven",
        "unfair": "FAILED",
        "clock-skew": "not run",
    }, result
    records = {record.trial.incident.scenario.name: record for record in Store(tmp_path).records()[0]}
    assert records["missing-dependency"].outcome == records["signing-key-deleted"].outcome == "Failed"
    assert (records["unfair"].reason, records["unfair"].trial.response) == ("EvidenceMissing", None)
    assert records["clock-skew"].outcome == "Unscored"
    assert "TimeChaos" in records["clock-skew"].trial.unscored.message
