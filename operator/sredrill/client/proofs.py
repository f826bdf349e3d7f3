"""Proofs that need no cluster: those on record, and those of questions that have no sandbox."""

import re
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from sredrill.agents.prompt import Page, write_prompt
from sredrill.api.base import DEFAULT_CHANNELS
from sredrill.api.grant import Grant, Read
from sredrill.api.question import readable
from sredrill.api.record import Check, Proof, Trial
from sredrill.api.scenario import Scenario
from sredrill.gateway import tools
from sredrill.gateway.access_log import LogFile
from sredrill.gateway.sessions import GatewaySettings, Session
from sredrill.infra.waiting import now
from sredrill.scenarios.questions import try_answers
from sredrill.scenarios.stage import Stage
from sredrill.scoring import contamination
from sredrill.scoring.judging import case_for
from sredrill.store.records import Store
from sredrill.trial.plan import incident_seed


def stored(results: Path, scenarios: dict[str, Scenario], seed: int, seeds: int) -> list[Proof]:
    """For each scenario as it is written now, and each seed, the latest proof in the folder."""
    store = Store(results)
    runs = sorted(filter(None, map(store.read_run, store.run_ids())), key=lambda run: run.started_at)
    latest = {(proof.scenario_digest, proof.seed): proof for run in runs for proof in store.proofs(run.id)}
    wanted = [
        (scenario.spec.fingerprint(), incident_seed(seed, name, repeat))
        for name, scenario in scenarios.items()
        for repeat in range(1, seeds + 1)
    ]
    return [latest[key] for key in wanted if key in latest]


async def _read_evidence(stage: Stage) -> tuple[list[Check], list[Read], dict[str, str]]:
    spec = stage.scenario.spec
    grant = Grant(
        id="proof",
        token="",
        channels=readable(spec.question, DEFAULT_CHANNELS),
        backends=stage.backends,
        max_requests=1000,
        expires_at=now() + timedelta(minutes=5),
    )
    checks = []
    with TemporaryDirectory() as folder:
        # The base transport sends nothing: all that there is to read is in the grant.
        session = Session(
            grant, GatewaySettings(httpx.AsyncBaseTransport(), "", str), LogFile(Path(folder, "log"))
        )
        for each in spec.truth.evidence:
            shown = (await tools.call(session, each.tool, each.arguments)).text
            try:
                held, detail = bool(re.search(each.matches, shown)), f"It ends: {shown[-1500:]}"
            except re.error as error:
                held, detail = False, f"That is no regular expression: {error}."
            name = f"evidence: {each.tool} shows {each.matches}"
            checks.append(Check(name=name, held=held, detail="" if held else detail))
        return checks, *session.log.collect()


async def prove(scenario: Scenario, seed: int) -> Proof:
    """In this process, through the gateway's own tools."""
    stage, spec = Stage.set(scenario, now()), scenario.spec
    checks, reads, bodies = await _read_evidence(stage)
    facts = stage.facts(1, seed)
    prompt = write_prompt(Page(facts.namespace, [], question=spec.question), {})
    checks += [each.check for each in try_answers(case_for(facts, prompt, "", reads, bodies), spec)]
    reading = Trial(
        id="",
        run_id="",
        agent="",
        agent_digest="",
        recorded_at=now(),
        incident=facts,
        prompt=prompt,
        reads=reads,
    )
    leak, _ = contamination.scan(reading, bodies)
    name = "the question and its evidence give nothing away"
    checks.append(Check(name=name, held=not leak, detail=leak.message if leak else ""))
    digest = facts.scenario_digest
    return Proof(
        run_id="", scenario=scenario.name, scenario_digest=digest, repeat=1, seed=seed, checks=checks
    )
