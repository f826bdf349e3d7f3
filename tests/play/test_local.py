"""The play command as a user types it, on a small frozen file and on questions."""

import json
import os
import pty
import signal
import subprocess

import pytest
from tests.play.player import Player
from tests.replay.support import BY_FINDINGS, BY_MODEL, CANARY, answer
from tests.replay.user import SREDRILL

from sredrill.agents.builtin.gateway import Gateway
from sredrill.scenarios.files import builtin_scenarios

TELLING = ("full-disk", "A full disk", "no room left", "Names the disk", CANARY)


@pytest.fixture
def player(tmp_path):
    return Player(tmp_path)


def told(text):
    return [each for each in TELLING if each in text]


def test_a_player_reads_in_each_way_sees_nothing_of_the_scenario_and_is_judged(player):
    player.freeze("frozen/full-disk-1.zip", judged=BY_FINDINGS)
    with player.playing("frozen", "--name=ana") as process:
        page = player.oncall("page")
        assert "get_logs: " in (tools := player.oncall("tools")) and "patch_resource" not in tools
        assert player.oncall("call", "get_logs", "pod=till-0", "tail=1").endswith("<==\ndisk is full\n")
        assert player.oncall("call", "query_metrics", '{"query": "up"}') == 'up{pod="till-0"} 0\n'
        long = f'label_replace(up, "a", "{"$1" * 7000}", "pod", "(.*)")'
        assert "left out" in player.oncall("call", "query_metrics", "query@-", given=long)
        assert "till-0" * 7000 in player.oncall("call", "--whole", "query_metrics", "query@-", given=long)
        assert "Did you mean 'get_logs'" in player.oncall("call", "get_log", exit_code=1)
        assert "started" in player.oncall("kubectl", "logs", "till-0")
        assert "till-0" in player.run("sh", "-c", ". on-call/env; cd /; oncall kubectl get pods").stdout
        server = json.loads((player.folder / "on-call/mcp.json").read_text())["mcpServers"]["ops"]
        mcp = Gateway(server["url"].removesuffix("/mcp"), server["headers"]["Authorization"].split()[1])
        assert "CheckoutFailing" in mcp.call("list_alerts", {})[0]
        assert (
            "Another incident is being played" in player.run(SREDRILL, "play", "frozen", exit_code=2).stderr
        )
        assert not told(player.in_sight())

        assert "empty" in player.oncall("answer", given=" \n", exit_code=1)
        assert "100,000" in player.oncall("answer", given="x" * 100_001, exit_code=1)
        said, saved = f"Café: {answer('till', 'disk-full')}", player.folder / "answer.md"
        saved.write_text(said, encoding="utf-16")
        assert "not UTF-8" in player.oncall("answer", "answer.md", exit_code=1)
        saved.write_text(said, encoding="utf-8-sig", newline="\r\n")
        assert player.oncall("answer", "answer.md").startswith("Received.")
        assert "No page is open" in player.oncall("answer", given="Or else the cache.", exit_code=1)
        assert process.wait() == 0
    [record] = player.records
    trial = record.trial
    assert (trial.agent, record.outcome, record.verdict.judged_by) == ("ana", "Passed", "findings")
    assert trial.prompt == page and page in player.log
    assert trial.response.answer == said and trial.response.by_hand
    assert {read.channel for read in trial.reads} >= {"logs", "metrics", "kubernetes", "alerts"}
    assert "Outcome: Passed\nThis was full-disk" in player.log and not player.leftovers
    assert not told(
        "".join(each.read_text() for each in (player.folder / "on-call").iterdir() if each.is_file())
    )


def test_a_person_types_a_line_longer_than_a_terminal_holds(player):
    said = "the disk " * 1000 + "is full"
    keyboard, terminal = pty.openpty()
    with player.playing("one.zip") as process, os.fdopen(keyboard, "r+b", buffering=0) as screen:
        command = [player.folder / "on-call/oncall", "answer"]
        with subprocess.Popen(command, stdin=terminal, stdout=terminal, env={"TERM": "dumb"}) as typing:
            os.close(terminal)

            def at_prompt(times):
                shown = b""
                while shown.count(b"> ") < times:
                    shown += screen.read(4096)

            at_prompt(1)
            for start in range(0, len(said), 1000):
                screen.write(said[start : start + 1000].encode())
                screen.read(65536)
            screen.write(b"\n")
            at_prompt(1)
            screen.write(b"\x04")
            assert typing.wait() == 0
        assert process.wait() == 0
    assert [each.trial.response.answer for each in player.records] == [said]


def test_a_follow_up_is_shown_once_the_first_answer_is_in(player):
    question = next(
        each
        for each in builtin_scenarios().values()
        if not each.spec.needs_sandbox and each.spec.question.follow_ups
    )
    first, *later = question.spec.question.texts
    with player.playing(question.name, "--judge=manual:ballots") as process:
        assert first.strip() in player.oncall("page") and later[0].strip() not in player.in_sight()
        for text in later:
            assert text.strip() in player.oncall("answer", given="Restart it.")
        assert "is recorded" in player.oncall("answer", given="That is all.")
        assert process.wait() == 0
    [record] = player.records
    assert [turn.answer for turn in record.trial.response.turns][-2:] == ["Restart it.", "That is all."]
    assert record.reason == "NoQuorum" and any((player.folder / "ballots").iterdir())


def test_time_runs_out(player):
    with player.playing("one.zip", "--timeout=5") as process:
        assert process.wait() == 1
    assert "no answer within 5s" in player.oncall("answer", given="The disk.", exit_code=1)
    assert [(each.outcome, each.reason) for each in player.records] == [("Failed", "TimedOut")]
    assert not told(player.log)


@pytest.mark.parametrize(("ending", "exit_code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_play_that_is_stopped_records_nothing_and_leaves_no_server(player, ending, exit_code):
    with (
        player.playing("one.zip", "--prometheus", player.watched_prometheus()) as process,
        (player.folder / "alive").open() as alive,
    ):
        player.oncall("page")
        process.send_signal(ending)
        assert alive.read() == "" and process.wait() == exit_code
    assert "No page is open" in player.oncall("tools", exit_code=1)
    assert not player.records and not told(player.in_sight())


def test_refusals_do_not_name_the_scenario(player):
    player.freeze("frozen/full-disk-1.zip", judged=BY_MODEL)
    refusal = player.run(SREDRILL, "play", "frozen", exit_code=2).stderr
    assert "--judge-later" in refusal and not told(refusal)
    player.freeze("frozen/full-disk-1.zip", evidence="no room left")
    done = player.run(SREDRILL, "play", "frozen", exit_code=1)
    assert "EvidenceMissing" in done.stdout and not told(done.stdout + done.stderr)
