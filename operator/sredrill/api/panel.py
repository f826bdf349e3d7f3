"""The judges, their quorum and the rubric's weights."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from sredrill.api.base import Data, Resource, SecretKey
from sredrill.api.scenario import ScenarioSpec
from sredrill_judges.config import JudgeConfig
from sredrill_judges.rubric import Criterion, Rubric, advice_rubric


class Judge(JudgeConfig):
    api_key: SecretKey | None = None
    """Only openai-compatible can do without."""

    @model_validator(mode="after")
    def _has_a_key(self) -> Self:
        if self.api_key is None and self.provider != "openai-compatible":
            raise ValueError(f"provider {self.provider} needs apiKey: the name and key of a Secret")
        return self


class JudgePanelSpec(Data):
    judges: list[Judge] = Field(default=[], max_length=9)
    """More than half of them must agree. With none, the rules judge decides."""
    rubric: Rubric = Rubric()
    advice_rubric: Rubric | None = None
    """For questions. Left out, it weighs coverage, accuracy, productionReadiness and codeQuality."""

    @model_validator(mode="after")
    def _judges_can_be_told_apart(self) -> Self:
        if len({judge.label for judge in self.judges}) < len(self.judges):
            raise ValueError("two judges go by the same name: give each its own `name`")
        return self

    def rubric_for(self, *, advice: bool) -> Rubric:
        return (self.advice_rubric or advice_rubric()) if advice else self.rubric

    def asks_findings(self, scenario: ScenarioSpec) -> bool:
        """The list of kinds is a hint, and a model needs no format, so it is given only where none judges."""
        return not self.judges and scenario.takes_findings

    def objection(self, criteria: Sequence[Criterion], *, advice: bool, judging: bool = True) -> str | None:
        """Why it cannot score a scenario, worded to follow the scenario's name."""
        weights = self.rubric_for(advice=advice).weights
        if strays := sorted({criterion.dimension for criterion in criteria} - set(weights)):
            field = "adviceRubric" if advice else "rubric"
            return f"has criteria in {strays}, which the panel's {field} gives no weight."
        if (
            judging
            and not self.judges
            and any(c.critical and c.rule and c.rule.needs_model for c in criteria)
        ):
            return "can be decided only by a model. Use a JudgePanel with judges, or give it a mustSay."
        return None

    def secrets(self) -> list[SecretKey]:
        return list(dict.fromkeys(judge.api_key for judge in self.judges if judge.api_key))


class JudgePanel(Resource):
    kind: Literal["JudgePanel"] = "JudgePanel"
    spec: JudgePanelSpec = JudgePanelSpec()
