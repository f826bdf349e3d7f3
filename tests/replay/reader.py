"""An agent that makes a fixed set of reads, live and frozen, and answers with what each one printed."""

import json
import os
import re
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from datetime import UTC, datetime
from pathlib import Path

from sredrill.agents.builtin.gateway import Gateway

URL, TOKEN, NAMESPACE = os.environ["GATEWAY_URL"], os.environ["GATEWAY_TOKEN"], os.environ["NAMESPACE"]
ALERT = json.loads(Path(os.environ["PAGE"]).read_text())["alerts"][0]
PAGED = int(datetime.fromisoformat(ALERT["startsAt"]).timestamp())
tools, shown = Gateway(URL, TOKEN), {}


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout + done.stderr


def kubectl(line, blank=r"(?!)"):
    shown[f"kubectl {line}"] = output = re.sub(" +", " ", re.sub(blank, "_", run("kubectl", *line.split())))
    return output


def get(path, **params):
    url = f"{URL}{path}?{urllib.parse.urlencode(params)}"
    try:
        reply = urllib.request.urlopen(
            urllib.request.Request(url, headers={"Authorization": f"Bearer {TOKEN}"})
        )
    except urllib.error.HTTPError as error:
        reply = error
    return json.load(reply)


def promql(endpoint, **params):
    found = get(f"/prometheus/api/v1/{endpoint}", **params)
    if isinstance(found.get("data"), dict):
        # Series come in no fixed order, and so sums differ in their last digits.
        texts = sorted(json.dumps(each, sort_keys=True) for each in found["data"]["result"])
        found = [re.sub(r'(?<=")\d+\.\d{9,}(?=")', lambda m: f"{float(m[0]):.9g}", each) for each in texts]
    shown[f"promql {endpoint} {params}"] = found


def tool(name, blank=r"(?!)", **arguments):
    output = tools.call(name, arguments)[0]
    shown[f"{name} {arguments}"] = re.sub(blank, "_", output)
    return output


AGE = r"(?<=[ (])(\d+[smhd])+(?=[ \n])"
for kind in ("deployments -o wide", "replicasets", "services -o wide", "configmaps", "ns", "nodes"):
    kubectl(f"get {kind}", AGE)
kubectl("get pods -o custom-columns=N:.metadata.name,IP:.status.podIP,I:.spec.containers[*].image")
kubectl("get pods --field-selector=status.phase=Running -o name")
kubectl("get events --field-selector=reason=ScalingReplicaSet -o jsonpath={.items[*].message}")
kubectl("get secrets")
kubectl("get pod absent")
kubectl("get pods -n kube-system")
kubectl("get podchaos")
kubectl("auth can-i delete pods")
edge = "app.kubernetes.io/component=edge"
kubectl(f"get deployments,services,configmaps -l {edge} -o yaml", r"(?m)^  resourceVersion: .*")
kubectl(f"describe services -l {edge}")
pod = kubectl(f"get pods -l {edge} -o name").split()[0]
kubectl(f"rollout history {kubectl(f'get deployments -l {edge} -o name').strip()}")
kubectl(f"logs {pod} --timestamps --limit-bytes=1500")
kubectl(
    f"logs {pod} --since-time={datetime.fromtimestamp(PAGED - 10, UTC):%Y-%m-%dT%H:%M:%SZ} --limit-bytes=300"
)
kubectl(f"logs {pod} --previous")

for query in (
    "sum by (outcome) (rate(customer_requests_total[10s]))",
    "histogram_quantile(0.95, sum by (le) (rate(customer_request_duration_seconds_bucket[20s])))",
    "up",
    "ALERTS",
    "max_over_time(sum(rate(customer_requests_total[10s]))[30s:])",
    # Not usage, which cAdvisor stamps itself and hands over late: live, its past changes after the freeze.
    'sum by (pod) (container_spec_memory_limit_bytes{container!=""})',
    "kube_pod_container_status_restarts_total > 0",
    'count by (job) ({job=~".+", job!="cadvisor"})',
    "rate(",
):
    promql("query", query=query, time=PAGED)
promql("query_range", query="count by (job) (up)", start=PAGED - 120, end=PAGED, step=5)
shown["rules"] = [
    rule["query"] for group in get("/prometheus/api/v1/rules")["data"]["groups"] for rule in group["rules"]
]
shown["metadata"] = get("/prometheus/api/v1/metadata", metric="customer_requests_total")
for matcher in (f'alertname="{ALERT["labels"]["alertname"]}"', 'alertname=~"No.*"'):
    shown[f"alerts {matcher}"] = [
        each["labels"] for each in get("/alertmanager/api/v2/alerts", filter=matcher)
    ]

commits = tool("list_commits").splitlines()
for line in (commits[0], commits[1], commits[-2]):
    shown[line] = tools.call("show_commit", {"sha": line.split()[0]})[0][:6000]
tool("list_pull_requests")
tool("show_pull_request", number=1)
first = tool("list_files").split()[0]
tool("read_file", path=first)
tool("read_file", path="absent.py")
tool("list_commits", path=first)
tool("list_commits", path="absent.py")
tool("search_source", text="Counter(")
tool("list_documents")
shown["clone"] = run("git", "clone", "-q", URL.replace("//", f"//git:{TOKEN}@") + "/source.git", "clone")
shown["git log"] = run("git", "-C", "clone", "log", "--all", "--format=%H %T %s")

shown["first change"] = tools.call(
    "show_change", {"id": tools.call("list_changes", {})[0].splitlines()[-1].split()[0]}
)[0]

tool("aws_recent_changes")
for service, operation, parameters in (
    ("sqs", "ListQueues", {}),
    ("sqs", "GetQueueAttributes", {"QueueUrl": "~-receipts", "AttributeNames": ["DelaySeconds", "QueueArn"]}),
    ("sqs", "GetQueueUrl", {"QueueName": "~-absent"}),
    ("secretsmanager", "DescribeSecret", {"SecretId": "~-card-network"}),
    ("secretsmanager", "GetSecretValue", {"SecretId": "~-card-network"}),
    ("s3", "ListBuckets", {}),
    ("s3", "GetBucketPolicy", {"Bucket": "~-statements"}),
    ("s3", "GetBucketTagging", {"Bucket": "~-compliance"}),
):
    parameters = json.loads(json.dumps(parameters).replace("~", NAMESPACE))
    tool(
        "aws_call",
        r'"LastAccessedDate": "[^"]*"',
        service=service,
        operation=operation,
        parameters=parameters,
    )

print(json.dumps(shown))
