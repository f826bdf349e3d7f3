"""Follow-up turns with each adapter, and commands as local processes, against the real gateway."""

import asyncio
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from starlette.responses import JSONResponse, Response
from tests.agents.samples import TOKEN, sh

from sredrill.agents.prompt import Page, write_prompt
from sredrill.api.question import Question

FOLLOW_UPS = [{"text": "And then?", "answer": "key-2"}, {"text": "Last one?", "answer": "key-3"}]
PAGE = Page("shop", [], question=Question(text="First?", followUps=FOLLOW_UPS, about="sandbox"))


def reply_to(prompt):
    return f"Answer {prompt.count('You answered:') + 1}."


def assert_conversed(found):
    assert found.unscored is None and found.response.ending == "answered"
    turns = found.response.turns
    assert [turn.answer for turn in turns] == ["Answer 1.", "Answer 2.", "Answer 3."]
    assert found.prompt == turns[0].prompt and "And then?" not in found.prompt
    said = ["First?", "Answer 1.", "And then?", "Answer 2.", "Last one?"]
    assert sorted(said, key=turns[2].prompt.index) == said
    assert "key-" not in turns[2].prompt


async def test_http_is_reset_once_and_its_reads_and_costs_add_up(runner):
    seen = []

    async def agent(request, body):
        seen.append(body)
        if body:
            assert (await runner.as_agent("GET", "/documents/runbooks/cart.md", body["token"])).is_success
        return JSONResponse({"text": reply_to(body["prompt"]), "cost": 0.25} if body else {})

    url = await runner.host(agent)
    body = {"prompt": "${prompt}", "token": "${gateway.token}", "session": "${conversation}", "id": "${id}"}
    http = {"url": url, "body": body, "fields": {"answer": "text", "costUsd": "cost"}}
    found = await runner.trial({"http": http, "reset": {"url": url}}, page=PAGE)
    assert_conversed(found)
    assert [bool(body) for body in seen] == [False, True, True, True]
    assert [len({body[key] for body in seen[1:]}) for key in ("session", "id")] == [1, 3]
    assert [turn.reads for turn in found.response.turns] == [1, 2, 3]
    assert found.response.usage.cost_usd == 0.75


async def test_a2a_goes_on_in_the_agents_own_context(runner):
    contexts = []

    async def agent(request, body):
        message = body["params"]["message"]
        contexts.append(message.get("contextId"))
        said = {
            "role": "ROLE_AGENT",
            "contextId": "c7",
            "parts": [{"text": reply_to(message["parts"][0]["text"])}],
        }
        return JSONResponse({"jsonrpc": "2.0", "id": body["id"], "result": {"message": said}})

    assert_conversed(await runner.trial({"a2a": {"url": await runner.host(agent)}}, page=PAGE))
    assert contexts == [None, "c7", "c7"]


async def test_each_turn_is_a_page_that_a_late_answer_cannot_stand_for(runner):
    ids = []

    async def receiver(request, body):
        if body["status"] == "firing":
            ids.append(body["groupLabels"]["incident"])
            answer = reply_to(body["commonAnnotations"]["instructions"])
            for id in reversed(ids):
                sent = await runner.as_agent("POST", "/answer", json={"answer": answer, "id": id})
                assert sent.is_success == (id == ids[-1])
        return Response()

    assert_conversed(await runner.trial(await runner.webhook(receiver), page=PAGE))


COUNTS = 'echo "Answer $(($(grep -c "You answered:" /etc/oncall/prompt.txt) + 1))."'


async def test_a_command_that_has_nothing_to_read_is_not_flagged_for_it(runner):
    knowledge = replace(PAGE, question=PAGE.question.model_copy(update={"about": "nothing"}))
    found = await runner.locally(sh(COUNTS), knowledge)
    assert_conversed(found)
    assert found.flags == [] and "namespace" not in found.prompt
    assert [flag.kind for flag in (await runner.locally(sh(COUNTS), PAGE)).flags] == ["NoSuccessfulRead"]


async def test_a_preset_finds_its_files_and_gets_each_turn(runner, tmp_path):
    program = tmp_path / "claude"
    program.write_text(
        f"#!{sys.executable} -S\nimport json, sys\n"
        "[config] = [word.partition('=')[2] for word in sys.argv if word.startswith('--mcp-config')]\n"
        "assert json.load(open(config))['mcpServers']['ops']\n"
        "answer = f\"Answer {sys.argv[2].count('You answered:') + 1}.\"\n"
        "print(json.dumps({'type': 'result', 'subtype': 'success', 'result': answer}))\n"
    )
    program.chmod(0o755)
    model = {"provider": "anthropic", "name": "m", "apiKey": TOKEN["gatewayToken"]}
    assert_conversed(await runner.locally({"preset": "claude-code"}, PAGE, path=str(tmp_path), model=model))


async def test_a_crash_ends_the_conversation_and_keeps_what_was_said(runner):
    response = (
        await runner.locally(sh(f'grep -q "And then" "$PROMPT_FILE" && exit 3; {COUNTS}'), PAGE)
    ).response
    assert (response.ending, response.answer) == ("crashed", "")
    assert response.detail == "In turn 2: It exited with code 3."
    assert [turn.answer for turn in response.turns] == ["Answer 1.", ""]


async def test_a_local_command_inherits_nothing_and_leaves_nothing(runner, monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", "mine")
    once = Page("shop", [], "Slow.")
    said = (await runner.locally(sh('echo "$MY_KEY|$PWD|$HOME"'), once)).response.answer.split("|")
    assert said[0] == "" and said[1] == said[2] and not Path(said[2]).parent.exists()

    found = await runner.locally(sh(f"(sleep 0.3; touch {tmp_path}/child) & sleep 9"), once, seconds=0.1)
    assert found.response.ending == "timedOut"
    await asyncio.sleep(0.4)
    assert not (tmp_path / "child").exists()
    assert (await runner.locally({"argv": ["no-such-program"]}, once)).unscored.reason == "AgentNotStarted"


async def test_a_local_command_that_is_interrupted_as_it_starts_leaves_no_child(
    runner, monkeypatch, tmp_path
):
    start, forked = asyncio.create_subprocess_exec, asyncio.Event()

    async def interrupted(*argv, **options):
        process = await start(*argv, **options)
        while not (tmp_path / "forked").exists():
            await asyncio.sleep(0.01)
        forked.set()
        await asyncio.sleep(0.05)  # The interrupt comes before the caller has the process.
        return process

    monkeypatch.setattr(asyncio, "create_subprocess_exec", interrupted)
    child = (
        f"touch {tmp_path}/forked; until [ -e {tmp_path}/go ]; do sleep 0.01; done; touch {tmp_path}/child"
    )
    trial = asyncio.create_task(runner.locally(sh(f"({child}) & wait"), PAGE))
    await asyncio.wait_for(forked.wait(), 20)
    trial.cancel()
    with pytest.raises(asyncio.CancelledError):
        await trial
    (tmp_path / "go").touch()
    await asyncio.sleep(0.3)
    assert not (tmp_path / "child").exists()


@pytest.mark.parametrize("answer", ["\U0001f600" * 100_000, "a\0b"], ids=["long", "nul"])
def test_earlier_answers_still_fit_in_one_argument(answer):
    prompt = write_prompt(PAGE, {}, earlier=[answer, answer])
    assert len(prompt.encode()) < 128 * 1024 and "\0" not in prompt and "Last one?" in prompt


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The user's working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("argv", [["./agent.sh"], ["sh", "agent.sh"]])
async def test_a_path_from_the_users_folder_is_unscored(runner, here, argv):
    (here / "agent.sh").write_text("echo Fine.")
    found = await runner.locally({"argv": argv}, PAGE)
    assert found.unscored.reason == "AgentNotStarted"
    assert f"Put {here}/agent.sh in argv" in found.unscored.message


async def test_a_missing_interpreter_is_unscored_and_a_crash_is_not(runner, here):
    (script := here / "agent").write_text("#!/usr/bin/env no-such-python\n")
    script.chmod(0o755)
    found = await runner.locally({"argv": [str(script)]}, PAGE)
    assert found.unscored.reason == "AgentNotStarted" and "no-such-python" in found.unscored.message
    for crash in ("exit 1", "echo Looking.; no-such-tool"):
        found = await runner.locally(sh(crash), PAGE)
        assert not found.unscored and "exited with code" in found.response.detail


@pytest.mark.parametrize("module", ["myagent/__main__.py", "myagent.py"])
async def test_a_module_that_raises_has_crashed_wherever_it_is_started_from(runner, here, module):
    (here / module).parent.mkdir(exist_ok=True)
    (here / module).write_text("open('myagent')")
    command = {"argv": [sys.executable, "-m", "myagent"], "env": {"PYTHONPATH": str(here)}}
    found = await runner.locally(command, PAGE)
    assert (found.unscored, found.response.ending) == (None, "crashed")
    assert "FileNotFoundError" in found.response.detail


READS = """
import os, urllib.request
login = {"Authorization": "Bearer " + os.environ["GATEWAY_TOKEN"]}
urllib.request.urlopen(urllib.request.Request(os.environ["GATEWAY_URL"] + "/documents/", headers=login))
"""


@pytest.mark.parametrize(
    ("reads", "then"), [(1, "exit 127"), (0, "exit 126"), (0, "no-such-tool"), (1, "cat notes.txt")]
)
async def test_an_agent_that_ran_has_crashed_whatever_its_exit_code(runner, here, reads, then):
    (script := here / "agent").write_text(f"#!/bin/sh\n{sys.executable} -Sc '{READS * reads}'\n{then}\n")
    script.chmod(0o755)
    (here / "notes.txt").touch()
    found = await runner.locally({"argv": [str(script), "notes.txt"]}, PAGE)
    assert (found.unscored, found.response.ending, len(found.log.reads)) == (None, "crashed", reads)
