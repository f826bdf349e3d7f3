"""The judges, their quorum and the rubric's weights."""

from typing import Literal, Self

from pydantic import Field, model_validator

from sredrill.api.base import Data, Resource, SecretKey
from sredrill.api.question import asks_advice
from sredrill.api.scenario import ScenarioSpec
from sredrill_judges import exact
from sredrill_judges.config import JudgeConfig
from sredrill_judges.rubric import Rubric, advice_rubric
from sredrill_judges.verdict import JudgedBy


class Judge(JudgeConfig):
    api_key: SecretKey | None = None
    """Only openai-compatible and manual can do without."""

    @model_validator(mode="after")
    def _has_a_key(self) -> Self:
        if self.api_key is None and self.provider not in ("openai-compatible", "manual"):
            raise ValueError(f"provider {self.provider} needs apiKey: the name and key of a Secret")
        return self


class JudgePanelSpec(Data):
    judges: list[Judge] = Field(default=[], max_length=9)
    """More than half of them must agree. With none, code compares the findings with the key."""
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

    def method(self, scenario: ScenarioSpec) -> JudgedBy:
        return "panel" if self.judges else exact.method(scenario.criteria)

    def objection(self, scenario: ScenarioSpec, *, judging: bool = True) -> str | None:
        """Why it cannot score a scenario, worded to follow the scenario's name."""
        advice, criteria = asks_advice(scenario.question), scenario.criteria
        weights = self.rubric_for(advice=advice).weights
        if strays := sorted({criterion.dimension for criterion in criteria} - set(weights)):
            field = "adviceRubric" if advice else "rubric"
            return f"has criteria in {strays}, which the panel's {field} gives no weight."
        unread = [each for each in exact.left_to_models(criteria, scenario.truth.causes) if each.critical]
        if judging and unread and not self.judges:
            return (
                f"can be decided only by a model, because of its criterion {unread[0].name!r}. Name"
                " judges, with a JudgePanel or --judge, or set judgeLater (--judge-later) and rescore it."
            )
        return None

    def secrets(self) -> list[SecretKey]:
        return list(dict.fromkeys(judge.api_key for judge in self.judges if judge.api_key))


class JudgePanel(Resource):
    kind: Literal["JudgePanel"] = "JudgePanel"
    spec: JudgePanelSpec = JudgePanelSpec()
