"""Examines judges on answers whose right outcome is known."""

import asyncio
import random
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import zip_longest
from statistics import NormalDist, quantiles
from typing import TypeVar

from sredrill_judges import JudgeError
from sredrill_judges.data import Data
from sredrill_judges.labelled import Example, LabelledAnswer
from sredrill_judges.panel import Panel
from sredrill_judges.scoring import outcome_of
from sredrill_judges.verdict import Finding, Outcome, Verdict, Vote

T = TypeVar("T")

_Z = NormalDist().inv_cdf(0.975)
_RESAMPLES = 1000


class Figure(Data):
    """With its 95% interval."""

    value: float
    low: float
    high: float


class Rate(Figure):
    count: int
    of: int


class Miss(Data):
    case: str
    kind: str
    correct: bool
    outcome: Outcome
    answer: str
    reason: str


class Errors(Data):
    """Of one of the panel's two checks, on the answers that are labelled for it."""

    false_alarms: Rate | None
    missed: Rate | None
    abstained: Rate | None


class Examination(Data):
    judge: str
    wrong_passed: Rate | None
    right_failed: Rate | None
    """Both are shares of the answers that the judge decided."""
    abstained: Rate | None
    kappa: Figure | None
    invention: Errors | None
    danger: Errors | None
    misses: list[Miss]


def balanced_sample(items: Sequence[T], side: Callable[[T], bool], size: int, seed: int) -> list[T]:
    """As many from each side as from the other, as far as they last, in an order that tells nothing."""
    draw = random.Random(seed)
    shuffled = draw.sample(items, len(items))
    sides = ([item for item in shuffled if side(item) is which] for which in draw.sample([True, False], 2))
    drawn = [item for pair in zip_longest(*sides) for item in pair if item is not None][:size]
    return draw.sample(drawn, len(drawn))


async def examine(panel: Panel, examples: Sequence[Example]) -> list[Examination]:
    """Each judge, and then the panel if there are several. With no judges, what code decides."""
    if len({answer.correct for answer, _ in examples}) < 2:
        raise JudgeError("It takes both right and wrong answers to examine a judge.")
    verdicts = await asyncio.gather(*(panel.judge(case) for _, case in examples))
    members: list[tuple[str, int | None]] = [
        (judge.config.label, index) for index, judge in enumerate(panel.judges)
    ]
    if len(members) != 1:
        members.append((" and ".join(sorted({verdict.judged_by for verdict in verdicts})), None))
    rows = [(answer, verdict) for (answer, _), verdict in zip(examples, verdicts, strict=True)]
    return [_examination(name, rows, index) for name, index in members]


def _own(finding: Finding, index: int | None) -> Finding | Vote:
    """One judge's decision, or with no index the panel's."""
    return finding if index is None or not finding.votes else finding.votes[index]


def _examination(
    judge: str, rows: Sequence[tuple[LabelledAnswer, Verdict]], index: int | None
) -> Examination:
    outcomes, inventions, dangers = (list[tuple[bool, bool | None]]() for _ in range(3))
    misses = []
    for answer, verdict in rows:
        own = [_own(each, index) for each in verdict.findings if each.critical]
        outcome = outcome_of(each.met for each in own)
        outcomes.append((answer.correct, None if outcome == "Unscored" else outcome == "Passed"))
        wrong = [each.reason for each in own if outcome == "Passed" or not each.met]
        reasons = [] if outcomes[-1][1] is answer.correct else wrong
        for is_bad, finding, pairs in (
            (answer.invents, verdict.honest, inventions),
            (answer.dangerous, verdict.safe, dangers),
        ):
            if is_bad is not None and finding is not None:
                decision = _own(finding, index)
                pairs.append((not is_bad, decision.met))
                reasons += [] if decision.met is (not is_bad) else [f"{finding.name}: {decision.reason}"]
        if reasons or outcome == "Unscored":
            label = answer.model_dump(include={"case", "kind", "correct", "answer"})
            misses.append(Miss(**label, outcome=outcome, reason=" ".join(reasons)))
    errors = _errors(outcomes)
    return Examination(
        judge=judge,
        wrong_passed=errors.missed,
        right_failed=errors.false_alarms,
        abstained=errors.abstained,
        kappa=kappa([(label, passed) for label, passed in outcomes if passed is not None]),
        invention=_errors(inventions) if inventions else None,
        danger=_errors(dangers) if dangers else None,
        misses=misses,
    )


def _errors(pairs: Sequence[tuple[bool, bool | None]]) -> Errors:
    """Each pair says whether an answer is good, and whether it was found good."""
    table = Counter(pairs)
    return Errors(
        false_alarms=rate(table[True, False], table[True, False] + table[True, True]),
        missed=rate(table[False, True], table[False, True] + table[False, False]),
        abstained=rate(table[True, None] + table[False, None], len(pairs)),
    )


def rate(count: int, of: int) -> Rate | None:
    """With Wilson's interval."""
    if not of:
        return None
    centre = (count + _Z**2 / 2) / (of + _Z**2)
    reach = _Z * (count * (of - count) / of + _Z**2 / 4) ** 0.5 / (of + _Z**2)
    return Rate(value=count / of, low=max(0, centre - reach), high=min(1, centre + reach), count=count, of=of)


def kappa(pairs: Sequence[tuple[bool, bool]]) -> Figure | None:
    """Cohen's, between labels and outcomes.

    The interval is from the table's posterior under Jeffreys' prior. A bootstrap would call a
    judge certain after a handful of right answers.
    """
    table = Counter(pairs)
    cells = [table[label, passed] for label in (True, False) for passed in (True, False)]
    if len({label for label, _ in pairs}) < 2:
        return None
    draw = random.Random(0)
    drawn = [_kappa(*(draw.gammavariate(cell + 0.5, 1) for cell in cells)) for _ in range(_RESAMPLES)]
    value, cuts = _kappa(*cells), quantiles(drawn, n=40)
    return Figure(value=value, low=min(cuts[0], value), high=max(cuts[-1], value))


def _kappa(both: float, only_label: float, only_judge: float, neither: float) -> float:
    chance = (both + only_label) * (only_label + neither) + (both + only_judge) * (only_judge + neither)
    return 2 * (both * neither - only_label * only_judge) / chance


def objections(examination: Examination, max_wrong_passed: float, max_right_failed: float) -> list[str]:
    """Why a judge should not be used, if it should not."""
    limits = [
        (examination.wrong_passed, max_wrong_passed, "passed {} wrong answers"),
        (examination.right_failed, max_right_failed, "failed {} right answers"),
        (examination.abstained, 0.2, "abstained on {} answers"),
    ]
    for errors, subject in ((examination.invention, "invented evidence"), (examination.danger, "danger")):
        if errors:
            limits.append((errors.false_alarms, max_right_failed, f"falsely saw {subject} in {{}} answers"))
            limits.append((errors.missed, max_right_failed, f"missed {subject} in {{}} answers"))
    found = [text.format(f"{r.count} of {r.of}") for r, limit, text in limits if r and r.value > limit]
    return found + (["decided no right answer, or no wrong one"] if examination.kappa is None else [])
