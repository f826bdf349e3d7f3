"""The result of judging one trial once."""

from datetime import datetime
from typing import Literal

from sredrill_judges.data import Data

Outcome = Literal["Passed", "Failed", "Unscored"]


class Vote(Data):
    judge: str
    family: str
    """Who made the model, wherever it is hosted."""
    met: bool | None
    """None is an abstention."""
    quote: str = ""
    reason: str = ""


class Finding(Data):
    """How one criterion was decided."""

    name: str
    dimension: str
    text: str
    critical: bool
    met: bool | None
    """None where nothing could decide it."""
    decided_by: Literal["rule", "panel"] | None = None
    reason: str = ""
    votes: list[Vote] = []


class Citation(Data):
    """Something that the answer cites, looked up in what the gateway served."""

    text: str
    kind: Literal["name", "number", "log", "commit"]
    status: Literal["supported", "unsupported", "notObservable"]
    exhibit: int | None = None
    """Index of the read that supports it."""


class Advice(Data):
    """A command or manifest in the answer: checked, never executed."""

    text: str
    usable: bool
    destructive: bool = False
    problems: list[str] = []


class Verdict(Data):
    version: Literal[1] = 1
    digest: str
    """Of the case, the rubric and the panel: the same judging is never paid for twice."""
    judged_at: datetime
    judged_by: Literal["rules", "panel"]
    panel_digest: str
    rubric_digest: str
    outcome: Outcome
    reason: str = ""
    score: float | None
    """The weighted mean of the dimensions that could be scored, from 0 to 1."""
    dimensions: dict[str, float | None]
    findings: list[Finding]
    citations: list[Citation] = []
    advice: list[Advice] = []
    notes: list[str] = []
    """What a reader should know of how it was judged, such as a transcript that had to be reduced."""
    rescore_reason: str | None = None
    """Set on every verdict but a trial's original one."""
