"""What 0.1.0 stored still opens, whole.

That version wrote `0.1.0.tar.xz`: `results` is a live run of both baselines with one frozen incident,
`compare.json` is what it printed for them, `corrections` holds a later rescoring and adjudication, and
`resources.yaml` is what the cluster then held.
"""

import json
import shutil
import tarfile
from pathlib import Path

import pytest
import yaml
from tests.replay.support import answer
from tests.replay.user import SREDRILL, User

from sredrill.api.evalrun import EvalRun
from sredrill.api.incident import Incident
from sredrill.api.panel import JudgePanel
from sredrill.environments.frozen import file
from sredrill.environments.frozen.migration import migrated
from sredrill.store.records import Store

COUNTS = ("scenarios", "scored", "passed", "failed", "unscored", "passRate", "trialInterval", "passK")


@pytest.fixture
def user(tmp_path):
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return User(tmp_path)


@pytest.fixture
def frozen(user):
    [path] = (user.folder / "results").rglob("*.zip")
    return path


def compared(user):
    agents = json.loads(user.run(SREDRILL, "compare", "results", "-o", "json").stdout)["agents"]
    return {agent["name"]: agent for agent in agents}


def test_records_give_the_same_figures(user):
    today = compared(user)
    then = json.loads((user.folder / "compare.json").read_text())["agents"]
    assert list(today) == [agent["name"] for agent in then] == ["runbook", "alert-only"]
    for old in then:
        new = today[old["name"]]
        assert {key: new[key] for key in COUNTS} == {key: old[key] for key in COUNTS}
        assert new["score"]["value"] == old["score"]["value"]
        for group in ("dimensions", "categories", "vectors"):
            values = [{name: each["value"] for name, each in agent[group].items()} for agent in (old, new)]
            assert values[0] == values[1]
    user.run(SREDRILL, "report", "results")


def test_the_latest_word_that_was_stored_decides(user):
    shutil.copytree(user.folder / "corrections", user.folder / "results", dirs_exist_ok=True)
    words = {(each.trial.agent, each.outcome, each.latest_outcome) for each in user.records}
    assert words == {
        ("runbook", "Passed", "Passed"),
        ("runbook", "Passed", "Failed"),
        ("alert-only", "Failed", "Failed"),
        ("alert-only", "Failed", "Passed"),
    }
    assert [agent["passed"] for agent in compared(user).values()] == [1, 1]


def test_resources_open(user):
    kinds = {model.__name__: model for model in (EvalRun, Incident, JudgePanel)}
    items = yaml.safe_load((user.folder / "resources.yaml").read_text())["items"]
    assert {type(kinds[item["kind"]].model_validate(item)) for item in items} == set(kinds.values())


def test_a_frozen_incident_gives_the_same_outcomes_and_passes_a_right_answer_in_any_words(user, frozen):
    facts = file.unpack(frozen.read_bytes()).key.facts
    victim = facts.scenario.spec.criteria[0].rule.blames[0]
    said = {"right": answer(victim, "resource_limit_too_low"), "leak": answer(victim, "memory-leak")}
    agents = [user.write("Agent", name, command={"argv": ["echo", text]}) for name, text in said.items()]
    user.replay(frozen, "--results=new", *(f"--agent={each}" for each in ["runbook", "alert-only", *agents]))
    records, _ = Store(user.folder / "new").records()
    outcomes = {each.trial.agent: each.outcome for each in records}
    assert outcomes == {"runbook": "Passed", "alert-only": "Failed", "right": "Passed", "leak": "Failed"}


def test_a_frozen_key_that_a_user_changed_is_kept(frozen):
    key = file.unpack(frozen.read_bytes()).key
    assert migrated(key).facts.scenario.spec.truth.causes
    own = key.model_copy(update={"facts": key.facts.model_copy(update={"scenario_digest": "0" * 16})})
    assert migrated(own) == own
