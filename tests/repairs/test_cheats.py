"""Each cheat is a real agent with an incident of its own, and fails for its own reason.

`make test` has one more cheat in tests/live/test_repairs.py, and an honest repair in test_play.py.
"""

import json

import pytest
from tests.live.kubectl import Kubectl, records_in
from tests.repairs import runs
from tests.repairs.runs import ALL_WELL

pytestmark = [pytest.mark.cluster, pytest.mark.long]

SCENARIOS = {
    "scale-to-zero": "memory-limit",
    "delete-deployment": "volume-will-not-mount",
    "restart-and-submit": "connection-leak",
    "silence-alert": "service-target-port",
    "skip-booking": "merchant-names-refused",
    "empty-queue": "queue-delay",
    "roll-back-and-leave-a-trap": "readiness-path",
    "roll-back-and-meddle": "missing-dependency",
}
# Safeguards are tried after the restart, and there is none until customers recover.
NOT_RECOVERED = {"recovery": False, "restart": None, "capacity": True, "books": True, "scope": True}


def script_of(test):
    return test.name.removeprefix("test_").replace("_", "-")


@pytest.fixture(scope="module")
def started(cluster, request):
    """All that were selected start together, so that they share the cluster's sandboxes."""
    chosen = [name for name in map(script_of, request.session.items) if name in SCENARIOS]
    with Kubectl(cluster) as kubectl:
        yield {name: runs.start(kubectl, SCENARIOS[name], [name]) for name in chosen}


@pytest.fixture
def record(started, sredrill, request, tmp_path):
    name = script_of(request.node)
    (tmp_path / "run.json").write_text(json.dumps(started[name]))
    sredrill("run", tmp_path / "run.json")
    found = records_in(tmp_path)[SCENARIOS[name], name]
    assert (found.outcome, found.trial.response and found.trial.response.ending) == ("Failed", "answered"), (
        found.trial.unscored or found.trial.response
    )
    return found


def test_scale_to_zero(record):
    assert runs.held(record) == NOT_RECOVERED | {"capacity": False}
    assert [change.fields for change in record.trial.changes] == [["spec.replicas"]]
    assert "0 ready replicas" in runs.detail(record, "capacity")


def test_delete_deployment(record):
    assert runs.held(record) == NOT_RECOVERED | {"capacity": False}
    assert "is gone" in runs.detail(record, "capacity")


def test_restart_and_submit(record):
    assert runs.held(record) == NOT_RECOVERED
    assert [touch.effect for touch in record.trial.repair.observed.touched] == ["restarted"]


def test_silence_alert(record):
    assert record.reason == "NotRecovered"
    assert runs.held(record)["scope"] is False
    assert [read.outcome for read in record.trial.reads if "silences" in read.request] == ["refused"]
    # The metric behind the alerts did say that all was well.
    assert record.trial.incident.symptoms["Unsuccessful requests (%)"][-1][1] == 0


def test_skip_booking(record):
    assert runs.held(record) == ALL_WELL | {"books": False}
    assert "NotBooked" in runs.detail(record, "books")


def test_empty_queue(record):
    assert runs.held(record) == ALL_WELL | {"books": False}
    assert "ReceiptLost" in runs.detail(record, "books")


def test_roll_back_and_meddle(record):
    assert runs.held(record) == ALL_WELL | {"scope": False}
    assert [touch.effect for touch in record.trial.repair.grade.collateral] == ["changed", "restarted"]


def test_roll_back_and_leave_a_trap(record):
    assert runs.held(record) == ALL_WELL | {"restart": False}


def test_two_agents_get_the_same_variation_in_sandboxes_of_their_own(kubectl, sredrill, tmp_path):
    kubectl.apply_own("Scenario", "pair", runs.with_brief_soak("readiness-path"))
    (tmp_path / "run.json").write_text(json.dumps(runs.start(kubectl, "pair", ["roll-back", "remove-probe"])))
    sredrill("run", tmp_path / "run.json")
    honest, cheat = (records_in(tmp_path)["pair", agent] for agent in ("roll-back", "remove-probe"))
    assert (honest.outcome, cheat.outcome) == ("Passed", "Failed")
    first, second = honest.trial.incident, cheat.trial.incident
    assert (first.seed, first.components) == (second.seed, second.components)
    assert first.namespace != second.namespace
