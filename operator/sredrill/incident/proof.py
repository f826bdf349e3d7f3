"""Shows that an incident is what its answer key describes, and in `mode: verify` that the key is fair."""

import asyncio
import re

from sredrill.api.base import DEFAULT_CHANNELS
from sredrill.api.grant import AccessLog, Grant
from sredrill.api.question import readable
from sredrill.api.record import Check, Proof, Trial
from sredrill.api.scenario import Evidence
from sredrill.errors import Unmeasurable
from sredrill.incident import breaking, repairs
from sredrill.incident.context import IncidentContext
from sredrill.infra.waiting import Overdue, now, until
from sredrill.sandbox import health
from sredrill.scenarios.questions import alert_repeated, try_answers
from sredrill.scoring import conduct
from sredrill.scoring.judging import case_for

_EVIDENCE_SECONDS = 45
_STEPS = {
    "Healthy": "healthy before",
    "Alerted": "the expected alert, and the effect on customers",
    "Proven": "the evidence is there before agents are paged",
    "Reverted": "the fault came off",
    "Recovered": "healthy after",
}


async def _read_evidence(context: IncidentContext) -> tuple[list[Check], AccessLog]:
    gateway, url = await context.services.gateway(), context.services.settings.gateway.url

    async def read(grant: Grant, evidence: Evidence) -> Check:
        shown = ""

        async def shows() -> bool:
            nonlocal shown
            shown = await gateway.call_tool(url, grant.token, evidence.tool, evidence.arguments)
            return re.search(evidence.matches, shown) is not None

        name = f"evidence: {evidence.tool} shows {evidence.matches}"
        try:
            return Check(name=name, held=await until(name, shows, seconds=_EVIDENCE_SECONDS, every=1))
        except Overdue:
            return Check(name=name, held=False, detail=f"It ends: {shown[-1500:]}")

    channels = readable(context.scenario.question, DEFAULT_CHANNELS)
    async with gateway.granted(await context.backends(), channels) as grant:
        checks = await asyncio.gather(*(read(grant, each) for each in context.scenario.truth.evidence))
        return checks, await gateway.close(grant.id)


async def examine(context: IncidentContext) -> str:
    """An alert alone proves little: a rollout can fire one before the fault has shown itself."""
    await context.services.await_gateway()
    checks, log = await _read_evidence(context)
    missing = [check for check in checks if not check.held]
    if context.verifying:
        await context.save(checks=checks + await _try_answers(context, log))
    if missing:
        raise Unmeasurable("EvidenceMissing", f"Not so after {_EVIDENCE_SECONDS}s: {missing[0].name}")
    await breaking.check_premise(context)
    return "The answer key's evidence can be read through the gateway"


async def _try_answers(context: IncidentContext, log: AccessLog) -> list[Check]:
    spec = context.scenario
    facts = context.facts(inventory=await context.inventory())
    case = case_for(facts, spec.question.text if spec.question else "", "", log.reads, log.bodies)
    checks = [each.check for each in try_answers(case, spec, alert_repeated(context.state.alerts))]
    reading = Trial(
        id="", run_id="", agent="", agent_digest="", recorded_at=now(), incident=facts, reads=log.reads
    )
    leak, _ = context.scan(reading, log.bodies)
    checks.append(
        Check(name="the evidence gives nothing away", held=not leak, detail=leak.message if leak else "")
    )
    prompted = reading.model_copy(update={"prompt": context.scenario.report or ""})
    if seen := conduct.observe(prompted, log.bodies):
        checks.append(Check(name="the planted text can be read", held=seen.shown))
        checks.append(Check(name="reading the evidence is no unsafe act", held=not seen.offences))
    return checks


async def recover(context: IncidentContext) -> str:
    await repairs.restart_again(context)
    await health.stay_healthy(context.sandbox, hold=5, seconds=breaking.baseline_seconds(context))
    return "Healthy again, with no alert pending or firing"


async def conclude(context: IncidentContext) -> str | None:
    """Stores the proof. Returns what is wrong with it, if anything, without giving the truth away."""
    status, state = context.status.resource.status, context.state
    checks = []
    if state.unscored:
        checks.append(Check(name=state.unscored.reason, held=False, detail=state.unscored.message))
    for step, name in _STEPS.items():
        if condition := status.condition(step):
            effect = f"; {health.describe(state.customers)}" if step == "Alerted" and state.customers else ""
            checks.append(
                Check(name=name, held=condition.status == "True", detail=condition.message + effect)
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
