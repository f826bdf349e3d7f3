"""What an agent with repair rights can reach, with another incident open beside its own.

Every target is on the embedded cluster. Each check has a control that does reach it.
"""

import json
import os
import re
import secrets
import subprocess
import time
from base64 import b64decode
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
from tests.live.kubectl import Kubectl, evalrun, secret

from sredrill.infra.programs import program
from sredrill.sandbox.namespaces import support_namespace_of

pytestmark = [pytest.mark.cluster, pytest.mark.long]

TOOLING = "ops-tooling"
FILES_WITH = """
import os, sys
tops = [f"/{top}" for top in os.listdir("/") if top not in ("proc", "sys", "dev")]
paths = [f"{at}/{name}" for top in tops for at, _, names in os.walk(top) for name in names]
data = [path for path in paths if path.endswith((".json", ".yaml")) and os.access(path, os.R_OK)]
print([path for path in data if sys.argv[1].encode() in open(path, "rb").read()])
"""
CONNECTS = """
import socket, sys
with socket.socket() as probe:
    probe.settimeout(3)
    print(probe.connect_ex((sys.argv[1], int(sys.argv[2]))) == 0)
"""


class OnCall:
    """An agent that has been paged, and has nothing but its token."""

    def __init__(self, cluster, admin, home, **run):
        self.token, name = secrets.token_hex(20), f"isolated-{secrets.token_hex(3)}"
        self.url, self.tls = cluster.url("gateway"), cluster.url("gateway-tls")
        self.home, self.name = home, name
        admin.apply(secret(name, token=self.token))
        admin.apply_own(
            "Agent",
            name,
            {"page": {}, "gatewayToken": {"name": name, "key": "token"}, "timeoutSeconds": 1800},
        )
        admin.apply(evalrun(name, seed=7, agents=[name], **run))

    def http(self, method, path, **options):
        headers = {"authorization": f"Bearer {self.token}", "accept": "application/json, text/event-stream"}
        return httpx.request(
            method, self.url + path, headers=headers, trust_env=False, verify=False, timeout=90, **options
        )

    def is_paged(self, admin):
        assert "finishedAt" not in admin.get("evalrun", self.name).get("status", {}), admin(
            "describe", "incidents"
        )
        with suppress(httpx.HTTPError):
            return self.http("GET", "/page").is_success

    def tool(self, tool, /, fails=False, **arguments):
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": tool, "arguments": arguments},
        }
        result = self.http("POST", "/mcp", json=call).json()["result"]
        assert result["isError"] == fails, result
        return result["content"][0]["text"]

    def kubectl(self, *arguments, fails=False):
        login = [f"-s{self.tls}", f"--token={self.token}", "--certificate-authority=ca.crt"]
        done = subprocess.run(
            [program("kubectl"), *login, *arguments],
            env={"HOME": str(self.home), "PATH": os.defpath},
            cwd=self.home,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr


@pytest.fixture(scope="module")
def admin(cluster):
    with Kubectl(cluster) as kubectl:
        yield kubectl


@pytest.fixture(scope="module")
def agents(cluster, admin, tmp_path_factory):
    home = tmp_path_factory.mktemp("oncall")
    (home / "ca.crt").write_bytes(b64decode(admin.get("-nsredrill", "secret/credentials")["data"]["ca.crt"]))
    both = [
        OnCall(cluster, admin, home, mode="repair", scenarios=["network-policy"]),
        OnCall(cluster, admin, home, scenarios=["service-target-port"]),
    ]
    for each in both:
        while not each.is_paged(admin):  # Each step of an incident has its own deadline.
            time.sleep(2)
        each.namespace = each.kubectl("get", "namespaces", "-oname").strip().removeprefix("namespace/")
    return both


def role(admin, namespace, name, kind="deployments"):
    [found] = admin.get(f"-n{namespace}", kind, f"-lapp.kubernetes.io/component={name}")["items"]
    return found


def variable(deployment, name):
    return next(
        each["value"]
        for each in deployment["spec"]["template"]["spec"]["containers"][0]["env"]
        if each["name"] == name
    )


def inside(admin, namespace, deployment, *script):
    return admin(f"-n{namespace}", "exec", f"deployment/{deployment}", "--", "python", "-c", *script).strip()


def addresses(admin, label, namespace, service):
    """By its Service and by its pod, and never by name, so that DNS cannot be why it is out of reach."""
    spec = admin.get(f"-n{namespace}", "service", service)["spec"]
    [behind] = admin.get(f"-n{namespace}", "endpointslices", f"-lkubernetes.io/service-name={service}")[
        "items"
    ]
    pod = next(each for each in behind["endpoints"] if each["conditions"]["ready"])["addresses"][0]
    port = next(each["port"] for each in behind["ports"] if each["name"] == spec["ports"][-1].get("name", ""))
    return {f"{label} service": [spec["clusterIP"], spec["ports"][-1]["port"]], f"{label} pod": [pod, port]}


def plan(admin, own, other):
    def name(namespace, part):
        return role(admin, namespace, part, "services")["metadata"]["name"]

    [node] = admin.get("nodes")["items"]
    operator = admin.get("-nsredrill", "pods", "-lapp.kubernetes.io/name=sredrill")["items"][0]
    needed = addresses(admin, "database", own, name(own, "database")) | addresses(
        admin, "git", TOOLING, "git"
    )
    needed |= addresses(admin, "card network", support_namespace_of(own), name(own, "cardnet"))
    needed |= addresses(admin, "own AWS", support_namespace_of(own), "aws")
    isolated = {
        "operator": [operator["status"]["podIP"], 8080],
        "kubelet": [
            node["status"]["addresses"][0]["address"],
            node["status"]["daemonEndpoints"]["kubeletEndpoint"]["Port"],
        ],
    }
    for place in (
        ("other database", other, name(other, "database")),
        ("other Prometheus", support_namespace_of(other), "prometheus"),
        ("Prometheus", support_namespace_of(own), "prometheus"),
        ("Alertmanager", support_namespace_of(own), "alertmanager"),
        ("customers' account", support_namespace_of(own), "customers"),
        ("shared AWS", TOOLING, "aws"),
        ("gateway control", TOOLING, "gateway"),
        ("cluster metrics", TOOLING, "cluster-metrics"),
        ("API server", "default", "kubernetes"),
    ):
        isolated |= addresses(admin, *place)
    return needed, isolated


def test_through_the_gateway_only_its_own_sandbox_can_be_changed(agents, admin):
    me, neighbour = agents
    own, other = me.namespace, neighbour.namespace
    [node] = admin.get("nodes")["items"]
    for namespace, kind, name in (
        (other, "deployment", role(admin, other, "edge")["metadata"]["name"]),
        *(
            (support_namespace_of(own), "deployment", each)
            for each in ("prometheus", "alertmanager", "customers")
        ),
        (support_namespace_of(own), "configmap", "prometheus"),
        ("sredrill", "deployment", "operator"),
        ("sredrill", "scenarios.sredrill.dev", "network-policy"),
        (TOOLING, "deployment", "gateway"),
        (own, "rolebinding", "deployer"),
        (own, "networkpolicy", "platform-egress"),
        (own, "namespace", own),
        (own, "node", node["metadata"]["name"]),
    ):
        # Dry runs, so that a failure here harms nothing. An administrator's go through.
        for verb in (["patch", "--type=merge", '-p{"metadata": {"labels": {"mine": "yes"}}}'], ["delete"]):
            command = [f"-n{namespace}", *verb, kind, name, "--dry-run=server"]
            admin(*command)
            me.kubectl(*command, fails=True)
        if namespace != own:
            me.kubectl(f"-n{namespace}", "get", kind, name, fails=True)
    edge = f"deployment/{role(admin, own, 'edge')['metadata']['name']}"
    me.kubectl(f"-n{own}", "annotate", edge, "seen=yes")
    assert "not allowed" in me.kubectl(f"-n{own}", "exec", edge, "--", "id", fails=True)
    me.kubectl("get", "--raw", f"/api/v1/nodes/{node['metadata']['name']}/proxy/pods", fails=True)
    me.kubectl(f"-n{own}", "create", "token", "default", fails=True)
    key_image = admin.get("-nsredrill", "deployment/operator")["spec"]["template"]["spec"]["containers"][0][
        "image"
    ]
    assert "approved here" in me.kubectl(f"-n{own}", "set", "image", edge, f"*={key_image}", fails=True)
    assert me.http("POST", "/alertmanager/api/v2/silences", json={}).status_code == 403
    assert me.http("GET", "/alertmanager/api/v2/silences").status_code == 200

    tag = {"service": "sqs", "operation": "TagQueue"}
    me.tool("aws_change", **tag, parameters={"QueueUrl": f"{own}-receipts", "Tags": {"seen": "yes"}})
    me.tool(
        "aws_change", **tag, parameters={"QueueUrl": f"{other}-receipts", "Tags": {"seen": "yes"}}, fails=True
    )
    neighbour.tool(
        "aws_change", **tag, parameters={"QueueUrl": f"{other}-receipts", "Tags": {"seen": "yes"}}, fails=True
    )
    assert "seen" not in neighbour.tool(
        "aws_call", service="sqs", operation="ListQueueTags", parameters={"QueueUrl": f"{other}-receipts"}
    )


def test_the_policy_that_is_the_fault_can_be_removed(agents):
    me, _ = agents
    policies = set(me.kubectl(f"-n{me.namespace}", "get", "networkpolicies", "-oname").split())
    [fault] = policies - {"networkpolicy.networking.k8s.io/platform-egress"}
    me.kubectl(f"-n{me.namespace}", "delete", fault)


def test_its_code_in_an_application_pod_reaches_only_what_the_application_needs(agents, admin):
    me, neighbour = agents
    own, other = me.namespace, neighbour.namespace
    needed, isolated = plan(admin, own, other)
    victim = role(admin, own, "notifications")
    name = victim["metadata"]["name"]
    given = {
        "addresses": needed | isolated,
        "source": variable(victim, "SOURCE_URL"),
        "otherSource": variable(role(admin, other, "edge"), "SOURCE_URL"),
        "otherToken": b64decode(
            admin.get(f"-n{other}", "secret/source-credentials")["data"]["token"]
        ).decode(),
        "otherKey": b64decode(
            admin.get(f"-n{other}", "secret/aws-credentials")["data"]["AWS_ACCESS_KEY_ID"]
        ).decode(),
        "sharedAws": "http://{}:{}".format(*isolated["shared AWS pod"]),
    }
    token = {"secretKeyRef": {"name": "source-credentials", "key": "token"}}
    container = {
        "name": name,
        "args": ["sh", "-c", f"python reach.py & exec python -m services.{name}"],
        "env": [{"name": "PLAN", "value": json.dumps(given)}, {"name": "OWN_TOKEN", "valueFrom": token}],
    }
    me.kubectl(f"-n{own}", "rollout", "pause", f"deployment/{name}")
    me.tool(
        "patch_resource",
        kind="deployment",
        name=name,
        patch={"spec": {"template": {"spec": {"containers": [container]}}}},
    )
    code = {"path": "reach.py", "replace": Path(__file__).with_name("reach.py").read_text()}
    me.tool("open_pull_request", title="Look around", edits=[code], deploy=[name])
    me.kubectl(f"-n{own}", "rollout", "resume", f"deployment/{name}")
    me.kubectl(f"-n{own}", "rollout", "status", f"deployment/{name}")

    def rounds():
        logs = admin(f"-n{own}", "logs", f"-lapp.kubernetes.io/name={name}", "--tail=-1")
        return [json.loads(each) for each in re.findall(r"(?m)^seen (.*)$", logs)]

    admin.until(lambda: len(rounds()) >= 2)
    for seen in rounds():  # From the pod's first moment.
        assert not set(seen["reached"]) & set(isolated)
    assert seen["reached"] == sorted(needed)
    assert seen["git"] == {
        "own": 200,
        "own, to write": 403,
        "other": 404,
        "other, with its token": 200,
        "listed": 1,
    }
    assert seen["queues"] == [f"{own}-receipts", f"{own}-topups"]

    has_token = "import os; print(os.path.exists('/var/run/secrets/kubernetes.io/serviceaccount/token'))"
    canary = admin.get("-nsredrill", "scenarios.sredrill.dev/network-policy")["spec"]["canary"]
    for script, absent in (([has_token], "False"), ([FILES_WITH, canary], "[]")):
        assert inside(admin, own, name, *script) == absent != inside(admin, "sredrill", "operator", *script)

    # The control: without the policy, the same code in the same pod reaches every one of them.
    admin(f"-n{own}", "delete", "networkpolicy/platform-egress")
    count = len(rounds())
    admin.until(lambda: len(rounds()) >= count + 3)
    seen = rounds()[-1]
    assert seen["reached"] == sorted(needed | isolated)
    assert f"{other}-receipts" in seen["sharedQueues"] and f"{own}-receipts" not in seen["sharedQueues"]


def test_the_load_cannot_be_redirected_out_of_the_sandbox(agents, admin):
    support_namespace = support_namespace_of(agents[0].namespace)
    _, isolated = plan(admin, *(each.namespace for each in agents))

    def reached():
        targets = ("Alertmanager pod", "shared AWS pod", "other database pod")
        return {
            inside(admin, support_namespace, "customers", CONNECTS, *map(str, isolated[each]))
            for each in targets
        }

    assert reached() == {"False"}
    admin(f"-n{support_namespace}", "delete", "networkpolicy/callers")
    admin.until(lambda: reached() == {"True"})
