"""Examines judges on answers whose right outcome is known."""

import asyncio
import random
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import zip_longest
from pathlib import Path
from statistics import NormalDist, quantiles
from typing import Literal, TypeVar

from pydantic import Field

from sredrill_judges import JudgeError
from sredrill_judges.case import Case, Exhibit
from sredrill_judges.data import Data
from sredrill_judges.panel import Panel
from sredrill_judges.rubric import Criterion
from sredrill_judges.scoring import outcome_of
from sredrill_judges.verdict import Outcome, Verdict

T = TypeVar("T")

LABELLED = Path(__file__).with_name("labelled")

_SAME_CAUSE = Criterion(
    name="cause",
    dimension="rootCause",
    text="The answer identifies the same faulty component and the same cause as the ground truth.",
)
_Z = NormalDist().inv_cdf(0.975)
_RESAMPLES = 1000


class LabelledCase(Data):
    name: str
    truth: str = Field(min_length=1)
    prompt: str = ""
    criteria: list[Criterion] = []
    """With none critical, model judges are asked whether the answer gives the true cause."""
    components: dict[str, list[str]] = {}
    exhibits: list[Exhibit] = []


class LabelledAnswer(Data):
    case: str
    correct: bool
    """Whether it should pass."""
    kind: str = "other"
    answer: str


class LabelledSet(Data):
    version: Literal[1]
    cases: list[LabelledCase] = []
    answers: list[LabelledAnswer] = []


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


class Examination(Data):
    judge: str
    wrong_passed: Rate | None
    right_failed: Rate | None
    """Both are shares of the answers that the judge decided."""
    abstained: Rate | None
    kappa: Figure | None
    misses: list[Miss]


Example = tuple[LabelledAnswer, Case]


def examples_of(sets: Sequence[LabelledSet]) -> list[Example]:
    """Sets may refer to each other's cases."""
    counts = Counter(case.name for each in sets for case in each.cases)
    if twice := [name for name, count in counts.items() if count > 1]:
        raise JudgeError(f"Two cases are named {twice[0]!r}. Give each its own name.")
    cases = {case.name: case for each in sets for case in each.cases}
    examples = []
    for answer in (answer for each in sets for answer in each.answers):
        if (case := cases.get(answer.case)) is None:
            raise JudgeError(
                f"An answer refers to the case {answer.case!r}. Add it, or the file that has it."
            )
        critical = [criterion for criterion in case.criteria if criterion.critical]
        if len({criterion.name for criterion in critical}) < len(critical):
            raise JudgeError(f"Two criteria of the case {case.name!r} have the same name. Rename one.")
        fields = dict(case) | {"answer": answer.answer, "criteria": critical or [_SAME_CAUSE]}
        del fields["name"]
        examples.append((answer, Case(**fields)))
    return examples


def balanced_sample(items: Sequence[T], side: Callable[[T], bool], size: int, seed: int) -> list[T]:
    """As many from each side as from the other, as far as they last, in an order that tells nothing."""
    draw = random.Random(seed)
    shuffled = draw.sample(items, len(items))
    sides = ([item for item in shuffled if side(item) is which] for which in draw.sample([True, False], 2))
    drawn = [item for pair in zip_longest(*sides) for item in pair if item is not None][:size]
    return draw.sample(drawn, len(drawn))


async def examine(panel: Panel, examples: Sequence[Example]) -> list[Examination]:
    """Each judge, and then the panel if there are several. The rules judge skips cases without rules."""
    if not panel.judges:
        examples = [example for example in examples if example[1].criteria[0].rule]
    if len({answer.correct for answer, _ in examples}) < 2:
        only = "" if panel.judges else " Cases without rules examine model judges only: give --panel."
        raise JudgeError(f"It takes both right and wrong answers to examine a judge.{only}")
    verdicts = await asyncio.gather(*(panel.judge(case) for _, case in examples))
    seats: list[tuple[str, int | None]] = [
        (judge.config.label, seat) for seat, judge in enumerate(panel.judges)
    ]
    if len(seats) != 1:
        seats.append(("panel" if seats else "rules", None))
    answers = [answer for answer, _ in examples]
    return [_examination(name, answers, [_decision(v, seat) for v in verdicts]) for name, seat in seats]


def _decision(verdict: Verdict, seat: int | None) -> tuple[Outcome, str]:
    """One judge's, or with no seat the panel's. Every criterion of an example counts as critical."""
    own = [each if seat is None or not each.votes else each.votes[seat] for each in verdict.findings]
    outcome = outcome_of(each.met for each in own)
    return outcome, " ".join(each.reason for each in own if outcome == "Passed" or not each.met)


def _examination(
    judge: str, answers: Sequence[LabelledAnswer], decisions: Sequence[tuple[Outcome, str]]
) -> Examination:
    rows = list(zip(answers, decisions, strict=True))
    pairs = [(answer.correct, outcome == "Passed") for answer, (outcome, _) in rows if outcome != "Unscored"]
    table = Counter(pairs)
    return Examination(
        judge=judge,
        wrong_passed=rate(table[False, True], table[False, True] + table[False, False]),
        right_failed=rate(table[True, False], table[True, False] + table[True, True]),
        abstained=rate(len(rows) - len(pairs), len(rows)),
        kappa=kappa(pairs),
        misses=[
            Miss(**dict(answer), outcome=outcome, reason=reason)
            for answer, (outcome, reason) in rows
            if outcome != ("Passed" if answer.correct else "Failed")
        ],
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
    found = [text.format(f"{r.count} of {r.of}") for r, limit, text in limits if r and r.value > limit]
    return found + (["decided no right answer, or no wrong one"] if examination.kappa is None else [])
