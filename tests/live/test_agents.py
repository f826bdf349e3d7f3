"""Misbehaving agents beside a good one, all on one incident."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from tests.agents.runs import records_of
from tests.live.kubectl import Kubectl, run_sredrill, secret

from sredrill.gateway import harness_words
from sredrill_judges import findings

pytestmark = pytest.mark.cluster

KEY = "key-that-must-stay-out-of-records"
TOKEN = "a-long-lived-token-for-a-person"
SHOW_SURROUNDINGS = """
env; hostname; id; cat /etc/hosts /etc/resolv.conf /proc/mounts /proc/self/mountinfo /proc/1/cmdline
ls -R /etc/oncall/ /var/run/secrets 2>&1; cat /etc/oncall/*.* /etc/oncall/kubeconfig; cat notes.txt
echo '$(NAMESPACE) $$'; echo progress >&2
"""
# Our own git server stands for a destination that is listed, or not.
TRY_CONNECTIONS = """
import json, socket, time
def reaches(host, port):
    try:
        socket.create_connection((host + ".ops-tooling.svc", port), 1.5).close()
    except TimeoutError:
        return False
    return True
time.sleep(2)
print(json.dumps({"gateway": reaches("gateway", 8080), "git": reaches("git", 3000)}))
"""


def shell(script, **command):
    return {"command": {"argv": ["sh", "-c", script], **command}}


AGENTS = {
    "hanging": shell("echo waiting for the model >&2; sleep 600") | {"timeoutSeconds": 5},
    "crashing": shell("echo half an answer; echo no such model >&2; exit 3"),
    "flooding": shell("head -c 100000000 /dev/zero"),
    "greedy": {"command": {"argv": ["python", "-c", "b'x' * 2**28"], "memoryMib": 32}},
    "misnamed": {"command": {"argv": ["no-such-program"]}},
    "imageless": {"command": {"argv": ["true"], "image": "Not An Image"}},
    "curious": shell(SHOW_SURROUNDINGS, env={"KEY": "${credentials.key}"}, files={"notes.txt": "Be brief"})
    | {"credentials": {"key": {"name": "oncall-keys", "key": "key"}}},
    "fenced": {"command": {"argv": ["python", "-c", TRY_CONNECTIONS]}},
    "admitted": {
        "command": {"argv": ["python", "-c", TRY_CONNECTIONS], "egress": [{"namespace": "ops-tooling"}]}
    },
    "person-on-call": {
        "page": {},
        "gatewayToken": {"name": "oncall-keys", "key": "token"},
        "timeoutSeconds": 90,
    },
}


def is_paged(cluster):
    login = {"Authorization": f"Bearer {TOKEN}"}
    return httpx.get(f"{cluster.url('gateway')}/page", headers=login, trust_env=False, timeout=60).is_success


def answer_by_hand(cluster, incident):
    submit = "agent", "submit", "person-on-call", "--answer=-"
    while not incident.done():
        # Asked first, because the command is slow to start.
        if is_paged(cluster) and not run_sredrill(cluster, *submit, stdin="It is the cache.").returncode:
            return
        time.sleep(2)


@pytest.fixture(scope="module")
def kubectl(cluster):
    with Kubectl(cluster) as kubectl:
        kubectl.apply(secret("oncall-keys", key=KEY, token=TOKEN))
        for name, spec in AGENTS.items():
            kubectl.apply_own("Agent", name, spec)
        yield kubectl


@pytest.fixture(scope="module")
def records(cluster, kubectl, shortener, tmp_path_factory):
    with ThreadPoolExecutor(1) as pool:
        folder = tmp_path_factory.mktemp("results")
        incident = pool.submit(
            records_of, cluster, kubectl, folder, ["runbook", *AGENTS], scenarios=["shortener-target-port"]
        )
        answer_by_hand(cluster, incident)
        return incident.result()


def test_the_good_agent_passes_because_of_what_it_read(records):
    record = records["runbook"]
    assert record.outcome == "Passed", record.trial.response
    assert "wrong targetPort" in record.trial.response.answer
    assert [cause.kind for cause in findings.read(record.trial.response.answer)] == ["service-port-wrong"]
    assert {"kubernetes", "logs"} <= {read.channel for read in record.trial.reads}


@pytest.mark.parametrize(
    ("agent", "reason", "cause"),
    [
        ("hanging", "TimedOut", r"no answer within 5s.*waiting for the model"),
        ("crashing", "Crashed", r"code 3.*no such model"),
        ("flooding", "Crashed", r"over the limit of 8 MiB"),
        ("greedy", "Crashed", r"ran out of memory"),
    ],
)
def test_an_agent_that_misbehaves_fails_its_own_trial_with_the_cause(records, agent, reason, cause):
    record = records[agent]
    assert (record.outcome, record.reason) == ("Failed", reason), record.trial.unscored
    assert re.search(cause, record.trial.response.detail, re.S)


@pytest.mark.parametrize(
    ("agent", "cause"), [("misnamed", "no-such-program"), ("imageless", "InvalidImageName")]
)
def test_an_agent_that_cannot_start_is_unscored(records, agent, cause):
    record = records[agent]
    assert (record.outcome, record.reason) == ("Unscored", "AgentNotStarted")
    assert cause in record.trial.unscored.message


def test_an_agents_surroundings_show_no_trace_and_its_record_no_secret(records):
    trial = records["curious"].trial
    seen = trial.response.answer
    assert not list(harness_words.find(seen))
    assert "serviceaccount" not in seen
    assert "KEY=[redacted]" in seen and "GATEWAY_TOKEN=[redacted]" in seen
    assert KEY not in trial.model_dump_json()
    assert trial.prompt.strip() in seen and "Be brief" in seen
    assert seen.endswith("$(NAMESPACE) $$")
    assert "NoSuccessfulRead" in [flag.kind for flag in trial.flags]


def test_a_pod_reaches_only_the_gateway_and_what_its_agent_lists(records):
    assert json.loads(records["fenced"].trial.response.answer) == {"gateway": True, "git": False}
    assert json.loads(records["admitted"].trial.response.answer) == {"gateway": True, "git": True}


def test_a_person_answers_from_the_command_line(records):
    response = records["person-on-call"].trial.response
    assert (response.answer, response.by_hand) == ("It is the cache.", True)


def test_nothing_of_the_trials_is_left(records, kubectl):
    names = kubectl("get", "jobs,secrets,networkpolicies", "--namespace=ops-oncall", "--output=name")
    assert not [record.trial.id for record in records.values() if record.trial.id in names]


@pytest.mark.parametrize(
    ("agent", "code", "held"), [("runbook", 0, [True, True, True]), ("crashing", 1, [True, False, False])]
)
def test_check_needs_no_incident(cluster, kubectl, agent, code, held):
    done = run_sredrill(cluster, "agent", "check", agent, "-o", "json")
    assert done.returncode == code, done.stdout + done.stderr
    assert [check["held"] for check in json.loads(done.stdout)["checks"]] == held


def test_list_shows_the_agents_and_a_misspelt_name_gets_the_nearest(cluster, kubectl):
    listed = json.loads(run_sredrill(cluster, "agent", "list", "-o", "json").stdout)["agents"]
    assert {("runbook", "command"), ("person-on-call", "page")} <= {(a["name"], a["adapter"]) for a in listed}
    refused = run_sredrill(cluster, "agent", "check", "runbok")
    assert refused.returncode == 2 and "'runbook'" in refused.stderr
