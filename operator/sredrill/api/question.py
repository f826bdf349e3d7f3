"""What a scenario asks instead of firing an alert, and the answers that test its criteria."""

from typing import Annotated, Literal

from pydantic import Field

from sredrill.api.base import Channel, Data, Text
from sredrill_judges.causes import GivenCause

MAX_FOLLOW_UPS = 5

_CHANNELS = {"cluster": ("kubernetes", "logs"), "nothing": ()}
_Said = Annotated[Text, Field(pattern=r"\S")]


class FollowUp(Data):
    text: _Said
    """Asked once the turn before has been answered, whatever that answer was."""
    answer: _Said
    """The key's answer to this turn. Agents never see it."""


class Question(Data):
    text: _Said
    follow_ups: list[FollowUp] = Field(default=[], max_length=MAX_FOLLOW_UPS)
    about: Literal["sandbox", "cluster", "nothing"] = "nothing"
    """A live `sandbox` of the application, the made-up `cluster` in this file, or `nothing` but knowledge."""
    rubric: Literal["advice", "diagnosis"] = "advice"
    """Which of the panel's rubrics weighs the criteria: `adviceRubric`, or `rubric` as for incidents."""
    sources: list[Annotated[str, Field(max_length=500)]] = Field(default=[], max_length=10)
    """The pages that the key was checked against."""
    model_written: bool = False
    """A model wrote the question and its key. Reports say so."""

    @property
    def texts(self) -> list[str]:
        """One for each turn."""
        return [self.text, *(each.text for each in self.follow_ups)]


class OtherAnswer(Data):
    """Tests the criteria: a right answer in other words or, with `fails`, a plausible wrong one."""

    answer: Text
    turn: int = Field(default=1, ge=1, le=MAX_FOLLOW_UPS + 1)
    """It stands in for the key's answer to this turn."""
    fails: str | None = Field(default=None, max_length=63)
    """The critical criterion that it must fail."""
    causes: list[GivenCause] | None = Field(default=None, max_length=10)
    """The findings that its author would have given. They test `truth.causes`."""


def readable(question: Question | None, channels: list[Channel]) -> list[Channel]:
    """Those of a variant's channels that have anything behind them."""
    if question is None or question.about == "sandbox":
        return channels
    return [channel for channel in channels if channel in _CHANNELS[question.about]]


def asks_advice(question: Question | None) -> bool:
    return question is not None and question.rubric == "advice"
