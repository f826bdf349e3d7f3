"""One incident in progress: its run, its sandbox or stage, its status and its saved state."""

import asyncio
import hashlib
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, ClassVar

import httpx

from sredrill.api.grant import Backends
from sredrill.api.incident import Incident
from sredrill.api.record import Flag, IncidentFacts, Run, Trial, Unscored
from sredrill.api.scenario import ScenarioSpec
from sredrill.errors import Unmeasurable, UserError
from sredrill.incident import applications, states
from sredrill.incident.services import Services
from sredrill.incident.states import IncidentState
from sredrill.incident.status import Status
from sredrill.sandbox import namespaces, own_aws
from sredrill.sandbox.running_release import sandbox_for
from sredrill.sandbox.sandbox import Sandbox
from sredrill.scenarios.source import source_files
from sredrill.scenarios.stage import Stage
from sredrill.scenarios.variation import draw
from sredrill.scoring import contamination
from sredrill.store.records import Record
from sredrill.trial import plan
from sredrill.trial.planned import PlannedTrial, planned_at

# Kubernetes' own alphabet for suffixes: it spells no words.
_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"


def _suffix(uid: str, attempt: int) -> str:
    """Unseeded, so that two runs with one seed can share a cluster, yet the same after a restart."""
    key = uid if attempt == 1 else f"{uid}/{attempt}"
    return "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in hashlib.sha256(key.encode()).digest()[:7])


class IncidentContext(ABC):
    needs_sandbox: ClassVar[bool]

    def __init__(self, services: Services, run: Run, incident: Incident, state: IncidentState) -> None:
        self.services = services
        self.run = run
        self.spec = incident.spec
        self.uid = incident.metadata.uid or ""
        self.status = Status(services.kube, incident)
        self.state = state
        self.written = run.scenarios[incident.spec.scenario]
        self.seed = plan.incident_seed(run.seed, incident.spec.scenario, incident.spec.repeat)
        self._writing = asyncio.Lock()

    @staticmethod
    async def open(services: Services, incident: Incident) -> "IncidentContext":
        run = await services.run(incident.spec.run_id)
        mine = run and run.namespace == incident.metadata.namespace
        if not run or not mine or plan.Incidents(run).get(incident.name) != incident.spec:
            raise Unmeasurable("NoRun", "No run planned this Incident. Apply an EvalRun instead.")
        await applications.unpack(services, run)
        state = await states.read(services.kube, services.settings.namespace, incident.metadata.uid or "")
        state = (state or states.begin(incident)).for_attempt(incident.status.attempt or 1)
        kind = _InSandbox if run.scenarios[incident.spec.scenario].spec.needs_sandbox else _OnStage
        try:
            # In a thread, because a large made-up cluster would hold up every other incident.
            return await asyncio.to_thread(kind, services, run, incident, state)
        except UserError:
            hint = "`sredrill scenario lint --seeds 100` shows why"
            raise Unmeasurable(
                "InvalidScenario", f"The scenario does not render on this seed. {hint}"
            ) from None

    @property
    def verifying(self) -> bool:
        return self.run.spec.mode == "verify"

    @property
    def repairing(self) -> bool:
        return self.run.spec.mode == "repair"

    @property
    def planned_trials(self) -> list[PlannedTrial]:
        """Each on the latest attempt begun."""
        attempts = self.state.attempts
        return [
            replace(planned, attempt=attempts.get(planned.key, 1))
            for planned in planned_at(self.run, self.spec)
        ]

    async def record(self, planned: PlannedTrial) -> Record | None:
        return await asyncio.to_thread(self.services.store.record, self.run.id, planned.id)

    async def save(self, **fields: Any) -> None:
        self.state = self.state.model_copy(update=fields)
        async with self._writing:
            await states.write(self.services.kube, self.services.settings.namespace, self.uid, self.state)

    @property
    def sandbox(self) -> Sandbox:
        raise TypeError("A step that needs a sandbox was taken by an incident that has none")

    @property
    def running_release(self) -> str | None:
        return None

    @property
    def writable(self) -> bool:
        return False

    @property
    def scenario(self) -> ScenarioSpec:
        """With this incident's names and values."""
        return self.written.spec

    async def symptoms(self) -> dict[str, list[tuple[float, float]]]:
        return {}

    @abstractmethod
    async def inventory(self) -> list[str]: ...

    @abstractmethod
    async def backends(self) -> Backends: ...

    @abstractmethod
    def facts(self, **observed: Any) -> IncidentFacts: ...

    def scan(self, trial: Trial, bodies: dict[str, str]) -> tuple[Unscored | None, list[Flag]]:
        return contamination.scan(trial, bodies)


class _OnStage(IncidentContext):
    """A question about a made-up cluster, or about none."""

    needs_sandbox = False

    def __init__(self, services: Services, run: Run, incident: Incident, state: IncidentState) -> None:
        super().__init__(services, run, incident, state)
        self._stage = Stage.set(self.written, state.opened_at)

    async def inventory(self) -> list[str]:
        return self.facts().inventory

    async def backends(self) -> Backends:
        return self._stage.backends

    def facts(self, **observed: Any) -> IncidentFacts:
        observed |= {"spoilt": self.state.spoilt}
        return self._stage.facts(self.spec.repeat, self.seed).model_copy(update=observed)


class _InSandbox(IncidentContext):
    needs_sandbox = True

    def __init__(self, services: Services, run: Run, incident: Incident, state: IncidentState) -> None:
        super().__init__(services, run, incident, state)
        self._application = run.applications[self.written.spec.application]
        variation = draw(self._application, self.written, self.seed, _suffix(self.uid, state.attempt))
        self._sandbox = sandbox_for(services.kube, services.settings, variation, services.http)
        if self.writable:
            self._sandbox = self._sandbox.for_repair()

    @property
    def sandbox(self) -> Sandbox:
        return self._sandbox

    @property
    def running_release(self) -> str | None:
        return self.sandbox.running_release

    @property
    def writable(self) -> bool:
        """A proof leaves out the reference repair where agents could not be kept inside the sandbox."""
        repair = self.scenario.repair
        if self.running_release or not (repair and repair.reference):
            return False
        isolated = self.sandbox.for_repair()
        real_aws = isolated.application.aws and not own_aws.is_own(
            isolated.settings, isolated.support_namespace
        )
        return self.repairing or (
            self.verifying and "NetworkPolicy" in self.run.capabilities and not real_aws
        )

    @property
    def scenario(self) -> ScenarioSpec:
        return self.sandbox.variation.scenario.spec

    async def symptoms(self) -> dict[str, list[tuple[float, float]]]:
        symptoms = {}
        try:
            for caption, query in self.sandbox.application.health.symptoms.items():
                symptoms[caption] = await self.sandbox.telemetry.series(query, self.state.opened_at)
        except httpx.HTTPError:
            if not self.state.written_to:  # an agent that floods Prometheus must not escape its grade
                raise
        return symptoms

    async def inventory(self) -> list[str]:
        return await namespaces.inventory(self.services.kube, self.sandbox.namespace)

    async def backends(self) -> Backends:
        return await self.sandbox.backends(self.state.opened_at)

    def facts(self, **observed: Any) -> IncidentFacts:
        variation, state = self.sandbox.variation, self.state
        return IncidentFacts(
            scenario=variation.scenario,
            scenario_digest=self.written.spec.fingerprint(),
            repeat=self.spec.repeat,
            seed=self.seed,
            namespace=variation.namespace,
            components=variation.components,
            opened_at=state.opened_at,
            injected_at=state.injected_at,
            alerted_at=state.alerted_at,
            alerts=state.alerts,
            customers=state.customers,
            spoilt=state.spoilt,
            **observed,
        )

    def scan(self, trial: Trial, bodies: dict[str, str]) -> tuple[Unscored | None, list[Flag]]:
        repository = source_files(self.sandbox.variation)
        for fault in self.scenario.faults:
            if request := fault.pull_request:
                texts = request.title, request.body, *(edit.replace for edit in request.edits)
                repository[f"pull request {request.branch}"] = "\n".join(texts)
        return contamination.scan(trial, bodies, repository, self._application)
