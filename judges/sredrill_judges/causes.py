"""The causes that a key lists, and those that an answer gives in its findings."""

from typing import Annotated

from pydantic import ConfigDict, Field, field_validator

from sredrill_judges.data import Data
from sredrill_judges.kinds import KINDS, OTHER

_Name = Annotated[str, Field(max_length=500, pattern=r"\S")]


class Way(Data):
    """One fair way to give a cause: any of its components with any of its kinds."""

    components: list[_Name] = Field(min_length=1, max_length=20)
    kinds: list[str] = Field(min_length=1, max_length=20)
    peers: list[_Name] | None = Field(default=None, max_length=20)
    """For a link: its other end. An answer may give the ends in either order, or `components` alone.
    Left out, an answer's peer is ignored. Empty, an answer that gives one is wrong."""

    @field_validator("kinds")
    @classmethod
    def _are_listed(cls, kinds: list[str]) -> list[str]:
        listed = [kind for kind in KINDS if kind != OTHER]
        if strays := [kind for kind in kinds if kind not in listed]:
            raise ValueError(f"{strays[0]!r} is no kind of cause. The kinds are: {', '.join(listed)}")
        return kinds


class Cause(Way):
    other_ways: list[Way] = Field(default=[], max_length=10)
    unclear: list[Way] = Field(default=[], max_length=10)
    """What a right answer and a wrong one could both give. It is left to a judge."""
    change: _Name | None = None
    """The title of the pull request or commit at fault. An answer that names another is left to a judge."""
    optional: bool = False
    """A trigger or a contributing factor: fair to give, but neither required nor enough."""

    @property
    def ways(self) -> list[Way]:
        return [self, *self.other_ways]

    @property
    def names(self) -> list[str]:
        return [name for way in self.ways + self.unclear for name in way.components + (way.peers or [])]


class GivenCause(Data):
    """One entry of an answer's findings."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    component: _Name
    kind: _Name
    peer: str | None = None
    """The other end of a link."""
    change: str | None = None
