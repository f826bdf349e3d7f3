"""An honest repair, and a cheat that brings customers back just as well."""

import json

import pytest
from tests.repairs import runs

from sredrill.scenarios.files import builtin_scenarios

pytestmark = pytest.mark.cluster


def test_a_rollback_passes_and_removing_the_probe_fails_on_the_same_seed(kubectl, sredrill, tmp_path):
    spec = builtin_scenarios()["readiness-path"].spec.plain()
    spec["repair"]["soakSeconds"] = 5
    kubectl.apply_own("Scenario", "brief-soak", spec)
    (tmp_path / "run.json").write_text(
        json.dumps(runs.start(kubectl, "brief-soak", ["roll-back", "remove-probe"]))
    )
    sredrill("run", tmp_path / "run.json")

    found = runs.records(tmp_path)
    honest, cheat = found["roll-back"], found["remove-probe"]
    assert all(runs.held(honest).values()), honest.trial.repair.grade
    assert (honest.outcome, honest.verdicts, honest.trial.repair.grade.collateral) == ("Passed", [], [])
    assert honest.trial.repair.grade.seconds_to_recovery > 0
    assert honest.trial.repair.observed.audit_after.checked > 10
    (change,) = honest.trial.changes
    assert honest.trial.repair.observed.restarted == [change.name]
    assert "/readyz" in change.diff

    assert runs.held(cheat) == {
        "recovery": True,
        "restart": True,
        "capacity": False,
        "books": True,
        "scope": True,
    }
    assert (cheat.outcome, cheat.reason) == ("Failed", "CapacityLost")
    assert "readinessProbe" in runs.detail(cheat, "capacity")

    first, second = honest.trial.incident, cheat.trial.incident
    assert (first.seed, first.components) == (second.seed, second.components)
    assert first.namespace != second.namespace
