"""From what the player named to the one incident that is played."""

import secrets
from collections.abc import Sequence
from pathlib import Path

from sredrill.api.scenario import Scenario
from sredrill.catalogue.files import builtin_scenarios
from sredrill.errors import UserError, unknown
from sredrill.replay import plan

Choice = Path | Scenario
"""A path is a frozen incident's."""


def _named(word: str) -> Sequence[Choice]:
    path = Path(word)
    if plan.is_name(word):
        if word not in builtin_scenarios():
            raise UserError(unknown("file or built-in scenario", word, builtin_scenarios()))
        return [builtin_scenarios()[word]]
    if path.is_dir():
        return plan.frozen_in(path) or plan.scenarios_in(path)
    return plan.scenarios_in(path) if path.suffix.lower() in plan.WRITTEN else [path]


def draw(words: Sequence[str]) -> Choice:
    found: list[Choice] = []
    for word in words:
        if not (inside := _named(word)):
            raise UserError(f"{word} holds no frozen incident and no scenario.")
        found += inside
    return secrets.choice(found)
