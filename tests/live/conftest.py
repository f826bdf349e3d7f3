import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from tests.live.kubectl import Kubectl

from sredrill import devcluster as clusters
from sredrill.client import follow
from sredrill.devcluster import prerequisites
from sredrill.errors import UserError
from sredrill.infra.assets import ROOT
from sredrill.infra.kube import Kube
from sredrill.scenarios.files import load


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name == "test_teardown.py")


@pytest.fixture(scope="session")
def cluster_is_ours():
    return clusters.current() is None


@pytest.fixture(scope="session")
def cluster(cluster_is_ours):
    """The embedded cluster. One that was running already is used as it is, and left running."""
    if not cluster_is_ours:
        yield clusters.current()
        return
    if os.environ.get("SREDRILL_SHARED_CLUSTER") == "1":
        pytest.fail("The cluster that all the live tests share has stopped.")
    try:
        prerequisites.require("embedded")
    except UserError as error:
        if os.environ.get("SREDRILL_REQUIRE_CLUSTER") == "1":
            pytest.fail(str(error))
        pytest.skip(str(error))
    try:
        yield clusters.up("embedded")
    finally:
        clusters.down()


@pytest.fixture(scope="session")
def shortener(cluster):
    """The second application. Its incidents cost a third of the bank's, so it serves where either would."""

    async def apply():
        resources = [each for each in load(ROOT / "examples/shortener") if each.kind != "EvalRun"]
        await follow.apply(await Kube.connect(str(cluster.kubeconfig)), resources, "sredrill")

    asyncio.run(apply())


@pytest.fixture
def kubectl(cluster):
    with Kubectl(cluster) as kubectl:
        yield kubectl


@pytest.fixture
def sredrill(cluster, tmp_path):
    """Runs a command that fetches records into `tmp_path`, and returns its JSON."""

    def run(*arguments, exit_code=0):
        command = [Path(sys.executable).with_name("sredrill"), *arguments, "--results", tmp_path, "-ojson"]
        env = cluster.env() | {"HOME": str(tmp_path)}
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=1200)
        assert done.returncode == exit_code, done.stderr + done.stdout
        return json.loads(done.stdout)

    return run
