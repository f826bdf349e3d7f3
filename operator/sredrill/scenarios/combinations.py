"""Draws new composites, by seed, from the scenarios that offer to be combined."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from sredrill.api.application import Application
from sredrill.api.evalrun import Combinations
from sredrill.api.scenario import CATEGORY, MODE, SUITE, Scenario
from sredrill.errors import UserError
from sredrill.scenarios import collisions, compose
from sredrill.scenarios.variation import shuffled

_MOST_OFFERS = 60


def _composite(parts: Sequence[Scenario]) -> Scenario:
    """The same parts give the same name in every run, so that runs can be compared."""
    names = [each.name for each in parts]
    secret = hashlib.sha256(" ".join(each.spec.canary for each in parts).encode()).hexdigest()
    name = "-and-".join(names)
    labels = {
        label: value
        for label, value in parts[0].metadata.labels.items()
        if label in (SUITE, MODE) and all(each.metadata.labels.get(label) == value for each in parts)
    }
    written = {
        "metadata": {
            "name": name if len(name) <= 63 else f"{name[:54]}-{secret[:8]}",
            "labels": labels | {CATEGORY: "combined"},
        },
        "spec": {
            "application": parts[0].spec.application,
            "title": "; ".join(each.spec.title for each in parts)[:200],
            "canary": f"canary-{secret[8:40]}",
            "parts": names,
        },
    }
    return compose.whole(Scenario.model_validate(written), dict(zip(names, parts, strict=True)))


def _compatible(
    offers: Mapping[str, Scenario], applications: Mapping[str, Application]
) -> set[tuple[str, str]]:
    prints = [
        collisions.footprint(each, applications[each.spec.application].spec) for each in offers.values()
    ]
    return {
        (a.name, b.name)
        for a, b in combinations(prints, 2)
        if (a.spec.application, a.spec.held_out) == (b.spec.application, b.spec.held_out)
        and not any(collisions.between(a, b))
    }


def drawn(
    scenarios: Iterable[Scenario], applications: Mapping[str, Application], wanted: Combinations, seed: int
) -> list[Scenario]:
    """Takes the least used parts first: combinations that share a part count as one in the statistics."""
    offers = {
        each.name: each
        for each in sorted(scenarios, key=lambda each: each.name)
        if each.spec.combines and not compose.unfit(each)
    }
    if len(offers) > _MOST_OFFERS:
        raise UserError(f"{len(offers)} scenarios have `combines`. Select at most {_MOST_OFFERS} of them.")
    pairs = _compatible(offers, applications)
    fitting = (names for names in combinations(offers, wanted.parts) if pairs >= set(combinations(names, 2)))
    left = [each.split() for each in shuffled(seed, "combinations", [" ".join(each) for each in fitting])]
    if len(left) < wanted.count:
        raise UserError(
            f"The scenarios that have `combines` give {len(left)} combinations of {wanted.parts}, "
            f"not {wanted.count}. Select more scenarios, or lower combinations.count."
        )
    used: Counter[str] = Counter()
    chosen = []
    for _ in range(wanted.count):
        names = min(left, key=lambda names: sum(used[name] for name in names))
        left.remove(names)
        used.update(names)
        chosen.append(_composite([offers[name] for name in names]))
    return chosen
