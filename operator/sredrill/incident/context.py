"""One incident in progress: its run, its environment, its status and its saved state."""

import asyncio
import hashlib
from contextlib import AbstractContextManager
from typing import Any, Self

from sredrill.api.evalrun import EvalRunStatus
from sredrill.api.incident import Incident
from sredrill.api.incident_state import IncidentState
from sredrill.api.record import Run, Trial
from sredrill.environments.environment import Environment
from sredrill.environments.live import Live
from sredrill.environments.made_up import MadeUp
from sredrill.environments.repairable import Repairable
from sredrill.errors import Unmeasurable, UserError
from sredrill.incident import applications, states
from sredrill.incident.services import Services
from sredrill.incident.status import Status
from sredrill.sandbox import own_aws
from sredrill.sandbox.running_release import sandbox_for
from sredrill.sandbox.sandbox import Sandbox
from sredrill.scenarios.variation import draw
from sredrill.trial import plan
from sredrill.trial.planned import PlannedTrial, planned_at
from sredrill.trial.recorder import Recorder

# Kubernetes' own alphabet for suffixes: it spells no words.
_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"


def _suffix(uid: str, attempt: int) -> str:
    """Unseeded, so that two runs with one seed can share a cluster, yet the same after a restart."""
    key = uid if attempt == 1 else f"{uid}/{attempt}"
    return "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in hashlib.sha256(key.encode()).digest()[:7])


class IncidentContext(Recorder):
    """It is also its trials' recorder, and keeps their attempts and costs in its saved state."""

    def __init__(self, services: Services, run: Run, incident: Incident, state: IncidentState) -> None:
        super().__init__(run, services.store, services.ledger(run))
        self.services, self.state = services, state
        self.spec, self.uid = incident.spec, incident.metadata.uid or ""
        self.status = Status(services.kube, incident)
        self.written, self.repeat = run.scenarios[self.spec.scenario], self.spec.repeat
        self.seed = plan.incident_seed(run.seed, self.spec.scenario, self.repeat)
        self.planned = planned_at(run, self.spec)
        self.environment = self._environment()
        self.is_deleted = False
        self._saving = asyncio.Lock()

    @classmethod
    async def open(cls, services: Services, incident: Incident) -> Self:
        run = await services.run(incident.spec.run_id)
        mine = run and run.namespace == incident.metadata.namespace
        if not run or not mine or plan.Incidents(run).get(incident.name) != incident.spec:
            raise Unmeasurable("NoRun", "No run planned this Incident. Apply an EvalRun instead.")
        await applications.unpack(services, run)
        state = await states.read(services.kube, services.settings.namespace, incident.metadata.uid or "")
        state = states.for_attempt(state or states.begin(incident), incident.status.attempt or 1)
        try:
            # In a thread, because a large made-up cluster would hold up every other incident.
            return await asyncio.to_thread(cls, services, run, incident, state)
        except UserError:
            message = "The scenario does not render on this seed. See `sredrill scenario lint --seeds 100`"
            raise Unmeasurable("InvalidScenario", message) from None

    def _environment(self) -> Environment:
        services, state = self.services, self.state
        if not self.written.spec.needs_sandbox:
            return MadeUp(self.written, state.opened_at, self.repeat, self.seed, spoilt=state.spoilt)
        application = self.run.applications[self.written.spec.application]
        variation = draw(application, self.written, self.seed, _suffix(self.uid, state.attempt))
        sandbox = sandbox_for(services.kube, services.settings, variation, services.http)
        if self._will_be_repaired(sandbox):
            return Repairable(sandbox.for_repair(), application, self)
        return Live(sandbox, application, self)

    def _will_be_repaired(self, sandbox: Sandbox) -> bool:
        """A proof leaves out the reference repair where agents could not be kept inside the sandbox."""
        repair, mode = self.written.spec.repair, self.run.spec.mode
        if sandbox.running_release or not (repair and repair.reference and self.written.spec.can_be_isolated):
            return False
        isolated = sandbox.for_repair()
        real_aws = isolated.application.aws and not own_aws.is_own(
            isolated.settings, isolated.support_namespace
        )
        return mode == "repair" or (
            mode == "verify" and "NetworkPolicy" in self.run.capabilities and not real_aws
        )

    @property
    def live(self) -> Live:
        """For the steps that need a sandbox."""
        assert isinstance(self.environment, Live)
        return self.environment

    @property
    def sandbox(self) -> Sandbox:
        return self.live.sandbox

    async def save(self, **fields: Any) -> None:
        self.state = self.state.model_copy(update=fields)
        async with self._saving:
            await states.write(self.services.kube, self.services.settings.namespace, self.uid, self.state)

    def holding_starts(self) -> AbstractContextManager[None]:
        return self.services.admission.paused()

    def attempts_begun(self, planned: PlannedTrial) -> int:
        return self.state.attempts.get(planned.key, 0)

    async def begin(self, planned: PlannedTrial) -> None:
        await self.save(attempts=self.state.attempts | {planned.key: planned.attempt})

    async def charge(self, trial: Trial) -> None:
        await super().charge(trial)
        if trial.response and (cost := trial.response.usage.cost_usd) is not None:
            await self.save(costs=self.state.costs | {trial.id: cost})
            await self.status.update(spent_usd=sum(self.state.costs.values()))

    async def spent_usd(self) -> float:
        """By all the run's incidents. The status still has what a record that was lost had cost."""
        evalrun = await self.services.kube.get("EvalRun", self.run.name, self.run.namespace) or {}
        shown = EvalRunStatus.model_validate(evalrun.get("status", {})).spent_usd or 0
        return max(shown, await super().spent_usd())

    async def check_budget(self) -> None:
        if not self.written.spec.needs_sandbox:  # it never queues, which is where the time is checked
            plan.seconds_left(self.run)
        await super().check_budget()
