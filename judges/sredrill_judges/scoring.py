"""From votes to a decision on each criterion, and from those to an outcome and a score."""

from collections.abc import Iterable, Sequence

from sredrill_judges.rubric import DIAGNOSIS, Rubric
from sredrill_judges.verdict import Finding, Outcome


def majority(votes: Sequence[bool | None]) -> bool | None:
    """What more than half of all judges said. An abstention does not lower the bar."""
    for side in (True, False):
        if 2 * votes.count(side) > len(votes):
            return side
    return None


def outcome_of(critical: Iterable[bool | None]) -> Outcome:
    """Only the critical criteria decide, so that clarity never rescues a wrong diagnosis."""
    found = set(critical)
    return "Failed" if False in found else "Passed" if found == {True} else "Unscored"


def dimensions_of(
    findings: Sequence[Finding], rubric: Rubric, *, invents: bool = False
) -> dict[str, float | None]:
    """For each dimension, the share of its decided criteria that hold.

    Evidence earns nothing if any of it is invented, or if the diagnosis that it supports is wrong.
    """
    decided: dict[str, list[bool]] = {name: [] for name in rubric.weights}
    for finding in findings:
        decided.setdefault(finding.dimension, []).extend([] if finding.met is None else [finding.met])
    is_wrong = any(each.critical and each.met is False and each.dimension in DIAGNOSIS for each in findings)
    if decided.get("evidence") and (invents or is_wrong):
        decided["evidence"] = [False]
    return {name: sum(held) / len(held) if held else None for name, held in decided.items()}


def score_of(dimensions: dict[str, float | None], rubric: Rubric) -> float | None:
    scored = [(rubric.weights.get(name, 0), share) for name, share in dimensions.items() if share is not None]
    total = sum(weight for weight, _ in scored)
    return round(sum(weight * share for weight, share in scored) / total, 6) if total else None
