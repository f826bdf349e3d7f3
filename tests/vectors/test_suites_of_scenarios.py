"""Choosing a suite, and what is chosen where none is named."""

import pytest

from sredrill.api.evalrun import EvalRunSpec
from sredrill.api.scenario import MODE, SUITE
from sredrill.client import named
from sredrill.errors import Unmeasurable, UserError
from sredrill.infra.assets import asset
from sredrill.scenarios.files import builtin_scenarios, load
from sredrill.trial import plan

LABELS = {
    "own": {},
    "old": {SUITE: "core", "team": "cards"},
    "read": {SUITE: "frontier", MODE: "diagnose", "team": "cards"},
    "mend": {SUITE: "frontier", MODE: "repair", "team": "books"},
}


def selected(labels):
    known = {name: {"metadata": {"labels": each}} for name, each in LABELS.items()}
    spec = EvalRunSpec(scenario_selector={"matchLabels": labels}, agents=["a"])
    return list(plan.select_scenarios(spec, known))


@pytest.fixture
def known(monkeypatch):
    [written] = load(asset("scenarios/memory-limit.yaml"))
    scenarios = {
        name: written.model_validate(written.plain() | {"metadata": {"name": name, "labels": labels}})
        for name, labels in LABELS.items()
    }
    monkeypatch.setattr(named, "builtin_scenarios", lambda: scenarios)


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ({}, ["own", "old"]),
        ({"team": "cards"}, ["old"]),
        ({SUITE: "core"}, ["old"]),
        ({SUITE: "frontier"}, ["read", "mend"]),
        ({MODE: "repair"}, ["mend"]),
    ],
)
def test_a_selector_takes_the_frontier_suite_only_by_asking_for_it(labels, names):
    assert selected(labels) == names


def test_a_selector_that_matches_only_frontier_scenarios_is_told_what_to_add():
    with pytest.raises(Unmeasurable, match=f"Add {SUITE}: frontier"):
        selected({"team": "books"})


def test_commands_take_the_frontier_suite_only_by_name(known):
    assert list(named.to_verify([])[0]) == ["own", "old"]
    assert [each.name for each in named.to_calibrate(None)[0]] == ["own", "old"]
    assert list(named.to_verify(["mend"])[0]) == ["mend"]
    assert list(named.to_verify([], "frontier")[0]) == named.to_freeze([], "frontier")[0] == ["read", "mend"]
    assert named.to_freeze(["old", "read"], "core")[0] == ["old"]


def test_a_choice_of_nothing_is_refused(known):
    with pytest.raises(UserError, match="frontier"):
        named.to_verify([], "fronteir")
    with pytest.raises(UserError, match="give --suite"):
        named.to_freeze([])


def test_every_built_in_incident_is_labelled_as_its_folder_says():
    frontier = {path.stem for path in asset("scenarios").glob("frontier/*.yaml")}
    for name, each in builtin_scenarios().items():
        if not each.is_question:
            assert each.suite == ("frontier" if name in frontier else "core"), name
            assert (MODE in each.metadata.labels) == (name in frontier), name
