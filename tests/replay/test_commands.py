"""The replay command as a user types it, on a small file and on questions."""

import json
import shutil
import signal
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from tests.doubles.providers import ProviderServer, honest_judge
from tests.replay.support import BY_FINDINGS, BY_MODEL, CANARY, NAMESPACE, answer, changed, frozen
from tests.replay.user import SREDRILL, User

from sredrill.agents.builtin.gateway import Gateway
from sredrill.agents.prompt import Page, write_prompt
from sredrill.gateway.channels.aws.recording import Cloud
from sredrill.infra.programs import program
from sredrill.replay import UNFINISHED
from sredrill.scenarios.files import builtin_scenarios
from sredrill.store.records import Store

SECRET = {"name": "vendor", "key": "token"}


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
    agent = user.agent('echo "disk $TOKEN"', {"TOKEN": "${credentials.token}"}, credentials={"token": SECRET})
    assert "--key vendor/token=VARIABLE" in user.replay("one.zip", "--agent", agent, exit_code=2).stderr
    with ProviderServer(honest_judge("disk")) as server:
        panel = user.write("JudgePanel", "panel", judges=[server.config("openai", apiKey=SECRET)])
        user.replay("one.zip", "--agent", agent, "--panel", panel, "--key", "vendor/token=MY_KEY")
    [record] = user.records
    assert record.trial.response.answer == "disk [redacted]"
    assert (record.verdict.judged_by, record.outcome) == ("panel", "Passed")


def test_a_key_whose_evidence_is_not_in_the_file_scores_nobody(user):
    user.freeze(evidence="out of memory")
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
def test_a_question_needs_no_file_and_gets_the_prompt_of_a_live_run(user, about):
    question = next(
        each
        for each in builtin_scenarios().values()
        if each.spec.question and each.spec.question.about == about and not each.spec.question.follow_ups
    )
    agent = user.agent('printf %s "$SAID"', {"SAID": question.spec.truth.answer.replace("${", "$${")})
    user.replay(question.name, "--agent", agent, "--judge-later")
    [mine] = user.records
    assert mine.trial.incident.replay and mine.verdict
    spec = question.spec
    live = Page(
        spec.cluster.namespace if spec.cluster else "",
        [],
        None,
        spec.question,
        asks_findings=spec.takes_findings,
    )
    assert mine.trial.prompt == write_prompt(live, {})


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_replay_leaves_no_process_and_no_folder(user, ending):
    prometheus = user.watched_prometheus()
    agent = user.agent(f"exec 3>{user.folder}/alive; echo >&3; sleep 600")
    with user.started("replay", "one.zip", "--agent", agent, "--prometheus", prometheus) as process:
        with (user.folder / "alive").open() as alive:
            assert alive.readline() == "\n"
            process.send_signal(ending)
            assert alive.read() == ""  # It ends once both have gone.
        assert process.wait() == 130 and "Interrupted" in user.log
    assert not user.records and not user.leftovers


def test_a_killed_replay_takes_prometheus_with_it_and_the_next_one_judges_its_answer(user):
    asked, killed = threading.Event(), threading.Event()

    def judge(request):
        if "the disk, I say" in str(request) and not killed.is_set():
            asked.set()
            killed.wait()
        return honest_judge("disk")(request)

    agent, prometheus = user.agent("echo the disk, I say"), user.watched_prometheus()
    with ProviderServer(judge) as server:
        panel = user.write("JudgePanel", "panel", judges=[server.config("openai", apiKey=SECRET)])
        judged = ("one.zip", "--agent", agent, "--panel", panel, "--key", "vendor/token=MY_KEY")
        with (
            user.started("replay", *judged, "--prometheus", prometheus) as process,
            (user.folder / "alive").open() as alive,
        ):
            assert asked.wait(300)
            assert "cut short" not in user.run(SREDRILL, "compare", "results").stderr
            process.kill()
            assert alive.read() == ""
        killed.set()
        [record] = user.records
        assert record.reason == "NotJudged"
        assert "Not judged: 1 answer" in user.run(SREDRILL, "compare", "results").stderr
        assert f"Judged 1 answer of {record.trial.run_id}" in user.run(SREDRILL, "replay", *judged).stderr
    assert [each.outcome for each in user.records] == ["Passed", "Passed"]


def test_an_answer_that_needs_no_model_is_judged_by_whichever_command_comes_next(user):
    user.replay("one.zip", "--agent", user.agent("echo disk"))
    [verdict] = user.folder.glob("results/runs/*/trials/*/verdicts/*")
    mark = verdict.parents[3] / UNFINISHED
    assert not mark.exists()
    verdict.unlink()
    mark.touch()  # as a kill between the two writes leaves it
    assert "Judged 1 answer" in user.run(SREDRILL, "gate", "results", "--floor=1%").stderr
    assert [each.outcome for each in user.records] == ["Passed"] and not mark.exists()


def test_a_temporary_folder_that_fills_up_gives_a_message_and_fails_nobody(user):
    small = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    small += ['mount -t tmpfs -o size="$0" tmpfs "$TMPDIR" && exec "$@"']
    if not shutil.which("unshare") or subprocess.run([*small, "1m", "true"], env=user.env).returncode:
        pytest.skip("This machine does not let a test mount a small disk.")
    agent = user.agent(f"cat /dev/zero > {user.folder}/tmp/ballast; echo disk")
    command = (SREDRILL, "replay", "one.zip", "--agent", agent, "--repeats=2", "--parallel=1")
    assert "set TMPDIR" in user.run(*small, "64k", *command, exit_code=2).stderr and not user.records
    assert "set TMPDIR" in user.run(*small, "100m", *command, exit_code=2).stderr
    assert [each.reason for each in user.records] == ["DiskFull", "DiskFull"]


def test_a_trial_that_a_backend_hindered_runs_again(user):
    once = f'case "$*" in *upload-pack*) mkdir {user.folder}/once 2>/dev/null && kill -9 $$;; esac'
    git = shutil.which("git") or program("git")
    flaky = user.program("git", f'{once}; exec {git} "$@"')
    user.env["PATH"] = f"{flaky.parent}:{user.env['PATH']}"
    clone = 'git clone -q "http://a:$GATEWAY_TOKEN@$${GATEWAY_URL#http://}/source.git" && echo disk'
    user.replay("one.zip", "--agent", user.agent(clone))
    [record] = user.records
    assert (record.trial.attempt, record.outcome) == (2, "Passed")
    store, run = Store(user.folder / "results"), record.trial.run_id
    assert {store.record(run, each).reason for each in store.trial_ids(run)} == {"BackendDown", ""}


def test_a_trial_that_asked_for_what_was_not_saved_is_unscored_and_not_repeated(user):
    user.freeze(cloud=Cloud(region="eu-west-1", prefix="shop-"))
    script = (
        "import os; from sredrill.agents.builtin.gateway import Gateway;"
        "Gateway(os.environ['GATEWAY_URL'], os.environ['GATEWAY_TOKEN'])"
        ".call('aws_call', {'service': 'sqs', 'operation': 'ListQueues'}); print('No idea.')"
    )
    agent = user.write("Agent", "mine", command={"argv": ["python", "-c", script]})
    user.replay("one.zip", "--agent", agent, exit_code=1)
    assert [(each.reason, each.trial.attempt) for each in user.records] == [("NotFrozen", 1)]


def test_findings_decide_and_an_answer_without_them_waits_for_a_judge(user):
    user.freeze(judged=BY_FINDINGS)
    said = {"right": answer("till", "disk-full"), "wrong": answer("till", "slow-disk"), "bare": "The disk."}
    agents = [
        f"--agent={user.write('Agent', n, command={'argv': ['echo', text]})}" for n, text in said.items()
    ]
    done = user.replay("one.zip", *agents, "--repeats=2")
    outcomes = {each.trial.agent: each.reason or each.outcome for each in user.records}
    assert outcomes == {"right": "Passed", "wrong": "Failed", "bare": "NeedsJudge"}
    lines = done.stderr.splitlines()
    first = next(number for number, line in enumerate(lines) if "NeedsJudge" in line)
    assert "sredrill rescore results/runs/" in lines[first + 1] and done.stderr.count(lines[first + 1]) == 1


def test_a_run_that_nothing_could_score_is_refused_unless_it_is_to_be_judged_later(user):
    user.freeze(judged=BY_MODEL)
    agent = user.agent(f"touch {user.folder}/paid; echo disk")
    assert "--judge-later" in user.replay("one.zip", "--agent", agent, exit_code=2).stderr
    assert not (user.folder / "paid").exists() and not (user.folder / "results").exists()
    user.replay("one.zip", "--agent", agent, "--judge-later")
    assert [each.reason for each in user.records] == ["NeedsJudge"]
    user.replay("one.zip", "--agent", agent, "--judge=manual:ballots")
    assert any("Names the disk." in each.read_text() for each in (user.folder / "ballots").rglob("*.*"))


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


def test_a_module_that_raises_fails_and_its_key_is_in_no_record_or_report(user):
    (user.folder / "myagent").mkdir()
    (user.folder / "myagent/__main__.py").write_text(
        "import base64, os, sys, textwrap, urllib.parse\n"
        "sys.tracebacklimit = 0\n"
        "key = os.environ['TOKEN'].strip()\n"
        "login = base64.b64encode(f'me:{key}'.encode()).decode()\n"
        "raise OSError(f'{key} Basic {login} {urllib.parse.quote(key)} {textwrap.fill(key, 9)}')"
    )
    user.env["MY_KEY"] = "Zq81vXw/Lm40+Tk7Rb2p=Hs55\n"
    env = {"TOKEN": "${credentials.token}", "PYTHONPATH": str(user.folder)}
    command = {"argv": ["python3", "-m", "myagent"], "env": env}
    agent = user.write("Agent", "mine", command=command, credentials={"token": SECRET})
    user.replay("one.zip", "--agent", agent, "--key", "vendor/token=MY_KEY")
    [record] = user.records
    assert (record.outcome, record.reason) == ("Failed", "Crashed")
    assert record.trial.response.detail.endswith("OSError: [redacted] Basic [redacted] [redacted] [redacted]")
    written = [each.read_bytes() for each in (user.folder / "results").rglob("*") if each.is_file()]
    assert any(b"<html" in each and b"Basic [redacted]" in each for each in written)
    assert not any(b"Zq81vXw" in each or b"Hs55" in each for each in written)
