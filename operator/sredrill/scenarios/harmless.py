"""The harmless changes around an incident's faults, drawn by seed, and kept out of the scenario's way."""

import fnmatch
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, Literal

from sredrill.api.application import Rollouts
from sredrill.api.base import Values
from sredrill.api.fault import Chaos, Edit, PullRequest
from sredrill.errors import UserError
from sredrill.scenarios.source import Files, application_changes, source_files, with_edits
from sredrill.scenarios.variation import Variation, shuffled

When = Literal["before", "after"]

# The same number in every incident, faulty ones included, so that counting them tells nothing.
_MERGES = 4
_RELEASED = 8
# These name innocent components too, and say nothing of how the incident works.
_PROSE = {"title", "canary", "variables", "criteria", "context", "report", "combines"}


@dataclass(frozen=True)
class Rollout:
    role: str
    change: PullRequest | Values
    """A pull request that has been merged by then, or Helm values of the role's."""


@dataclass(frozen=True)
class Plan:
    released: list[PullRequest]
    """The newest commits of the past, oldest first. A role starts on the last one that deploys to it."""
    merges: dict[When, list[PullRequest]]
    rollouts: dict[When, Rollout]


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if not isinstance(value, dict | list):
        yield path, str(value)
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(item, f"{path}.{key}".lstrip("."))


@dataclass(frozen=True)
class _Mentions:
    """What a part of a scenario speaks of, and so may depend on."""

    variation: Variation
    part: Values

    @cached_property
    def lines(self) -> list[str]:
        return [f"{path}={value}" for path, value in _leaves(self.part)]

    @cached_property
    def _text(self) -> str:
        return "\n".join(self.lines).lower()

    def matches(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._text))

    def word(self, word: str) -> bool:
        return self.matches(rf"(?<![a-z0-9]){re.escape(word.lower())}(?![a-z0-9])")

    def role(self, role: str) -> bool:
        """By its name anywhere, or by the role itself as a key or a whole value."""
        as_role = any(role == value or role in path.split(".") for path, value in _leaves(self.part))
        return as_role or self.word(self.variation.spec.roles[role].name)


def _mentions(variation: Variation) -> _Mentions:
    spec = variation.scenario.spec.model_dump(mode="json", exclude_defaults=True, exclude=_PROSE)
    spec["truth"] = {key: spec["truth"].get(key) for key in ("causes", "evidence")}
    return _Mentions(variation, spec)


def _apply(files: Files, requests: list[PullRequest]) -> bool:
    try:
        with_edits(files, [edit for request in requests for edit in request.edits])
    except UserError:
        return False
    return True


def _collides(edit: Edit, mentions: _Mentions) -> bool:
    """Two edits that both apply may still not work together.

    So a file is avoided whole, with its namesakes: a setting that a service ignores may matter once its code
    has changed. A setting that the scenario names could override the scenario's own.
    """
    path = PurePosixPath(edit.path)
    has_namesake = mentions.matches(rf"/{re.escape(path.stem.lower())}\.\w")
    settings = re.findall(r"(?m)^(\w+) ?[=:]", edit.replace)
    return has_namesake or any(map(mentions.word, [edit.path, *settings]))


def _requests(variation: Variation, mentions: _Mentions) -> tuple[list[PullRequest], ...]:
    """Those already released, those to merge before the faults, and those to merge after."""
    spec = variation.scenario.spec
    faulty = [fault.pull_request.branch for fault in spec.faults if fault.pull_request]
    pool = {
        each.branch: each
        for each in application_changes(variation).harmless_changes
        if each.branch not in faulty and not any(_collides(edit, mentions) for edit in each.edits)
    }
    wanted, files = max(2, _MERGES - len(faulty)), source_files(variation)
    released: list[PullRequest] = []
    merged: list[PullRequest] = []
    for request in (pool[branch] for branch in shuffled(variation.seed, "harmless", list(pool))):
        if len(merged) < wanted:
            merged += [request] * _apply(files, [*merged, request])
        elif len(released) < _RELEASED and request.deploys and not spec.question:
            released += [request] * _apply(files, [*released, request, *merged])
    counts = [str(count) for count in range(1, max(2, len(merged)))]
    early = int(shuffled(variation.seed, "merges", counts)[0])
    return released, merged[:early], merged[early:]


def _is_confined(variation: Variation, chaos: Chaos) -> bool:
    """Whether each end of it is on named roles. If not, any new pod may slip out of it."""
    ends = [chaos.spec, *([chaos.spec["target"]] if isinstance(chaos.spec.get("target"), dict) else [])]
    selectors = [_Mentions(variation, end.get("selector", {})) for end in ends]
    return all(any(map(selector.role, variation.spec.roles)) for selector in selectors)


def _may_roll_afterwards(variation: Variation) -> bool:
    """The page waits for the rollout, which a brief fault's alert may not outlast."""
    spec = variation.scenario.spec
    return not spec.exclusive and all(
        not fault.transient
        and "kill" not in str(fault.chaos.spec.get("action"))
        and _is_confined(variation, fault.chaos)
        for fault in spec.faults
        if fault.chaos
    )


def _rollout(
    variation: Variation, mentions: _Mentions, rules: Rollouts, roles: list[str], merged: list[PullRequest]
) -> Rollout | None:
    """The newest of `merged` that one of `roles` needs, or else a setting."""
    key = f"rollout {roles}"
    roles = [role for role in shuffled(variation.seed, key, roles) if not mentions.role(role)]
    found = [Rollout(role, each) for each in reversed(merged) for role in roles if role in each.deploys]
    settings = {
        str(index): setting
        for index, setting in enumerate(rules.settings)
        if not any(mentions.word(path.rpartition(".")[2]) for path, _ in _leaves(setting.values))
    }
    for setting in (settings[index] for index in shuffled(variation.seed, key, list(settings))):
        found += [Rollout(role, setting.values) for role in roles if role in (setting.roles or roles)]
    return next(iter(found), None)


def plan(variation: Variation) -> Plan:
    spec, mentions = variation.scenario.spec, _mentions(variation)
    released, before, after = _requests(variation, mentions)
    rules = variation.spec.source and variation.spec.source.rollouts
    rollouts: dict[When, Rollout] = {}
    # A question's key describes the sandbox as its scenario leaves it.
    if rules and not spec.question and not any(fnmatch.filter(mentions.lines, each) for each in rules.unless):
        # What is merged after a faulty pull request holds the fault too, so it is never deployed.
        late = before if any(fault.pull_request for fault in spec.faults) else after
        last = _rollout(variation, mentions, rules, rules.after, late)
        if last and _may_roll_afterwards(variation):
            rollouts["after"] = last
        others = [role for role in rules.before if not last or role != last.role]
        if first := _rollout(variation, mentions, rules, others, before):
            rollouts["before"] = first
    return Plan(released, {"before": before, "after": after}, rollouts)
