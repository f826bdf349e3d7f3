"""Suspending, resuming, cancelling and expiring a run."""

import json

import pytest
from tests.live.kubectl import evalrun

pytestmark = pytest.mark.cluster


def test_a_run_is_suspended_resumed_cancelled_and_then_expires(kubectl, shortener):
    def change(**spec):
        return "patch", "evalrun", "controlled", "--type=merge", f"--patch={json.dumps({'spec': spec})}"

    def reaches(reason):
        state = '{.status.conditions[?(@.type=="Succeeded")].reason}'
        kubectl("wait", "evalrun/controlled", f"--for=jsonpath={state}={reason}", "--timeout=5m")

    kubectl.apply(evalrun("controlled", scenarios=["shortener-partition"], suspend=True))
    reaches("Suspended")
    run = kubectl.get("evalrun", "controlled")
    mine = f"--selector=sredrill.dev/run={run['metadata']['uid']}"
    assert kubectl.get("incidents", mine)["items"] == []
    for frozen in {"repeats": 2}, {"maxCostUsd": 1}, {"agents": ["alert-only"]}:
        assert "spec is immutable" in kubectl.refusal(*change(suspend=False, **frozen))

    kubectl(*change(suspend=False))
    kubectl.until(lambda: kubectl.get("incidents", mine)["items"])
    kubectl("wait", "incidents", mine, "--for=condition=Provisioned", "--timeout=14m")
    (incident,) = kubectl.get("incidents", mine)["items"]

    kubectl(*change(cancel=True))
    assert "cannot be resumed" in kubectl.refusal(*change(cancel=None))
    reaches("Cancelled")
    sandbox = f"--selector=sredrill.dev/sandbox={incident['status']['sandbox']}"
    assert kubectl.get("namespaces", sandbox)["items"] == []

    kubectl(*change(ttlSecondsAfterFinished=0))
    kubectl("wait", "evalrun/controlled", "--for=delete", "--timeout=2m")
    record = f"/results/runs/{run['status']['runId']}/run.json"
    kubectl("exec", "-n", "sredrill", "deployment/operator", "--", "ls", record)
