"""An experiment's life as Chaos Mesh leads it: finalizer, desired phase, records, conditions and events."""

from collections.abc import Awaitable, Callable
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from sredrill.devcluster.node_agent.api import API_ERRORS, Api, timestamp
from sredrill.devcluster.node_agent.selection import choose
from sredrill.devcluster.node_agent.work import Retry
from sredrill.errors import UserError
from sredrill.infra.kube import Object
from sredrill.infra.waiting import now
from sredrill.scenarios.chaos_specs import SPECS, Spec, seconds

INJECTED, NOT_INJECTED = "Injected", "Not Injected"
_FINALIZER = "chaos-mesh/records"
_STATE_MESSAGES = {
    "Started": "Experiment has started",
    "Paused": "Experiment has been paused",
    "TimeUp": "Time up according to the duration",
    "Deleted": "Experiment has been deleted",
}

S = TypeVar("S", bound=Spec)


class Failed(Exception):
    """An action could not be applied or recovered. It is tried again."""


@dataclass(frozen=True)
class Experiment(Generic[S]):
    api: Api
    key: str
    spec: S
    status: Object
    """Changed in place, and written back at the end of each pass."""

    @property
    def records(self) -> list[Object]:
        return self.status["experiment"].get("containerRecords") or []


Action = Callable[[Experiment[Any], Object], Awaitable[str]]
"""Moves one record a step, and returns its new phase."""


def state(metadata: Object, spec: Spec, at: datetime) -> tuple[str, float | None]:
    """Why the experiment should run or stop, and the seconds until its duration changes that."""
    if "deletionTimestamp" in metadata:
        return "Deleted", None
    if spec.one_shot:
        return "Started", None
    age = (at - datetime.fromisoformat(metadata["creationTimestamp"])).total_seconds()
    left = None if spec.duration is None else seconds(spec.duration) - age
    if left is not None and left <= 0:
        return "TimeUp", None
    return ("Paused" if _paused(metadata) else "Started"), left


def _paused(metadata: Object) -> bool:
    return bool(metadata.get("annotations", {}).get("experiment.chaos-mesh.org/pause") == "true")


def conditions(records: list[Object], paused: bool) -> list[Object]:
    phases = {record["phase"] for record in records}
    facts = {
        "Selected": bool(records),
        "AllInjected": phases == {INJECTED},
        "AllRecovered": phases == {NOT_INJECTED},  # so also before injection, as upstream
        "Paused": paused,
    }
    return [{"type": name, "status": str(holds)} for name, holds in facts.items()]


@dataclass(frozen=True)
class Controller:
    api: Api
    kind: str
    apply: Action
    recover: Action

    async def reconcile(self, key: str) -> float | None:
        # Read afresh: acting on a stale copy could kill a second pod.
        if (resource := await self.api.get(self.kind, key)) is None:
            return None
        metadata = resource["metadata"]
        try:
            spec = SPECS[self.kind].model_validate(resource["spec"])
        except ValidationError as error:
            await self.api.event(resource, "Failed", f"Failed to select targets: {error}")
            return None
        reason, pause = state(metadata, spec, now())
        finalizers = metadata.get("finalizers", [])
        if _FINALIZER not in finalizers:
            if reason == "Deleted":
                return None
            await self._write(key, resource, {"metadata": {"finalizers": [*finalizers, _FINALIZER]}})
            await self.api.event(resource, "FinalizerInited", "Finalizer has been inited")

        experiment = Experiment(self.api, key, spec, deepcopy(resource.get("status", {})))
        progress, desired = (
            experiment.status.setdefault("experiment", {}),
            "Run" if reason == "Started" else "Stop",
        )
        if progress.get("desiredPhase") != desired:
            progress["desiredPhase"] = desired
            await self.api.event(resource, reason, _STATE_MESSAGES[reason])
        if not experiment.records and reason != "Deleted":
            if records := await choose(self.api, spec, metadata["namespace"]):
                progress["containerRecords"] = records
                await self._save(experiment, resource)  # chosen once, even if the agent dies now
            else:
                await self.api.event(resource, "Failed", "Failed to select targets: no pod is selected")

        goal = INJECTED if desired == "Run" else NOT_INJECTED
        steps = [
            await self._step(experiment, resource, each)
            for each in experiment.records
            if each["phase"] != goal
        ]
        await self._save(experiment, resource)
        if not all(steps):
            raise Retry(f"{self.kind} failed")  # before the forced release is looked at, as upstream
        settled = all(record["phase"] == goal for record in experiment.records)
        forced = metadata.get("annotations", {}).get("chaos-mesh.chaos-mesh.org/cleanFinalizer") == "forced"
        if reason == "Deleted" and (settled or forced):
            await self.api.event(resource, "FinalizerRemoved", "Finalizer has been removed")
            await self._write(key, resource, {"metadata": {"finalizers": None}})
            return None
        return pause if settled else 0.1

    async def _step(self, experiment: Experiment[Any], resource: Object, record: Object) -> bool:
        """Phases only go round: a record that is waiting to be injected must be, before it can recover."""
        applying = record["phase"].startswith(NOT_INJECTED)
        operation = "Apply" if applying else "Recover"
        entry = {"type": "Succeeded", "operation": operation, "timestamp": timestamp()}
        try:
            record["phase"] = await (self.apply if applying else self.recover)(experiment, record)
        except (Failed, UserError, OSError, *API_ERRORS) as error:
            entry |= {"type": "Failed", "message": str(error)}
            reason, message = "Failed", f"Failed to {operation.lower()} chaos: {error}"
        else:
            if record["phase"] != (INJECTED if applying else NOT_INJECTED):
                return True
            record["injectedCount" if applying else "recoveredCount"] += 1
            reason = "Applied" if applying else "Recovered"
            message = f"Successfully {operation.lower()} chaos for {record['id']}"
        record["events"] = [*record.get("events", [])[-99:], entry]
        await self.api.event(resource, reason, message)
        return reason != "Failed"

    async def _save(self, experiment: Experiment[Any], resource: Object) -> None:
        experiment.status["conditions"] = conditions(experiment.records, _paused(resource["metadata"]))
        if experiment.status != resource.get("status"):
            await self._write(experiment.key, resource, {"status": experiment.status})
            resource["status"] = deepcopy(experiment.status)

    async def _write(self, key: str, resource: Object, changes: Object) -> None:
        """With the uid, so that it cannot land on a successor of the same name."""
        metadata = changes.get("metadata", {}) | {"uid": resource["metadata"]["uid"]}
        await self.api.request("PATCH", self.kind, key, changes | {"metadata": metadata})
