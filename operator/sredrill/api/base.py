"""What all resources share."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import ConfigDict, Field, model_validator
from pydantic.alias_generators import to_snake

from sredrill_judges.data import Data as Data

GROUP = "sredrill.dev"
VERSION = "v1alpha1"

Name = Annotated[str, Field(max_length=63, pattern=r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")]
Text = Annotated[str, Field(max_length=20_000)]
Values = dict[str, Any]

Channel = Literal[
    "kubernetes",
    "metrics",
    "logs",
    "alerts",
    "source",
    "aws",
    "sql",
    "cache",
    "records",
    "runbooks",
    "traces",
    "call",
    "notes",
    "changes",
]
DEFAULT_CHANNELS: list[Channel] = [name for name in get_args(Channel) if name not in ("call", "notes")]

_attribute = cache(to_snake)


def validation(rule: str, message: str) -> dict[str, Any]:
    """Schema extras that make the API server check a CEL rule at `kubectl apply`."""
    return {"x-kubernetes-validations": [{"rule": rule, "message": message}]}


def all_of(*validations: dict[str, Any]) -> dict[str, Any]:
    return {
        "x-kubernetes-validations": [
            rule for each in validations for rule in each["x-kubernetes-validations"]
        ]
    }


def exactly_one(*fields: str) -> dict[str, Any]:
    present = ", ".join(f"has(self.{field})" for field in fields)
    return validation(f"[{present}].exists_one(x, x)", f"set exactly one of {', '.join(fields)}")


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


class OneOf(Data):
    """Exactly one of the fields in `ONE_OF` is set. The model and the API server both check it."""

    model_config = ConfigDict(json_schema_extra=lambda schema, cls: schema.update(exactly_one(*cls.ONE_OF)))

    ONE_OF: ClassVar[tuple[str, ...]]

    def _given(self) -> list[str]:
        return [field for field in self.ONE_OF if getattr(self, _attribute(field)) is not None]

    @model_validator(mode="after")
    def _has_exactly_one(self) -> Self:
        if len(self._given()) != 1:
            raise ValueError(f"set exactly one of {', '.join(self.ONE_OF)}")
        return self


class SecretKey(Data):
    """One key of a Secret in the operator's namespace."""

    name: Name
    key: str = Field(max_length=253, pattern=r"^[-._a-zA-Z0-9]+$")


class Metadata(Data):
    model_config = ConfigDict(extra="ignore")

    name: Name
    namespace: str | None = None
    uid: str | None = None
    labels: dict[str, str] = {}


class Resource(Data):
    api_version: Literal["sredrill.dev/v1alpha1"] = "sredrill.dev/v1alpha1"
    metadata: Metadata

    @property
    def name(self) -> str:
        return self.metadata.name


class Condition(Data):
    type: str
    status: Literal["True", "False", "Unknown"]
    reason: str
    message: str = ""
    last_transition_time: datetime


class Conditions(Data):
    """The base of a status."""

    model_config = ConfigDict(extra="ignore")

    conditions: list[Condition] = []

    def condition(self, type: str) -> Condition | None:
        return next((condition for condition in self.conditions if condition.type == type), None)

    def of(self, type: str) -> Literal["True", "False", "Unknown"]:
        condition = self.condition(type)
        return condition.status if condition else "Unknown"

    @property
    def finished(self) -> bool:
        return self.of("Succeeded") != "Unknown"
