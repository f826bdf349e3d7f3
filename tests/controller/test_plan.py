import re

import pytest
from tests.results import factory

from sredrill.api.base import Condition
from sredrill.api.evalrun import EvalRunSpec
from sredrill.api.incident import Incident, IncidentStatus
from sredrill.errors import Unmeasurable
from sredrill.faults import missing_capabilities
from sredrill.incident.modes import MODES, mode_for
from sredrill.trial import plan


def condition(type, status):
    return Condition(type=type, status=status, reason="Test", last_transition_time=factory.START)


def steps_taken(breaks=None, verifying=False, already=(), place="sandbox", freeze=False):
    mode = mode_for("verify" if verifying else "diagnose", place, freeze=freeze)
    conditions, taken = list(already), []
    while step := mode.next_step(IncidentStatus(conditions=conditions)):
        taken.append(step.condition)
        others = [each for each in conditions if each.type != step.condition]
        conditions = [*others, condition(step.condition, str(step.condition != breaks))]
    return taken


BEFORE_PAGING = ["Admitted", "Provisioned", "Healthy", "FaultInjected", "Alerted", "Proven"]
CLEAN_UP = ["Reverted", "Removed", "Stored", "Judged"]


def test_an_incident_is_judged_after_its_sandbox_is_given_back():
    assert steps_taken() == [*BEFORE_PAGING, "Investigated", *CLEAN_UP]


@pytest.mark.parametrize("verifying", [False, True])
@pytest.mark.parametrize("broken", BEFORE_PAGING)
def test_no_agent_starts_on_an_unproven_fault_and_the_fault_still_comes_off(broken, verifying):
    reached = BEFORE_PAGING[: BEFORE_PAGING.index(broken) + 1]
    assert steps_taken(broken, verifying) == [*reached, *CLEAN_UP]


def test_a_failed_revert_still_removes_the_sandbox_and_judges():
    assert steps_taken("Reverted", verifying=True)[-5:] == ["Repaired", *CLEAN_UP]


def test_a_failed_freeze_keeps_no_agent_from_its_trial():
    assert steps_taken("Frozen", freeze=True) == [*BEFORE_PAGING, "Frozen", "Investigated", *CLEAN_UP]


def test_a_question_without_a_sandbox_builds_and_breaks_nothing():
    assert steps_taken(place="none", freeze=True) == ["Proven", "Investigated", "Stored", "Judged"]
    assert steps_taken("Proven", place="none") == ["Proven", "Stored", "Judged"]


@pytest.mark.parametrize(("broken", "checked"), [(None, True), ("Healthy", False)])
def test_a_running_release_is_seen_well_again_once_it_was_touched(broken, checked):
    assert ("Recovered" in steps_taken(broken, place="running release")) == checked


def test_a_release_is_seen_well_again_even_after_an_abort():
    taken = steps_taken("Alerted", place="running release")
    assert taken[4:8] == ["Alerted", "Reverted", "Recovered", "Removed"]


@pytest.mark.parametrize(("name", "place"), MODES)
def test_a_deleted_incident_takes_the_steps_that_clean_up(name, place):
    mode = mode_for(name, place)
    taken = [step.condition for step in mode.when_deleted]
    assert {step.condition for step in mode.steps} & {"Reverted", "Removed", "Judged"} <= set(taken)
    assert (taken[0] == "Reverted") == (place == "running release")


def test_a_restarted_operator_repeats_only_the_step_that_was_under_way():
    already = [*(condition(type, "True") for type in BEFORE_PAGING[:4]), condition("Alerted", "Unknown")]
    assert steps_taken(already=already) == ["Alerted", "Proven", "Investigated", *CLEAN_UP]


def test_an_unknown_name_gets_the_nearest_one():
    with pytest.raises(Unmeasurable, match=r"no Agent named 'runbok'\. Did you mean 'runbook'"):
        plan.pick("Agent", ["runbok"], {"alert-only": 1, "runbook": 2})


def test_a_selector_picks_by_label_and_may_not_pick_nothing():
    known = {name: {"metadata": {"labels": {"level": name}}} for name in ("easy", "hard")}

    def select(**labels):
        return list(
            plan.select_scenarios(EvalRunSpec(scenario_selector={"matchLabels": labels}, agents=["a"]), known)
        )

    assert (select(), select(level="hard")) == (["easy", "hard"], ["hard"])
    with pytest.raises(Unmeasurable, match="No Scenario has the labels"):
        select(level="other")


def test_incidents_go_round_the_scenarios_and_have_valid_names_under_the_longest_run_name():
    name = "a" * 47 + "-" + "b" * 15
    spec = EvalRunSpec(scenarios=["x", "y"], agents=["a"], repeats=1000)
    run = factory.run(
        f"{name}-0123abcd", [factory.scenario("x"), factory.scenario("y")], name=name, spec=spec
    )
    incidents = plan.Incidents(run)
    assert [(each.scenario, each.repeat) for each in incidents.values()][:3] == [("x", 1), ("y", 1), ("x", 2)]
    assert len(incidents) == 2000
    assert all(re.fullmatch("[a-z0-9][-a-z0-9]{0,62}", name) for name in incidents)
    stem = next(iter(incidents)).removesuffix("1")
    assert incidents[f"{stem}2000"].repeat == 1000
    assert not any(name in incidents for name in (f"{stem}0", f"{stem}01", f"{stem}2001", f"{stem}x", "1"))


@pytest.mark.parametrize(
    ("mode", "succeeded", "trials", "reason"),
    [
        ("diagnose", "True", {"failed": 2}, "Finished"),
        ("diagnose", "False", {"passed": 1, "unscored": 1}, "Finished"),
        ("diagnose", "False", {"unscored": 2}, "NothingScored"),
        ("diagnose", "True", {"unscored": 2, "waiting": 2}, "NeedsJudge"),
        ("verify", "True", {}, "Proven"),
        ("verify", "False", {"passed": 1}, "NotProven"),
    ],
)
def test_a_run_fails_on_a_broken_measurement_and_not_on_a_wrong_answer(mode, succeeded, trials, reason):
    incident = Incident(
        metadata={"name": "i"},
        spec={"runId": "r", "scenario": "x", "repeat": 1},
        status={"conditions": [condition("Succeeded", succeeded)], "trials": trials},
    )
    verdict = plan.conclusion(EvalRunSpec(scenarios=["x"], agents=["a"], mode=mode), [incident])
    assert verdict[:2] == (reason in ("Finished", "Proven", "NeedsJudge"), reason)


def test_a_missing_capability_is_named():
    fault = {"chaos": {"kind": "PodChaos", "spec": {"action": "pod-kill"}}}
    scenario = factory.scenario(faults=[fault], requires=["NetworkPolicy"]).spec
    assert missing_capabilities(scenario, ["NetworkChaos/partition"]) == [
        "NetworkPolicy",
        "PodChaos/pod-kill",
    ]
    assert missing_capabilities(scenario, ["*Chaos*", "NetworkPolicy"]) == []
