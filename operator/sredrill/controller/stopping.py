"""Stops a run's incidents before their time: when it is suspended, cancelled or deleted."""

from collections.abc import Iterable
from dataclasses import replace

from sredrill.api.evalrun import Counts
from sredrill.api.incident import Incident, IncidentSpec
from sredrill.api.record import Run
from sredrill.controller import counting
from sredrill.controller.plan import LABEL
from sredrill.controller.seats import ATTEMPTS, seats_at
from sredrill.controller.services import delete_if_unchanged
from sredrill.kube import Kube
from sredrill.results.store import Store
from sredrill.waiting import until


def is_queued(incident: Incident) -> bool:
    status = incident.status
    return status.step in (None, "Admitted") and status.of("Admitted") == "Unknown" and not status.finished


async def leave_the_queue(kube: Kube, incidents: list[Incident]) -> None:
    """They have done nothing yet, and are made anew when the run resumes."""
    for incident in incidents:
        found = await kube.get("Incident", incident.name, incident.metadata.namespace)
        if (
            found
            and "deletionTimestamp" not in found["metadata"]
            and is_queued(Incident.model_validate(found))
        ):
            await delete_if_unchanged(kube, found)


def recorded(store: Store, run: Run, stopped: Iterable[IncidentSpec]) -> tuple[Counts, list[float | None]]:
    """The outcomes and costs that deleted incidents left in the store."""
    stored, outcomes, costs = set(store.trial_ids(run.id)), Counts(), []
    for seat in (seat for spec in stopped for seat in seats_at(run, spec)):
        ids = (replace(seat, attempt=attempt).id for attempt in range(1, ATTEMPTS + 1))
        records = [record for each in ids if each in stored and (record := store.record(run.id, each))]
        outcomes += counting.total(records[-1:], run.panel)
        costs += [record.trial.response.usage.cost_usd for record in records if record.trial.response]
    return outcomes, costs


async def delete_incidents(kube: Kube, namespace: str, uid: str, *, keep: bool = False) -> list[Incident]:
    """Returns once they are gone, and with them their faults and sandboxes. Records stay.

    With `keep`, the finished ones stay too, and are returned.
    """
    kept: list[Incident] = []

    async def gone() -> bool:
        remaining = await kube.find("Incident", namespace, f"{LABEL}={uid}")
        kept.clear()
        for found in remaining:
            if "deletionTimestamp" in found["metadata"]:
                continue
            if keep and (incident := Incident.model_validate(found)).status.finished:
                kept.append(incident)
            else:
                await kube.delete("Incident", found["metadata"]["name"], namespace)
        return len(remaining) == len(kept)

    await until("the run's incidents to be cleaned up", gone, seconds=600, every=1)
    return kept
