"""Clears up what no incident will: at start, when a resource vanishes, and every minute.

A saved state is written before anything else is made and discarded last, so it leads to all that an incident
left. Nothing is found by searching AWS, where another cluster's incidents would look the same.
"""

import asyncio
from collections.abc import Awaitable, Collection, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import compress

from sredrill.agents import job, manifests
from sredrill.agents.conversation import turn_id
from sredrill.api.base import Condition
from sredrill.api.incident import Incident, IncidentStatus
from sredrill.api.incident_state import IncidentState
from sredrill.api.question import MAX_FOLLOW_UPS
from sredrill.controller import events, incident
from sredrill.controller.locks import exclusively
from sredrill.errors import Unmeasurable, UserError
from sredrill.gateway.client import GatewayClient
from sredrill.incident import quarantine, states
from sredrill.incident.services import Services
from sredrill.incident.status import log
from sredrill.infra.kube import Object
from sredrill.infra.settings import ASSURED_SANDBOXES
from sredrill.infra.waiting import all_or_first_error, now
from sredrill.sandbox import cloud, namespaces, repository, restore_points

_EVERY_SECONDS = 60
_GRACE = timedelta(minutes=10)


def is_stray(metadata: Object, started_at: datetime, at: datetime) -> bool:
    """For what no saved state leads to. It may belong to a running command, such as `agent check`."""
    made = datetime.fromisoformat(metadata["creationTimestamp"])
    return made < min(started_at, at - _GRACE) and "deletionTimestamp" not in metadata


def left_behind(found: Incident | None, kept: Collection[str]) -> bool:
    """Whether a saved state is the sweep's business, given its Incident if there still is one."""
    return found is None or (found.status.finished and found.status.sandbox not in kept)


class Sweeper:
    def __init__(self, services: Services) -> None:
        self._services, self._kube, self._settings = services, services.kube, services.settings
        self._started_at = now()
        self.asked = asyncio.Event()
        self.swept = asyncio.Event()

    async def keep_sweeping(self) -> None:
        while True:
            self.asked.clear()
            await _tried("The sweep", self.sweep())
            self.swept.set()
            with suppress(TimeoutError):
                async with asyncio.timeout(_EVERY_SECONDS):
                    await self.asked.wait()

    async def sweep(self) -> None:
        # In this order, so that an Incident which starts meanwhile does not look gone.
        saved = await states.every(self._kube, self._settings.namespace)
        live = {each.metadata.uid: each for each in await self._incidents()}
        quarantined = await quarantine.sandboxes(self._kube)
        # Only a few, or they would fill the cluster.
        kept = quarantined[: min(self._settings.max_sandboxes, ASSURED_SANDBOXES)]
        await asyncio.gather(
            *(
                _tried(f"Clearing up after incident {uid}", self._clear(uid, live.get(uid), state))
                for uid, state in saved.items()
                if left_behind(live.get(uid), kept)
            )
        )
        stranded = await self._stranded(live.values())
        unreturned = await restore_points.sweep(
            self._kube, self._settings, await self._sandboxes_in_use(()) - stranded
        )
        for complaint in unreturned:
            log.error("Quarantined: %s", complaint)
        quarantine.COUNT.set(len(kept) + len(unreturned))
        await self._clear_sandboxes(await self._sandboxes_in_use(saved))
        trials = {id for state in saved.values() for id in state.trial_ids()}
        await self._clear_jobs(trials)
        turns = range(1, MAX_FOLLOW_UPS + 2)
        await self._clear_grants({turn_id(id, turn) for id in trials for turn in turns})
        await events.forget_agents(self._kube, self._settings.agent_namespace)

    async def _incidents(self) -> list[Incident]:
        found = await self._kube.find("Incident", labels=incident.UNCLEARED)
        return [Incident.model_validate(each) for each in found]

    async def _stranded(self, incidents: Iterable[Incident]) -> set[str]:
        """The sandboxes whose run is neither in memory nor readable, as after a restart with the store away.

        Nothing drives them, so nothing would check an abort query or take a fault off a running release.
        """

        async def is_unreadable(run_id: str) -> bool:
            try:
                await self._services.run(run_id)
            except UserError:
                return True
            return False

        runs = {
            each.status.sandbox: each.spec.run_id
            for each in incidents
            if each.status.sandbox and incident.has_sandbox(each.status) and not each.status.finished
        }
        answers = await asyncio.gather(*map(is_unreadable, runs.values()))
        return set(compress(runs, answers))

    async def _sandboxes_in_use(self, noted: Collection[str]) -> set[str]:
        return {
            each.status.sandbox or ""
            for each in await self._incidents()
            if each.metadata.uid in noted or not each.status.finished
        }

    async def _clear(self, uid: str, found: Incident | None, state: IncidentState) -> None:
        if not found and state.incident:
            admitted = Condition(type="Admitted", status="True", reason="Orphan", last_transition_time=now())
            found = state.incident.model_copy(update={"status": IncidentStatus(conditions=[admitted])})
        if not found:
            await states.discard(self._kube, self._settings.namespace, uid)
            return
        async with exclusively("Incident", found.metadata.namespace, found.name, uid):
            if await states.read(self._kube, self._settings.namespace, uid):
                log.warning("Clearing up what Incident %s left behind", found.name)
                await incident.delete(self._services, found)

    async def _clear_sandboxes(self, owned: set[str]) -> None:
        strays = {
            found["metadata"]["labels"][namespaces.LABEL]
            for found in await self._kube.find("Namespace", labels=namespaces.LABEL)
            if is_stray(found["metadata"], self._started_at, now())
        }
        for name in strays - owned:
            log.warning("Removing sandbox %s, which belongs to no incident", name)
            where = self._kube, self._settings, name
            parts = [repository.remove(*where), cloud.remove(*where), namespaces.remove(self._kube, name)]
            await _tried(f"Removing sandbox {name}", all_or_first_error(parts))

    async def _clear_jobs(self, owned: set[str]) -> None:
        strays = {
            found["metadata"]["labels"][manifests.LABEL]
            for kind in ("Job", "Secret", "NetworkPolicy")
            for found in await self._kube.find(kind, self._settings.agent_namespace, manifests.LABEL)
            if is_stray(found["metadata"], self._started_at, now())
        }
        for task in strays - owned:
            log.warning("Removing agent Job %s, which belongs to no trial", task)
            await _tried(f"Removing Job {task}", job.remove(self._kube, self._settings, task))

    async def _clear_grants(self, owned: set[str]) -> None:
        with suppress(Unmeasurable):  # a gateway that is down has none
            gateway = await GatewayClient.connect(self._kube, self._settings)
            for id in set(await gateway.expired()) - owned:
                await gateway.forget(id)


async def _tried(what: str, work: Awaitable[object]) -> None:
    try:
        await work
    except Exception:
        log.exception("%s failed", what)
