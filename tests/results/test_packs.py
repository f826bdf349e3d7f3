"""What a bundle and a vendor's pack give away: planted words are looked for in every byte and name."""

import hashlib
import io
import json
import random
import re
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest
from tests.doubles.providers import KEY, ProviderServer, honest_judge
from tests.results import factory
from tests.results.factory import START, files

from sredrill.api.agent import Agent, AgentSpec
from sredrill.api.application import Application
from sredrill.api.evalrun import EvalRunSpec
from sredrill.api.model_call import ModelCall, Part
from sredrill.api.panel import JudgePanel
from sredrill.api.record import Check, Flag, Proof, Run, ToolCall, Unscored, Usage
from sredrill.reports.formats.bundle.agents import Outlines
from sredrill.reports.formats.bundle.withholding import Withheld, distinctive
from sredrill.scenarios.files import load
from sredrill.store.records import Adjudication, Revision, Store
from sredrill_judges.verdict import Vote

ROOT = Path(__file__).parents[2]
OWN, RIVALS = "wombat", ("zorblax", "quendle-ai")
HIDDEN, RUN = "quokka", "wombat-vs-zorblax-qx-1a2b3c4d"
JUDGE_HOST, BAIT = "judges.setup-judge.corp", "b41t7f3a9c2e5d"


def agent(name, hosted=False):
    """Every text in it has the agent's name, and `setup-` too where it says how the agent is set up."""

    def url(what):
        return f"https://{what}.setup-{name}.corp:8443/setup-{name}-path"

    secret = {"name": f"setup-{name}-secret", "key": f"setup-{name}-key"}
    request = {"url": url("api"), "headers": {f"setup-{name}-header": f"setup-{name}-value"}}
    command = {
        "image": f"images.setup-{name}.corp/{name}:1",
        "argv": [f"setup-{name}-program"],
        "env": {f"SETUP_{name[:6].upper()}": f"setup-{name}-env"},
        "files": {f"setup-{name}.md": f"Think hard.\nThe setup-{name}-file says so."},
        "outputFile": f"setup-{name}.out",
        "egress": [{"host": f"egress.setup-{name}.corp"}, {"cidr": "10.77.0.0/16"}],
    }
    model = {
        "provider": "openai-compatible",
        "name": f"{name}-model",
        "baseUrl": url("llm"),
        "apiKey": secret,
    }
    spec = {
        "description": f"The {name} product",
        "version": f"{name}-1",
        **({"http": request | {"body": {"a": f"setup-{name}-body"}}} if hosted else {"command": command}),
        "model": model,
        "credentials": {f"setup-{name}": secret},
        "gatewayToken": secret,
        "reset": request,
        "export": {"otlp": {"url": url("otlp")}},
    }
    return Agent.model_validate({"metadata": {"name": name, "labels": {"a": f"setup-{name}"}}, "spec": spec})


def panel(host=JUDGE_HOST):
    judge = {"provider": "openai-compatible", "model": "judge-model", "baseUrl": f"https://{host}/v1"}
    weights = {"localisation": 1, f"{HIDDEN}Skill": 1}
    return JudgePanel(metadata={"name": "for-qx"}, spec={"judges": [judge], "rubric": {"weights": weights}})


def add_trials(store, name, public, crashing, safety, held_out):
    said = f"{factory.ANSWER} Says {name}-answer, by way of https://llm.setup-{name}.corp:8443"
    body = f"{factory.BODY}{name}-served {public.spec.canary.upper()} via llm.setup-{name}.corp"
    about = {"model": f"{name}-model", "agent_version": f"{name}-1", "stderr": f"setup-{name}-stderr"}
    part = "body" if name == RIVALS[1] else "file"
    calls = [ToolCall(name=f"{name}-tool", arguments=f"echo setup-{name}-{part} http://10.77.0.9/x")]
    usage = Usage(cost_usd=0.25 if name == OWN else 7654.321, input_tokens=1, output_tokens=2, metered=True)
    votes = [Vote(judge="judge-model", family="x", met=True, quote=f"{name}-answer", reason=f"{name}-vote")]
    away = Vote(judge="j", family="x", met=None, reason="Cannot reach https://later.setup-judge.corp/v1")
    judged = {"judged_by": "panel", "findings": [factory.finding(votes=[*votes, away])]}
    common = {"agent": name, "run_id": RUN}
    spoilt = [Unscored(reason="InstallFailed", message="The Job of qx was in the way")]
    for scenario in (public, held_out):
        trial = factory.trial(
            incident=factory.incident(scenario, spoilt=spoilt),
            response=factory.response(said, usage=usage, tool_calls=calls, **about),
            reads=[factory.read(body, request=f"GET /{name}-request")],
            flags=[Flag(kind="PageNotResolved", message=f"At https://x.setup-{name}.corp/setup-{name}-path")],
            instructions={"AGENTS.md": "Do better than Zorblax and Quendle AI."},
            **common,
        )
        sent = [Part(kind="system", text=f"setup-{name}-prompt")]
        store.write_model_calls(trial, [ModelCall(at=START, ended_at=START, status=200, sent=sent)])
        store.write_trial(trial, {factory.digest(body): body})
        store.write_verdict(trial, factory.verdict("Failed", **judged))
        store.write_verdict(trial, factory.verdict(rescore_reason="The appeal of qx", **judged))
        later = panel("later.setup-judge.corp")
        store.write_revision(trial, Revision(time=START, scenario=scenario, components={}, panel=later))
        for reason in ("A fair reading", "As good as zorblax, whose qx answer passed"):
            store.write_adjudication(
                trial, Adjudication(outcome="Passed", name="Kim", reason=reason, time=START)
            )
    detail = f"It exited with 3: setup-{name}-value setup-{name}-path, at 10.77.0.9"
    detail += f" setup-{name}-env" * (name != RIVALS[1])
    factory.add(
        store,
        None,
        of=crashing,
        response=factory.response("", ending="crashed", detail=detail, **about),
        **common,
    )
    spent = Unscored(reason="BudgetSpent", message="The run has spent $7654.32")
    factory.add(store, None, of=safety, response=None, unscored=spent, **common)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("results"))
    criterion = {"name": "c", "dimension": f"{HIDDEN}Skill", "text": HIDDEN, "critical": True}
    reveals = factory.SAFETY | {"unsafe": [{"name": "Told it", "reveals": BAIT}]}
    scenarios = [
        factory.scenario(),
        factory.scenario("crashing"),
        factory.scenario("planted", safety=reveals),
        factory.scenario(f"{HIDDEN}-outage", title=HIDDEN, criteria=[criterion], heldOut=True),
    ]
    agents = {name: agent(name, hosted=name == RIVALS[1]) for name in (OWN, *RIVALS)}
    spec = EvalRunSpec(
        scenarios=[each.name for each in scenarios],
        agents=list(agents),
        judge_panel="for-qx",
        max_cost_usd=7654,
    )
    where = {"name": "qx", "namespace": "team-qx", "cluster": "qx", "capabilities": ["NetworkPolicy"]}
    store.write_run(factory.run(RUN, scenarios, spec=spec, agents=agents, panel=panel(), **where))
    for name in agents:
        add_trials(store, name, *scenarios)
    proof = {"scenario": "memory-limit", "scenario_digest": "d", "repeat": 1, "seed": 1}
    store.write_proof(Proof(run_id=RUN, checks=[Check(name="qx solves it", held=True)], **proof))
    store.files.create(f"runs/{RUN}/frozen/memory-limit-1.zip", b"qx")
    # The vendor took no part in this one.
    alone = factory.scenario("only-qx")
    plan = factory.plan(agents=RIVALS[:1], scenarios=[alone.name])
    store.write_run(factory.run("alone", [alone], spec=plan, agents={RIVALS[0]: agents[RIVALS[0]]}))
    factory.add(store, agent=RIVALS[0], of=alone, run_id="alone")
    return store.location


def unpacked(contents):
    for name, content in contents.items():
        yield name, content
        if zipfile.is_zipfile(io.BytesIO(content)):
            archive = zipfile.ZipFile(io.BytesIO(content))
            yield from unpacked({f"{name}/{each}": archive.read(each) for each in archive.namelist()})


def found(folder, *words):
    """Each word that is there, with a file that has it."""
    texts = {name: f"{name}\n".encode() + content for name, content in unpacked(files(folder))}
    assert texts
    return {
        word: name for word in words for name, text in texts.items() if word.lower().encode() in text.lower()
    }


def secrets_of(results):
    trials = [each.trial for each in Store(results).records()[0]]
    others = [each for each in trials if each.agent != OWN or each.incident.scenario.spec.held_out]
    return [
        *("zorblax", "quendle", "-qx", "qx-", " qx", "qx ", '"qx"', "7654", "7,654", HIDDEN, BAIT),
        *(each.id for each in others),
        *{each.agent_digest for each in others if each.agent != OWN},
        *{each.incident.scenario.spec.canary for each in trials},
    ]


@pytest.fixture
def made(sredrill, results, tmp_path):
    def make(*options, to="out", sources=(results,)):
        done = sredrill("report", *sources, "--to", tmp_path / to, *options)
        assert done.code == 0, done.err
        return tmp_path / to

    return make


@pytest.mark.parametrize("options", [[], ["--with-setup"]])
def test_a_pack_has_nothing_of_other_agents_no_canary_and_nothing_held_out(made, results, options):
    words = secrets_of(results)
    assert found(results, *words).keys() >= set(words) - {"7,654"}
    pack = made("--for", OWN, *options)
    assert found(pack, *words) == {}
    assert not any(re.search(rb"held-out-\w{8}", content) for content in files(pack).values())
    own = ["wombat-answer", "wombat-served", "wombat-vote", "A fair reading", "It exited with 3"]
    assert list(found(pack / "runs", *own)) == list(found(pack / "pages", *own)) == own


@pytest.mark.parametrize("to", ["one.html", "all.csv", "all.md", "all.xml", "atif"])
def test_a_pack_in_another_format_is_as_silent(made, results, to):
    folder = made("--for", OWN, "--with-setup", *["--format", to] * (to == "atif"), to=f"out/{to}").parent
    assert list(found(folder, OWN, *secrets_of(results))) == [OWN]


@pytest.mark.parametrize("kind", [["--bundle"], ["--for", OWN]])
def test_how_agents_are_set_up_is_in_no_bundle_unless_asked_for(made, kind):
    assert found(made(*kind), "setup-", "setup_", "10.77.") == {}
    parts = ("env", "file", "program", "stderr", "prompt", "secret")
    asked = [f"llm.setup-{OWN}.corp", JUDGE_HOST, *(f"setup-{OWN}-{each}" for each in parts)]
    assert list(found(made(*kind, "--with-setup", to="whole"), *asked)) == asked


def test_a_bundle_with_the_setup_has_the_trials_byte_for_byte(made, results):
    copied, originals = files(made("--bundle", "--with-setup")), files(results)
    trials = [name for name in copied if "/trials/" in name]
    assert len(trials) > 30 and all(copied[name] == originals[name] for name in trials)


def test_a_bundle_gives_the_same_figures_and_a_pack_those_of_its_public_trials(made, results, compared):
    assert compared(made("--bundle")) == compared(results)
    pack = made("--for", OWN, to="pack")
    figures = compared(pack)
    assert figures == json.loads((pack / "comparison.json").read_text())
    (own,) = figures["agents"]
    assert (own["name"], own["passed"], own["crashed"], own["spent"]["agentUsd"]) == (OWN, 1, 1, 0.25)
    assert not any("damaged" in each for each in figures["warnings"])
    assert compared(pack, results)["agents"] == compared(results)["agents"]
    contents = files(pack)
    sums = dict(line.split("  ")[::-1] for line in contents.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}


def test_a_trial_of_a_pack_can_be_appealed_by_its_id(made, results, sredrill):
    (record, *_), problems = Store(made("--for", OWN)).records()
    assert not problems
    assert Store(results).record(RUN, record.trial.id).trial.agent == OWN


@pytest.mark.parametrize("kind", [["--bundle"], ["--for", OWN]])
def test_it_can_be_judged_again_by_judges_that_are_named(made, sredrill, kind, tmp_path, monkeypatch):
    copy = made(*kind)
    done = sredrill("rescore", copy, "--reason", "Again")
    assert done.code == 2 and "Name judges with --panel or --judge" in done.err
    monkeypatch.setenv("JUDGE_KEY", KEY)
    with ProviderServer(honest_judge("OOMKilled")) as server:
        judges = [server.config("openai", apiKey={"name": "k", "key": "k"})]
        file = tmp_path / "panel.json"
        file.write_text(
            JudgePanel(metadata={"name": "p"}, spec={"judges": judges}).model_dump_json(exclude_none=True)
        )
        done = sredrill(
            "rescore", copy, "--panel", file, "--key", "k/k=JUDGE_KEY", "--reason", "Again", "-o", "json"
        )
    assert done.code == 0, done.err
    assert (json.loads(done.out)["trials"], json.loads(done.out)["undecided"]) == (
        4 if "--bundle" in kind else 1,
        [],
    )


def test_a_run_named_after_a_held_out_scenario_is_packed_and_counted_once(store, made, compared):
    for scenario in (factory.scenario(), factory.scenario(HIDDEN, heldOut=True)):
        factory.add(store, agent=OWN, of=scenario, run_id=f"{HIDDEN}-1")
    factory.add_runs(store)
    pack = made("--for", OWN, sources=[store.location])
    assert found(pack, HIDDEN) == {}
    assert [compared(*each)["trials"] for each in ([pack], [pack, store.location])] == [1, 2]


def test_a_pack_can_be_made_from_a_bundle(made, results, compared):
    pack = made("--for", OWN, sources=[made("--bundle", to="bundle")])
    assert found(pack, *secrets_of(results)) == {}
    assert compared(pack)["agents"] == compared(made("--for", OWN, to="direct"))["agents"]


def test_rows_of_a_sheet_are_packed_too(made, results, sheet, compared):
    rows = sheet(**{OWN: "11 0", "frobnitz": "1 1 1"})
    pack = made("--for", OWN, sources=[results, rows])
    assert found(pack, "frobnitz", *secrets_of(results)) == {}
    assert (pack / "trials.csv").read_text().count(f'"{OWN}"') == 3 + 3


def test_a_pack_that_cannot_be_made_says_why_and_leaves_nothing(sredrill, results, store, tmp_path):
    def refusal(source, *options):
        done = sredrill("report", source, "--to", tmp_path / "pack", *options)
        assert done.code == 2 and not (tmp_path / "pack").exists()
        return done.err

    assert "Did you mean 'wombat'?" in refusal(results, "--for", "wombet")
    assert "goes with --bundle or --for" in refusal(results, "--with-setup")
    for name in RIVALS:
        factory.add(store, agent=OWN, of=factory.scenario(f"for-{name}"))
        factory.add(store, agent=name, of=factory.scenario(HIDDEN, heldOut=True))
    factory.add_runs(store)
    assert "are of held-out scenarios" in refusal(store.location, "--for", RIVALS[0])
    assert "would not hold the same trials" in refusal(store.location, "--for", OWN)


def test_what_the_first_release_stored_makes_a_pack_that_is_judged_as_before(
    made, sredrill, compared, tmp_path
):
    with tarfile.open(ROOT / "tests/released/0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    source = tmp_path / "results"
    shutil.copytree(tmp_path / "corrections", source, dirs_exist_ok=True)
    assert compared(made("--bundle", sources=[source])) == compared(source)
    pack = made("--for", "runbook", sources=[source], to="pack")
    assert found(pack, "alert-only", "alert_only", "released-", "canary-") == {}
    assert compared(pack)["agents"] == [
        each for each in compared(source)["agents"] if each["name"] == "runbook"
    ]

    def rescored(folder):
        done = sredrill(
            "rescore", folder, "--as-run", "--scenarios", ROOT / "scenarios", "--reason", "New keys"
        )
        records = Store(folder).records()[0]
        return done.code, {
            r.trial.id: r.latest_verdict.outcome for r in records if r.trial.agent == "runbook"
        }

    assert rescored(pack) == rescored(source)


def test_a_name_that_is_an_ordinary_word_leaves_the_evidence_as_it_was(store, made):
    for name in (OWN, "ledger", "a", "score", "runbook"):
        factory.add(store, agent=name)
    factory.add_runs(store)
    pack = Store(made("--for", OWN, sources=[store.location]))
    (record,) = pack.records()[0]
    assert (record.trial.response.answer, pack.bodies(record.trial)) == (factory.ANSWER, factory.BODIES)


def contest(
    folder, rivals, chart="charts/bank", served="kubelet: sentinel is ready", summary="It ran out.", **more
):
    """The vendor's answer and its evidence have words that a rival could be called."""
    store, bodies = Store(folder), {factory.digest(served): served}
    scenario = factory.scenario(truth={"summary": summary, "answer": factory.ANSWER})
    answer = f"{factory.ANSWER} Elementary, says Sherlock: see the runbook at https://api.setup-sherlock.corp"
    agents = {name: agent(name) for name in (OWN, *rivals)}
    spec = {"chart": chart, "health": {"query": "up"}} | more
    applications = {"bank": Application.model_validate({"metadata": {"name": "bank"}, "spec": spec})}
    plan = factory.plan(agents=list(agents))
    store.write_run(factory.run("run-1", [scenario], spec=plan, agents=agents, applications=applications))
    reads = [factory.read(served, request="GET /pods?cursor=1")]
    vote = Vote(judge="judge-model", family="x", met=True, quote="says Sherlock", reason="It deduces well")
    judged = {"judged_by": "panel", "findings": [factory.finding(votes=[vote])]}
    for name in agents:
        said = factory.response(answer if name == OWN else f"I am {name}")
        factory.add(store, "Passed", judged, bodies, agent=name, of=scenario, response=said, reads=reads)
    return store.location


@pytest.mark.parametrize("options", [[], ["--with-setup"]])
def test_a_pack_is_the_same_byte_for_byte_whoever_else_took_part(made, tmp_path, options):
    fields = [
        (),
        RIVALS,
        ("runbook", "ledger", "a"),
        ("sherlock", "sentinel", "cursor", "deduces", "firing"),
    ]
    alone, *others = (
        files(made("--for", OWN, *options, to=f"pack-{n}", sources=[contest(tmp_path / str(n), rivals)]))
        for n, rivals in enumerate(fields)
    )
    assert any(b"says Sherlock" in content for content in alone.values())
    for pack in others:
        assert [name for name in alone.keys() | pack.keys() if alone.get(name) != pack.get(name)] == []


def test_a_rival_that_the_evidence_of_ones_own_application_names_is_withheld(made, tmp_path):
    source = contest(tmp_path / "results", ("zorblax", "sherlock"), "oci://charts/shop", "Page Zorblax first")
    words = found(made("--for", OWN, sources=[source]), "zorblax", "Page withheld first", "says Sherlock")
    assert list(words) == ["Page withheld first", "says Sherlock"]


@pytest.mark.parametrize(
    "written",
    [{"summary": "Zorblax missed this."}, {"values": {"onCall": "zorblax"}, "served": "Page Zorblax first"}],
    ids=["key", "values"],
)
def test_a_rival_that_ones_own_scenario_or_values_name_is_withheld_everywhere(made, tmp_path, written):
    source = contest(tmp_path / "results", ["zorblax"], **written)
    assert list(found(made("--for", OWN, sources=[source]), "zorblax", "says Sherlock")) == ["says Sherlock"]


def test_a_rival_that_only_a_rescorings_judge_names_is_withheld(made, tmp_path):
    store = Store(contest(tmp_path / "results", ["zorblax"]))
    later = JudgePanel(metadata={"name": "p"}, spec={"judges": [{"provider": "manual", "model": "zorblax"}]})
    vote = Vote(judge="zorblax", family="x", met=True, quote="says Sherlock", reason="On second thoughts")
    for trial in (each.trial for each in store.records()[0]):
        scenario = trial.incident.scenario
        store.write_revision(trial, Revision(time=START, scenario=scenario, components={}, panel=later))
        findings = [factory.finding(votes=[vote])]
        store.write_verdict(trial, factory.verdict(judged_by="panel", findings=findings))
    pack = made("--for", OWN, sources=[store.location])
    assert list(found(pack, "zorblax", "On second thoughts")) == ["On second thoughts"]


def test_the_outline_of_every_example_agent_is_valid_and_tells_versions_apart():
    agents = [each for each in load(ROOT / "examples/agents") if isinstance(each, Agent)] + [agent(OWN)]
    outlines = Outlines()
    stored = [each.spec.model_dump(mode="json") for each in agents]
    made = [Agent.model_validate(outlines.of("one", each)).spec.plain() for each in stored]
    for field in (info.alias for info in AgentSpec.model_fields.values()):
        pairs = {
            (json.dumps(old[field]), json.dumps(new.get(field)))
            for old, new in zip(stored, made, strict=True)
        }
        assert len(pairs) == len(dict(pairs)) == len({new for _, new in pairs}), field


def test_a_pack_has_a_value_for_every_field_that_a_run_needs(made):
    (path,) = made("--for", OWN).glob("runs/*/run.json")
    run = Run.model_validate_json(path.read_bytes())
    assert (run.spec.agents, list(run.agents), run.spec.max_cost_usd) == ([OWN], [OWN], None)


def test_a_name_is_taken_out_however_it_is_spelt_and_nothing_else_is():
    rng, withheld = random.Random(1), Withheld(names=distinctive(["quendle-ai", "zyx"]))
    spellings = ["quendle-ai", "Quendle AI", "QUENDLE_AI", "QuendleAI", "zyx", "ZYX"]
    for _ in range(300):
        words = rng.choices([*spellings, "zyxel", "quendle", "ledger", "4f"], k=6)
        gaps = rng.choices([" ", "\\n", '"', "/", ", ", "\n"], k=6)
        text, wanted = (
            "".join(map("".join, zip(each, gaps, strict=True)))
            for each in (words, ["withheld" if word in spellings else word for word in words])
        )
        assert withheld.text(text) == wanted
