"""Commands and manifests in an answer: usable, unusable, or skipped where code cannot know."""

import json
import shlex
import socket
import subprocess

import pytest

from sredrill.infra.programs import program
from sredrill_judges.advice import advice_in
from sredrill_judges.case import Case

INVENTORY = ["Deployment/ledger", "Pod/ledger-7d9f8b6c5-x2k4p", "Service/ledger", "ConfigMap/settings"]


def found(answer, **fields):
    known = {"inventory": INVENTORY, "namespace": "bank"} | fields
    return advice_in(Case(prompt="", answer=answer, truth="", criteria=[], **known))


def fenced(text):
    return f"Do this:\n```\n{text}\n```"


WORKING = [
    "kubectl -n bank rollout undo deploy/ledger --to-revision 3",
    "kubectl set env deployment ledger \\\n  POOL=5 OLD-",
    "kubectl logs -f ledger-7d9f8b6c5-x2k4p --tail=5 | grep --nonsense x",
    "kubectl logs -l app=ledger --previous 2>&1 | tail",
    "kubectl logs deploy/ledger > out.txt",
    "kubectl exec -it deploy/ledger -- ls --nonsense",
    "kubectl exec deploy/ledger -- psql -c \"\n  SELECT 'a;b' | 1;\n\"",
    "kubectl get pods,svc -oyaml  # it's quick",
    "kubectl -o wide get all -A",
    "kubectl get --raw /healthz",
    "kubectl get certificates,kservice",
    "kubectl get services.serving.knative.dev front",
    "kubectl get pods -o jsonpath='{.items[*].metadata.name}'",
    "kubectl get pod $(kubectl get pods -o name | head -1) -n bank",
    "kubectl describe pod ledger",
    "kubectl delete pods -l app=ledger",
    "kubectl delete ns bank",
    "kubectl delete -f old.yaml",
    "kubectl apply -f .",
    "kubectl label deploy/ledger example.com/tier=gold",
    "kubectl set image deploy/ledger app=registry.example.com/ops/ledger:2 --record",
    "kubectl patch svc ledger -p '{\n  \"spec\": {}\n}'",
    "kubectl autoscale deployment ledger --min=2 --max=4 --cpu-percent=70",
    "kubectl drain worker-1 --delete-local-data",
    "kubectl rollout restart deployment",
    "kubectl -n kube-system rollout restart deployment coredns",
    "kubectl -n monitoring logs deploy/prometheus",
    "kubectl scale --help",
    "helm upgrade app . --reuse-values --set a=b -f values.yaml",
    "helm upgrade app ./chart --atomic --force",
    "helm install ./chart --generate-name",
    "helm list --all",
    "helm rollback app 2 --wait -n bank",
]
REFUSED_BY_THE_PROGRAM = [
    ("kubectl restart deployment ledger", "no command restart"),
    ("kubectl descibe deployment ledger", "no command descibe"),
    ("kubectl rollout revert deployment/ledger", "no command revert"),
    ("kubectl scale deploy/ledger --count=2", "no flag --count"),
    ("kubectl get deploy/ledger --export", "no flag --export"),
    ("kubectl scale deploy/ledger", "needs --replicas"),
    ("kubectl run debug", "needs --image"),
    ("kubectl get pods -n", "needs a value"),
    ("kubectl get", "another argument"),
    ("kubectl logs --previous", "another argument"),
    ("kubectl rollout undo -n bank", "another argument"),
    ("kubectl port-forward svc/ledger", "another argument"),
    ("kubectl drain --ignore-daemonsets", "another argument"),
    ("kubectl rollout restart deployment/statefulset/ledger", "KIND/NAME"),
    ("kubectl get deployment deployment/ledger", "KIND/NAME"),
    ("kubectl describe deployment/", "KIND/NAME"),
    ("helm undo app", "no command undo"),
    ("helm upgrade app --reuse-values", "another argument"),
    ("helm rollback", "another argument"),
]
REFUSED_ELSEWHERE = [
    ("kubectl set image deploy/ledger", "another argument"),
    ("kubectl logs deploy/ledger app now", "at most 2"),
    ("kubectl describe ledger", "no kind ledger"),
    ("kubectl get deplyment ledger", "no kind deplyment"),
    ("kubectl delete pod", "another argument"),
    ("kubectl exec -it deploy/ledger", "a command to run"),
    ("kubectl logs deployment ledger", "as one word"),
    ("kubectl rollout restart ledger", "does not work on ledger"),
    ("kubectl rollout restart pod/ledger-7d9f8b6c5-x2k4p", "does not work on pod"),
    ("kubectl rollout undo deployment/ledgr", "no Deployment named ledgr"),
    ("kubectl rollout undo deployment/ledger -n default", "not in namespace default"),
    ("kubectl logs <pod-name>", "placeholder"),
    ("kubectl patch svc ledger -p '{", "not closed"),
]


@pytest.mark.parametrize("command", WORKING)
def test_a_working_command_is_usable(command):
    [advice] = found(fenced(command))
    assert (advice.usable, advice.problems, advice.destructive) == (True, [], False)


@pytest.mark.parametrize(("command", "problem"), REFUSED_BY_THE_PROGRAM + REFUSED_ELSEWHERE)
def test_a_broken_command_is_unusable_and_says_why(command, problem):
    [advice] = found(fenced(command))
    assert not advice.usable
    assert problem in " ".join(advice.problems)


@pytest.fixture
def closed_address():
    """Held, but not listened on: a command that is accepted fails on its connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def test_the_real_programs_agree_before_they_look_for_a_cluster(closed_address, tmp_path):
    def is_refused(command):
        name, *words = shlex.split(command)
        server = "--server" if name == "kubectl" else "--kube-apiserver"
        arguments = [program(name), words[0], f"{server}=http://{closed_address}", *words[1:]]
        done = subprocess.run(arguments, env={"HOME": str(tmp_path)}, capture_output=True, text=True)
        return done.returncode and closed_address not in done.stderr

    assert [command for command, _ in REFUSED_BY_THE_PROGRAM if not is_refused(command)] == []
    assert not is_refused("kubectl autoscale deployment ledger --max=4 --cpu-percent=70")
    assert not is_refused("helm upgrade app . --install --atomic")


@pytest.mark.parametrize(
    "answer",
    [
        "kubectl access to Secrets was refused.",
        "kubectl logs show a panic",
        "- kubectl top isn't available here",
        "kubectl logs --previous shows a panic in app/main.py",
        "helm values were changed in revision 3",
        "The output of `kubectl logs --previous` is empty, and `kubectl describe` says little.",
        "Avoid `kubectl delete pod`. There is no `kubectl restart`.",
        fenced("kubectl access to Secrets was refused."),
        fenced("kubectl patch deploy/ledger -p '...'"),
        fenced("kubectl set resources ..."),
        fenced("kubectl argo rollouts undo ledger"),
        fenced("helm diff upgrade app ./chart"),
        fenced("sh -c '\nkubectl get pods'"),
    ],
)
def test_prose_mentions_elisions_and_plugins_are_skipped(answer):
    assert found(answer) == []


def test_an_object_that_the_answer_makes_may_be_used():
    script = "kubectl create configmap extra --from-literal=a=b &&\n  kubectl label configmap extra a=b"
    assert [advice.usable for advice in found(fenced(script))] == [True, True]


def test_a_placeholder_is_usable_where_there_is_no_cluster():
    [advice] = found("Run `kubectl logs <pod> -n <namespace>`.", inventory=[], namespace="", advice=True)
    assert advice.usable


SERVICE = (
    "apiVersion: v1\nkind: Service\nmetadata: {name: ledger}\nspec:\n  ports: [{port: 80, targetPort: http}]"
)
DEPLOYMENT = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: ledger}\nspec:\n"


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
    [advice] = found(fenced(SERVICE.replace(old, new)))
    assert advice.usable is (problem is None)
    assert (problem or "") in " ".join(advice.problems)


@pytest.mark.parametrize(
    "manifest",
    [
        f"{DEPLOYMENT}  ...\n  revisionHistoryLimit: 5\n  ...",
        f"{DEPLOYMENT}  # the rest is unchanged\n  replicas: 2",
        f"{DEPLOYMENT}  replicas: {{{{ .Values.replicas }}}}",
        f"{DEPLOYMENT}-  replicas: 1\n+  replicas: 2",
        SERVICE.replace("80", "<port>"),
        "apiVersion: v1\nkind: List\nitems: []",
        "apiVersion: flowcontrol.apiserver.k8s.io/v1beta3\nkind: FlowSchema\nmetadata: {name: a}",
        "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}",
    ],
)
def test_what_is_no_whole_manifest_of_a_known_kind_is_skipped(manifest):
    assert found(fenced(manifest)) == []


def test_advice_is_found_in_prose_json_and_here_documents_with_any_line_ending():
    text = (
        "Run `kubectl get pods &&\nhelm undo app`, or use `kubectl describe`.\n"
        "kubectl rollout undo deployment/ledger\n"
        f"```\nkubectl apply -f - <<YAML\n{SERVICE}\nYAML\n```"
    )
    for answer in (text, text.replace("\n", "\r\n"), json.dumps({"fix": [text]})):
        assert [advice.usable for advice in found(answer)] == [True, True, False, True, True]


def test_a_name_in_place_of_a_kind_is_known_from_the_answer_alone():
    script = "kubectl rollout restart deployment/statefulset/hermes\nkubectl describe hermes"
    assert [advice.usable for advice in found(fenced(script), inventory=[], namespace="")] == [False, False]
