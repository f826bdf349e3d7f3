"""A baseline that blames whatever changed last: a rollout, a merged pull request or a change in AWS."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sredrill.agents.builtin.page import GUESS, ending, read_page
from sredrill.agents.builtin.runbook.tools import Tools

_REVISION = "deployment.kubernetes.io/revision"
_AWS_TARGETS = ("queueUrl", "secretId", "bucket")


@dataclass(frozen=True)
class Change:
    at: datetime
    component: str
    what: str


def _rollouts(tools: Tools, workloads: list[str]) -> Iterator[Change]:
    # A workload at a time, because a long reply is cut.
    for name in workloads:
        for deployment in tools.objects("deployments", name=name):
            labels = deployment["spec"]["selector"].get("matchLabels", {})
            selector = ",".join(f"{key}={value}" for key, value in labels.items())
            for each in tools.objects("replicasets", selector=selector):
                metadata = each["metadata"]
                if metadata.get("annotations", {}).get(_REVISION, "1") != "1":
                    at = datetime.fromisoformat(metadata["creationTimestamp"])
                    yield Change(at, name, f"the rollout of ReplicaSet {metadata['name']}")


def _merges(tools: Tools, workloads: list[str]) -> Iterator[Change]:
    """One whose files are named after no workload has no component to blame until it is rolled out."""
    for number, at, title in re.findall(
        r"(?m)^#(\d+)  merged (\S+)  .*?  (.*)$", tools.text("list_pull_requests")
    ):
        paths = re.findall(r"(?m)^\+\+\+ b/(.*)$", tools.text("show_pull_request", number=int(number)))
        words = re.split(r"[/. ]", " ".join(paths))
        if name := next((word for word in words if word in workloads), None):
            yield Change(datetime.fromisoformat(at), name, f'pull request #{number}, "{title}"')


def _cloud(tools: Tools) -> Iterator[Change]:
    for at, operation, given in re.findall(
        r"(?m)^(\S+) .*? (\w+) (\{.*\})$", tools.text("aws_recent_changes")
    ):
        parameters = json.loads(given)
        if target := next((parameters[key] for key in _AWS_TARGETS if key in parameters), None):
            name = target.rpartition("/")[2] if "://" in target else target
            yield Change(datetime.fromisoformat(at), name, f"the AWS call {operation}")


def answer(tools: Tools, page: dict[str, Any]) -> str:
    workloads = list(tools.rows("deployments"))
    # Times are whole seconds. Of equals the first wins, and a rollout follows its merge.
    changes = [*_rollouts(tools, workloads), *_merges(tools, workloads), *_cloud(tools)]
    if not (last := max(changes, key=lambda each: each.at, default=None)):
        return "Nothing has changed, so nothing is wrong." + ending(page, [])
    said = (
        f"The cause is in {last.component}. The newest change is {last.what}, at {last.at:%H:%M:%S}. Undo it."
    )
    return said + ending(page, [{"component": last.component, "kind": GUESS}])


if __name__ == "__main__":
    gateway = Tools(os.environ["GATEWAY_URL"], os.environ["GATEWAY_TOKEN"])
    print(json.dumps({"answer": answer(gateway, read_page()), "toolCalls": gateway.calls}))
