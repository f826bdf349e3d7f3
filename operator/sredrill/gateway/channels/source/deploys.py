"""Deploys a commit, by putting its id in place of the one in a workload's pod template.

Not through Helm, which would also undo what the agent has changed with kubectl.
"""

import json
import re
from dataclasses import dataclass

from sredrill.api.base import Values
from sredrill.errors import unknown
from sredrill.gateway.channels.kubernetes import routes as kubernetes
from sredrill.gateway.channels.kubernetes import writes
from sredrill.gateway.channels.kubernetes.policy import Action
from sredrill.gateway.channels.source.repository import Source
from sredrill.gateway.exchange import BackendError, Call, Refusal, encode
from sredrill.gateway.sessions import Session

_COMMIT = re.compile(r'(?<![0-9a-f])[0-9a-f]{40}(?![0-9a-f])|(?<=": ")[0-9a-f]{7,39}(?=")')
"""A whole id anywhere, as in a URL, or a short one that is all of a value."""
_CANDIDATES = 100


@dataclass(frozen=True)
class Workload:
    plural: str
    name: str
    pod: str
    """Its pods' spec, as JSON."""
    commits: set[str]


async def deployable(session: Session, source: Source) -> list[Workload]:
    """Those that run a commit of the repository."""
    listed: list[tuple[str, Values]] = []
    for plural in ("deployments", "statefulsets", "daemonsets"):
        found = await kubernetes.read(
            session, Call(f"/apis/apps/v1/namespaces/{session.backends.namespace}/{plural}")
        )
        if not found.ok:
            raise BackendError.answering("The API server", found, plural)
        listed += [(plural, item) for item in found.json()["items"]]
    pods = [json.dumps(item["spec"]["template"]["spec"]) for _, item in listed]
    candidates = list(dict.fromkeys(_COMMIT.findall(" ".join(pods))))[:_CANDIDATES]
    commits = {each for each in candidates if await source.has_commit(each)}
    return [
        Workload(plural, item["metadata"]["name"], pod, running)
        for (plural, item), pod in zip(listed, pods, strict=True)
        if (running := commits.intersection(_COMMIT.findall(pod)))
    ]


def check_names(workloads: list[Workload], names: list[str]) -> None:
    known = [each.name for each in workloads]
    for name in names:
        if name not in known:
            raise Refusal(400, unknown("workload that runs this repository", name, known))


def touched(names: list[str], paths: list[str]) -> list[str]:
    """The workloads that the changed files are named after. Any other file may be shared by all."""
    owners = [[name for name in names if name in re.split(r"[/.]", path)] for path in paths]
    return [name for name in names if not all(owners) or any(name in each for each in owners)]


async def deploy(session: Session, workload: Workload, commit: str) -> str:
    """Returns a line that says how it went."""
    pod = _COMMIT.sub(lambda found: commit if found[0] in workload.commits else found[0], workload.pod)
    patch = [{"op": "replace", "path": "/spec/template/spec", "value": json.loads(pod)}]
    call = Call(
        "", [("fieldManager", "deployer")], "PATCH", {"content-type": writes.JSON_PATCH}, encode(patch)
    )
    action = Action("patch", "apps", "v1", session.backends.namespace, workload.plural, workload.name)
    try:
        reply = await writes.write(session, call, action, recorded_as="deploy")
    except Refusal as refusal:
        return f"Not deployed to {workload.name}: {refusal}"
    if not reply.ok:
        return f"Not deployed to {workload.name}: {reply.json()['message']}"
    return f"Rolling out to {workload.name}."
