"""What an incident must remember across a restart but may not show in its status. Kept in a Secret."""

import base64
from datetime import datetime
from typing import Literal

from pydantic import ConfigDict

from sredrill.api.base import GROUP, Data, Values
from sredrill.api.incident import Incident
from sredrill.api.record import Check, Customers, Unscored, trial_id
from sredrill.api.repair import Audit, Workload
from sredrill.infra.kube import Kube, Object
from sredrill.infra.waiting import now, until

_LABEL = f"{GROUP}/incident"

Cause = Literal["outage", "chance"]
"""A server that we rely on was away, or something went wrong that may not do so twice."""


class IncidentState(Data):
    model_config = ConfigDict(extra="ignore")  # another version must still be able to undo the faults

    version: Literal[1] = 1
    opened_at: datetime
    incident: Incident | None = None
    """Without its status. Lets the sweep clear up if the resource vanishes."""
    undo: list[Values] = []
    """For each fault so far, written before it is injected."""
    injected: int = 0
    """How many faults are known to have gone on."""
    lifted: list[int] = []
    """The faults that are known to have come off."""
    injected_at: datetime | None = None
    alerted_at: datetime | None = None
    alerts: list[Values] = []
    customers: Customers | None = None
    attempts: dict[str, int] = {}
    """The latest attempt begun, by `agent/variant`."""
    costs: dict[str, float] = {}
    """By trial id, so that a restart neither drops one nor counts it twice."""
    checks: list[Check] = []
    workloads: list[Workload] = []
    """From before the fault, where a repair will be graded."""
    audit: Audit | None = None
    written_to: bool = False
    """Write access was given, so the fault may be gone and the sandbox is fit for no other trial."""
    watched: bool = False
    """The one chance to watch what came of the repair has been taken."""
    unscored: Unscored | None = None
    """The first thing that broke."""
    cause: Cause | None = None
    """Of the step that broke, unless it would only break again."""
    spoilt: list[Unscored] = []
    """Why each earlier attempt at the incident was given up."""

    @property
    def attempt(self) -> int:
        return len(self.spoilt) + 1

    def for_attempt(self, attempt: int) -> "IncidentState":
        """The status begins an attempt, in one write. The state follows when it is next saved."""
        if attempt <= self.attempt:
            return self
        lost = Unscored(reason="Interrupted", message="The notes on this attempt were lost")
        spoilt = [*self.spoilt, self.unscored or lost, *[lost] * attempt][: attempt - 1]
        return IncidentState(opened_at=now(), incident=self.incident, spoilt=spoilt)

    def trial_ids(self) -> list[str]:
        """Of the latest attempts."""
        if not self.incident:
            return []
        spec = self.incident.spec
        return [
            trial_id(spec.run_id, spec.scenario, spec.repeat, *key.partition("/")[::2], attempt)
            for key, attempt in self.attempts.items()
        ]


def begin(incident: Incident) -> IncidentState:
    return IncidentState(opened_at=now(), incident=Incident(metadata=incident.metadata, spec=incident.spec))


def _parsed(secret: Object) -> IncidentState:
    return IncidentState.model_validate_json(base64.b64decode(secret["data"]["notebook"]))


def _name(incident_uid: str) -> str:
    return f"incident-{incident_uid}"


async def read(kube: Kube, namespace: str, incident_uid: str) -> IncidentState | None:
    secret = await kube.get("Secret", _name(incident_uid), namespace)
    return _parsed(secret) if secret else None


async def every(kube: Kube, namespace: str) -> dict[str, IncidentState]:
    """By the incident's uid."""
    secrets = await kube.find("Secret", namespace, _LABEL)
    return {secret["metadata"]["labels"][_LABEL]: _parsed(secret) for secret in secrets}


async def write(kube: Kube, namespace: str, incident_uid: str, state: IncidentState) -> None:
    metadata = {
        "name": _name(incident_uid),
        "namespace": namespace,
        "labels": {_LABEL: incident_uid},
    }
    data = {"notebook": base64.b64encode(state.model_dump_json().encode()).decode()}
    secret = {"kind": "Secret", "metadata": metadata, "data": data}
    # A step that was tried again instead would act on a note that is only in memory.
    await until("the API server to take a note", lambda: kube.apply(secret), seconds=600, every=1)


async def discard(kube: Kube, namespace: str, incident_uid: str) -> None:
    await kube.delete("Secret", _name(incident_uid), namespace)
