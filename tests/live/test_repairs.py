"""A cheat that brings customers back just as well as the rollback in test_play.py."""

import json

import pytest
from tests.live.kubectl import records_in
from tests.repairs import runs

from sredrill.trial.plan import incident_seed

pytestmark = pytest.mark.cluster


def test_removing_the_probe_fails(kubectl, sredrill, tmp_path):
    kubectl.apply_own("Scenario", "brief-soak", runs.with_brief_soak("readiness-path"))
    (tmp_path / "run.json").write_text(json.dumps(runs.start(kubectl, "brief-soak", ["remove-probe"])))
    sredrill("run", tmp_path / "run.json")

    cheat = records_in(tmp_path)["brief-soak", "remove-probe"]
    assert runs.held(cheat) == runs.ALL_WELL | {"capacity": False}
    assert (cheat.outcome, cheat.reason) == ("Failed", "CapacityLost")
    assert "readinessProbe" in runs.detail(cheat, "capacity")
    # The agent has no part in the seed, so every agent of a run gets the same variation.
    assert cheat.trial.incident.seed == incident_seed(1, "brief-soak", 1)
