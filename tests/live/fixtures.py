"""The embedded cluster, for the tests in any folder that are marked `cluster`."""

import json
import os
from contextlib import closing

import pytest
from tests.live.kubectl import Kubectl, install, run_sredrill

from sredrill import devcluster as clusters
from sredrill.devcluster import prerequisites
from sredrill.errors import UserError
from sredrill.infra.assets import asset


def pytest_collection_modifyitems(items):
    """This test ends the cluster."""
    items.sort(key=lambda item: item.path.name == "test_teardown.py")


def require_embedded():
    try:
        prerequisites.require("embedded")
    except UserError as error:
        (pytest.fail if os.environ.get("SREDRILL_REQUIRE_CLUSTER") == "1" else pytest.skip)(str(error))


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
    require_embedded()
    try:
        yield clusters.up("embedded")
    finally:
        clusters.down()


@pytest.fixture(scope="session")
def shortener(cluster):
    """The second application. Its incidents cost a third of the bank's, so it serves where either would."""
    install(cluster, asset("examples/shortener"))


@pytest.fixture
def kubectl(cluster):
    with Kubectl(cluster) as kubectl:
        yield kubectl


@pytest.fixture
def sredrill(cluster, tmp_path):
    """Runs a command that fetches records into `tmp_path`, and returns its JSON."""

    def run(*arguments, exit_code=0):
        done = run_sredrill(cluster, *arguments, "--results", tmp_path, "-ojson")
        assert done.returncode == exit_code, done.stderr + done.stdout
        return json.loads(done.stdout)

    return run


@pytest.fixture
def bench(cluster, kubectl, shortener):
    from tests.soak.bench import Bench  # slow to import

    with closing(Bench(cluster, kubectl)) as bench:
        yield bench
