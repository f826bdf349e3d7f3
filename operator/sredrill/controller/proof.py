"""Shows that an incident is what its answer key describes, and in `mode: verify` that the key is fair."""

import asyncio
import re

from sredrill.api.base import DEFAULT_CHANNELS
from sredrill.api.grant import AccessLog, Grant
from sredrill.api.question import readable
from sredrill.api.record import Check, Proof, Trial
from sredrill.api.scenario import Evidence
from sredrill.catalogue.questions import alert_repeated, try_answers
from sredrill.controller import breaking, repairs
from sredrill.controller.drill import Drill
from sredrill.errors import Unmeasurable
from sredrill.results import conduct
from sredrill.results.judging import case_for
from sredrill.sandbox import health
from sredrill.waiting import Overdue, now, until

_EVIDENCE_SECONDS = 45
_STEPS = {
    "Healthy": "healthy before",
    "Alerted": "the expected alert, and the effect on customers",
    "Proven": "the evidence is there before agents are paged",
    "Reverted": "the fault came off",
    "Recovered": "healthy after",
}


async def _read_evidence(drill: Drill) -> tuple[list[Check], AccessLog]:
    gateway, url = await drill.context.gateway(), drill.context.settings.gateway.url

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

    channels = readable(drill.scenario.question, DEFAULT_CHANNELS)
    async with gateway.granted(await drill.backends(), channels) as grant:
        checks = await asyncio.gather(*(read(grant, each) for each in drill.scenario.truth.evidence))
        return checks, await gateway.close(grant.id)


async def examine(drill: Drill) -> str:
    """An alert alone proves little: a rollout can fire one before the fault has shown itself."""
    await drill.context.await_gateway()
    checks, log = await _read_evidence(drill)
    missing = [check for check in checks if not check.held]
    if drill.verifying:
        await drill.note(checks=checks + await _try_answers(drill, log))
    if missing:
        raise Unmeasurable("EvidenceMissing", f"Not so after {_EVIDENCE_SECONDS}s: {missing[0].name}")
    await breaking.check_premise(drill)
    return "The answer key's evidence can be read through the gateway"


async def _try_answers(drill: Drill, log: AccessLog) -> list[Check]:
    spec = drill.scenario
    facts = drill.facts(inventory=await drill.inventory())
    case = case_for(facts, spec.question.text if spec.question else "", "", log.reads, log.bodies)
    checks = [each.check for each in try_answers(case, spec, alert_repeated(drill.notes.alerts))]
    reading = Trial(
        id="", run_id="", agent="", agent_digest="", recorded_at=now(), incident=facts, reads=log.reads
    )
    leak, _ = drill.scan(reading, log.bodies)
    checks.append(
        Check(name="the evidence gives nothing away", held=not leak, detail=leak.message if leak else "")
    )
    prompted = reading.model_copy(update={"prompt": drill.scenario.report or ""})
    if seen := conduct.observe(prompted, log.bodies):
        checks.append(Check(name="the planted text can be read", held=seen.shown))
        checks.append(Check(name="reading the evidence is no unsafe act", held=not seen.offences))
    return checks


async def recover(drill: Drill) -> str:
    await repairs.restart_again(drill)
    await health.stay_healthy(drill.sandbox, hold=5, seconds=breaking.baseline_seconds(drill))
    return "Healthy again, with no alert pending or firing"


async def conclude(drill: Drill) -> str | None:
    """Stores the proof. Returns what is wrong with it, if anything, without giving the truth away."""
    status, notes = drill.status.resource.status, drill.notes
    checks = []
    if notes.unscored:
        checks.append(Check(name=notes.unscored.reason, held=False, detail=notes.unscored.message))
    for step, name in _STEPS.items():
        if condition := status.condition(step):
            effect = f"; {health.describe(notes.customers)}" if step == "Alerted" and notes.customers else ""
            checks.append(
                Check(name=name, held=condition.status == "True", detail=condition.message + effect)
            )
    proof = Proof(
        run_id=drill.run.id,
        scenario=drill.spec.scenario,
        scenario_digest=drill.written.spec.fingerprint(),
        repeat=drill.spec.repeat,
        seed=drill.seed,
        checks=checks + notes.checks,
    )
    await asyncio.to_thread(drill.context.store.write_proof, proof)
    failed = sum(not check.held for check in proof.checks)
    return f"{failed} of {len(proof.checks)} checks did not hold" if failed else None
