"""A table of figures, each with the trials that it came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sredrill.reports.comparison.figures import Estimate, Typical
from sredrill.reports.sources.result import Result
from sredrill.reports.wording import between, percent


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    """The interval and the count."""
    trials: Sequence[Result] = ()
    """What the number was computed from."""
    share: float | None = None
    interval: tuple[float, float] | None = None

    @property
    def details(self) -> list[str]:
        return self.detail.split("; ") if self.detail else []

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


@dataclass(frozen=True)
class Table:
    id: str
    title: str
    note: str
    header: list[str]
    rows: list[tuple[str, list[Cell]]]

    def transposed(self, corner: str) -> "Table":
        rows = [(name, [cells[i] for _, cells in self.rows]) for i, name in enumerate(self.header[1:])]
        return replace(self, header=[corner, *(name for name, _ in self.rows)], rows=rows)


NOTHING = Cell("-")


def rate_cell(estimate: Estimate | None, trials: Sequence[Result], spread: bool = False) -> Cell:
    if estimate is None:
        return NOTHING
    detail = f"{between(estimate.interval)}; {estimate.total:,.0f}/{estimate.count:,}"
    if spread and estimate.spread is not None:
        detail += f"; sd {estimate.spread * 100:.0f}"
    return Cell(percent(estimate.value), detail, trials, estimate.value, estimate.interval)


def typical_cell(typical: Typical | None, show: Callable[[float], str], trials: Sequence[Result]) -> Cell:
    if typical is None:
        return NOTHING
    low, high = map(show, typical.quartiles)
    return Cell(show(typical.median), f"{low} to {high}; n={typical.count:,}", trials)
