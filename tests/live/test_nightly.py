"""The chart's CronJob starts a run, and its records go to SeaweedFS on this machine."""

import asyncio
import json
import re
import time

import httpx
import pytest
from tests.live.kubectl import evalrun
from tests.nightly.servers import KEYS, Webhook, seaweedfs

from sredrill.api.storage import S3Access
from sredrill.client.connection import port_forward
from sredrill.devcluster.embedded.node import open_host_port
from sredrill.infra.assets import asset
from sredrill.infra.kube import Kube
from sredrill.sandbox.capacity import Survey
from sredrill.store.records import Store

pytestmark = [pytest.mark.cluster, pytest.mark.long]

HOME = "--namespace=sredrill"
SERIES = "--selector=sredrill.dev/nightly"


@pytest.fixture
def release(cluster, kubectl, tmp_path):
    """Sets values of the chart until the test ends."""
    before, added = tmp_path / "before.json", tmp_path / "added.json"
    before.write_text(cluster.helm("get", "values", "sredrill", HOME, "--output=json"))
    upgrade = "upgrade", "sredrill", asset("charts/sredrill"), HOME, "--reset-values", f"--values={before}"
    upgrade += "--skip-crds", "--force-conflicts", "--wait", "--timeout=2m"

    def change(values):
        # A run under way would lose its store.
        kubectl.until(
            lambda: all(
                "finishedAt" in run.get("status", {}) for run in kubectl.get("evalruns", "-A")["items"]
            )
        )
        added.write_text(json.dumps(values))
        cluster.helm(*upgrade, f"--values={added}")

    yield change
    kubectl("delete", "cronjob", "nightly", HOME, "--ignore-not-found")
    kubectl("delete", "jobs", "again", "second-night", HOME, "--ignore-not-found")
    kubectl("delete", "evalruns", SERIES, HOME, "--timeout=5m")
    cluster.helm(*upgrade)


@pytest.fixture
def s3(cluster, tmp_path):
    for name, value in KEYS.items():
        (tmp_path / name).write_text(value)
    with seaweedfs(tmp_path, "drills") as port:
        open_host_port(cluster, port)
        yield S3Access(endpoint=f"http://127.0.0.1:{port}", region="us-east-1", keys=str(tmp_path))


def secret(name, data):
    metadata = {"name": name, "namespace": "sredrill"}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}


def from_a_pod(url):
    return url.replace("127.0.0.1", "host.internal")


def forwarded(cluster, port, path):
    async def get():
        kube = await Kube.connect(str(cluster.kubeconfig))
        async with (
            port_forward(kube, "sredrill", "deployment/operator", port) as local,
            httpx.AsyncClient(trust_env=False, timeout=120, follow_redirects=True) as web,
        ):
            return (await web.get(f"http://127.0.0.1:{local}{path}")).raise_for_status().text

    return asyncio.run(get())


def test_the_cronjob_runs_a_night_into_s3_and_no_night_overlaps_the_last(cluster, kubectl, s3, release):
    def runs():
        return {run["metadata"]["name"]: run for run in kubectl.get("evalruns", SERIES, HOME)["items"]}

    def start(job):
        kubectl("create", "job", job, "--from=cronjob/nightly", HOME)

    def ending(job):
        def ended():
            return {each["type"] for each in kubectl.get("job", job, HOME)["status"].get("conditions", [])}

        kubectl.until(lambda: ended() & {"Complete", "Failed"})
        return ended(), kubectl("logs", f"job/{job}", HOME)

    with Webhook(slack=True) as slack:
        open_host_port(cluster, slack.server_port)
        kubectl.apply(secret("results-keys", KEYS))
        kubectl.apply(secret("slack", {"url": from_a_pod(slack.url)}))
        bucket = {
            "url": "s3://drills/team",
            "endpoint": from_a_pod(s3.endpoint),
            "credentialsSecret": "results-keys",
        }
        nightly = {
            "enabled": True,
            "schedule": "* * * * *",
            "run": {"scenarios": ["memory-limit"], "agents": ["runbook"], "maxMinutes": 30},
            "rotate": True,
            "gate": {"floor": "50%"},
            "webhook": {"secret": "slack", "format": "slack"},
        }
        release({"clusterName": "east", "results": {"s3": bucket}, "nightly": nightly})

        kubectl.until(runs)
        kubectl("patch", "cronjob", "nightly", HOME, '--patch={"spec":{"suspend":true}}')
        (scheduled,) = (
            job["metadata"]["name"]
            for job in kubectl.get("jobs", HOME)["items"]
            if re.fullmatch(r"nightly-\d+", job["metadata"]["name"])
        )
        # The Job dies, and its run goes on. The next Job must take that run over.
        kubectl("delete", "job", scheduled, HOME)
        start("again")
        ended, log = ending("again")
        assert "Complete" in ended, log
        assert "starting no other" in log
        assert "hush-hush" not in log
        (first,) = runs().values()
        assert first["spec"]["ttlSecondsAfterFinished"] == 7 * 24 * 3600

        (message,) = slack.received
        assert message["text"] == "sredrill nightly on east passed the gate"
        assert "1 passed, 0 wrong, 0 crashed, 0 timed out, 0 unscored" in json.dumps(message)
        assert "OOM" not in json.dumps(message)

        store = Store("s3://drills/team", s3)
        (record,), problems = store.records()
        assert (record.trial.run_id, record.outcome, problems) == (first["status"]["runId"], "Passed", [])
        assert store.read_run(record.trial.run_id).cluster == "east"
        assert any("OOMKilled" in body for body in store.bodies(record.trial).values())

        assert record.trial.run_id in forwarded(cluster, 8081, "/")
        deadline = time.monotonic() + 60
        while 'gate_passed{series="nightly"} 1.0' not in (metrics := forwarded(cluster, 8080, "/metrics")):
            assert time.monotonic() < deadline, metrics
        assert 'sredrill_trials_total{agent="runbook",outcome="Passed"} 1.0' in metrics
        assert re.search(r'sredrill_steps_total\{outcome="ok",step="Reverted"\} [1-9]', metrics)

        start("second-night")
        kubectl.until(lambda: "nightly-2" in runs())
        kubectl("patch", "evalrun", "nightly-2", HOME, "--type=merge", '--patch={"spec":{"cancel":true}}')
        ended, log = ending("second-night")
        assert "Failed" in ended, log
        assert runs()["nightly-2"]["spec"]["seed"] != first["spec"]["seed"]
        assert [each["text"] for each in slack.received[1:]] == ["sredrill nightly on east failed the gate"]
        assert "Cancelled after 0 of 1 incidents" in json.dumps(slack.received[1])


def test_an_incident_waits_for_room_and_leaves_the_queue_while_its_run_is_suspended(cluster, kubectl):
    async def free_memory():
        kube = await Kube.connect(str(cluster.kubeconfig))
        survey = Survey(await kube.find("Node"))
        await survey.count_pods(kube)
        return survey.free([]).memory

    def incidents():
        uid = kubectl.get("evalrun", "cramped")["metadata"]["uid"]
        return kubectl.get("incidents", f"--selector=sredrill.dev/run={uid}")["items"]

    def says(text):
        kubectl.until(lambda: any(text in json.dumps(each.get("status")) for each in incidents()))

    def suspend(value):
        kubectl(
            "patch",
            "evalrun",
            "cramped",
            "--type=merge",
            f"--patch={json.dumps({'spec': {'suspend': value}})}",
        )

    kubectl.until(lambda: not kubectl.get("namespaces", "--selector=sredrill.dev/sandbox")["items"])
    image = kubectl.get("deployment", "operator", HOME)["spec"]["template"]["spec"]["containers"][0]["image"]
    requests = {"memory": asyncio.run(free_memory()) - 200 * 2**20}
    container = {
        "name": "ballast",
        "image": image,
        "command": ["sleep", "600"],
        "resources": {"requests": requests},
    }
    spec = {"containers": [container], "terminationGracePeriodSeconds": 0}
    kubectl.apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "ballast"}, "spec": spec})
    kubectl("wait", "pod/ballast", "--for=condition=PodScheduled")

    kubectl.apply(evalrun("cramped"))
    says("Waiting for room")
    suspend(True)
    kubectl.until(lambda: not incidents())
    suspend(False)
    says("Waiting for room")
    kubectl("delete", "pod", "ballast")
    says("Given sandbox")
