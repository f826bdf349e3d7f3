"""The embedded cluster, with the means to start runs on it and to mistreat its operator."""

import json
import os
import secrets
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import yaml
from tests.live.kubectl import resource
from tests.soak import agents
from tests.soak.observer import Observer, api_client, condition, step_of

from sredrill.devcluster.embedded import cgroups, node
from sredrill.infra.assets import asset

SCENARIOS = {
    "helm": "shortener-target-port",
    "chaos": "shortener-partition",
    "pullRequest": "soak-missing-dependency",
    "aws": "soak-key-rotated-on-one-side",
}
ADDS_AN_OBJECT = "soak-network-policy"
VECTORS = {name: vector for vector, name in SCENARIOS.items()}
HERE = "/apis/sredrill.dev/v1alpha1/namespaces/default"
_PATIENCE = float(os.environ.get("PATIENCE", "1"))
"""Stretches every deadline, for a busy machine."""
_HOME = "/api/v1/namespaces/sredrill"


class Bench:
    gateway_was_replaced = False

    def __init__(self, cluster, kubectl):
        self.cluster, self.kubectl = cluster, kubectl
        self.api = api_client(cluster.kubeconfig)
        self.seen = Observer(self.api)
        self.hosted = agents.Hosted()
        self.runs = {}
        """Uids by name."""
        self.hits = set()
        """The vector and step of every incident that was under way at a kill."""
        self.kills = self.audited = 0
        node.open_host_port(cluster, self.hosted.server_port)
        for name, spec in {"job": agents.JOB, "gated": agents.GATED, "hosted": self.hosted.spec}.items():
            kubectl.apply_own("Agent", f"soak-{name}", spec)

    def close(self):
        self.seen.stop()
        self.hosted.shutdown()
        for name in self.runs:
            self.delete(name)

    def get(self, path):
        response = self.api.get(path)
        return None if response.status_code == 404 else response.raise_for_status().json()

    def patch(self, path, changes):
        headers = {"Content-Type": "application/merge-patch+json"}
        self.api.patch(path, content=json.dumps(changes), headers=headers).raise_for_status()

    def until(self, what, check, seconds=150, every=0.1):
        deadline = time.monotonic() + seconds * _PATIENCE
        while True:
            with suppress(httpx.HTTPError):
                if result := check():
                    return result
            assert time.monotonic() < deadline, f"Waited for {what}\n{self.kubectl('get', 'incidents', '-A')}"
            time.sleep(every)

    def start(self, *vectors, agents=("job", "hosted"), **spec):
        name = f"soak-{secrets.token_hex(4)}"
        spec |= {"scenarios": [SCENARIOS.get(each, each) for each in vectors], "seed": 1}
        for each in spec["scenarios"]:
            if each.startswith("soak-"):
                self._copy_scenario(each)
        run = resource("EvalRun", name, "default", spec | {"agents": [f"soak-{each}" for each in agents]})
        self.runs[name] = (
            self.api.post(f"{HERE}/evalruns", json=run).raise_for_status().json()["metadata"]["uid"]
        )
        return name

    def _copy_scenario(self, name):
        spec = yaml.safe_load(asset(f"scenarios/{name.removeprefix('soak-')}.yaml").read_text())["spec"]
        spec.pop("repair", None)  # or `verify` would spend a minute on proving it
        self.kubectl.apply_own("Scenario", name, spec)

    def delete(self, run):
        self.api.delete(f"{HERE}/evalruns/{run}")

    def run_of(self, incident):
        """None for somebody else's."""
        name = incident["metadata"]["ownerReferences"][0]["name"]
        return name if name in self.runs else None

    def incidents(self, run):
        """As last seen, so also those that are gone."""
        return [each for each in list(self.seen.incidents.values()) if self.run_of(each) == run]

    def reach(self, run, step):
        def there():
            return next((each for each in self.incidents(run) if step_of(each) == step), None)

        return self.until(f"{run} to be at {step}", there)

    def has_ended(self, run):
        found = self.get(f"{HERE}/evalruns/{run}")
        return not found or condition(found, "Succeeded").get("status") in ("True", "False")

    def finish(self, *runs, seconds=240):
        self.until(f"{runs} to end", lambda: all(map(self.has_ended, runs)), seconds=seconds)

    def under_way(self):
        """Asked afresh, so with the operator stopped it is exact."""
        incidents = [each for each in self.get(f"{HERE}/incidents")["items"] if self.run_of(each)]
        return {(VECTORS.get(each["spec"]["scenario"]), step_of(each)) for each in incidents if step_of(each)}

    def processes(self, *words):
        """The cluster's, and only those whose command line has all these words."""
        found = []
        for pid in cgroups.members([Path(self.cluster.cgroups[0])]):
            with suppress(OSError):
                if set(words) <= set(Path(f"/proc/{pid}/cmdline").read_text().split("\0")):
                    found.append(pid)
        return found

    def pods(self):
        """The operator's, and whether each is ready."""
        pods = self.get(f"{_HOME}/pods?labelSelector=app.kubernetes.io/name%3Dsredrill")["items"]
        return {each["metadata"]["name"]: condition(each, "Ready").get("status") == "True" for each in pods}

    def leader(self):
        """Its pod and its process, from the moment that it has the Lease."""

        def found():
            lease = self.get("/apis/coordination.k8s.io/v1/namespaces/sredrill/leases/operator")
            pod = lease["spec"].get("holderIdentity")
            # The kubelet may start a killed pod again before it hears of its deletion.
            if pod not in self.pods():
                return None
            for pid in self.processes("-m", "sredrill.controller"):
                with suppress(OSError):
                    is_first = Path(f"/proc/{pid}/status").read_text().partition("NSpid:")[2].splitlines()[0]
                    if Path(
                        f"/proc/{pid}/root/etc/hostname"
                    ).read_text().strip() == pod and is_first.endswith("\t1"):
                        return pod, pid
            return None

        return self.until("a leader", found)

    def kill(self, leader=None):
        """With SIGKILL. Its pod goes too, or the kubelet would back off."""
        pod, pid = leader or self.leader()
        os.kill(pid, signal.SIGKILL)
        self.api.delete(f"{_HOME}/pods/{pod}?gracePeriodSeconds=0")
        self.hits |= self.under_way()
        self.kills += 1
        self.until("its process to end", lambda: not Path(f"/proc/{pid}/root/etc").exists())

    @contextmanager
    def paused(self, leader):
        os.kill(leader[1], signal.SIGSTOP)
        try:
            yield
        finally:
            with suppress(ProcessLookupError):
                os.kill(leader[1], signal.SIGCONT)

    def scale(self, replicas):
        path = "/apis/apps/v1/namespaces/sredrill/deployments/operator/scale"
        self.patch(path, {"spec": {"replicas": replicas}})

    @contextmanager
    def operator_down(self):
        leader = self.leader()
        try:
            with self.paused(leader):
                self.scale(0)
                self.kill(leader)
            yield
        finally:
            self.scale(1)

    def metric(self, name):
        text = self.api.get(f"{_HOME}/pods/{self.leader()[0]}:8080/proxy/metrics").raise_for_status().text
        return next(float(line.split()[1]) for line in text.splitlines() if line.startswith(f"{name} "))

    def log(self, pod=None):
        text = self.api.get(f"{_HOME}/pods/{pod or self.leader()[0]}/log").raise_for_status().text
        return [json.loads(line) for line in text.splitlines()]

    def warnings(self, incident):
        """The reasons of its Warning Events."""
        about = f"involvedObject.uid%3D{incident['metadata']['uid']},type%3DWarning"
        return {each["reason"] for each in self.get(f"/api/v1/events?fieldSelector={about}")["items"]}

    def gated_pods_now(self):
        pods = self.get("/api/v1/namespaces/ops-oncall/pods?fieldSelector=status.phase%3DRunning")["items"]
        return [each for each in pods if "/tmp/go" in str(each["spec"]["containers"][0]["command"])]

    def gated_pods(self, count, seconds=150):
        def running():
            return pods if len(pods := self.gated_pods_now()) == count else None

        return self.until(f"{count} agents to be at work", running, seconds)

    def let_answer(self, pods):
        for pod in pods:
            self.kubectl(
                "exec", "-n", "ops-oncall", pod["metadata"]["name"], "-c", "main", "--", "touch", "/tmp/go"
            )
        tasks = {pod["metadata"]["labels"]["oncall/task"] for pod in pods}
        self.until("the agents to answer", lambda: tasks <= self.seen.answered)
