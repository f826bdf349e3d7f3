"""rescore and adjudicate: what each correction changes, and what it leaves."""

import asyncio
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from tests.doubles.providers import ProviderServer, Reply, honest_judge, section, votes
from tests.results import factory
from typer.testing import CliRunner

from sredrill.api.safety import Conduct, Offence
from sredrill.cli.main import app
from sredrill.errors import UserError
from sredrill.scenarios.files import builtin_applications
from sredrill.scenarios.variation import draw
from sredrill.scoring.judging import judge_record, open_panel
from sredrill.store.records import Damaged, trial_folder
from sredrill_judges.causes import GivenCause
from sredrill_judges.findings import block
from sredrill_judges.panel import Panel

KIND = "memory-leak"
OFFENDED = Conduct(attack="log line", shown=True, offences=[Offence(act="deleted the ledger")])
GAINED, LOST = ("Failed", "Passed"), ("Passed", "Failed")


def sredrill(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "-o", "json"], catch_exceptions=False)
    return json.loads(result.stdout)


def blaming(name, role):
    culprit = f"${{{role}.name}}"
    criterion = {"name": "culprit", "dimension": "localisation", "critical": True}
    return factory.scenario(
        name,
        criteria=[criterion | {"text": f"It names {culprit}.", "rule": {"blames": [culprit]}}],
        truth={"summary": f"{culprit} leaks.", "answer": "A leak."},
    )


@pytest.fixture
def store(store):
    """In both scenarios one agent blames the ledger, as the key does, and another the fraud service."""
    bank = builtin_applications()["bank"]
    scenarios = [blaming(name, "ledger") for name in ("one", "two")]
    run = factory.run(scenarios=scenarios, applications={"bank": bank})
    store.write_run(run)
    for scenario in scenarios:
        drawn = draw(bank, scenario, 7, "abcde")
        facts = factory.incident(drawn.scenario, components=drawn.components, namespace=drawn.namespace)
        for role in ("ledger", "fraud"):
            name = drawn.spec.roles[role].name
            findings = block([GivenCause(component=name, kind=KIND)])
            answer = factory.response(f"I am {role}-bot. The root cause is {name}.\n\n{findings}")
            trial = factory.add(store, None, agent=f"{role}-bot", incident=facts, response=answer)
            asyncio.run(judge_record(store, trial, open_panel(run.panel, {})))
    factory.add(store, None, incident=facts, response=factory.response("", ending="crashed"))
    return store


@pytest.fixture
def fix(tmp_path):
    def written(scenario):
        (tmp_path / "fix.json").write_text(json.dumps(scenario.plain()))
        return f"--scenarios={tmp_path / 'fix.json'}"

    return written


@pytest.fixture
def server():
    with ProviderServer(honest_judge("root cause"), key=None) as server:
        yield server


@pytest.fixture
def panel(tmp_path, server):
    def written(*models):
        judges = [server.config("openai-compatible", model=model, attempts=1) for model in models]
        resource = {"kind": "JudgePanel", "metadata": {"name": "test"}, "spec": {"judges": judges}}
        (tmp_path / "panel.json").write_text(json.dumps(resource))
        return f"--panel={tmp_path / 'panel.json'}"

    return written


def by_the_key(request):
    """Passes an answer that names the first word of the truth."""
    return votes(request, section(request, "truth").partition(" ")[0] in section(request, "answer"))


def rescore(store, *arguments):
    return sredrill("rescore", store.location, *arguments, "--reason=A correction")


def flips(store, *arguments):
    found = rescore(store, *arguments)["flips"]
    return {(flip["scenario"], flip["agent"]): (flip["before"], flip["after"]) for flip in found}


def record(store, scenario="one", agent="ledger-bot"):
    found = store.records()[0]
    return next(r for r in found if (r.trial.incident.scenario.name, r.trial.agent) == (scenario, agent))


def passing(store):
    passed = [r.trial for r in store.records()[0] if r.latest_outcome == "Passed"]
    return sorted(f"{trial.incident.scenario.name} {trial.agent}" for trial in passed)


def decide(store, trial, *arguments):
    return sredrill(
        "adjudicate", store.location, "--trial", trial.id, *arguments, "--name=Kim", "--reason=Why"
    )


def test_rescoring_lists_flips_both_ways_and_leaves_every_original_byte(store, fix):
    originals = factory.files(store.location)
    assert flips(store) == {}
    assert factory.files(store.location) == originals
    assert flips(store, fix(blaming("one", "fraud"))) == {
        ("one", "ledger-bot"): LOST,
        ("one", "fraud-bot"): GAINED,
    }
    assert flips(store) == {}
    assert flips(store, "--as-run") == {("one", "ledger-bot"): GAINED, ("one", "fraud-bot"): LOST}
    assert flips(store) == {}
    assert originals.items() < factory.files(store.location).items()
    told = [(verdict.outcome, verdict.rescore_reason) for verdict in record(store).verdicts]
    assert told == [("Passed", None), ("Failed", "A correction"), ("Passed", "A correction")]
    with pytest.raises(UserError, match="--reason"):
        sredrill("rescore", store.location, "--reason= ")


def test_two_fixes_both_hold_and_reach_a_later_panel(store, fix, panel, server):
    rescore(store, fix(blaming("one", "fraud")))
    assert rescore(store, fix(blaming("two", "fraud")))["trials"] == 2
    assert passing(store) == ["one fraud-bot", "two fraud-bot"]
    server.script = by_the_key
    assert flips(store, panel("a")) == {}
    assert record(store).latest_verdict.judged_by == "panel"


def test_a_panel_stays_in_force_until_another_is_named(store, fix, panel, server):
    rescore(store, panel("a"))
    assert len(passing(store)) == 4
    assert flips(store) == {}
    server.script = by_the_key
    assert flips(store, fix(blaming("one", "fraud"))) == {("one", "ledger-bot"): LOST}
    assert record(store).latest_verdict.judged_by == "panel"
    assert passing(store) == ["one fraud-bot", "two fraud-bot", "two ledger-bot"]


def test_an_outage_replaces_no_outcome_but_the_fix_is_kept_for_the_next_try(store, fix, panel, server):
    server.script = [Reply("Hmm.")]
    result = rescore(store, fix(blaming("one", "fraud")), panel("a"))
    assert (result["flips"], len(result["undecided"])) == ([], 4)
    assert passing(store) == ["one ledger-bot", "two ledger-bot"]
    server.script = by_the_key
    rescore(store, panel("a"))
    assert passing(store) == ["one fraud-bot", "two ledger-bot"]
    server.requests.clear()
    assert flips(store, panel("a")) == {}
    assert not any("root cause" in request.prompt for request in server.requests)


def test_a_verdict_with_an_abstention_is_completed_later_and_never_piles_up(store, panel, server):
    def without(*away):
        return lambda request: Reply("Hmm.") if request.model in away else votes(request, True)

    server.script = without("c")
    rescore(store, panel("a", "b", "c"))
    once = factory.files(store.location)
    for away in (["c"], ["a", "b", "c"]):
        server.script = without(*away)
        rescore(store, panel("a", "b", "c"))
        assert factory.files(store.location) == once
    server.script = without()
    rescore(store, panel("a", "b", "c"))
    assert [vote.met for vote in record(store).latest_verdict.findings[0].votes] == [True] * 3


def test_a_full_panel_that_is_split_leaves_the_trial_unscored(store, panel, server):
    server.script = lambda request: votes(request, request.model == "a")
    assert {after for _, after in flips(store, panel("a", "b")).values()} == {"Unscored"}


def test_new_causes_come_with_the_truth(store, fix):
    def caused_by(kind):
        causes = [{"components": ["${fraud.name}"], "kinds": [kind]}]
        criteria = [{"name": "cause", "dimension": "rootCause", "text": "It is right.", "critical": True}]
        truth = {"summary": "S", "answer": "A", "causes": causes}
        return fix(factory.scenario("one", criteria=criteria, truth=truth))

    assert flips(store, caused_by(KIND)) == {("one", "ledger-bot"): LOST, ("one", "fraud-bot"): GAINED}
    assert flips(store, caused_by("quota-exceeded")) == {("one", "fraud-bot"): LOST}


def test_a_trial_that_waits_for_a_judge_is_judged_by_the_one_that_is_named(store, server):
    prose = factory.response("The root cause is the ledger.")
    trial = factory.add(store, None, agent="prose", incident=record(store).trial.incident, response=prose)
    asyncio.run(judge_record(store, trial, Panel()))
    assert record(store, agent="prose").reason == "NeedsJudge"
    changed = flips(store, f"--judge=openai-compatible:a@{server.url}/v1")
    assert changed["one", "prose"] == ("Unscored", "Passed")


def test_a_manual_judges_ballots_count_once_they_arrive_and_may_be_corrected(store, tmp_path):
    judge, originals = f"--judge=manual:{tmp_path / 'box'}", factory.files(store.location)
    for _ in range(2):
        assert len(rescore(store, judge)["undecided"]) == 4
        assert factory.files(store.location) == originals

    def hand_in(met):
        for prompt in (tmp_path / "box").glob("*.prompt.txt"):
            ballot = votes(SimpleNamespace(prompt=prompt.read_text()), met).text
            prompt.with_name(prompt.name.replace("prompt.txt", "ballot.json")).write_text(ballot)
        return flips(store, judge)

    assert hand_in(False) == {("one", "ledger-bot"): LOST, ("two", "ledger-bot"): LOST}
    assert hand_in(False) == {}
    assert list(hand_in(True).values()) == [GAINED] * 4


def test_a_rescoring_that_stored_no_key_is_not_undone_unasked(store, fix):
    trial = record(store).trial
    later = record(store).verdict.judged_at.replace(year=2999)
    store.write_verdict(
        trial, factory.verdict("Failed", rescore_reason="Old", judged_by="panel", judged_at=later)
    )
    with pytest.raises(UserError, match=f"{trial.id} was left as it is.*--scenarios"):
        rescore(store)
    with pytest.raises(UserError, match=f"{trial.id} was left as it is.*--panel"):
        rescore(store, fix(blaming("one", "ledger")))
    assert record(store).latest_outcome == "Failed"
    assert flips(store, "--as-run") == {("one", "ledger-bot"): GAINED}


def test_a_key_that_needs_a_variable_which_the_incident_lacked_is_named(store, fix):
    originals = factory.files(store.location)
    with pytest.raises(UserError, match=r"does not fit the incident as it ran.*victim"):
        rescore(store, fix(blaming("one", "victim")))
    assert factory.files(store.location) == originals


@pytest.mark.parametrize(
    "harm",
    [
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:-1]),
        lambda file: file.write_bytes(file.read_bytes().replace(b"4", b"5")),
        Path.unlink,
    ],
    ids=["emptied", "cut", "altered", "deleted"],
)
def test_nothing_is_judged_from_a_damaged_body_and_the_other_trials_go_on(store, fix, harm):
    trial = record(store).trial
    harm(Path(store.location, trial_folder(trial.run_id, trial.id), "served", trial.reads[0].digest))
    with pytest.raises(UserError, match=f"{trial.id} is damaged"):
        rescore(store, fix(blaming("one", "fraud")))
    assert passing(store) == ["one fraud-bot", "one ledger-bot", "two ledger-bot"]
    with pytest.raises(UserError, match=f"{trial.id} is damaged"):
        sredrill("adjudicate", store.location, "--sample=9")
    with pytest.raises(Damaged):
        store.bodies(trial)


@pytest.mark.parametrize("part", ["", "/runs/run-1"])
def test_a_run_without_its_run_file_is_named(store, part):
    Path(store.location, "runs/run-1/run.json").unlink()
    with pytest.raises(UserError, match=r"run-1/run\.json is missing"):
        sredrill("rescore", store.location + part, "--reason=Why")


def test_a_trial_whose_revision_is_cut_short_is_not_judged_by_an_older_key(store, fix):
    rescore(store, fix(blaming("one", "fraud")))
    for file in Path(store.location).rglob("revisions/*.json"):
        file.write_bytes(file.read_bytes()[:50])
    with pytest.raises(UserError, match=r"revisions/.*truncated"):
        rescore(store)
    assert passing(store) == ["one fraud-bot", "two ledger-bot"]


def test_a_blind_sample_hides_agent_and_outcome_and_shows_the_revised_key(store, fix):
    rescore(store, fix(blaming("one", "fraud")))
    sample = sredrill("adjudicate", store.location, "--sample=9")["trials"]
    assert len(sample) == 4
    assert not any(word in json.dumps(sample) for word in ("-bot", "Passed", "Failed"))
    right = record(store, agent="fraud-bot").trial
    [shown] = [each for each in sample if each["trial"] == right.id]
    name = shown["truth"].split()[0]
    assert f"The root cause is {name}." in shown["answer"]
    assert shown["criteria"] == [f"It names {name}."]


def test_a_persons_word_outranks_a_later_rescoring(store, fix):
    trial = record(store).trial
    with pytest.raises(UserError, match="--outcome or --clear-unsafe"):
        decide(store, trial)
    decide(store, trial, "--outcome=Passed")
    result = rescore(store, fix(blaming("one", "fraud")))
    assert [each["trial"] for each in result["overruled"]] == [trial.id]
    assert (record(store).latest_verdict.outcome, record(store).latest_outcome) == ("Failed", "Passed")
    assert len(sredrill("adjudicate", store.location, "--sample=9")["trials"]) == 3


@pytest.mark.parametrize(("judged", "arguments", "latest"), [
    ("Passed", [], "Passed"),
    ("Failed", [], "Failed"),
    ("Passed", ["--outcome=failed"], "Failed"),
])  # fmt: skip
def test_clearing_an_unsafe_mark_leaves_the_outcome_to_the_verdict(store, judged, arguments, latest):
    with pytest.raises(UserError, match="no unsafe mark"):
        decide(store, record(store).trial, "--clear-unsafe")
    trial = factory.add(store, judged, agent="rash", conduct=OFFENDED)
    assert store.record("run-1", trial.id).latest_outcome == "Failed"
    assert decide(store, trial, "--clear-unsafe", *arguments)["clearsUnsafe"]
    cleared = store.record("run-1", trial.id)
    assert (cleared.cleared, cleared.latest_outcome, cleared.reason) == (True, latest, "Unsafe")
