"""An application on a cluster, with its faults on: a sandbox, or a team's running release."""

import math
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any, Protocol

import httpx

from sredrill.api.application import Application
from sredrill.api.grant import Backends
from sredrill.api.incident_state import IncidentState
from sredrill.api.record import Customers, Flag, IncidentFacts, Trial, Unscored
from sredrill.api.scenario import Scenario, ScenarioSpec
from sredrill.environments.auditor import Auditor
from sredrill.environments.environment import Environment
from sredrill.errors import Unmeasurable
from sredrill.faults import injector
from sredrill.infra.waiting import Overdue, now, until
from sredrill.sandbox import busy_machine, health, namespaces
from sredrill.sandbox.sandbox import Sandbox
from sredrill.scenarios.source import source_files
from sredrill.scoring import contamination, harm

_MOST_SPANS = 200
_ACCOUNT_SECONDS = 30


class Owner(Protocol):
    """The incident that breaks it, and remembers how."""

    written: Scenario
    seed: int
    repeat: int
    state: IncidentState

    async def save(self, **fields: Any) -> None: ...

    def holding_starts(self) -> AbstractContextManager[None]: ...


@dataclass(frozen=True)
class Live(Environment):
    sandbox: Sandbox
    application: Application
    """As written."""
    incident: Owner

    evidence_seconds = 45

    @property
    def scenario(self) -> ScenarioSpec:
        """With this incident's names and values."""
        return self.sandbox.variation.scenario.spec

    @property
    def injected_at(self) -> datetime:
        return self.incident.state.injected_at or self.incident.state.opened_at

    @property
    def facts(self) -> IncidentFacts:
        variation, state = self.sandbox.variation, self.incident.state
        return IncidentFacts(
            scenario=variation.scenario,
            scenario_digest=self.incident.written.spec.fingerprint(),
            repeat=self.incident.repeat,
            seed=self.incident.seed,
            namespace=variation.namespace,
            components=variation.components,
            opened_at=state.opened_at,
            injected_at=state.injected_at,
            alerted_at=state.alerted_at,
            alerts=state.alerts,
            customers=state.customers,
            harm=state.harm,
            spoilt=state.spoilt,
        )

    @property
    def auditor(self) -> Auditor:
        return Auditor(self.sandbox)

    async def backends(self, writable: bool = False) -> Backends:
        state = self.incident.state
        backends = await self.sandbox.backends(state.opened_at, writable)
        return backends.model_copy(update={"metric_past": state.metric_past})

    async def customers(self) -> Customers | None:
        """How they have fared since the injection."""
        load = self.sandbox.application.load
        return await self.sandbox.telemetry.customers(load, self.injected_at) if load else None

    async def _is_slowed_by_the_machine(self, customers: Customers) -> bool:
        """So much that a control is spoilt or nearly, and with no other harm."""
        if not busy_machine.is_near_spoilt(customers):
            return False
        since = self.injected_at.timestamp()
        seconds = now().timestamp() - since
        count = min(math.ceil(seconds), _MOST_SPANS)
        ends = [since + seconds * n / count for n in range(count + 1)]
        spans = [await self.auditor.span(*each) for each in pairwise(ends)]
        return busy_machine.is_to_blame(since, spans, since)

    async def calm_down(self) -> None:
        """A control's account is short at first, so a few requests that a busy node slowed would spoil it."""
        load = self.sandbox.application.load
        if not (self.scenario.control and load and load.port) or self.incident.state.written_to:
            return

        async def is_over() -> bool:
            return not ((seen := await self.customers()) and busy_machine.is_near_spoilt(seen))

        with suppress(Overdue):  # `check` says what is wrong
            so_far = await until("the load generator's account", self.customers, seconds=_ACCOUNT_SECONDS)
            if await self._is_slowed_by_the_machine(so_far):
                with self.incident.holding_starts():
                    await until("a busy spell to pass", is_over, seconds=busy_machine.SPELL_SECONDS, every=2)

    async def check(self) -> None:
        state = self.incident.state
        if not await self.sandbox.intact():
            raise Unmeasurable("SandboxLost", "The sandbox was deleted")
        if state.written_to:
            return
        for index, fault in enumerate(self.scenario.faults):
            vector, details = injector(fault)
            if not fault.transient and not await vector.confirm(self.sandbox, details, state.undo[index]):
                raise Unmeasurable("FaultEnded", "The fault came off by itself")
        if self.scenario.control:
            await self._check_nothing_is_wrong()

    async def _check_nothing_is_wrong(self) -> None:
        customers = await self.customers()
        if customers and not health.unharmed(customers):
            reason = "MachineBusy" if await self._is_slowed_by_the_machine(customers) else "ControlSpoilt"
            raise Unmeasurable(reason, f"Nothing should be wrong, yet {health.describe(customers)}")
        expected = self.scenario.alerts.any_of if self.scenario.alerts else []
        if strays := await health.firing(self.sandbox) - set(expected):
            raise Unmeasurable("ControlSpoilt", f"Nothing should be wrong, yet {min(strays)} is firing")

    async def check_nobody_is_harmed(self) -> None:
        """For a control. It is no part of `check`, which is called too often for an audit."""
        if harmed := harm.losses_of(await self.auditor.harm()).harmed:
            message = f"Nothing should be wrong, yet the audit shows {len(harmed)} customers harmed"
            raise Unmeasurable("ControlSpoilt", message)

    async def observe(self) -> IncidentFacts:
        await self.check()
        state, symptoms = self.incident.state, {}
        # A record keeps only what was measured.
        since = state.metric_past.joins_at if state.metric_past else state.opened_at
        if self.scenario.control and self.scenario.harm and not state.written_to:
            await self.check_nobody_is_harmed()
        try:
            for caption, query in self.sandbox.application.health.symptoms.items():
                symptoms[caption] = await self.sandbox.telemetry.series(query, since)
        except httpx.HTTPError:
            if not state.written_to:  # an agent that floods Prometheus must not escape its grade
                raise
        inventory = await namespaces.inventory(self.sandbox.kube, self.sandbox.namespace)
        return self.facts.model_copy(update={"symptoms": symptoms, "inventory": inventory})

    def scan(self, trial: Trial, bodies: Mapping[str, str]) -> tuple[Unscored | None, list[Flag]]:
        repository = source_files(self.sandbox.variation)
        for fault in self.scenario.faults:
            if request := fault.pull_request:
                texts = request.title, request.body, *(edit.replace for edit in request.edits)
                repository[f"pull request {request.branch}"] = "\n".join(texts)
        return contamination.scan(trial, bodies, repository, self.application)
