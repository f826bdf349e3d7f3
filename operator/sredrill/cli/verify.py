"""`sredrill scenario verify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sredrill.cli.options import Kubeconfig, Results, Suite, make_folders
from sredrill.cli.output import Format, Output, note, print_json, print_table, say
from sredrill.errors import UserError

if TYPE_CHECKING:
    from sredrill.api.record import Proof
    from sredrill.api.scenario import Scenario


def _state(proof: "Proof") -> str:
    failed = [check.name for check in proof.checks if not check.held]
    return "not run" if "MissingCapability" in failed else "FAILED" if failed else "proven"


def _repair(proof: "Proof", scenario: "Scenario") -> str:
    from sredrill.api.repair import IDLE_FAILS, REFERENCE_PASSES

    if not ((plan := scenario.spec.repair) and plan.reference):
        return "none"
    needed = {REFERENCE_PASSES, *(mistake.check for mistake in plan.mistakes)}
    needed |= set() if scenario.spec.control else {IDLE_FAILS}
    held = [check.held for check in proof.checks if check.name in needed]
    return "not run" if not held else "proven" if held == [True] * len(needed) else "FAILED"


def verify(
    names: Annotated[
        list[str] | None, typer.Argument(help="Built-in names or files. Default: all but the frontier suite.")
    ] = None,
    suite: Suite = None,
    seed: Annotated[int, typer.Option(min=0, max=2**53 - 1, help="The run's seed.")] = 1,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="How many variations of each to prove.")] = 1,
    agent: Annotated[list[str] | None, typer.Option(help="Also page this agent on each incident.")] = None,
    resume: Annotated[
        bool,
        typer.Option(help="Skip what the results folder has proven for the same scenario and application."),
    ] = False,
    results: Results = Path("results"),
    kubeconfig: Kubeconfig = None,
    output: Output = Format.table,
) -> None:
    """Prove scenarios on the live cluster: alert, harm, evidence, criteria, repair and revert."""
    from pydantic import ValidationError

    from sredrill.api.evalrun import EvalRunSpec
    from sredrill.client import named
    from sredrill.client.connection import execute
    from sredrill.client.follow import run_once
    from sredrill.client.proofs import application_digests, is_current, prove, stored

    scenarios, applications = named.to_verify(names or [], suite)
    # With no agent to page, a question that needs no sandbox needs no cluster either.
    live = {name: each for name, each in scenarios.items() if agent or each.spec.needs_sandbox}
    local = [each for name, each in scenarios.items() if name not in live]
    make_folders(results)
    if earlier := stored(results, live, seed, seeds) if resume else []:
        digests = execute(application_digests(kubeconfig, live, applications))
        earlier = [proof for proof in earlier if is_current(proof, digests)]
    proven = [proof.scenario for proof in earlier if _state(proof) == "proven"]
    # Exclusive scenarios go last, where they hold nothing up.
    to_do = sorted(
        (each for each in live.values() if proven.count(each.name) < seeds),
        key=lambda each: each.spec.exclusive,
    )
    if resume:
        note(f"{len(live) - len(to_do)} of {len(live)} scenarios are proven already.")
    run_id = None
    if to_do:
        listed = [scenario.name for scenario in to_do]
        try:
            spec = EvalRunSpec(
                scenarios=listed,
                agents=sorted(set(agent or [])),
                repeats=seeds,
                seed=seed,
                mode="verify",
                judge_later=True,  # no proof rests on an agent's score
            )
        except ValidationError as error:
            first = error.errors()[0]
            raise UserError(f"One run cannot take these {first['loc'][0]}: {first['msg']}.") from None
        finished, _ = execute(run_once(kubeconfig, [*applications, *to_do], spec, results))
        run_id = finished.status.run_id

    # An old proof does not stand in for one that this run failed to make.
    proofs = [each for each in stored(results, live, seed, seeds) if each.run_id == run_id or each in earlier]
    proofs += execute(prove(local, seed)) if local else []
    if output == Format.json:
        summaries = (
            {"state": _state(each), "repair": _repair(each, scenarios[each.scenario])} for each in proofs
        )
        print_json({"proofs": [proof.plain() | more for proof, more in zip(proofs, summaries, strict=True)]})
    else:
        _print(proofs, scenarios, in_full=len(proofs) == 1)
    states = [_state(proof) for proof in proofs]
    # Asked for by name, a scenario that this cluster cannot run is not proven.
    if "FAILED" in states or len(proofs) < len(live) * seeds + len(local) or (names and "not run" in states):
        raise typer.Exit(1)


def _print(proofs: "list[Proof]", scenarios: "dict[str, Scenario]", in_full: bool) -> None:
    rows = [
        (
            proof.scenario,
            proof.seed,
            _state(proof),
            _repair(proof, scenarios[proof.scenario]),
            f"{sum(check.held for check in proof.checks)}/{len(proof.checks)}",
        )
        for proof in proofs
    ]
    print_table(("Scenario", "Seed", "State", "Repair", "Checks"), rows)
    for proof in proofs:
        for check in proof.checks:
            if in_full or not check.held:
                mark = "ok    " if check.held else _state(proof)
                say(f"{mark} {proof.scenario}: {check.name}. {check.detail}".strip())
        if in_full or not scenarios[proof.scenario].is_question:
            for name, why in proof.not_measured.items():
                say(f"not measured {proof.scenario}: {name}. {why}")
        if strays := ", ".join(proof.stray_alerts):
            say(f"stray  {proof.scenario}: the page also has {strays}, which the scenario does not expect.")
