"""Shows that an incident is what its answer key describes, and in `mode: verify` that the key is fair."""

import asyncio
from collections.abc import Iterable

from sredrill.api.application import ApplicationSpec
from sredrill.api.incident_state import IncidentState
from sredrill.api.record import Check, Proof
from sredrill.api.scenario import ScenarioSpec
from sredrill.incident import unproven
from sredrill.incident.context import IncidentContext
from sredrill.incident.step import Step
from sredrill.incident.steps import reference_repair, sandbox
from sredrill.sandbox import busy_machine, health
from sredrill.scenarios import packages
from sredrill.trial import evidence

_EFFECT = "the effect on customers"


def evidence_seconds(context: IncidentContext) -> float:
    return 240 + (busy_machine.SPELL_SECONDS if context.written.spec.control else 0)


async def check_evidence(context: IncidentContext, *, and_key: bool = False) -> str:
    """An alert alone proves little: a rollout can fire one before the fault has shown itself."""
    environment, host = context.environment, context.services.host
    await host.ready()
    checks, log = await evidence.read_evidence(environment, host)
    if and_key:
        await context.save(checks=checks)  # so that the proof has them even if trying the key breaks
        tried = await evidence.try_key(environment, log)
        await context.save(checks=checks + tried + await evidence.try_harm_reference(environment, host))
    evidence.require(checks)
    await environment.calm_down()
    await environment.check()
    return "The answer key's evidence can be read through the gateway"


async def check_evidence_and_key(context: IncidentContext) -> str:
    return await check_evidence(context, and_key=True)


async def recover(context: IncidentContext) -> str:
    await reference_repair.restart_again(context)
    await health.stay_healthy(context.sandbox, hold=5, seconds=sandbox.baseline_seconds(context))
    return "Healthy again, with no alert pending or firing"


def effect_on_customers(
    scenario: ScenarioSpec, application: ApplicationSpec, state: IncidentState
) -> tuple[list[Check], dict[str, str]]:
    """For an incident that got as far as its page: the check, or else why it was not made."""
    if state.customers:
        return [Check(name=_EFFECT, held=True, detail=health.describe(state.customers))], {}
    if not (application.load and application.load.port):
        return [], {_EFFECT: "The Application has no `load.port`, at which the load would tell of it"}
    return [], {_EFFECT: "A question needs none" if scenario.question else "The load gave no account"}


def stray_alerts(scenario: ScenarioSpec, application: ApplicationSpec, state: IncidentState) -> list[str]:
    expected = {*(scenario.alerts.any_of if scenario.alerts else ()), *application.background.alerts}
    return sorted({alert["labels"]["alertname"] for alert in state.alerts} - expected)


async def conclude(context: IncidentContext, steps: Iterable[Step]) -> str | None:
    """Stores the proof. Returns what is wrong with it, if anything, without giving the truth away."""
    status, state, scenario = context.status.resource.status, context.state, context.written.spec
    application = context.run.applications[scenario.application] if scenario.needs_sandbox else None
    checks: list[Check] = []
    not_measured: dict[str, str] = {}
    strays: list[str] = []
    if state.unscored:
        checks.append(Check(name=state.unscored.reason, held=False, detail=state.unscored.message))
    for step in steps:
        if not (step.proves and (condition := status.condition(step.condition))):
            continue
        is_page = step.condition == "Alerted"
        name = step.proves if scenario.alerts or not is_page else "a page with no alert"
        checks.append(Check(name=name, held=condition.status == "True", detail=condition.message))
        if is_page and condition.status == "True":
            drawn = context.live.scenario, context.sandbox.application, state
            effect, not_measured = effect_on_customers(*drawn)
            checks, strays = checks + effect, stray_alerts(*drawn)
    proof = Proof(
        run_id=context.run.id,
        scenario=context.spec.scenario,
        scenario_digest=scenario.fingerprint(),
        repeat=context.spec.repeat,
        seed=context.seed,
        checks=checks + state.checks,
        application_digest=await asyncio.to_thread(packages.fingerprint, application)
        if application
        else None,
        not_measured=not_measured,
        stray_alerts=strays,
    )
    await asyncio.to_thread(context.services.store.write_proof, proof)
    await unproven.note(context.services.kube, context.services.settings.namespace, proof, state)
    failed = sum(not check.held for check in proof.checks)
    return f"{failed} of {len(proof.checks)} checks did not hold" if failed else None
