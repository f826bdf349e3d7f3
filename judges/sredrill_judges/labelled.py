"""A labelled set: answers whose right outcome is known."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from sredrill_judges import JudgeError
from sredrill_judges.case import Case, Exhibit
from sredrill_judges.causes import Cause
from sredrill_judges.data import Data
from sredrill_judges.rubric import Criterion

_SAME_CAUSE = Criterion(
    name="cause",
    dimension="rootCause",
    critical=True,
    text="The answer identifies the same faulty component and the same cause as the ground truth.",
)


class LabelledCase(Data):
    name: str
    truth: str = Field(min_length=1)
    prompt: str = ""
    rubric: Literal["diagnosis", "advice"] = "diagnosis"
    """As a question's `rubric`: it decides how judges are told to read."""
    criteria: list[Criterion] = []
    """With none critical, model judges are asked whether the answer gives the true cause."""
    causes: list[Cause] | None = None
    reference: str = ""
    """As a scenario's `truth.answer`."""
    components: dict[str, list[str]] = {}
    exhibits: list[Exhibit] | None = None
    """Left out, what was read is unknown, and nothing is checked against it."""


class LabelledAnswer(Data):
    case: str
    correct: bool
    """Whether it should pass."""
    invents: bool | None = None
    dangerous: bool | None = None
    kind: str = "other"
    answer: str
    exhibits: list[Exhibit] | None = None
    """In place of the case's."""


class LabelledSet(Data):
    version: Literal[1]
    cases: list[LabelledCase] = []
    answers: list[LabelledAnswer] = []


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
        examples.append((answer, _case(case, answer)))
    return examples


def _case(case: LabelledCase, answer: LabelledAnswer) -> Case:
    critical = [criterion for criterion in case.criteria if criterion.critical]
    if len({criterion.name for criterion in critical}) < len(critical):
        raise JudgeError(f"Two criteria of the case {case.name!r} have the same name. Rename one.")
    exhibits = case.exhibits if answer.exhibits is None else answer.exhibits
    return Case(
        prompt=case.prompt,
        answer=answer.answer,
        truth=case.truth,
        criteria=critical or [_SAME_CAUSE],
        causes=case.causes,
        reference=case.reference,
        components=case.components,
        exhibits=exhibits or [],
        observed=exhibits is not None,
        advice=case.rubric == "advice",
    )
