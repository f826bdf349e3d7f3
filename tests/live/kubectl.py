"""Plain kubectl, as a user would type it. What a test applies is deleted after it."""

import json
import subprocess
import time


def resource(kind, name, namespace, spec):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "sredrill.dev/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}


def evalrun(name, **spec):
    return resource("EvalRun", name, "default", {"scenarios": ["memory-limit"], "agents": ["runbook"]} | spec)


class Kubectl:
    def __init__(self, cluster):
        self._env = cluster.env() | {"HOME": str(cluster.folder)}
        self._applied = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for manifest in reversed(self._applied):
            self("delete", "-f-", "--ignore-not-found", "--wait=false", stdin=manifest)

    def _run(self, arguments, stdin):
        command = ["kubectl", *arguments]
        return subprocess.run(
            command, env=self._env, input=stdin, capture_output=True, text=True, timeout=900
        )

    def __call__(self, *arguments, stdin=""):
        done = self._run(arguments, stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refusal(self, *arguments, stdin=""):
        done = self._run(arguments, stdin)
        assert done.returncode != 0, done.stdout
        return done.stderr

    def get(self, *arguments):
        return json.loads(self("get", *arguments, "-ojson"))

    def until(self, check):
        deadline = time.monotonic() + 600
        while not check():
            assert time.monotonic() < deadline, self("get", "incidents", "-A")
            time.sleep(1)

    def apply(self, manifest):
        self._applied.append(json.dumps(manifest))
        self("apply", "-f-", stdin=self._applied[-1])

    def apply_own(self, kind, name, spec):
        """An administrator's resource, in the operator's namespace."""
        self.apply(resource(kind, name, "sredrill", spec))
