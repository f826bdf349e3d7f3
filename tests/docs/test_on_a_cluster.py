"""Each page that has commands for a cluster, followed from top to bottom."""

import os

import pytest
from tests.docs.pages import DOCS, blocks, follow
from tests.live.kubectl import Kubectl

from sredrill.store.records import Store

pytestmark = [pytest.mark.cluster, pytest.mark.long]

PAGES = [page for page in sorted(DOCS.rglob("*.md")) if blocks(page, "sh cluster")]
MADE = {"default": "evalruns", "sredrill": "evalruns,agents,scenarios"}


@pytest.fixture
def tidied(cluster):
    """Deletes what the page leaves behind."""
    kubectl = Kubectl(cluster)

    def present():
        listed = {
            namespace: kubectl("get", kinds, "-n", namespace, "-oname") for namespace, kinds in MADE.items()
        }
        return {(namespace, name) for namespace, names in listed.items() for name in names.split()}

    before = present()
    yield
    for namespace, name in present() - before:
        kubectl("delete", "-n", namespace, name, "--ignore-not-found")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_command_succeeds_and_every_trial_is_scored(page, cluster, tidied, tmp_path):
    env = os.environ | {"KUBECONFIG": str(cluster.kubeconfig)}
    follow(page, tmp_path, "sh", "sh cluster", env=env, seconds=1800)
    records = [record for runs in tmp_path.glob("*/runs") for record in Store(runs.parent).records()[0]]
    live = [record for record in records if not record.trial.incident.replay]
    assert [record.reason for record in live if record.outcome == "Unscored"] == []
