"""What an EvalRun would do, without starting it: for `run --dry-run`, and for a night's rotation."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sredrill.api.base import Resource
from sredrill.api.evalrun import EvalRunSpec
from sredrill.api.record import Run
from sredrill.client.connection import connect, operator_namespace, port_forward, settings_of
from sredrill.client.progress import note
from sredrill.errors import Unmeasurable, UserError
from sredrill.infra.assets import ROOT
from sredrill.infra.kube import Kube, Object
from sredrill.infra.settings import Settings
from sredrill.reports import server
from sredrill.reports.nightly.estimate import Estimator, Shape
from sredrill.reports.nightly.history import Historian, History, Kind, PastTrial
from sredrill.reports.wording import listed
from sredrill.scenarios import files
from sredrill.store.records import Store
from sredrill.trial import plan

Known = dict[str, dict[str, Object]]
"""Resources by kind and name."""
KINDS = ("Scenario", "Application", "Agent", "JudgePanel")


async def installed(kube: Kube, home: str, kinds: Sequence[str] = KINDS) -> Known:
    return {kind: {each["metadata"]["name"]: each for each in await kube.find(kind, home)} for kind in kinds}


async def history_of(kube: Kube, home: str) -> History:
    async with port_forward(kube, home, "deployment/operator", server.PORT) as port:
        return await asyncio.to_thread(server.fetch_history, f"http://127.0.0.1:{port}")


def _taken(spec: EvalRunSpec, known: Known) -> dict[str, Object]:
    """Without a seed, any combinations are only an example of those that the run will draw."""
    selected = plan.select_scenarios(spec, known["Scenario"])
    has_parts = any(each["spec"].get("parts") for each in selected.values())
    if not (spec.mode == "repair" or spec.combinations or has_parts):
        return selected
    scenarios, applications = plan.resolve(spec, spec.seed or 0, known["Scenario"], known["Application"])
    so_far: dict[str, Any] = {"spec": spec, "scenarios": scenarios, "applications": applications}
    return {name: each.plain() for name, each in plan.narrow(Run.model_construct(**so_far)).scenarios.items()}


def shapes(spec: EvalRunSpec, known: Known) -> dict[str, Shape]:
    """Of the scenarios that the run takes, in its order."""
    found = {}
    try:
        for name, scenario in _taken(spec, known).items():
            application = known["Application"].get(scenario["spec"].get("application", "bank"), {})
            running = application.get("spec", {}).get("running") or {}
            question = scenario["spec"].get("question")
            if question and question.get("about") != "sandbox":
                found[name] = Shape(kind="question")
            else:
                kind: Kind = "repair" if spec.mode == "repair" else "diagnosis"
                found[name] = Shape(scenario["spec"].get("exclusive", False), running.get("namespace"), kind)
    except Unmeasurable as error:
        raise UserError(str(error)) from None
    return found


@dataclass(frozen=True)
class Setting:
    """Where a run would take place."""

    known: Known
    slots: int
    past: list[PastTrial]


def _by_kind(resources: Sequence[Resource]) -> Known:
    return {kind: {r.name: r.plain() for r in resources if type(r).__name__ == kind} for kind in KINDS}


async def setting(kubeconfig: Path | None, brought: Sequence[Resource], results: Path) -> Setting:
    """Without a cluster, it is one as `sredrill cluster up` would make."""
    past = Historian(Store(results)).history().trials
    if not kubeconfig:
        note(f"No cluster is running, so this goes by the built-in resources and the records in {results}.")
        agents = files.load(ROOT / "charts/sredrill/builtin/agents")
        known = _by_kind(
            [*files.builtin_scenarios().values(), *files.builtin_applications().values(), *agents]
        )
        known["JudgePanel"]["default"], slots = {}, Settings.model_fields["max_sandboxes"].default
    else:
        kube = await connect(kubeconfig)
        home = await operator_namespace(kube)
        known, slots = await installed(kube, home), (await settings_of(kube, home)).max_sandboxes
        try:
            remote = (await history_of(kube, home)).trials
            runs = {trial.run for trial in remote}
            past = remote + [trial for trial in past if trial.run not in runs]
        except UserError as error:
            note(f"Warning: going by the records in {results} alone. {error}")
    return Setting({kind: known[kind] | own for kind, own in _by_kind(brought).items()}, slots, past)


def predict(spec: EvalRunSpec, where: Setting) -> dict[str, Any]:
    try:
        plan.pick("Agent", spec.agents, where.known["Agent"])
        panel = plan.pick("JudgePanel", [spec.judge_panel], where.known["JudgePanel"])[spec.judge_panel]
    except Unmeasurable as error:
        raise UserError(str(error)) from None
    taken = shapes(spec, where.known)
    names, estimator = list(taken), Estimator(spec, where.past, taken, where.slots)
    seconds, cost = estimator.seconds(names), estimator.cost(names)
    trials = len(names) * spec.repeats * len(spec.agents) * len(plan.variants(spec))
    if (incidents := len(names) * spec.repeats * estimator.turns) > plan.MAX_INCIDENTS:
        raise UserError(f"{incidents} incidents is over the limit of {plan.MAX_INCIDENTS}. Lower repeats.")
    notes = {
        f"No past trial of {listed(estimator.untried)} is on record.": estimator.untried,
        f"No cost is on record for {listed(estimator.unpriced)}.": estimator.unpriced,
        "Scenarios without past trials are taken to be like the others.": (seconds or cost)
        and not all(each.past_trials for each in estimator.forecasts.values()),
        "The cost leaves out the judges, whose spending is not recorded.": panel.get("spec", {}).get(
            "judges"
        ),
        "Without a seed, the run will draw other combinations.": spec.combinations and spec.seed is None,
        f"maxMinutes is {spec.max_minutes}, so the run may be cut short.": spec.max_minutes
        and (seconds or 0) > spec.max_minutes * 60,
        f"maxCostUsd is {spec.max_cost_usd}, so the run may be cut short.": spec.max_cost_usd
        and (cost or 0) > spec.max_cost_usd,
    }
    return {
        "version": 1,
        "scenarios": [
            {"name": name, "seconds": each.seconds, "costUsd": each.cost, "pastTrials": each.past_trials}
            for name, each in estimator.forecasts.items()
        ],
        "agents": spec.agents,
        "repeats": spec.repeats,
        "incidents": incidents,
        "trials": trials,
        "sandboxes": where.slots,
        "seconds": seconds,
        "costUsd": None if estimator.unpriced else cost,
        "knownCostUsd": cost,
        "notes": [text for text, applies in notes.items() if applies],
    }
