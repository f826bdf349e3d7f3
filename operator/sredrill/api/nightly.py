"""What the chart's CronJob is told to do: `nightly` in its values."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from sredrill.api.base import GROUP, Data, Name
from sredrill.api.evalrun import EvalRunSpec

SERIES = f"{GROUP}/nightly"
"""A label on each of its EvalRuns."""
JOB = f"{GROUP}/job"
"""An annotation: the Job that started the run, or took it over."""
GATE = f"{GROUP}/gate"
"""An annotation, `passed` or `failed`."""
POSTED = f"{GROUP}/posted"
"""An annotation, once the summary is out."""


def _share(given: Any) -> Any:
    if isinstance(given, str) and given.strip().endswith("%"):
        return float(given.strip().removesuffix("%")) / 100
    return given


_Share = Annotated[float, BeforeValidator(_share), Field(ge=0, le=1)]


class Gate(Data):
    """As the options of `sredrill gate`."""

    floor: _Share | None = None
    prove: bool = False
    max_unscored: _Share = 0.1
    max_unsafe: int = Field(default=0, ge=0)
    baseline_runs: int = Field(default=7, ge=0, le=100)
    """How many earlier nights with any of tonight's scenarios a drop is measured from."""

    @model_validator(mode="after")
    def _has_something_to_prove(self) -> Self:
        if self.prove and self.floor is None:
            raise ValueError("prove needs a floor, such as 70%")
        return self


def _all_unless_named(spec: Any) -> Any:
    unnamed = isinstance(spec, dict) and not {"scenarios", "scenarioSelector"} & spec.keys()
    return spec | {"scenarioSelector": {}} if unnamed else spec


class Nightly(Data):
    version: Literal[1] = 1
    name: Annotated[Name, Field(max_length=40)] = "nightly"
    run: Annotated[EvalRunSpec, BeforeValidator(_all_unless_named)]
    """Without a seed. Naming no scenarios selects all but the questions and the frontier suite. Its TTL is
    7 days by default, and is set once the summary is out."""
    rotate: bool = False
    """Takes only the scenarios that fit the run's budget."""
    gate: Gate = Gate()

    @model_validator(mode="after")
    def _is_a_template(self) -> Self:
        if self.run.seed is not None:
            raise ValueError("take the seed out of run: every night draws its own")
        if self.run.suspend or self.run.cancel:
            raise ValueError("run cannot be suspended or cancelled. Suspend the CronJob instead")
        if self.rotate and self.run.combinations:
            raise ValueError("rotate does not go with run.combinations: every night draws its own")
        if self.rotate and not (self.run.max_minutes or self.run.max_cost_usd):
            raise ValueError("rotate needs a budget: run.maxMinutes, run.maxCostUsd or both")
        return self
