"""From what the player named to the one incident that is played."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sredrill.api.application import Application
from sredrill.api.base import Resource
from sredrill.api.scenario import Scenario
from sredrill.errors import UserError, unknown
from sredrill.replay import plan
from sredrill.scenarios.files import builtin_scenarios, load


@dataclass(frozen=True)
class Live:
    """A scenario that needs a sandbox."""

    scenario: Scenario
    to_apply: list[Resource] = field(default_factory=list)
    """What the cluster does not have already."""


Choice = Path | Scenario | Live
"""A frozen incident, a question that needs no sandbox, or a live incident."""


def _written(path: Path) -> list[Choice]:
    found = load(path)
    applications = [each for each in found if isinstance(each, Application)]
    return [
        Live(each, [*(one for one in applications if one.name == each.spec.application), each])
        if each.spec.needs_sandbox
        else each
        for each in found
        if isinstance(each, Scenario)
    ]


def _named(word: str, installed: dict[str, Scenario]) -> Sequence[Choice]:
    path = Path(word)
    if plan.is_name(word):
        known = builtin_scenarios() | installed
        if word not in known:
            raise UserError(unknown("file or scenario", word, known))
        return [Live(known[word]) if known[word].spec.needs_sandbox else known[word]]
    if path.is_dir():
        return plan.frozen_in(path) or _written(path)
    return _written(path) if path.suffix.lower() in plan.WRITTEN else [path]


def unknown_here(words: Sequence[str]) -> list[str]:
    """The names that only a cluster could know."""
    return [word for word in words if plan.is_name(word) and word not in builtin_scenarios()]


def named(words: Sequence[str], installed: dict[str, Scenario]) -> list[Choice]:
    found: list[Choice] = []
    for word in dict.fromkeys(words):
        if not (inside := _named(word, installed)):
            raise UserError(f"{word} holds no frozen incident and no scenario.")
        found += inside
    return found


def repairable(choices: Sequence[Choice]) -> list[Choice]:
    live = [each for each in choices if isinstance(each, Live)]
    if not live:
        raise UserError(
            "--repair needs a live incident, since a file or a question cannot be changed. Name a scenario."
        )
    kept: list[Choice] = [each for each in live if (how := each.scenario.spec.repair) and not how.excluded]
    if not kept:
        raise UserError(
            "None of these can be played with --repair. `sredrill scenario list` shows which can."
        )
    return kept


def draw(choices: Sequence[Choice]) -> Choice:
    return secrets.choice(choices)
