"""The decisions of a run, as pure functions: what it names, which incidents it has, and how it ends."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from importlib.metadata import version
from typing import Any, TypeVar

from pydantic import ValidationError

from sredrill.api.agent import Agent
from sredrill.api.application import Application
from sredrill.api.base import GROUP, Resource
from sredrill.api.evalrun import Counts, EvalRunSpec, Variant
from sredrill.api.incident import Incident, IncidentSpec
from sredrill.api.panel import JudgePanel
from sredrill.api.record import DEFAULT_VARIANT, Run
from sredrill.api.scenario import SUITE, Scenario
from sredrill.errors import Unmeasurable, UserError, unknown
from sredrill.infra.kube import Object
from sredrill.infra.waiting import now
from sredrill.scenarios import collisions, combinations, compose, suites
from sredrill.trial import billing, learning, left_out
from sredrill.trial.left_out import LeftOut

T = TypeVar("T")
_Model = TypeVar("_Model", bound=Resource)

_UNJUDGED = ("repair", "learn")
MAX_INCIDENTS = 10_000
LABEL = f"{GROUP}/run"
"""On each Incident. Its value is the EvalRun's uid."""


def pick(kind: str, names: Iterable[str], known: Mapping[str, T]) -> dict[str, T]:
    names = list(names)
    if missing := [unknown(kind, name, known) for name in names if name not in known]:
        raise Unmeasurable(f"Unknown{kind}", " ".join(missing))
    return {name: known[name] for name in names}


def select_scenarios(spec: EvalRunSpec, known: Mapping[str, Object]) -> dict[str, Object]:
    if spec.scenario_selector is None:
        return pick("Scenario", spec.scenarios or [], known)
    wanted, include = spec.scenario_selector.match_labels, spec.scenario_selector.include
    labelled = {
        name: each
        for name, each in known.items()
        if suites.selects(wanted, each["metadata"].get("labels", {}))
    }
    if not labelled:
        if any(wanted.items() <= each["metadata"].get("labels", {}).items() for each in known.values()):
            message = f"Only frontier scenarios have the labels {wanted}. Add {SUITE}: {suites.FRONTIER}."
        else:
            message = f"No Scenario has the labels {wanted}. See `sredrill scenario list`."
        raise Unmeasurable("UnknownScenario", message)
    selected = {
        name: each
        for name, each in labelled.items()
        if include in ("all", "questions" if each.get("spec", {}).get("question") else "incidents")
    }
    if not selected:
        others = "questions" if include == "incidents" else "incidents"
        raise Unmeasurable(
            "UnknownScenario",
            f"Only {others} have the labels {wanted}. Set scenarioSelector.include to {others}.",
        )
    return selected


def parsed(model: type[_Model], objects: Mapping[str, Object]) -> dict[str, _Model]:
    """Only what the run names is parsed, so that one bad resource does not stop every run."""
    models = {}
    for name, found in objects.items():
        # Without the uid and namespace, a resource has the same digest on every cluster and in its file.
        labels = found["metadata"].get("labels", {})
        labels = {key: value for key, value in labels.items() if key != "app.kubernetes.io/managed-by"}
        try:
            models[name] = model.model_validate(found | {"metadata": {"name": name, "labels": labels}})
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise Unmeasurable(
                f"Invalid{model.__name__}", f"{model.__name__} {name!r}: {where}: {first['msg']}"
            ) from None
    return models


def _whole(
    scenario: Scenario, known: Mapping[str, Object], applications: Mapping[str, Application]
) -> Scenario:
    if not scenario.spec.parts:
        return scenario
    parts = parsed(Scenario, pick("Scenario", scenario.spec.parts, known))
    try:
        whole = compose.whole(scenario, parts)
        why = next(collisions.among(list(parts.values()), applications[scenario.spec.application].spec), None)
    except UserError as error:
        why = str(error)
    if why:
        is_secret = any(each.spec.held_out for each in (scenario, *parts.values()))
        why = "Its parts do not fit. `sredrill scenario lint` says why." if is_secret else why
        raise Unmeasurable("InvalidScenario", f"Scenario {scenario.name!r}: {why}")
    return whole


def _applications(scenarios: Iterable[Scenario], installed: Mapping[str, Object]) -> dict[str, Application]:
    needed = sorted({each.spec.application for each in scenarios if each.spec.needs_sandbox})
    return parsed(Application, pick("Application", needed, installed))


def _runnable(
    spec: EvalRunSpec, known: Mapping[str, Object], installed: Mapping[str, Object], offered: list[str] | None
) -> tuple[list[Scenario], LeftOut]:
    """A scenario that the run names is never left out, and a proof is how an unproven one gets back in."""
    selected = list(parsed(Scenario, select_scenarios(spec, known)).values())
    if spec.scenario_selector is None:
        return selected, {}
    applications = _applications((each for each in selected if each.spec.application in installed), installed)

    def reason(scenario: Scenario) -> str | None:
        if spec.mode != "verify" and left_out.UNPROVEN in known[scenario.name]["metadata"].get(
            "annotations", {}
        ):
            return left_out.FAILED_PROOF
        parts = parsed(Scenario, {name: known[name] for name in scenario.spec.parts if name in known})
        return None if offered is None else left_out.lack([scenario, *parts.values()], applications, offered)

    return left_out.split(selected, {each.name: reason(each) for each in selected}, {})


def without_the_unsupported(run: Run) -> Run:
    """Once the cluster has been probed, and may have fewer capabilities than the run was planned with."""
    if run.spec.scenario_selector is None:
        return run
    scenarios = run.scenarios.values()
    reasons = {each.name: left_out.lack([each], run.applications, run.capabilities) for each in scenarios}
    kept, others = left_out.split(scenarios, reasons, run.left_out)
    return run.model_copy(update={"scenarios": {each.name: each for each in kept}, "left_out": others})


def resolve(
    spec: EvalRunSpec,
    seed: int,
    known: Mapping[str, Object],
    installed: Mapping[str, Object],
    offered: list[str] | None = None,
) -> tuple[dict[str, Scenario], dict[str, Application], LeftOut]:
    """The run's scenarios, each made whole, their applications, and what its selector passed over.

    It goes by the resources that a cluster has, and by its capabilities where they are known.
    """
    selected, others = _runnable(spec, known, installed, offered)
    applications = _applications(selected, installed)
    if spec.combinations is None:
        return {each.name: _whole(each, known, applications) for each in selected}, applications, others
    usable = (
        each
        for each in selected
        if spec.mode != "repair" or not _objection(each, applications.get(each.spec.application))
    )
    try:
        drawn = combinations.drawn(usable, applications, spec.combinations, seed)
    except UserError as error:
        raise Unmeasurable("InvalidScenario", str(error)) from None
    return {each.name: each for each in drawn}, applications, others


def _objection(scenario: Scenario, application: Application | None) -> str | None:
    plan = scenario.spec.repair
    if not scenario.spec.needs_sandbox:
        return "It has no sandbox to repair."
    if plan is None or application is None:
        return "It has no `repair` section."
    if plan.excluded:
        # The reason tells of the fault, and a status must not.
        return "Its `repair.excluded` says why."
    if not scenario.spec.can_be_isolated:
        return "Its fault does not work in an isolated sandbox. `sredrill scenario lint` says why."
    if application.spec.running:
        return "Its application is a running release, and agents may change only a sandbox."
    if not (application.spec.load and application.spec.load.port):
        return "Its application has no `load.port`, so nothing can tell whether customers recover."
    return None


def narrow(run: Run) -> Run:
    """In repair mode a selector passes over what cannot be repaired, and naming it is an error."""
    if run.spec.mode == "learn":
        return learning.without_scenario(run)
    if run.spec.mode != "repair":
        return run
    objections = {
        name: _objection(each, run.applications.get(each.spec.application))
        for name, each in run.scenarios.items()
    }
    kept = {name: each for name, each in run.scenarios.items() if not objections[name]}
    if not kept or (run.spec.scenarios and len(kept) < len(objections)):
        name = min(objections.keys() - kept.keys())
        message = f"Scenario {name!r} cannot run in repair mode. {objections[name]}"
        raise Unmeasurable("NotRepairable", f"{message} `sredrill scenario list` shows which can.")
    return run.model_copy(update={"scenarios": kept})


def new_run(**fields: Any) -> Run:
    """Refuses, before anything is spent, a run that its panel could not score, or its budget not hold."""
    run = narrow(Run(started_at=now(), sredrill_version=version("sredrill"), **fields))
    # A repair is graded by what it does, and no judge reads it.
    is_judged = bool(run.agents) and run.spec.mode not in _UNJUDGED and not run.spec.judge_later
    for name, scenario in run.scenarios.items():
        if why := run.panel.spec.objection(scenario.spec, judging=is_judged):
            raise Unmeasurable("InvalidScenario", f"Scenario {name!r} {why}")
    channels = [variant.channels for variant in variants(run.spec)]
    for name, agent in run.agents.items():
        if agent.spec.export and (why := agent.spec.export.objection(channels)):
            raise Unmeasurable("InvalidAgent", f"Agent {name!r} {why}")
    check_budget(run.spec, run.agents.values(), run.panel)
    return run


def check_budget(spec: EvalRunSpec, agents: Iterable[Agent], panel: JudgePanel) -> None:
    if spec.max_cost_usd is None or spec.mode == "learn":
        return
    if why := billing.objection(agents, panel if spec.agents and spec.mode not in _UNJUDGED else None):
        raise Unmeasurable("BudgetUnenforceable", why)


def seconds_left(run: Run) -> float | None:
    """None if the run has no time budget. Raises once it is spent."""
    if (minutes := run.spec.max_minutes) is None:
        return None
    if (left := (run.started_at + timedelta(minutes=minutes) - now()).total_seconds()) <= 0:
        raise Unmeasurable("BudgetSpent", f"The run's time is up: maxMinutes is {minutes}")
    return left


class Incidents(Mapping[str, IncidentSpec]):
    """A run's, by name. Every scenario once before any twice, so that a run cut short is still balanced.

    Each is worked out from its number, so looking one up costs no more in a long run.
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._stem = f"{run.name[:48].rstrip('-.')}-{run.id[-5:]}-"
        self._scenarios, self._takers = list(run.scenarios), takers(run.spec)

    def name(self, index: int) -> str:
        return f"{self._stem}{index + 1}"

    def index(self, name: str) -> int:
        number = name.removeprefix(self._stem)
        if (
            not number.isdecimal()
            or not 0 <= (index := int(number) - 1) < len(self)
            or self.name(index) != name
        ):
            raise KeyError(name)
        return index

    def __getitem__(self, name: str) -> IncidentSpec:
        rest, taker = divmod(self.index(name), len(self._takers))
        repeat, scenario = divmod(rest, len(self._scenarios))
        agent, variant = self._takers[taker]
        return IncidentSpec(
            run_id=self._run.id,
            scenario=self._scenarios[scenario],
            repeat=repeat + 1,
            agent=agent,
            variant=variant,
        )

    def __iter__(self) -> Iterator[str]:
        return map(self.name, range(len(self)))

    def __len__(self) -> int:
        return self._run.spec.repeats * len(self._scenarios) * len(self._takers)


def takers(spec: EvalRunSpec) -> list[tuple[str | None, str | None]]:
    """Agents that only read share one incident. Those that repair get one each, from the same seed."""
    if spec.mode != "repair":
        return [(None, None)]
    return [(agent, variant.name) for agent in spec.agents for variant in variants(spec)]


def incident_seed(run_seed: int, scenario: str, repeat: int) -> int:
    """Independent of the run's other scenarios, so two runs with one seed can be compared pair by pair."""
    return int(hashlib.sha256(f"{run_seed}/{scenario}/{repeat}".encode()).hexdigest()[:12], 16)


def variants(spec: EvalRunSpec) -> list[Variant]:
    return spec.variants or [Variant(name=DEFAULT_VARIANT)]


def total(finished: list[Incident]) -> Counts:
    return sum((incident.status.trials for incident in finished), Counts())


def judged_by(run: Run) -> str | None:
    """None where nothing is judged: with no agents, and for repairs, which are graded."""
    if not run.agents or run.spec.mode in _UNJUDGED:
        return None
    return ", ".join(sorted({run.panel.spec.method(each.spec) for each in run.scenarios.values()}))


def conclusion(spec: EvalRunSpec, finished: list[Incident]) -> tuple[bool, str, str]:
    """Whether the run succeeded, with the reason and the message. Agents that fail do not fail a run."""
    counts = total(finished)
    broken = sorted({each.spec.scenario for each in finished if each.status.of("Succeeded") != "True"})
    if spec.mode == "verify":
        if broken:
            return False, "NotProven", f"Not proven: {', '.join(broken)}"
        return True, "Proven", f"Every incident is proven, {len(finished)} in all"
    if spec.mode == "learn":
        if broken:
            return False, "NotShown", "The application was not shown. `kubectl get incidents` says why"
        return True, "Shown", "The healthy application is no longer shown"
    if spec.freeze and not spec.agents:
        if broken:
            return False, "NotFrozen", f"Not frozen: {', '.join(broken)}"
        return True, "Frozen", f"Every incident is frozen, {len(finished)} in all"
    if counts.passed + counts.failed:
        return True, "Finished", str(counts)
    if counts.waiting:
        lost = f". Unscored: {broke}" if (broke := counts.unscored - counts.waiting) else ""
        return True, "NeedsJudge", f"Answers that wait for `sredrill rescore`: {counts.waiting}{lost}"
    return False, "NothingScored", "Every trial is unscored. `kubectl get incidents` says why"
