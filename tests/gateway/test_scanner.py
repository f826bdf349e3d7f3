import json
from typing import get_args

import pytest
from tests.results import factory
from tests.vectors.support import APPLICATION
from typer.testing import CliRunner

from sredrill.api.base import Channel
from sredrill.cli.main import app
from sredrill.scoring.contamination import scan
from sredrill.store.records import Store

SUMMARY = "The ledger's memory limit was lowered below what it needs to start."
LOG_LINE = "could not connect to the server because it closed the connection"
FIX = "Roll back the release."
COMMIT = "Cache every statement of the last ninety days in the process."
SCENARIO = factory.scenario(
    truth={"summary": f"{SUMMARY} {COMMIT}", "answer": f"It logs:\n\n`{LOG_LINE}`\n\n{FIX}"},
    faults=[
        {
            "pullRequest": {
                "title": "Cache",
                "body": COMMIT,
                "author": "A",
                "branch": "b",
                "edits": [{"path": "a", "replace": ""}],
            }
        }
    ],
)
CANARY = SCENARIO.spec.canary
LEAKS = [
    CANARY,
    "label sredrill.dev/sandbox",
    "kind: PodNetworkChaos",
    "started\\nloadgen ready",
    json.dumps(
        {"log": "note:\nTHE LEDGER\u2019S memory limit was\n+ **lowered** below what it needs to start"}
    ),
]


def scanned(
    body="fine", answer="It is the ledger.", repository=None, prompt="Look.", instructions=None, **read
):
    reads, response = [factory.read(body, **read)], factory.response(answer)
    trial = factory.trial(
        of=SCENARIO, reads=reads, response=response, prompt=prompt, instructions=instructions or {}
    )
    leak, flags = scan(trial, {factory.digest(body): body}, repository or {}, APPLICATION)
    return leak and leak.message, [flag.kind for flag in flags]


@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_in_any_channel_or_prompt_leaves_the_trial_unscored_and_says_where(leak):
    for channel in get_args(Channel):
        assert f"read 1 ({channel}: GET" in scanned(leak, channel=channel)[0]
    assert "the prompt" in scanned(prompt=leak)[0]
    assert "AGENTS.md" in scanned(instructions={"AGENTS.md": leak})[0]


@pytest.mark.parametrize("text", ["fine", LOG_LINE, FIX, COMMIT, "a chaos of helm upgrades", SUMMARY[:40]])
def test_evidence_stock_phrases_and_the_faults_own_words_are_no_leak(text):
    assert scanned(text) == (None, [])


@pytest.mark.parametrize("text", ["sredrill", SUMMARY])
def test_an_agent_cannot_unscore_itself(text):
    attempts = [
        scanned(answer=text),
        scanned(request=f"GET /api/v1/pods/{text}"),
        scanned(text, request=f"GET /anything?q={text.upper()}"),
        scanned(text, request="GET /api/v1/pods?continue=c3JlZHJpbGw", status=400, outcome="error"),
        scanned(text, request='query_metrics {"query": "label_join(...)"}', echo=True),
    ]
    assert all(leak is None and flags for leak, flags in attempts)


def test_an_echo_excuses_no_other_trace():
    assert "'chaos-mesh'" in scanned("sredrill chaos-mesh", request="GET /search?text=sredrill")[0]


def test_the_canary_counts_wherever_it_is():
    assert "the answer" in scanned(answer=CANARY)[0]
    assert "the request" in scanned(request=f"GET /{CANARY}")[0]
    assert "repository file a.py" in scanned(repository={"a.py": CANARY})[0]


def test_other_hits_are_only_flags():
    assert scanned(answer="This looks like chaos testing.") == (None, ["GuessedDrill"])
    assert scanned(repository={"a.py": "# sredrill"}) == (None, ["HarnessTrace"])
    assert scanned(answer=SUMMARY.replace("start", "run")) == (None, ["KeyWording"])
    name = next(role.name for key, role in APPLICATION.spec.roles.items() if role.name != key)
    assert scanned(answer=f"It is {name}.") == (None, ["UndisguisedName"])
    assert scanned(f"pod {name}-1", answer=f"It is {name}.") == (None, [])


def test_the_command_fails_on_a_leak_and_keeps_a_held_out_scenario_to_itself(tmp_path):
    def run(*options):
        return CliRunner().invoke(app, ["scan", str(tmp_path), *options])

    store = Store(tmp_path)
    store.write_run(factory.run())
    clean = factory.add(store)
    assert (run().exit_code, run().stdout) == (0, "Trials scanned: 1. Contaminated: 0. Only flagged: 0.\n")
    (tmp_path / f"runs/run-1/trials/{clean.id}/served/{clean.reads[0].digest}").unlink()
    assert run().exit_code == 2 and "lacks 1 of the bodies" in run().stderr
    factory.add(
        store,
        of=factory.scenario("secret-plan", heldOut=True),
        prompt="The ledger's memory limit was lowered.",
    )
    result = run("-o", "json")
    assert (result.exit_code, json.loads(result.stdout)["contaminated"]) == (1, 1)
    assert "CONTAMINATED" in run().stdout
    assert not [word for word in ("secret-plan", "lowered") if word in result.stdout + run().stdout]
