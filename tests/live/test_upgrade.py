"""The release starts a cluster and two incidents, and this checkout takes over while their faults are on."""

import os
import shutil
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from tests.live.fixtures import require_embedded
from tests.live.kubectl import Kubectl
from tests.soak import audit
from tests.soak.agents import ANSWER
from tests.soak.bench import Bench
from tests.soak.observer import condition
from uv import find_uv_bin

from sredrill import devcluster as clusters
from sredrill.infra.assets import ROOT
from sredrill.infra.commands import CommandError, run
from sredrill.sandbox.namespaces import support_namespace_of
from sredrill.store.records import Store

pytestmark = [pytest.mark.cluster, pytest.mark.long]

RELEASE = "d3fef9e"
TODAY = Path(sys.executable).with_name("sredrill")
# The release's way to apply an application with its chart, without starting the example's run.
APPLY = """
import asyncio, pathlib, sys
from sredrill.client.follow import apply
from sredrill.kube import Kube
from sredrill.catalogue.files import load

async def main():
    resources = [each for each in load(pathlib.Path(sys.argv[1])) if each.kind != "EvalRun"]
    await apply(await Kube.connect(sys.argv[2]), resources, "sredrill")

asyncio.run(main())
"""


@pytest.fixture
def release(tmp_path):
    """A checkout of the release, with a venv of its own."""
    try:
        run("git", "-C", ROOT, "cat-file", "-e", f"{RELEASE}^{{commit}}")
    except CommandError:
        pytest.skip(f"the release, commit {RELEASE}, is not in this checkout")
    require_embedded()
    folder, uv = tmp_path / "release", find_uv_bin()
    run("git", "-C", ROOT, "archive", "--prefix=release/", f"--output={tmp_path}/release.tar", RELEASE)
    run("tar", "-xf", "release.tar", cwd=tmp_path)
    run(uv, "venv", f"--python={sys.executable}", cwd=folder)
    run(uv, "pip", "install", "--python=.venv", "-c", "constraints.txt", "-e", ".", cwd=folder)
    return folder


@pytest.fixture
def old_cluster(release, tmp_path, monkeypatch):
    """It has a home of its own, so a cluster that is running already is left alone."""
    monkeypatch.setenv("SREDRILL_HOME", str(tmp_path / "home"))
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    try:
        run(release / ".venv/bin/sredrill", "cluster", "up", "--provider=embedded", env=env, timeout=1800)
        cluster = clusters.current()
        example = release / "examples/shortener"
        run(release / ".venv/bin/python", "-c", APPLY, example, cluster.kubeconfig, env=env)
        yield cluster
    finally:
        clusters.down()


def test_an_operator_upgraded_in_mid_incident_finishes_it_and_takes_its_fault_off(release, old_cluster):
    def operator_image():
        return kubectl.get("deployment/operator", "-nsredrill")["spec"]["template"]["spec"]["containers"][0][
            "image"
        ]

    with Kubectl(old_cluster) as kubectl, closing(Bench(old_cluster, kubectl)) as bench:
        name = bench.start("helm", "chaos", agents=["gated"], mode="verify")
        first = {pod["metadata"]["uid"] for pod in bench.gated_pods(2, seconds=400)}
        for incident in bench.incidents(name):
            assert condition(incident, "FaultInjected")["status"] == "True"
            # The release makes no harmless changes, so all that follows the installation is the fault.
            support = support_namespace_of(sandbox := incident["status"]["sandbox"])
            revisions = bench.seen.revisions[sandbox] | bench.seen.revisions[support]
            assert len(revisions) - 1 + len(bench.seen.chaos[support]) == 1
        before = operator_image()

        shutil.rmtree(release / "operator")  # as `git pull` takes the release's modules away
        run(TODAY, "cluster", "up", timeout=1800)
        assert operator_image() != before
        bench.gateway_was_replaced = True
        assert not bench.has_ended(name)

        # The new operator stops the first agents, unless it found them through the old gateway. One that was
        # let go while it is being stopped would answer to nobody.
        settled = time.monotonic() + 30

        def answered():
            for pod in bench.gated_pods_now():
                if pod["metadata"]["uid"] in first and time.monotonic() < settled:
                    continue
                kubectl.attempt(
                    "exec", "-nops-oncall", pod["metadata"]["name"], "-cmain", "--", "touch", "/tmp/go"
                )
            return bench.has_ended(name)

        bench.until("the run to end", answered, seconds=400, every=2)
        incidents = bench.incidents(name)
        assert len(incidents) == 2
        for incident in incidents:
            # `Recovered` is the application seen healthy again, before its sandbox goes.
            steps = [
                condition(incident, each).get("status") for each in ("Reverted", "Recovered", "Succeeded")
            ]
            assert steps == ["True"] * 3, incident["status"]
        records, problems = Store(old_cluster.volumes / "results").records()
        assert not problems
        scored = [each for each in records if each.outcome != "Unscored"]
        assert [(each.outcome, each.trial.response.answer) for each in scored] == [("Failed", ANSWER)] * 2, (
            records
        )
        audit.check(bench, name)

    groups = [Path(group) for group in old_cluster.cgroups]
    run(TODAY, "cluster", "down")
    assert not [path for path in (*groups, old_cluster.folder, old_cluster.disk) if path.exists()]
