"""Incidents of all four vectors are frozen on the real cluster, and replayed without it.

With SREDRILL_FROZEN_RUN set to the results folder of an earlier pass, only the replay is done again.
"""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path
from uuid import uuid4

import pytest
import yaml
from tests.live.kubectl import Kubectl, records_in

from sredrill.gateway import harness_words
from sredrill.scenarios.files import builtin_applications, builtin_scenarios
from sredrill.scenarios.variation import draw

pytestmark = [pytest.mark.cluster, pytest.mark.long]

SCENARIOS = {
    "chaos": "database-partition",
    "helm": "stale-cache-password",
    "pullRequest": "connection-leak",
    "aws": "signing-key-deleted",
}
HEAD = {"apiVersion": "sredrill.dev/v1alpha1"}
READER = HEAD | {
    "kind": "Agent",
    "metadata": {"name": "fixed-reads"},
    "spec": {
        "command": {
            "argv": ["python", "reader.py"],
            "env": {"PAGE": "/etc/oncall/page.json"},
            "files": {"reader.py": Path(__file__).with_name("reader.py").read_text()},
        }
    },
}
each_vector = pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)


def sredrill(*arguments, env):
    command = [Path(sys.executable).with_name("sredrill"), *arguments]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stderr + done.stdout


@pytest.fixture(scope="module")
def live(request, tmp_path_factory):
    if earlier := os.environ.get("SREDRILL_FROZEN_RUN"):
        return Path(earlier)
    running, folder = request.getfixturevalue("cluster"), tmp_path_factory.mktemp("live")
    spec = {"scenarios": list(SCENARIOS.values()), "agents": ["runbook", "fixed-reads"], "freeze": True}
    name = f"frozen-and-live-{uuid4().hex[:6]}"  # One of the same name would be joined, and not run anew.
    evalrun = HEAD | {"kind": "EvalRun", "metadata": {"name": name}, "spec": spec}
    (folder / "run.yaml").write_text(yaml.safe_dump_all([READER, evalrun]))
    try:
        sredrill("run", folder / "run.yaml", "--results", folder, env=running.env() | {"HOME": str(folder)})
    finally:
        with Kubectl(running) as kubectl:
            kubectl("delete", f"evalrun/{name}", "--ignore-not-found")
            kubectl("delete", "agents.sredrill.dev/fixed-reads", "-n", "sredrill", "--ignore-not-found")
    return folder


@pytest.fixture(scope="module")
def replayed(live, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replayed")
    (folder / "reader.yaml").write_text(yaml.safe_dump(READER))
    env = {name: value for name, value in os.environ.items() if name != "KUBECONFIG"}
    agents = ("--agent", "runbook", "--agent", folder / "reader.yaml")
    sredrill("replay", live / "runs", *agents, "--results", folder, env=env)
    return folder


def record(folder, scenario, agent):
    return records_in(folder)[scenario, agent]


def test_every_vector_is_covered():
    assert {builtin_scenarios()[name].vector: name for name in SCENARIOS.values()} == SCENARIOS


@each_vector
def test_runbook_reaches_the_same_verdict_frozen_as_live(live, replayed, scenario):
    then, now = record(live, scenario, "runbook"), record(replayed, scenario, "runbook")
    answers = f"Live:\n{then.trial.response.answer}\nFrozen:\n{now.trial.response.answer}"
    assert then.outcome == now.outcome != "Unscored", answers
    met = [{each.name: each.met for each in one.verdict.findings if each.critical} for one in (then, now)]
    assert met[0] == met[1], answers
    assert now.trial.incident.replay.file and not then.trial.incident.replay
    assert not [read for read in now.trial.reads if read.status >= 500]


@each_vector
def test_kubectl_promql_git_and_aws_reads_give_the_same_answers(live, replayed, scenario):
    responses = [record(folder, scenario, "fixed-reads").trial.response for folder in (live, replayed)]
    assert [each.detail for each in responses] == ["", ""]
    then, now = (json.loads(each.answer) for each in responses)
    assert now == then
    # Two errors would be the same too.
    assert "UP-TO-DATE" in then["kubectl get deployments -o wide"] and not then["clone"]
    assert (
        sum(isinstance(found, list) and bool(found) for read, found in then.items() if "promql" in read) >= 8
    )


@each_vector
def test_what_is_served_has_no_secret_no_key_and_no_trace(live, scenario):
    facts = record(live, scenario, "runbook").trial.incident
    suffix = facts.namespace.rpartition("-")[2]
    variation = draw(builtin_applications()["bank"], builtin_scenarios()[scenario], facts.seed, suffix)
    secrets = [value for each in variation.spec.aws.secrets for value in json.loads(each.value).values()]
    secrets += [
        variation.application({}).values["services"][name]["password"] for name in ("database", "cache")
    ]
    with zipfile.ZipFile(next(live.glob(f"runs/*/frozen/{scenario}-1.zip"))) as archive:
        texts = {name: archive.read(name).decode() for name in archive.namelist() if name.endswith(".json")}
    assert not [name for name, text in texts.items() for secret in secrets if secret in text]
    served = "".join(text for name, text in texts.items() if name.startswith("served/"))
    assert facts.scenario.spec.canary in texts["key/incident.json"]
    assert facts.scenario.spec.canary not in served and scenario not in served
    assert not harness_words.find(served)
