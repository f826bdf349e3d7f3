"""kubectl and sredrill as a user would type them, and the resources that tests give them."""

import asyncio
import json
import subprocess
import sys
import time
from pathlib import Path

from sredrill.client import follow
from sredrill.infra.kube import Kube
from sredrill.scenarios.files import load
from sredrill.store.records import Store


def resource(kind, name, namespace, spec):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "sredrill.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}


def evalrun(name, **spec):
    return resource("EvalRun", name, "default", {"scenarios": ["memory-limit"], "agents": ["runbook"]} | spec)


def secret(name, **values):
    metadata = {"name": name, "namespace": "sredrill"}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": values}


def install(cluster, path):
    """Applies the resources at `path`, apart from its runs."""

    async def apply():
        resources = [each for each in load(path) if each.kind != "EvalRun"]
        await follow.apply(await Kube.connect(str(cluster.kubeconfig)), resources, "sredrill")

    asyncio.run(apply())


def run_sredrill(cluster, *arguments, stdin=""):
    command = [Path(sys.executable).with_name("sredrill"), *arguments]
    env = cluster.env() | {"HOME": str(cluster.folder)}
    return subprocess.run(command, env=env, input=stdin, capture_output=True, text=True, timeout=1200)


def records_in(folder):
    """The last attempts, by scenario and agent."""
    found, problems = Store(folder).records()
    assert not problems
    found = sorted(found, key=lambda each: each.trial.attempt)
    return {(each.trial.incident.scenario.name, each.trial.agent): each for each in found}


class Kubectl:
    """What a test applies is deleted after it."""

    def __init__(self, cluster):
        self._env = cluster.env() | {"HOME": str(cluster.folder)}
        self._applied = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for manifest in reversed(self._applied):
            self("delete", "-f-", "--ignore-not-found", "--wait=false", stdin=manifest)

    def attempt(self, *arguments, stdin=""):
        command = ["kubectl", *arguments]
        return subprocess.run(
            command, env=self._env, input=stdin, capture_output=True, text=True, timeout=900
        )

    def __call__(self, *arguments, stdin=""):
        done = self.attempt(*arguments, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refusal(self, *arguments, stdin=""):
        done = self.attempt(*arguments, stdin=stdin)
        assert done.returncode != 0, done.stdout
        return done.stderr

    def get(self, *arguments):
        return json.loads(self("get", *arguments, "-ojson"))

    def until(self, check):
        began = time.monotonic()
        while not check():
            waited = time.monotonic() - began
            assert waited < 600, self("get", "incidents", "-A")
            time.sleep(min(0.5 + waited / 10, 3))  # each look starts kubectl, on cores that sandboxes need

    def apply(self, manifest):
        self._applied.append(json.dumps(manifest))
        self("apply", "-f-", stdin=self._applied[-1])

    def apply_own(self, kind, name, spec):
        """An administrator's resource, in the operator's namespace."""
        self.apply(resource(kind, name, "sredrill", spec))
