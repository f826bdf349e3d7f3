"""Shows that an incident is what its answer key describes, and in `mode: verify` that the key is fair."""

import asyncio
from collections.abc import Iterable

from sredrill.api.record import Check, Proof
from sredrill.incident.context import IncidentContext
from sredrill.incident.step import Step
from sredrill.incident.steps import reference_repair, sandbox
from sredrill.sandbox import health
from sredrill.trial import evidence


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
    await environment.check()
    return "The answer key's evidence can be read through the gateway"


async def check_evidence_and_key(context: IncidentContext) -> str:
    return await check_evidence(context, and_key=True)


async def recover(context: IncidentContext) -> str:
    await reference_repair.restart_again(context)
    await health.stay_healthy(context.sandbox, hold=5, seconds=sandbox.baseline_seconds(context))
    return "Healthy again, with no alert pending or firing"


async def conclude(context: IncidentContext, steps: Iterable[Step]) -> str | None:
    """Stores the proof. Returns what is wrong with it, if anything, without giving the truth away."""
    status, state = context.status.resource.status, context.state
    checks = []
    if state.unscored:
        checks.append(Check(name=state.unscored.reason, held=False, detail=state.unscored.message))
    for step in steps:
        if step.proves and (condition := status.condition(step.condition)):
            effect = (
                f"; {health.describe(state.customers)}"
                if step.condition == "Alerted" and state.customers
                else ""
            )
            checks.append(
                Check(name=step.proves, held=condition.status == "True", detail=condition.message + effect)
            )
    proof = Proof(
        run_id=context.run.id,
        scenario=context.spec.scenario,
        scenario_digest=context.written.spec.fingerprint(),
        repeat=context.spec.repeat,
        seed=context.seed,
        checks=checks + state.checks,
    )
    await asyncio.to_thread(context.services.store.write_proof, proof)
    failed = sum(not check.held for check in proof.checks)
    return f"{failed} of {len(proof.checks)} checks did not hold" if failed else None
