"""How far judges agree, and what a verdict would have been without some of them."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Protocol

from sredrill_judges.scoring import majority, outcome_of
from sredrill_judges.verdict import Finding, Outcome


def krippendorff_alpha(units: Iterable[Sequence[Hashable | None]]) -> float | None:
    """Nominal alpha. A unit is one criterion's votes, None for an abstention.

    It is undefined, so None, where all votes are the same or no unit has two.
    """
    totals: Counter[Hashable] = Counter()
    disagreement = 0.0
    for unit in units:
        counts = Counter(vote for vote in unit if vote is not None)
        if (size := counts.total()) > 1:
            totals += counts
            disagreement += _unequal_pairs(counts) / (size - 1)
    expected = _unequal_pairs(totals)
    return 1 - (totals.total() - 1) * disagreement / expected if expected else None


def _unequal_pairs(counts: Counter[Hashable]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())


def is_split(finding: Finding) -> bool:
    return {True, False} <= {vote.met for vote in finding.votes}


class _Vote(Protocol):
    @property
    def family(self) -> str: ...
    @property
    def met(self) -> bool | None: ...


class _Finding(Protocol):
    """As much of a Finding as it takes to count its votes again."""

    @property
    def critical(self) -> bool: ...
    @property
    def met(self) -> bool | None: ...
    @property
    def votes(self) -> Sequence[_Vote]: ...


def outcome_without(findings: Iterable[_Finding], family: str) -> Outcome:
    """The outcome by strict majority of the judges that another maker built."""
    return outcome_of(
        majority([vote.met for vote in each.votes if vote.family != family]) if each.votes else each.met
        for each in findings
        if each.critical
    )
