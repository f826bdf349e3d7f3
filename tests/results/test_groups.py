"""What is kept apart, and where a trial with no verdict or no version belongs."""

from datetime import timedelta

import pytest
from tests.results import factory

from sredrill.agents.prompt import Page, write_prompt
from sredrill.api.agent import Agent
from sredrill.api.record import Unscored

FINDINGS, PHRASES, PANEL = ({"judged_by": kind} for kind in ("findings", "phrases", "panel"))
MODELS = {
    "metadata": {"name": "p"},
    "spec": {"judges": [{"provider": "openai-compatible", "model": "m", "baseUrl": "http://127.0.0.1:9"}]},
}


def crash(store, version=None, **fields):
    factory.add(store, None, response=factory.response("", ending="crashed", agent_version=version), **fields)


def answer(store, version, outcome="Passed", **fields):
    factory.add(store, outcome, response=factory.response(agent_version=version), **fields)


def defined(store, run_id, repeats=1, **spec):
    command = {"image": "agent:latest", "argv": ["agent"]}
    agent = Agent.model_validate({"metadata": {"name": "runbook"}, "spec": {"command": command, **spec}})
    plan = factory.plan(repeats)
    store.write_run(factory.run(run_id, spec=plan, agents={"runbook": agent}, capabilities=["NetworkPolicy"]))


@pytest.fixture
def counts(compared, sredrill, tmp_path):
    """Passed, wrong, crashed and unscored by section and entrant. The CSV export must give the same."""

    def of(source):
        first = compared(source)
        return {
            (section["title"], agent["name"]): tuple(
                agent[n] for n in ("passed", "wrong", "crashed", "unscored")
            )
            for section in [first, *first["apart"]]
            for agent in section["agents"]
        }

    def both(source, exported=True):
        assert sredrill("report", source, "--to", tmp_path / "trials.csv").code == 0
        assert not exported or of(tmp_path / "trials.csv") == of(source)
        return of(source)

    return both


def test_live_and_replayed_trials_are_kept_apart(store, counts, sredrill, tmp_path):
    factory.add(store, "Failed", run_id="live")
    factory.add(store, run_id="replay", incident=factory.incident(replay={"file": "a" * 64}))
    store.write_run(factory.run("killed", namespace=""))
    factory.add_runs(store)
    assert counts(store.location) == {
        ("Diagnosis, live", "runbook"): (0, 1, 0, 0),
        ("Diagnosis, replayed", "runbook"): (1, 0, 0, 1),
    }
    assert "Diagnosis, live: 0%" in sredrill("gate", store.location, "--floor", "40%").out
    done = sredrill("gate", f"{store.location}/runs/live", "--baseline", f"{store.location}/runs/replay")
    assert done.code == 2 and "(Diagnosis, live) were not measured as the baseline was" in done.err
    assert sredrill("report", store.location, "--to", tmp_path / "report").code == 0
    assert "Replayed, with no live" in (tmp_path / "report/pages/diagnosis-replayed.html").read_text()


def test_kinds_of_judge_are_kept_apart_and_each_keeps_its_crashes(store, counts):
    for run_id, judged in (("code", FINDINGS), ("models", PANEL), ("old", None)):
        factory.add(store, judged=judged, run_id=run_id)
        crash(store, run_id=run_id, of=factory.scenario("hard"))
    factory.add(store, None, run_id="code", repeat=2, unscored=Unscored(reason="NoRoom", message=""))
    assert counts(store.location) == {
        ("Diagnosis, by a panel", "runbook"): (1, 0, 1, 0),
        ("Diagnosis, by exact findings", "runbook"): (1, 0, 1, 1),
        ("Diagnosis, by the retired rules judge", "runbook"): (1, 0, 1, 0),
    }


def test_a_run_of_nothing_but_crashes_goes_with_the_judge_that_it_planned(store, counts):
    factory.add(store, judged=FINDINGS, run_id="code")
    factory.add(store, judged=PANEL, run_id="models")
    for run_id, panel, crashes in (("bad", {}, 1), ("worse", {"panel": MODELS}, 2)):
        store.write_run(factory.run(run_id, **panel))
        for repeat in range(1, crashes + 1):
            crash(store, run_id=run_id, repeat=repeat)
    assert list(counts(store.location, exported=False).values()) == [(1, 0, 2, 0), (1, 0, 1, 0)]


def test_crashes_follow_their_run_when_a_panel_rescores_it(store, counts):
    trial = factory.add(store, judged=FINDINGS)
    crash(store, repeat=2)
    store.write_verdict(trial, factory.verdict(rescore_reason="Models", **PANEL))
    factory.add(store, judged=FINDINGS, run_id="other")
    factory.add_runs(store)
    assert counts(store.location)["Diagnosis, by a panel", "runbook"] == (1, 0, 1, 0)


def test_findings_and_phrases_are_one_comparison_unless_they_judged_the_same_scenario(
    store, compared, counts
):
    factory.add(store, judged=FINDINGS)
    factory.add(store, judged=PHRASES | {"panel_digest": "other"}, of=factory.scenario("mine"))
    crash(store, repeat=2)
    factory.add_runs(store)
    assert counts(store.location) == {("Diagnosis", "runbook"): (2, 0, 1, 0)}
    result = compared(store.location)
    assert (result["judgedBy"], result["warnings"]) == (["findings", "phrases"], [])

    factory.add(store, judged=PHRASES, run_id="run-2")
    assert counts(store.location) == {
        ("Diagnosis, by exact findings", "runbook"): (1, 0, 1, 0),
        ("Diagnosis, by phrase check", "runbook"): (2, 0, 0, 0),
    }


def test_agents_that_were_shown_the_kinds_of_cause_stay_apart_under_one_panel(store, counts):
    hinted = {"prompt": write_prompt(Page("bank", [], asks_findings=True), {})}
    rescored = factory.add(store, "Failed", FINDINGS, **hinted)
    store.write_verdict(rescored, factory.verdict(rescore_reason="Models", **PANEL))
    crash(store, repeat=2, **hinted)
    assert counts(store.location) == {("Diagnosis", "runbook"): (1, 0, 1, 0)}

    factory.add(store, "Failed", PANEL, run_id="run-2", prompt=write_prompt(Page("bank", []), {}))
    assert counts(store.location) == {
        ("Diagnosis, by a panel", "runbook"): (0, 1, 0, 0),
        ("Diagnosis, by a panel, asked for findings", "runbook"): (1, 0, 1, 0),
    }


def test_rescoring_only_an_agents_failures_with_another_judge_makes_no_winner(store, compared):
    for number in range(8):
        for agent in "ab":
            scenario = factory.scenario(f"s{number}")
            factory.add(store, "Passed", FINDINGS, agent=agent, of=scenario)
            failure = factory.add(store, "Failed", FINDINGS, agent=agent, of=scenario, repeat=2)
            if agent == "a":
                store.write_verdict(failure, factory.verdict("Failed", rescore_reason="Models", **PANEL))
    [pair] = compared(store.location)["apart"][0]["pairs"]
    assert (pair["difference"], pair["winner"]) == (0.5, None)


def test_a_job_that_reports_a_version_and_once_does_not_has_not_changed(store, compared, counts):
    defined(store, "run-1", repeats=5)
    answer(store, "1.2")
    crash(store, "agent:latest", repeat=2)
    answer(store, "agent:latest", repeat=3)
    factory.add(store, None, repeat=4, response=None, unscored=Unscored(reason="NoRoom", message=""))
    defined(store, "run-2")
    crash(store, "agent:latest", run_id="run-2")
    assert counts(store.location) == {("Diagnosis", "runbook"): (2, 0, 2, 2)}
    assert not any("changed" in warning for warning in compared(store.location)["warnings"])


def test_versions_are_entrants_of_their_own_and_the_warning_says_what_changed(store, compared, counts):
    for day, (version, spec) in enumerate([("1.2", {}), ("1.3", {}), ("1.3", {"timeoutSeconds": 5})]):
        at = factory.START + timedelta(days=day)
        fields = {"run_id": f"run-{day}", "recorded_at": at, "agent_digest": "bb" if spec else "aa"}
        defined(store, fields["run_id"], repeats=3, **spec)
        answer(store, version, **fields)
        crash(store, "agent:latest", repeat=2, **fields)
    names = ["runbook@1.2", "runbook@1.3+aa", "runbook@1.3+bb"]
    assert counts(store.location) == {("Diagnosis", name): (1, 0, 1, 1) for name in names}
    result = compared(store.location)
    assert [pair["kind"] for pair in result["pairs"]] == ["agents"] * 3
    assert result["warnings"][0].startswith(
        "runbook changed its version (1.2 and 1.3) and its definition (timeoutSeconds)"
    )


@pytest.mark.parametrize("crashes", [False, True])
def test_a_baseline_of_other_versions_still_shows_a_drop(store, sredrill, crashes):
    for repeat in range(1, 9):
        answer(store, "0.9", "Failed", run_id="oldest", repeat=repeat, agent_digest="0")
        answer(store, "1.0", run_id="old", repeat=repeat, agent_digest="1")
        if crashes:
            crash(store, run_id="new", repeat=repeat, agent_digest="2")
        else:
            answer(store, "2.0", "Failed", run_id="new", repeat=repeat, agent_digest="2")
    factory.add_runs(store)
    for baseline in (f"{store.location}/runs/old", store.location):
        done = sredrill("gate", f"{store.location}/runs/new", "--baseline", baseline, "--agent", "runbook")
        assert done.code == 1 and "From 100%" in done.out and "a real drop" in done.out
    assert "as runbook@1.0" in done.out
