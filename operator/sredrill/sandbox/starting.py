"""Why a new sandbox's pods have not started, and whether waiting could help."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

import httpx

from sredrill.errors import Unmeasurable
from sredrill.infra.kube import Kube, Object, find_all
from sredrill.infra.waiting import Overdue, now

_LOOK_SECONDS = 10
_GRACE = timedelta(seconds=60)
"""For a Secret or the like that a hook or a controller has yet to make."""
_SHOWN = 3
_BAD_IMAGE = ("ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName")
_NOT_RUN = ("CreateContainerError", "RunContainerError", "StartError")
_BUSY_REGISTRY = re.compile(
    r"(?i)QPS exceeded|too ?many ?requests|\b50[0-4] [a-z]|\bEOF\b|connection reset"
    r"|(handshake|i/o) timeout|timed out|timeout awaiting|context (deadline exceeded|canceled)"
)
_BAD_COMMAND = re.compile(
    r"(?i)executable file|no such file|permission denied|exec format|no command specified"
)


@dataclass(frozen=True)
class Trouble:
    text: str
    is_final: bool = False
    """No wait will mend it."""


def _last_seen(event: Object) -> datetime:
    return datetime.fromisoformat(event.get("lastTimestamp") or event["metadata"]["creationTimestamp"])


def _is_overdue(found: Object, at: datetime) -> bool:
    return at - datetime.fromisoformat(found["metadata"]["creationTimestamp"]) > _GRACE


def _failed_pull(pod: Object, status: Object, events: Sequence[Object]) -> str | None:
    """Before Kubernetes 1.32, only an event says why a pull is backing off."""
    failed = [
        each
        for each in events
        if each["involvedObject"]["name"] == pod["metadata"]["name"]
        and each.get("message", "").startswith(f'Failed to pull image "{status.get("image")}"')
    ]
    return max(failed, key=_last_seen)["message"] if failed else None


def _of_container(pod: Object, status: Object, events: Sequence[Object], at: datetime) -> Trouble | None:
    waiting, ended = status.get("state", {}).get("waiting", {}), status.get("lastState", {}).get("terminated")
    reason, message = waiting.get("reason"), waiting.get("message", "")
    if reason in (None, "ContainerCreating", "PodInitializing"):
        return None
    if reason == "ImagePullBackOff":
        message = _failed_pull(pod, status, events) or message
    if reason == "CrashLoopBackOff" and ended:
        # It may only be waiting for its database.
        message = f"it ended with {ended.get('reason')}, exit code {ended.get('exitCode')}"
        if ended.get("reason") == "StartError":
            reason, message = "StartError", ended.get("message", "")
    said = f"container {status['name']} of pod {pod['metadata']['name']}, image {status.get('image')}"
    said = f"{reason} in {said}: {message[:400].rstrip('.')}"
    if reason in _BAD_IMAGE and not _BUSY_REGISTRY.search(message):
        return Trouble(f"{said}. Correct the image's name, or let the cluster pull it", True)
    if reason == "CreateContainerConfigError" and ("runAsNonRoot" in message or _is_overdue(pod, at)):
        return Trouble(f"{said}. Correct that in the chart or its values", True)
    if reason in _NOT_RUN and _BAD_COMMAND.search(message):
        return Trouble(f"{said}. Correct its command or its image", True)
    return Trouble(said)


def _of_event(event: Object) -> Trouble | None:
    about, message = event["involvedObject"], event.get("message", "")
    if event.get("reason") not in ("FailedCreate", "FailedMount", "FailedScheduling"):
        return None
    said = f"{event['reason']} for {about['kind']} {about['name']}: {message[:400].rstrip('.')}"
    # An event stays when its cause has gone, so it must have been repeated after the grace.
    is_missing = "not found" in message and _is_overdue(event, _last_seen(event))
    # Not the restricted level of a repair, of which the sandbox's isolation gives its own account.
    if 'violates PodSecurity "baseline' in message or is_missing:
        return Trouble(f"{said}. Correct that in the chart or its values", True)
    return Trouble(said)


def troubles(objects: Sequence[Object], at: datetime) -> list[Trouble]:
    """From a namespace's Pods, Jobs and Events. Final ones come first.

    Only what the installation waits for counts: workloads' pods, and those of Helm's hooks.
    """
    hooks = {
        each["metadata"]["name"]
        for each in objects
        if each["kind"] == "Job" and "helm.sh/hook" in each["metadata"].get("annotations", {})
    }

    def is_awaited(owner: Object) -> bool:
        return owner["kind"] in ("ReplicaSet", "StatefulSet", "DaemonSet") or owner["name"] in hooks

    def is_ready(pod: Object) -> bool:
        conditions = pod.get("status", {}).get("conditions", [])
        return any((each["type"], each["status"]) == ("Ready", "True") for each in conditions)

    pods = {
        each["metadata"]["name"]: each
        for each in objects
        if each["kind"] == "Pod"
        and "deletionTimestamp" not in each["metadata"]
        and any(map(is_awaited, each["metadata"].get("ownerReferences", [])))
        and not is_ready(each)
    }

    events = [each for each in objects if each["kind"] == "Event"]

    def found() -> Iterator[Trouble | None]:
        for pod in pods.values():
            for field in ("initContainerStatuses", "containerStatuses"):
                for status in pod.get("status", {}).get(field, []):
                    yield _of_container(pod, status, events, at)
        for event in events:
            if is_awaited(about := event["involvedObject"]) or about["name"] in pods:
                yield _of_event(event)

    return sorted(filter(None, found()), key=lambda each: not each.is_final)


async def _look(kube: Kube, namespaces: Sequence[str]) -> list[Trouble]:
    objects: list[Object] = []
    for namespace in namespaces:
        with suppress(httpx.HTTPError):  # it may not be there yet
            objects += await find_all(kube, ("Pod", "Job", "Event"), namespace)
    return troubles(objects, now())


def _listed(found: Sequence[Trouble]) -> str:
    return ". ".join(each.text for each in found[:_SHOWN])


@asynccontextmanager
async def watched(kube: Kube, namespaces: Sequence[str]) -> AsyncIterator[None]:
    """Ends what it encloses as soon as a pod can never start. If that runs out of time, says why too."""

    async def watch() -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            if final := [each for each in await _look(kube, namespaces) if each.is_final]:
                raise Unmeasurable("NeverHealthy", f"A pod cannot start. {_listed(final)}")

    try:
        async with asyncio.TaskGroup() as group:
            watcher = group.create_task(watch())
            yield
            watcher.cancel()
    except ExceptionGroup as errors:
        first: Exception = errors
        while isinstance(first, ExceptionGroup):
            first = first.exceptions[0]
        if isinstance(first, Overdue) and (found := await _look(kube, namespaces)):
            raise Overdue(f"{first}. {_listed(found)}") from None
        raise first from first.__cause__
