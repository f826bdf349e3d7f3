"""From what the user named to a run: its cases, its agents, and the record of both."""

import secrets
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from pydantic import ValidationError

from sredrill.api.agent import Agent
from sredrill.api.evalrun import EvalRun, EvalRunSpec, Variant
from sredrill.api.panel import JudgePanel
from sredrill.api.record import Run
from sredrill.api.scenario import Scenario
from sredrill.errors import Unmeasurable, UserError, unknown
from sredrill.infra.assets import asset
from sredrill.replay.cases import Case, FrozenCase, QuestionCase
from sredrill.scenarios import question_rows, suites
from sredrill.scenarios.files import builtin_scenarios, load
from sredrill.trial.plan import new_run

WRITTEN = (".yaml", ".yml", ".json", *question_rows.SUFFIXES)
NO_JUDGES = JudgePanel.model_validate({"metadata": {"name": "default"}, "spec": {}})


def is_name(word: str) -> bool:
    return not Path(word).exists() and "/" not in word and "." not in word


def scenarios_in(path: Path) -> list[Scenario]:
    return [each for each in load(path) if isinstance(each, Scenario)]


def frozen_in(folder: Path) -> list[Path]:
    """Without the `._` companions that macOS adds to a copy."""
    found = sorted(folder.rglob("*"))
    return [each for each in found if each.suffix.lower() == ".zip" and not each.name.startswith("._")]


def _questions_in(folder: Path, note: Callable[[str], None]) -> list[Case]:
    found = scenarios_in(folder)
    if live := sum(each.spec.needs_sandbox for each in found):
        note(f"Left out of {folder}, since they need a live sandbox: {live} of {len(found)} scenarios.")
    return [QuestionCase(each) for each in found if not each.spec.needs_sandbox]


def _cases_in(word: str, note: Callable[[str], None]) -> list[Case]:
    path = Path(word)
    if is_name(word):
        if word not in builtin_scenarios():
            raise UserError(unknown("file or built-in scenario", word, builtin_scenarios()))
        return [QuestionCase(builtin_scenarios()[word])]
    if path.is_dir():
        # Frozen incidents first: a run's folder also has records, which are JSON but no scenarios.
        return [FrozenCase(each) for each in frozen_in(path)] or _questions_in(path, note)
    if path.suffix.lower() in WRITTEN:
        return [QuestionCase(each) for each in scenarios_in(path)]
    return [FrozenCase(path)]


def cases(words: Sequence[str], note: Callable[[str], None], suite: str | None = None) -> list[Case]:
    """Checks every file before any trial is paid for. One that is given twice counts once."""
    found: dict[tuple[str, str], Case] = {}
    for word in words:
        inside = _cases_in(word, note)
        if not inside:
            raise UserError(f"{word} holds no frozen incident and no question.")
        found |= {(case.scenario.name, case.digest): case for case in inside}
    wanted = suites.of_suite((case.scenario for case in found.values()), suite)
    kept = [case for case in found.values() if case.scenario in wanted]
    digests: dict[str, str] = {}
    for case in kept:
        name, digest = case.scenario.name, case.facts.scenario_digest
        if digests.setdefault(name, digest) != digest:
            raise UserError(f"There are two versions of the scenario {name!r} here. Replay them separately.")
    return kept


def agents(words: Sequence[str]) -> dict[str, Agent]:
    found: dict[str, Agent] = {}
    for word in words:
        source = asset("charts/sredrill/builtin/agents") if is_name(word) else word
        inside = [each for each in load(source) if isinstance(each, Agent)]
        if is_name(word):
            if word not in (names := [each.name for each in inside]):
                raise UserError(unknown("file or built-in agent", word, names))
            inside = [each for each in inside if each.name == word]
        if not inside:
            raise UserError(f"{word} holds no Agent. See examples/agents.")
        for agent in inside:
            if found.setdefault(agent.name, agent) != agent:
                raise UserError(f"Two different Agents are named {agent.name!r}. Rename one.")
    return found


def variants(path: Path) -> list[Variant]:
    found = [each for each in load(path) if isinstance(each, EvalRun)]
    if len(found) != 1 or not found[0].spec.variants:
        raise UserError(f"{path} must hold one EvalRun, with `variants`.")
    return found[0].spec.variants


def numbered(cases: Sequence[Case], repeats: int) -> list[tuple[Case, range]]:
    """Each case with its repeats' numbers, which go on from one file of a scenario to the next."""
    used: Counter[str] = Counter()
    numbers = []
    for case in cases:
        first = used[case.scenario.name] + 1
        # As in a live run, each repeat of a question has a cluster that was made up just before it.
        step = 1 if isinstance(case, QuestionCase) else repeats
        numbers += [(case, range(n, n + step)) for n in range(first, first + repeats, step)]
        used[case.scenario.name] += repeats
    return numbers


def run(
    cases: Sequence[Case],
    agents: dict[str, Agent],
    panel: JudgePanel,
    *,
    repeats: int = 1,
    variants: Sequence[Variant] = (),
    max_cost_usd: float | None = None,
    judge_later: bool,
    command: str = "replay",
) -> Run:
    scenarios = {case.scenario.name: case.scenario for case in cases}
    files = Counter(case.scenario.name for case in cases)
    try:
        spec = EvalRunSpec(
            scenarios=list(scenarios),
            agents=list(agents),
            judge_panel=panel.name,
            judge_later=judge_later,
            repeats=min(files.values()) * repeats,
            variants=list(variants),
            max_cost_usd=max_cost_usd,
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"One run cannot take this: {first['loc'][0]}: {first['msg']}.") from None
    name = time.strftime(f"{command}-%Y%m%d-%H%M%S")
    try:
        return new_run(
            id=f"{name}-{secrets.token_hex(4)}",
            name=name,
            namespace="",
            seed=0,
            spec=spec,
            applications={case.application.name: case.application for case in cases if case.application},
            scenarios=scenarios,
            agents=agents,
            panel=panel,
        )
    except Unmeasurable as error:
        raise UserError(str(error)) from None
