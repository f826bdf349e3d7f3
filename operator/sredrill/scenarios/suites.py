"""Which scenarios a suite's name, or no choice at all, stands for."""

from collections.abc import Iterable, Mapping

from sredrill.api.scenario import MODE, SUITE, Scenario
from sredrill.errors import UserError, unknown

FRONTIER = "frontier"


def selects(wanted: Mapping[str, str], labels: Mapping[str, str]) -> bool:
    """Frontier incidents take far more time and tokens, so a selector must ask for them."""
    is_asked_for = labels.get(SUITE) != FRONTIER or SUITE in wanted or MODE in wanted
    return is_asked_for and wanted.items() <= labels.items()


def by_default(scenarios: Iterable[Scenario]) -> list[Scenario]:
    return [each for each in scenarios if selects({}, each.metadata.labels)]


def of_suite(scenarios: Iterable[Scenario], suite: str | None) -> list[Scenario]:
    """All of them where no suite is named. Raises UserError if none is in it."""
    given = list(scenarios)
    kept = [each for each in given if suite in (None, each.suite)]
    if suite is not None and not kept:
        known = sorted({each.suite for each in given if each.suite})
        raise UserError(unknown("suite", suite, known) if known else f"None of these has the label {SUITE}.")
    return kept
