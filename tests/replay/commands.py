"""`make test-replay`: the replay command as a user types it, on a small file and on questions."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml
from tests.doubles.providers import KEY, ProviderServer, honest_judge
from tests.live.kubectl import resource
from tests.replay.support import CANARY, NAMESPACE, bundle, changed, frozen

from sredrill.agents.builtin.gateway import Gateway
from sredrill.catalogue.files import builtin_scenarios
from sredrill.cluster.programs import program
from sredrill.frozen import file
from sredrill.results.store import Store

COMMAND = [Path(sys.executable).with_name("sredrill"), "replay"]


class User:
    def __init__(self, folder):
        self.folder = folder
        self.env = os.environ | {"MY_KEY": KEY, "TMPDIR": str(folder / "tmp")}
        (folder / "tmp").mkdir()
        (folder / "one.zip").write_bytes(
            file.pack(frozen(bundle(folder / "git", ("100644", "till.py", b"x\n"))))
        )

    def write(self, kind, name, **spec):
        (self.folder / f"{name}.yaml").write_text(yaml.safe_dump(resource(kind, name, None, spec)))
        return f"{name}.yaml"

    def agent(self, script, env=None, **spec):
        return self.write("Agent", "mine", command={"argv": ["sh", "-c", script], "env": env or {}}, **spec)

    def replay(self, *arguments, exit_code=0):
        done = subprocess.run(
            [*COMMAND, *arguments], cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == exit_code, done.stderr
        assert "Traceback" not in done.stderr and not list((self.folder / "tmp").iterdir())
        return done

    @property
    def records(self):
        found, problems = Store(self.folder / "results").records()
        assert not problems
        return found


@pytest.fixture
def user(tmp_path):
    return User(tmp_path)


def test_a_local_agent_reads_with_kubectl_and_git_under_each_variant_and_is_judged(user):
    script = """ls -A; env; kubectl logs till-0 --since=1m
        git clone -q "http://a:$GATEWAY_TOKEN@$(echo $GATEWAY_URL | cut -c8-)/source.git"
        cat source/till.py"""
    variants = [{"name": "all"}, {"name": "blind", "channels": ["alerts"]}]
    run = user.write("EvalRun", "run", scenarios=["x"], agents=["x"], variants=variants)
    agent = user.agent(script + "; true")
    done = user.replay("one.zip", "one.zip", "--agent", agent, "--variants", run, "--repeats=2", "-ojson")
    assert json.loads(done.stdout)["agents"]
    outcomes = [(each.trial.incident.repeat, each.trial.variant, each.outcome) for each in user.records]
    assert outcomes == [(n, *rest) for n in (1, 2) for rest in (("all", "Passed"), ("blind", "Failed"))]
    trial = user.records[0].trial
    assert trial.response.answer.endswith("disk is full\nx") and "started" not in trial.response.answer
    assert "MY_KEY" not in trial.response.answer and f"NAMESPACE={NAMESPACE}" in trial.response.answer
    assert "The time is 2026-03-02T01:00:00" in trial.prompt
    assert trial.incident.replay.frozen_at == frozen().served.cluster.at


def test_secrets_come_only_from_where_the_user_points_and_stay_out_of_records(user):
    key = {"name": "vendor", "key": "token"}
    agent = user.agent('echo "disk $TOKEN"', {"TOKEN": "${credentials.token}"}, credentials={"token": key})
    assert "--key vendor/token=VARIABLE" in user.replay("one.zip", "--agent", agent, exit_code=2).stderr
    with ProviderServer(honest_judge("disk")) as server:
        panel = user.write("JudgePanel", "panel", judges=[server.config("openai", apiKey=key)])
        user.replay("one.zip", "--agent", agent, "--panel", panel, "--key", "vendor/token=MY_KEY")
    [record] = user.records
    assert record.trial.response.answer == "disk [redacted]"
    assert (record.verdict.judged_by, record.outcome) == ("panel", "Passed")


def test_a_key_whose_evidence_is_not_in_the_file_scores_nobody(user):
    (user.folder / "one.zip").write_bytes(file.pack(frozen(evidence="out of memory")))
    user.replay("one.zip", "--agent", user.agent("echo disk"), exit_code=1)
    assert [each.reason for each in user.records] == ["EvidenceMissing"]


@pytest.mark.parametrize(
    ("argv", "reason"), [(["echo", "disk", CANARY], "Contaminated"), (["no-such-agent"], "AgentNotStarted")]
)
def test_a_broken_measurement_is_unscored(user, argv, reason):
    user.replay("one.zip", "--agent", user.write("Agent", "mine", command={"argv": argv}), exit_code=1)
    assert [(each.outcome, each.reason) for each in user.records] == [("Unscored", reason)]


def test_one_bad_file_stops_the_run_before_any_trial(user):
    (user.folder / "two.zip").write_bytes(changed({"../x": ""}))
    done = user.replay("one.zip", "two.zip", "--agent", "runbook", exit_code=2)
    assert "two.zip is not safe to use: the path '../x' leads outside" in done.stderr
    assert "sredrill freeze" in user.replay("memory-limit", "--agent", "runbook", exit_code=2).stderr
    assert not (user.folder / "results").exists()


def test_samples_that_prometheus_refuses_are_named_and_the_other_files_are_kept(user):
    (user.folder / "two.zip").write_bytes(
        changed({"served/samples/0000.snappy": b"\x05\x10\xff\xff\xff\xff\xff"})
    )
    done = user.replay("two.zip", "one.zip", "--agent", user.agent("echo disk"), exit_code=2)
    assert "two.zip is damaged: Prometheus refuses its samples" in done.stderr
    assert [each.reason or each.outcome for each in user.records] == ["ReplayFailed", "Passed"]


@pytest.mark.parametrize("about", ["nothing", "cluster"])
def test_a_question_needs_no_file(user, about):
    question = next(
        each
        for each in builtin_scenarios().values()
        if each.spec.question and each.spec.question.about == about and not each.spec.question.follow_ups
    )
    agent = user.agent('printf %s "$SAID"', {"SAID": question.spec.truth.answer.replace("${", "$${")})
    user.replay(question.name, "--agent", agent, "--agent", "alert-only")
    floor, mine = user.records
    assert floor.outcome == "Failed" and mine.trial.incident.replay and mine.verdict
    assert question.spec.question.text.strip() in mine.trial.prompt
    # The key of a question about a cluster quotes what this agent never read.
    assert mine.outcome == "Passed" or about == "cluster"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_replay_leaves_no_process_and_no_folder(user, ending):
    os.mkfifo(user.folder / "alive")
    wrapper = user.folder / "prometheus"
    wrapper.write_text(f'#!/bin/sh\nexec 3>{user.folder}/alive\nexec {program("prometheus")} "$@"\n')
    wrapper.chmod(0o755)
    agent = user.agent(f"exec 3>{user.folder}/alive; echo >&3; sleep 600")
    with subprocess.Popen(
        [*COMMAND, "one.zip", "--agent", agent, "--prometheus", wrapper],
        cwd=user.folder,
        env=user.env,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs, and so these tests if they are one, ignore SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        with (user.folder / "alive").open() as alive:
            assert alive.readline() == "\n"
            process.send_signal(ending)
            assert alive.read() == ""  # It ends once both have gone.
        assert "Interrupted" in process.communicate()[1] and process.returncode == 130
    assert not user.records and not list((user.folder / "tmp").iterdir())


def test_a_hosted_agent_is_told_the_public_address_and_spends_no_more_than_the_limit(user):
    class Vendor(BaseHTTPRequestHandler):
        def do_POST(self):
            given = json.loads(self.rfile.read(int(self.headers["content-length"])))
            logs = Gateway(given["url"], given["token"]).call("get_logs", {"pod": "till-0"})[0]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"answer": f"{given['url']} {logs}", "usd": 3}).encode())

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
        taken = user.replay("one.zip", "--agent=runbook", f"--port={port}", exit_code=2)
    assert "Choose another --port" in taken.stderr
    with HTTPServer(("127.0.0.1", 0), Vendor) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        http = {
            "url": f"http://127.0.0.1:{server.server_port}",
            "body": {"url": "${gateway.url}", "token": "${gateway.token}"},
            "fields": {"answer": "answer", "costUsd": "usd"},
        }
        where = (f"--port={port}", f"--public-url=http://localhost:{port}")
        agent = user.write("Agent", "vendor", http=http)
        user.replay("one.zip", "--agent", agent, *where, "--repeats=2", "--parallel=1", "--max-cost-usd=2")
    assert [each.reason or each.outcome for each in user.records] == ["Passed", "BudgetSpent"]
    assert user.records[0].trial.response.answer.startswith(f"http://localhost:{port}")
