"""A bad code change: a pull request is merged, and its commit is deployed."""

from functools import reduce
from typing import Any

from sredrill.api.base import Values
from sredrill.api.fault import PullRequest
from sredrill.errors import Unmeasurable
from sredrill.infra.helm import includes
from sredrill.infra.values import merged
from sredrill.sandbox.repository import Repository
from sredrill.sandbox.sandbox import Sandbox


def _paths(sandbox: Sandbox, fault: PullRequest) -> list[list[str]]:
    """Of the Helm values that say which commit each role runs."""
    source = sandbox.variation.spec.source
    return (
        [source.revision_value.replace("{role}", role).split(".") for role in fault.deploys] if source else []
    )


def _nested(path: list[str], value: Any) -> Values:
    return {path[0]: _nested(path[1:], value) if path[1:] else value}


def _deploying(sandbox: Sandbox, fault: PullRequest, commit: str) -> Values:
    return reduce(merged, (_nested(path, commit) for path in _paths(sandbox, fault)), {})


async def running(sandbox: Sandbox, fault: PullRequest) -> Values:
    """The commits that its roles run at present, as Helm values."""
    values = await sandbox.release.values()
    ran: Values = {}
    for path in _paths(sandbox, fault):
        value: Any = values
        for key in path:
            value = (value or {}).get(key)
        ran = merged(ran, _nested(path, value))
    return ran


async def prepare(sandbox: Sandbox, fault: PullRequest, index: int) -> Values:
    return {"ran": await running(sandbox, fault), "revision": await sandbox.release.revision()}


async def inject(sandbox: Sandbox, fault: PullRequest, undo: Values) -> None:
    async with Repository.open(sandbox.kube, sandbox.settings, sandbox.variation) as repository:
        commit = await repository.merge(fault)
        await repository.prepare_archive(commit)
    await sandbox.release.override(_deploying(sandbox, fault, commit))


async def confirm(sandbox: Sandbox, fault: PullRequest, undo: Values) -> bool:
    """A later pull request may have been deployed since. Its commit holds this one's change too."""
    faults = [each.pull_request for each in sandbox.variation.scenario.spec.faults if each.pull_request]
    later = faults[faults.index(fault) + 1 :] if fault in faults else []
    async with Repository.open(sandbox.kube, sandbox.settings, sandbox.variation) as repository:
        commits = [await repository.merged_commit(request) for request in (fault, *later)]
    values = await sandbox.release.values()
    return commits[0] is not None and all(
        any(commit and includes(values, _nested(path, commit)) for commit in commits)
        for path in _paths(sandbox, fault)
    )


async def revert(sandbox: Sandbox, fault: PullRequest, undo: Values) -> None:
    """Deploys what ran before. The merge stays in the history, as it would after a rollback."""
    if not await sandbox.release.revision():
        return
    await sandbox.release.override(undo["ran"])
    if not includes(await sandbox.release.values(), undo["ran"]):
        raise Unmeasurable("RevertFailed", f"The commit of {fault.branch} is still deployed")
