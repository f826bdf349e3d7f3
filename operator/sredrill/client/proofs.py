"""Proofs that need no cluster: those on record, and those of questions that have no sandbox."""

from collections.abc import Sequence
from pathlib import Path

from sredrill.api.record import Proof
from sredrill.api.scenario import Scenario
from sredrill.environments.made_up import MadeUp
from sredrill.infra.waiting import now
from sredrill.replay import gateway
from sredrill.store.records import Store
from sredrill.trial import evidence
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


async def prove(questions: Sequence[Scenario], seed: int) -> list[Proof]:
    """With a gateway in this process."""
    proofs = []
    async with gateway.running({}) as (host, _):
        for scenario in questions:
            environment = MadeUp(scenario, now(), seed=seed)
            checks, log = await evidence.read_evidence(environment, host)
            checks += await evidence.try_key(environment, log)
            digest = environment.facts.scenario_digest
            proofs.append(
                Proof(
                    run_id="",
                    scenario=scenario.name,
                    scenario_digest=digest,
                    repeat=1,
                    seed=seed,
                    checks=checks,
                )
            )
    return proofs
