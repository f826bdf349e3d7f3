"""Tells a run's or an incident's story: in conditions for scripts, and in Events for people."""

import asyncio
import contextlib
import logging
from typing import Any, Generic, Literal, TypeVar

import httpx

from sredrill.api.base import Condition, Conditions
from sredrill.api.evalrun import EvalRun
from sredrill.api.incident import Incident
from sredrill.infra.kube import Kube, KubeError
from sredrill.infra.waiting import now, until

_Resource = TypeVar("_Resource", EvalRun, Incident)
_Truth = Literal["True", "False", "Unknown"]
_MESSAGE_LIMIT = 1000
_BAD_WHEN_TRUE = {"Quarantined", "NeedsJudge"}

log = logging.getLogger("sredrill")


def with_condition(conditions: list[Condition], new: Condition) -> list[Condition]:
    """Keeps the order, and the time of a condition whose status has not changed."""
    by_type = {condition.type: condition for condition in conditions}
    if (old := by_type.get(new.type)) and old.status == new.status:
        new = new.model_copy(update={"last_transition_time": old.last_transition_time})
    return list((by_type | {new.type: new}).values())


class Status(Generic[_Resource]):
    def __init__(self, kube: Kube, resource: _Resource) -> None:
        self._kube = kube
        self.resource: _Resource = resource
        self._written: Conditions = resource.status
        self._writing = asyncio.Lock()
        self._untold: list[Condition] = []

    async def update(self, **fields: Any) -> None:
        """Writes these fields, and whatever has been prepared."""
        self._change(fields)
        async with self._writing:  # or an older status could arrive after a newer one
            resource, untold, self._untold = self.resource, self._untold, []
            if resource.status != self._written:
                await self._write(resource)
                self._written = resource.status
        for condition in untold:
            is_good = (condition.status == "True") != (condition.type in _BAD_WHEN_TRUE)
            await self._announce(condition.reason, condition.message, is_good=is_good)

    def _change(self, fields: dict[str, Any]) -> None:
        status = self.resource.status.model_copy(update=fields)
        self.resource = self.resource.model_copy(update={"status": status})

    async def _write(self, resource: _Resource) -> None:
        # The uid makes the API server refuse if the name has passed to a new object meanwhile.
        changes = {"metadata": {"uid": resource.metadata.uid}, "status": resource.status.plain()}

        async def written() -> bool:
            try:
                await self._kube.patch(
                    resource.kind, f"{resource.name}/status", resource.metadata.namespace, changes
                )
            except KubeError as error:
                # Clearing up after a deleted resource must not wait for it.
                if error.status != 404 and not (error.status in (409, 422) and "uid" in str(error).lower()):
                    raise
            return True

        await until("the API server to take a status", written, seconds=600, every=2)

    def prepare(self, type: str, status: _Truth, reason: str, text: str, /, **fields: Any) -> None:
        """Sets a condition in memory. The next write takes it along, which saves a request."""
        new = Condition(
            type=type,
            status=status,
            reason=reason,
            message=text[:_MESSAGE_LIMIT],
            last_transition_time=now().replace(microsecond=0),
        )
        self._change({"conditions": with_condition(self.resource.status.conditions, new), **fields})
        if status != "Unknown":
            self._untold.append(new.model_copy(update={"message": text}))  # the log gets all of it

    async def set(self, type: str, status: _Truth, reason: str, text: str, /, **fields: Any) -> None:
        self.prepare(type, status, reason, text, **fields)
        await self.update()

    async def warn(self, reason: str, text: str) -> None:
        await self._announce(reason, text, is_good=False)

    async def _announce(self, reason: str, text: str, *, is_good: bool) -> None:
        resource, at = self.resource, now().replace(microsecond=0).isoformat()
        metadata = resource.metadata
        level = logging.INFO if is_good else logging.WARNING
        log.log(level, "%s %s/%s: %s", resource.kind, metadata.namespace, resource.name, text)
        event = {
            "metadata": {"generateName": f"{resource.name}-"},
            "involvedObject": {
                "apiVersion": resource.api_version,
                "kind": resource.kind,
                **metadata.model_dump(include={"name", "namespace", "uid"}),
            },
            "type": "Normal" if is_good else "Warning",
            "reason": reason,
            "message": text[:_MESSAGE_LIMIT],
            "source": {"component": "sredrill"},
            "firstTimestamp": at,
            "lastTimestamp": at,
        }
        with contextlib.suppress(httpx.HTTPError):  # the condition is the record; an Event is a courtesy
            await self._kube.request("POST", "Event", namespace=metadata.namespace, body=event)
