"""Scenarios that share a fault are related: an agent that cannot find it fails them all."""

from collections.abc import Sequence

from sredrill.reports.sources.result import Result


def name_families(results: Sequence[Result]) -> None:
    """Joins a composite with its parts and with all that has one of them, however long the chain."""
    families: dict[str, set[str]] = {}
    for names in {(result.scenario, *result.made_of) for result in results if result.made_of}:
        joined = set(names).union(*(families.get(name, ()) for name in names))
        families |= dict.fromkeys(joined, joined)
    first = {name: min(members) for name, members in families.items()}
    for result in results:
        result.family = first.get(result.scenario, "")
