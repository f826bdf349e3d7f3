"""One step of a scenario's reference solution."""

from typing import Self

from pydantic import Field, model_validator

from sredrill.api.base import OneOf, Values


class Call(OneOf):
    """One of the gateway's MCP tools, so that a reference has only the rights of an agent. Or a pause."""

    ONE_OF = ("tool", "waitSeconds")

    tool: str | None = None
    arguments: Values = {}
    finds: str | None = None
    """A regular expression for the reply. Later calls get its group `(?P<name>...)` by writing `<name>`.
    A group may hold many lines."""
    within_seconds: int | None = Field(default=None, ge=1, le=600)
    """Repeats the call until `finds` matches, for so long at most."""
    counts: bool = False
    """In `harm.reference`: this reply's rows are added to those of the last one."""
    wait_seconds: int | None = Field(default=None, ge=1, le=600)

    @model_validator(mode="after")
    def _has_no_idle_field(self) -> Self:
        if self.wait_seconds and (self.arguments or self.finds or self.within_seconds):
            raise ValueError("waitSeconds stands alone: make the call in an entry of its own")
        if self.within_seconds and not self.finds:
            raise ValueError("withinSeconds needs finds, to say what to wait for")
        return self
