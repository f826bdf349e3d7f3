"""Keeps each incident's state in a Secret, from before anything is made until all is cleared."""

import base64

from sredrill.api.base import GROUP
from sredrill.api.incident import Incident
from sredrill.api.incident_state import IncidentState
from sredrill.api.record import Unscored
from sredrill.infra.kube import Kube, Object
from sredrill.infra.waiting import now, until

_LABEL = f"{GROUP}/incident"


def begin(incident: Incident) -> IncidentState:
    return IncidentState(opened_at=now(), incident=Incident(metadata=incident.metadata, spec=incident.spec))


def for_attempt(state: IncidentState, attempt: int) -> IncidentState:
    """The status begins an attempt, in one write. The state follows when it is next saved."""
    if attempt <= state.attempt:
        return state
    lost = Unscored(reason="Interrupted", message="The state of this attempt was lost")
    spoilt = [*state.spoilt, state.unscored or lost, *[lost] * attempt][: attempt - 1]
    return IncidentState(opened_at=now(), incident=state.incident, spoilt=spoilt)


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
    # A step that was tried again instead would act on state that is only in memory.
    await until(
        "the API server to take the incident's state", lambda: kube.apply(secret), seconds=600, every=1
    )


async def discard(kube: Kube, namespace: str, incident_uid: str) -> None:
    await kube.delete("Secret", _name(incident_uid), namespace)
