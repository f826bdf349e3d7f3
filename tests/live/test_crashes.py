"""The short version of the soak."""

import random

import pytest
from tests.live.kubectl import evalrun
from tests.soak import audit
from tests.soak.kills import kill_at

from sredrill.sandbox.namespaces import support_namespace_of

pytestmark = pytest.mark.cluster


def test_an_operator_killed_at_inject_and_at_revert_leaves_and_loses_nothing(bench):
    run = bench.start("helm", mode="verify")
    wanted = {("helm", "FaultInjected"), ("helm", "Investigated"), ("helm", "Reverted")}
    kill_at(bench, [run], wanted, random.Random(1))
    audit.check(bench, run)
    assert wanted <= bench.hits


def test_a_killed_operator_goes_on_and_a_deleted_run_leaves_only_its_records(kubectl, shortener):
    kubectl.apply_own("Agent", "sleeper", {"command": {"argv": ["sleep", "600"]}})
    run = evalrun("deleted", scenarios=["shortener-partition"], agents=["alert-only", "sleeper"])
    kubectl.apply(run)
    mine = f"--selector=sredrill.dev/run={kubectl.get('evalrun', 'deleted')['metadata']['uid']}"
    kubectl.until(lambda: kubectl.get("incidents", mine)["items"])
    kubectl("wait", "incidents", mine, "--for=condition=FaultInjected", "--timeout=10m")
    sandbox = kubectl.get("incidents", mine)["items"][0]["status"]["sandbox"]
    faults = "networkchaos", "-n", support_namespace_of(sandbox)
    (chaos,) = kubectl.get(*faults)["items"]

    kubectl(
        "delete", "pods", "-n", "sredrill", "--selector=app.kubernetes.io/name=sredrill", "--grace-period=1"
    )
    kubectl("wait", "incidents", mine, "--for=condition=Alerted", "--timeout=10m")
    assert [each["metadata"]["uid"] for each in kubectl.get(*faults)["items"]] == [chaos["metadata"]["uid"]]
    run_id = kubectl.get("evalrun", "deleted")["status"]["runId"]

    def stored():
        listing = kubectl(
            "exec", "-n", "sredrill", "deployment/operator", "--", "find", f"/results/runs/{run_id}"
        )
        return listing.count("trial.json")

    kubectl.until(stored)
    kubectl("delete", "evalrun", "deleted", "--timeout=5m")

    assert kubectl.get("incidents", mine)["items"] == []
    assert kubectl.get("namespaces", f"--selector=sredrill.dev/sandbox={sandbox}")["items"] == []
    assert kubectl.get(*faults)["items"] == []
    assert kubectl.get("jobs", "-n", "ops-oncall")["items"] == []
    assert stored() == 2  # the answer, and the trial that was cancelled
