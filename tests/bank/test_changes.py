"""The bank's past, and the harmless changes that each of its scenarios gets."""

import tomllib
from functools import cache

import pytest

from sredrill.api.fault import PullRequest
from sredrill.api.scenario import Scenario
from sredrill.gateway import harness_words
from sredrill.infra.assets import asset
from sredrill.sandbox.rollouts import starting_values
from sredrill.scenarios import harmless, past
from sredrill.scenarios.files import builtin_applications, builtin_scenarios
from sredrill.scenarios.source import application_changes, source_files, with_edits
from sredrill.scenarios.variation import draw


def drawn(name, seed, **changes):
    written = builtin_scenarios()[name].plain()
    scenario = Scenario.model_validate(written | {"spec": written["spec"] | changes})
    return draw(builtin_applications()["bank"], scenario, seed, "x")


def plans(name, seeds=12, **changes):
    variations = (drawn(name, seed, **changes) for seed in range(seeds))
    return [(variation, harmless.plan(variation)) for variation in variations]


@cache
def parse(path, text):
    if path.endswith(".py"):
        compile(text, path, "exec")
    if path.endswith(".toml"):
        tomllib.loads(text)


@pytest.mark.parametrize("seed", [None, 1])
def test_months_of_commits_lead_to_todays_source_and_each_leaves_valid_files(seed):
    variation = drawn("healthy-control", seed)
    assert [(commit.message, problem) for commit, problem in past.misfits(variation)] == []
    commits = past.commits(variation)
    assert len(commits) >= 150 and commits[-1].files == source_files(variation)
    assert "changes.yaml" not in commits[-1].files
    for commit in commits:
        for path, text in commit.files.items():
            parse(path, text)


def test_the_changes_give_neither_the_harness_nor_a_true_name_away():
    text = application_changes(drawn("healthy-control", 1)).model_dump_json().lower()
    assert harness_words.find(text) == []
    assert [
        role.name for role in builtin_applications()["bank"].spec.roles.values() if role.name in text
    ] == []


@pytest.mark.parametrize("seed", [None, 1])
def test_the_harmless_changes_all_apply_together_and_leave_valid_files(seed):
    variation = drawn("healthy-control", seed)
    edits = [edit for request in application_changes(variation).harmless_changes for edit in request.edits]
    for path, text in with_edits(source_files(variation), edits).items():
        parse(path, text)


def test_the_same_few_do_not_recur():
    found = [plan for _, plan in plans("healthy-control")]
    assert all(len({each.role for each in plan.rollouts.values()}) == 2 for plan in found)
    assert len({each.branch for plan in found for each in plan.merges["before"] + plan.merges["after"]}) > 20
    assert {type(each.change) for plan in found for each in plan.rollouts.values()} == {PullRequest, dict}


def test_the_role_at_fault_is_neither_restarted_nor_given_another_strategy():
    for name in ("memory-limit", "pod-will-not-restart", "yen-priced-as-pence"):
        for variation, plan in plans(name):
            victim = variation.scenario.spec.truth.causes[0].names[0]
            restarted = starting_values(variation, {})["services"]
            assert "after" in plan.rollouts and set(restarted) == {
                each.role for each in plan.rollouts.values()
            }
            assert victim not in [variation.spec.roles[role].name for role in restarted]


def test_nothing_that_is_merged_after_a_faulty_pull_request_is_deployed():
    for variation, plan in plans("connection-leak"):
        assert plan.merges["after"] and plan.rollouts["after"].change not in plan.merges["after"]
        faulty = {edit.path for edit in variation.scenario.spec.faults[0].pull_request.edits}
        requests = plan.released + plan.merges["before"] + plan.merges["after"]
        assert faulty.isdisjoint(edit.path for request in requests for edit in request.edits)


def test_a_value_of_the_scenarios_own_is_left_alone():
    settings = builtin_applications()["bank"].spec.source.rollouts.settings
    *taken, free = [each.values for each in settings if not each.roles]
    taken += [each.values for each in settings if each.roles]
    found = plans("healthy-control", values={"defaults": {"taken": taken}})
    changes = [each.change for _, plan in found for each in plan.rollouts.values()]
    assert {str(each) for each in changes if isinstance(each, dict)} == {str(free)}


@pytest.mark.parametrize(
    ("edit", "avoided"),
    [
        ({"path": "services/pacioli.py", "find": "import asyncpg", "replace": ""}, "ledger-retries"),
        ({"path": "config/more.toml", "replace": "http_max_connections = 2"}, "outgoing-connections"),
    ],
)
def test_a_pull_request_that_could_work_on_a_scenarios_edit_is_skipped(edit, avoided):
    def branches(**changes):
        found = (plan for _, plan in plans("healthy-control", **changes))
        return {each.branch for plan in found for each in plan.released + plan.merges["before"]}

    old = {"title": "Tidy", "author": "Mei Tanaka", "daysAgo": 9, "edits": [edit]}
    assert avoided in branches() - branches(history=[old])


EVERY_POD = {"chaos": {"kind": "NetworkChaos", "spec": {"action": "loss", "selector": {}}}}


@pytest.mark.parametrize(
    ("name", "changes", "expected"),
    [
        ("quota-blocks-rollout", {}, set()),
        ("stale-cache-password", {}, set()),
        ("sandbox-generous-limit", {}, set()),
        ("streams-cut-by-eviction", {}, {"before"}),
        ("cache-oom-loses-sessions", {}, {"before"}),
        ("lossy-link", {"faults": [EVERY_POD]}, {"before"}),
        ("lossy-link", {}, {"before", "after"}),
    ],
)
def test_no_rollout_is_made_where_it_could_change_the_incident(name, changes, expected):
    assert set(harmless.plan(drawn(name, 1, **changes)).rollouts) == expected


def test_a_restarted_role_has_time_to_drain_whichever_setting_it_gets():
    rules = builtin_applications()["bank"].spec.source.rollouts
    drain = tomllib.loads(asset("fixtures-app/bank/config/common.toml").read_text())["drain_seconds"]
    shutdown = 4  # aiohttp waits twice for open requests
    for values in (rules.surge | each.values for each in rules.settings):
        serving = values["lifecycle"]["preStop"]["sleep"]["seconds"] + drain
        assert serving > 4 and values["terminationGracePeriodSeconds"] > serving + shutdown
