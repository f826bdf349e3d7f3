"""A player takes a live incident, and repairs one."""

import pytest
from tests.play.player import Player
from tests.repairs import runs

pytestmark = pytest.mark.cluster


@pytest.fixture
def player(cluster, tmp_path):
    return Player(tmp_path, cluster.env())


def left_of(kubectl, name):
    found = kubectl("get", "evalruns,agents,judgepanels,secrets", "--namespace=sredrill", "-oyaml")
    return [line for line in found.splitlines() if line.endswith(name)]


def test_a_player_repairs_an_incident_blind_and_nothing_is_left(player, kubectl):
    spec = runs.with_brief_soak("readiness-path")
    kubectl.apply_own("Scenario", "played-soak", spec)
    with player.playing("played-soak", "--repair", "--name=mender") as process:
        page = player.oncall("page")
        rows = [line.split() for line in player.oncall("kubectl", "get", "deployments").splitlines()]
        (broken,) = [row[0] for row in rows if row[1].startswith("0/")]
        seen = player.in_sight()
        assert not [each for each in ("played-soak", spec["title"], spec["canary"]) if each in seen]
        player.oncall("call", "rollback_deployment", f"name={broken}")
        player.oncall("kubectl", "rollout", "status", f"deployment/{broken}")
        assert player.oncall("answer", given="I rolled it back.").startswith("Received.")
        player.oncall("answer", given="And more.", exit_code=1)
        assert process.wait() == 0, player.log
    [record] = player.records
    trial = record.trial
    assert all(runs.held(record).values()), trial.repair.grade
    assert (record.outcome, record.verdicts, trial.repair.grade.collateral) == ("Passed", [], [])
    assert trial.repair.grade.seconds_to_recovery > 0
    assert trial.repair.observed.audit_after.checked > 10
    assert trial.prompt == page and trial.response.by_hand and trial.response.answer == "I rolled it back."
    assert [change.name for change in trial.changes] == trial.repair.observed.restarted == [broken]
    assert "/readyz" in trial.changes[0].diff
    assert not left_of(kubectl, "mender")


def test_a_killed_play_takes_its_incident_away(player, kubectl, shortener):
    def incidents():
        found = kubectl.get("incidents", "--namespace=sredrill")["items"]
        return [each for each in found if each["spec"]["scenario"] == "shortener-target-port"]

    with player.playing("shortener-target-port", "--name=quitter", "--judge-later") as process:
        kubectl.until(lambda: any(each.get("status", {}).get("sandbox") for each in incidents()))
        sandbox = incidents()[0]["status"]["sandbox"]
        process.kill()
    kubectl.until(lambda: not left_of(kubectl, "quitter") and not incidents())
    kubectl.until(lambda: not kubectl("get", "namespace", sandbox, "--ignore-not-found"))
