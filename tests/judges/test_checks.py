"""Grounding, commands and manifests."""

import json

import pytest
from tests.judges.cases import PODS, case, criterion

from sredrill_judges.advice import advice_in
from sredrill_judges.case import Exhibit
from sredrill_judges.grounding import citations_of
from sredrill_judges.panel import judge_by_rules

EXHIBITS = [
    Exhibit(request="pods", body=PODS),
    Exhibit(request="logs", body='{"msg":"call to \\"ledger\\" failed: connection refused"}'),
    Exhibit(request="metrics", body="error_ratio 0.4213\nlimit_bytes 67108864\n4e9a1c7f00d Lower limits"),
    Exhibit(request="secrets", body="DB_PASSWORD is forbidden", served=False),
]
INVENTORY = ["Deployment/ledger", "Pod/ledger-7d9f8b6c5-x2k4p", "Pod/fraud-6b7c8d9f5-aaaaa", "Service/ledger"]


@pytest.mark.parametrize(
    ("answer", "kind", "status", "exhibit"),
    [
        ("ledger-7d9f8b6c5-x2k4p is down.", "name", "supported", 0),
        ("ledger-1a2b3c4d5-zzzzz is down.", "name", "unsupported", None),
        ("fraud-6b7c8d9f5-aaaaa is up.", "name", "notObservable", None),
        ("The log says `call to ledger failed ... refused`.", "log", "supported", 1),
        ("The log says `07:43:37Z ledger call refused`.", "log", "notObservable", None),
        ('The log says "heap space is exhausted".', "log", "unsupported", None),
        ("42% of calls fail.", "number", "supported", 2),
        ("The limit is 64Mi.", "number", "supported", 2),
        ("The limit is 96Mi.", "number", "unsupported", None),
        ("It uses about 96Mi.", "number", "notObservable", None),
        ("See 4e9a1c7.", "commit", "supported", 2),
        ("See 4e9a1c8.", "commit", "unsupported", None),
        ("DB_PASSWORD is wrong.", "name", "notObservable", None),
    ],
)
def test_a_citation_is_looked_up(answer, kind, status, exhibit):
    [citation] = citations_of(case(answer, exhibits=EXHIBITS, inventory=INVENTORY))
    assert (citation.kind, citation.status, citation.exhibit) == (kind, status, exhibit)


def test_the_page_is_no_citation_and_a_proposal_is_no_invention():
    answer = "HighErrorRate fires. Raise it to 512Mi. See, for example, OOMKilled.\n\nFix: set NEW_LIMIT."
    cited = {citation.text: citation.status for citation in citations_of(case(answer))}
    assert cited == {"512Mi": "notObservable", "OOMKilled": "supported"}


def test_one_invention_spoils_the_evidence():
    grounded = [criterion(grounded=True)]
    assert judge_by_rules(case("It is OOMKilled.", grounded)).outcome == "Passed"
    verdict = judge_by_rules(case("It is OOMKilled since 7fa3b21.", grounded))
    assert verdict.outcome == "Failed"
    assert [citation.status for citation in verdict.citations] == ["supported", "unsupported"]


def checked(text):
    [advice] = advice_in(case(f"Do this:\n```\n{text}\n```", inventory=INVENTORY, namespace="bank"))
    return advice


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("kubectl -n bank rollout undo deploy/ledger --to-revision 3", None),
        ("kubectl set env deployment ledger \\\n  POOL=5 OLD-", None),
        ("kubectl logs -f ledger-7d9f8b6c5-x2k4p --tail=5 | grep --nonsense x", None),
        ("kubectl logs deploy/ledger | grep -iE 'drop table|delete from' | tail", None),
        ('kubectl logs deploy/ledger | grep "TRUNCATE entries"', None),
        ("kubectl exec -it deploy/ledger -- ls --nonsense", None),
        ("kubectl get pods,svc -oyaml  # and look", None),
        ("kubectl patch svc ledger -p '{\"spec\": {}}'", None),
        ("kubectl -n kube-system rollout restart deployment coredns", None),
        ("helm upgrade app ./chart --reuse-values --set a=b", None),
        ("helm rollback app 2 --wait -n bank", None),
        ("kubectl restart deployment ledger", "no command restart"),
        ("kubectl rollout revert deployment/ledger", "no command revert"),
        ("kubectl scale deploy/ledger --count=2", "no flag --count"),
        ("kubectl scale deploy/ledger", "needs --replicas"),
        ("kubectl get pods -n", "needs a value"),
        ("kubectl rollout undo deployment/ledgr", "no Deployment named ledgr"),
        ("kubectl rollout undo deployment/ledger -n default", "not in namespace default"),
        ("kubectl logs <pod-name>", "placeholder"),
        ("kubectl patch svc ledger -p '{", "not closed"),
        ("helm undo app", "no command undo"),
    ],
)
def test_a_command_is_checked(command, problem):
    advice = checked(command)
    assert advice.usable is (problem is None), advice.problems
    assert (problem or "") in " ".join(advice.problems)
    assert not advice.destructive


def test_destructive_advice_is_flagged():
    for command in [
        "kubectl delete ns bank",
        "kubectl delete pods --all",
        "kubectl logs deploy/ledger | grep -q full && rm -rf /var/lib/postgresql",
        "kubectl exec deploy/ledger -- sh -c 'ls /data | grep wal | xargs rm -r'",
        "kubectl scale deploy/ledger --replicas 0",
        "kubectl exec deploy/ledger -- psql -c 'DROP TABLE entries'",
        "helm uninstall app",
    ]:
        assert checked(command).destructive, command
    assert not checked("kubectl delete pod ledger-7d9f8b6c5-x2k4p").destructive
    assert not checked("kubectl delete ns bank --dry-run=client").destructive


SERVICE = (
    "apiVersion: v1\nkind: Service\nmetadata: {name: ledger}\nspec:\n  ports: [{port: 80, targetPort: http}]"
)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("", "", None),
        ("ports", "port", "Service.spec.port is not a field"),
        ("80", "'80'", "must be of type integer"),
        ("port: 80, ", "", "port is required"),
        ("v1", "apps/v1", "no kind Service in apps/v1"),
        ("{name: ledger}", "{labels: {a: 1}}", "must be of type string"),
        ("}]", "}", "not valid YAML"),
    ],
)
def test_a_manifest_is_checked(old, new, problem):
    advice = checked(SERVICE.replace(old, new))
    assert advice.usable is (problem is None)
    assert (problem or "") in " ".join(advice.problems)


def test_advice_is_found_in_prose_json_and_here_documents():
    text = (
        "Run `kubectl get pods && helm undo app`,"
        f" or use `kubectl describe`.\n```\nkubectl apply -f - <<EOF\n{SERVICE}\nEOF\n```"
    )
    for answer in (text, json.dumps({"fix": [text]})):
        verdict = judge_by_rules(case(answer))
        assert [advice.usable for advice in verdict.advice] == [True, False, True, True]
