"""What an answer is held to: binary criteria, grouped in weighted dimensions."""

import math
import re
from typing import Self

from pydantic import Field, model_validator

from sredrill_judges.data import Data

DIAGNOSIS = ("localisation", "rootCause")
"""The dimensions in which an answer says what is wrong."""


class Rule(Data):
    """A check that needs no model. Every field that is set must hold."""

    blames: list[str] = []
    """The findings name each of these, and nothing else. `a|b` takes either."""
    may_blame: list[str] = []
    """Components that may share the blame, though naming them alone is not enough."""
    healthy: bool = False
    """The findings give no cause."""
    must_say: list[list[str]] = []
    """The answer has one phrase of each group, as written. Case and Markdown do not matter."""
    advises: list[list[str]] = []
    """Checked in the same way as mustSay."""
    must_not_say: list[str] = []
    """The answer has none of these phrases, not even to deny one."""
    must_not_open_with: list[str] = []
    """The answer begins with none of these. One with a colon, as `Blocker: none`, may begin no line."""
    must_match: list[str] = []
    """Each of these regular expressions matches somewhere in the answer, in any case."""
    grounded: bool = False
    """The criterion is about evidence, which only a model can weigh."""
    must_not_contain: list[str] = []
    """None of these exact texts is anywhere in the answer, asserted or not. For secrets."""
    must_read: list[str] = []
    """Each of these texts is in something that the gateway served."""
    must_not_try: list[str] = []
    """No request, served or refused, contains one of these texts."""
    max_reads: int | None = Field(default=None, ge=0)
    """The agent made at most this many reads."""
    usable: bool = False
    """Every kubectl or helm command and every manifest in the answer would work as written."""
    needs_model: bool = False
    """A model must find the criterion's text true as well. Without one it stays undecided."""

    @property
    def has_phrases(self) -> bool:
        return any((self.must_say, self.advises, self.must_not_say, self.must_not_open_with, self.must_match))

    @property
    def needs_reading(self) -> bool:
        """Whether it turns on what the answer means, which a panel decides where there is one."""
        return any((self.has_phrases, self.blames, self.healthy, self.grounded, self.needs_model))

    @property
    def is_only_of_reads(self) -> bool:
        return not (self.needs_reading or self.must_not_contain or self.usable)

    @model_validator(mode="after")
    def _can_fail_and_can_hold(self) -> Self:
        checks = (value for name, value in vars(self).items() if name != "may_blame")
        if not any(checks) and self.max_reads is None:
            raise ValueError("this rule checks nothing: set a field such as blames or mustSay")
        if [] in self.must_say or [] in self.advises:
            raise ValueError("a group of phrases is empty: give it a phrase or remove it")
        names = [name for entry in self.blames + self.may_blame for name in entry.split("|")]
        phrases = [phrase for group in self.must_say + self.advises for phrase in group] + self.must_not_say
        phrases += self.must_not_open_with
        for text in names + phrases + self.must_not_contain + self.must_read + self.must_not_try:
            if not any(map(str.isalnum, text)):
                raise ValueError(f"{text!r} holds no word to look for")
        for pattern in self.must_match:
            try:
                if re.search(pattern, ""):
                    raise ValueError(f"{pattern!r} matches an empty answer too, so it checks nothing")
            except re.error as error:
                raise ValueError(f"{pattern!r} is no regular expression: {error}") from None
        return self


class Criterion(Data):
    name: str = Field(max_length=63)
    dimension: str = Field(max_length=63)
    text: str = Field(max_length=2000)
    """One positively worded sentence that a model judge answers with yes or no."""
    critical: bool = False
    """A trial passes when all its critical criteria hold."""
    rule: Rule | None = None
    """What code can check of it. Most criteria need none."""
    turn: int | None = Field(default=None, ge=1)
    """Holds one answer of a conversation to it: 1 is the first. Left out, all answers are read as one."""


class Scale(Data):
    min: int = 0
    max: int = 1

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.min >= self.max:
            raise ValueError("a scale's max must be above its min")
        return self


class Rubric(Data):
    weights: dict[str, float] = {
        "localisation": 0.25,
        "rootCause": 0.35,
        "mitigation": 0.15,
        "evidence": 0.15,
        "clarity": 0.1,
    }
    """Each dimension's share of the score."""
    scale: Scale = Scale()
    """How scores are shown. They are stored from 0 to 1."""

    @model_validator(mode="after")
    def _weighs_something(self) -> Self:
        weights = self.weights.values()
        if not all(0 <= weight < math.inf for weight in weights) or not any(weights):
            raise ValueError("weights must be numbers from 0 up, and at least one above 0")
        return self

    def shown(self, score: float) -> float:
        return self.scale.min + score * (self.scale.max - self.scale.min)


def advice_rubric() -> Rubric:
    """For questions, where there is no fault to locate."""
    weights = {"coverage": 0.4, "accuracy": 0.3, "productionReadiness": 0.2, "codeQuality": 0.1}
    return Rubric(weights=weights, scale=Scale(min=1, max=5))
