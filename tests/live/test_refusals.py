"""Bad input stops at `kubectl apply` or before any fault, and the operator can reach only sandboxes."""

import json

import pytest
from tests.live.kubectl import evalrun

pytestmark = pytest.mark.cluster


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ({"repaets": 3}, 'unknown field "spec.repaets"'),
        ({"repeats": 0}, "spec.repeats"),
        ({"agents": []}, "name at least one agent"),
        ({"agents": ["runbook", "runbook"]}, "Duplicate value"),
        ({"scenarioSelector": {}}, "set exactly one of scenarios, scenarioSelector"),
    ],
)
def test_a_bad_evalrun_is_refused_at_apply(kubectl, spec, complaint):
    assert complaint in kubectl.refusal("apply", "-f-", stdin=json.dumps(evalrun("refused", **spec)))


@pytest.mark.parametrize(
    ("spec", "reason", "message"),
    [
        ({"scenarios": ["memory-limt"]}, "UnknownScenario", "Did you mean 'memory-limit'?"),
        ({"agents": ["runbok"]}, "UnknownAgent", "Did you mean 'runbook'?"),
        ({"scenarios": ["pending-on-idle-nodes"]}, "InvalidScenario", "can be decided only by a model"),
        (
            {"judgePanel": "keyless"},
            "UnknownSecret",
            "Secret 'no-such-key' in namespace 'sredrill' does not exist",
        ),
    ],
)
def test_an_unknown_name_ends_the_run_before_any_incident(kubectl, spec, reason, message):
    judge = {"provider": "anthropic", "model": "any", "apiKey": {"name": "no-such-key", "key": "key"}}
    kubectl.apply_own("JudgePanel", "keyless", {"judges": [judge]})
    name = reason.lower()
    kubectl.apply(evalrun(name, **spec))
    kubectl("wait", f"evalrun/{name}", "--for=condition=Succeeded=False", "--timeout=60s")

    run = kubectl.get("evalrun", name)
    (succeeded,) = (each for each in run["status"]["conditions"] if each["type"] == "Succeeded")
    assert succeeded["reason"] == reason
    assert message in succeeded["message"]
    assert kubectl.get("incidents", "-l", f"sredrill.dev/run={run['metadata']['uid']}")["items"] == []
    assert "spec is immutable" in kubectl.refusal(
        "patch", "evalrun", name, "--type=merge", '-p={"spec":{"seed":1}}'
    )


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("get secrets -n kube-system", "forbidden"),
        ("delete namespace ops-tooling", "only the namespaces that it made"),
        ("label namespace default sredrill.dev/sandbox=x", "only the namespaces that it made"),
        (
            "create rolebinding x -n default --clusterrole=sredrill-sandbox --user=x",
            "only the namespaces that it made",
        ),
    ],
)
def test_the_operator_cannot_touch_other_namespaces(kubectl, command, complaint):
    dry_run = [] if command.startswith("get") else ["--dry-run=server"]
    assert complaint in kubectl.refusal(
        *command.split(), *dry_run, "--as=system:serviceaccount:sredrill:operator"
    )
