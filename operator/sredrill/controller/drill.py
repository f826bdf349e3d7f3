"""One incident in progress: its run, its sandbox, its status and its notebook."""

import asyncio
import hashlib
from typing import Any, Self

from sredrill.api.grant import Backends
from sredrill.api.incident import Incident
from sredrill.api.record import Flag, IncidentFacts, Run, Trial, Unscored
from sredrill.api.scenario import ScenarioSpec
from sredrill.catalogue.source import source_files
from sredrill.catalogue.stage import Stage
from sredrill.catalogue.variation import draw
from sredrill.controller import notebook, pinning, plan
from sredrill.controller.context import Context
from sredrill.controller.notebook import Notebook
from sredrill.controller.status import Status
from sredrill.errors import Unmeasurable, UserError
from sredrill.results import contamination
from sredrill.sandbox import own_aws
from sredrill.sandbox.borrowed import sandbox_for

# Kubernetes' own alphabet for suffixes: it spells no words.
_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"


def _suffix(uid: str) -> str:
    """Unseeded, so that two runs with one seed can share a cluster, yet the same after a restart."""
    return "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in hashlib.sha256(uid.encode()).digest()[:7])


class Drill:
    def __init__(self, context: Context, run: Run, incident: Incident, notes: Notebook) -> None:
        self.context = context
        self.run = run
        self.spec = incident.spec
        self.uid = incident.metadata.uid or ""
        self.status = Status(context.kube, incident)
        self.notes = notes
        self.written = run.scenarios[incident.spec.scenario]
        self.seed = plan.incident_seed(run.seed, incident.spec.scenario, incident.spec.repeat)
        self._writing = asyncio.Lock()
        self.stage = None if self.written.spec.needs_sandbox else Stage.set(self.written, notes.opened_at)
        """Stands in for `sandbox`, which such a question does not have."""
        if self.stage:
            return
        variation = draw(
            run.applications[self.written.spec.application], self.written, self.seed, _suffix(self.uid)
        )
        self.sandbox = sandbox_for(context.kube, context.settings, variation, context.http)
        if self.writable:
            self.sandbox = self.sandbox.for_repair()

    @classmethod
    async def open(cls, context: Context, incident: Incident) -> Self:
        run = await context.run(incident.spec.run_id)
        mine = run and run.namespace == incident.metadata.namespace
        if not run or not mine or plan.Incidents(run).get(incident.name) != incident.spec:
            raise Unmeasurable("NoRun", "No run planned this Incident. Apply an EvalRun instead.")
        await pinning.unpack(context, run)
        notes = await notebook.read(context.kube, context.settings.namespace, incident.metadata.uid or "")
        try:
            return cls(context, run, incident, notes or notebook.begin(incident))
        except UserError:
            hint = "`sredrill scenario lint --seeds 100` shows why"
            raise Unmeasurable(
                "InvalidScenario", f"The scenario does not render on this seed. {hint}"
            ) from None

    @property
    def scenario(self) -> ScenarioSpec:
        return self.written.spec if self.stage else self.sandbox.variation.scenario.spec

    async def backends(self) -> Backends:
        return self.stage.backends if self.stage else await self.sandbox.backends(self.notes.opened_at)

    @property
    def borrows(self) -> str | None:
        return None if self.stage else self.sandbox.borrows

    @property
    def verifying(self) -> bool:
        return self.run.spec.mode == "verify"

    @property
    def repairing(self) -> bool:
        return self.run.spec.mode == "repair"

    @property
    def writable(self) -> bool:
        """A proof leaves out the reference repair where agents could not be kept inside the sandbox."""
        repair = self.scenario.repair
        if self.stage or self.sandbox.borrows or not (repair and repair.reference):
            return False
        walled = self.sandbox.for_repair()
        real_aws = walled.application.aws and not own_aws.is_own(walled.settings, walled.twin)
        return self.repairing or (
            self.verifying and "NetworkPolicy" in self.run.capabilities and not real_aws
        )

    async def note(self, **fields: Any) -> None:
        self.notes = self.notes.model_copy(update=fields)
        async with self._writing:
            await notebook.write(self.context.kube, self.context.settings.namespace, self.uid, self.notes)

    def facts(self, **observed: Any) -> IncidentFacts:
        if self.stage:
            return self.stage.facts(self.spec.repeat, self.seed)
        variation, notes = self.sandbox.variation, self.notes
        return IncidentFacts(
            scenario=variation.scenario,
            scenario_digest=self.written.spec.fingerprint(),
            repeat=self.spec.repeat,
            seed=self.seed,
            namespace=variation.namespace,
            components=variation.components,
            opened_at=notes.opened_at,
            injected_at=notes.injected_at,
            alerted_at=notes.alerted_at,
            alerts=notes.alerts,
            customers=notes.customers,
            **observed,
        )

    def scan(self, trial: Trial, bodies: dict[str, str]) -> tuple[Unscored | None, list[Flag]]:
        if self.stage:
            return contamination.scan(trial, bodies)
        repository = source_files(self.sandbox.variation)
        for fault in self.scenario.faults:
            if request := fault.pull_request:
                texts = request.title, request.body, *(edit.replace for edit in request.edits)
                repository[f"pull request {request.branch}"] = "\n".join(texts)
        return contamination.scan(trial, bodies, repository, self.run.applications[self.scenario.application])
