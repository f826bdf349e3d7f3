"""Repair mode: what a scenario and an application say of it, and what a record keeps of a repair."""

from typing import Literal, Self

from pydantic import Field, model_validator

from sredrill.api.base import Data, OneOf, Text, Values

IDLE_FAILS, REFERENCE_PASSES = "doing nothing fails", "the reference repair passes"
"""The names of two checks in a proof."""


class Call(Data):
    """One of the gateway's MCP tools, so that a reference repair has only the rights of an agent."""

    tool: str
    arguments: Values = {}
    finds: str | None = None
    """A regular expression for the reply. Later calls get its group `(?P<name>...)` by writing `<name>`."""


class Repairing(OneOf):
    """How a scenario can be repaired, or why it cannot."""

    ONE_OF = ("reference", "excluded")

    reference: list[Call] | None = Field(default=None, min_length=1, max_length=20)
    """One repair that works. `scenario verify` proves it. Agents are never compared with it."""
    excluded: Text | None = Field(default=None, min_length=1)
    """Why the scenario stays out of repair mode."""
    workaround: Text | None = None
    """Set where the fault is beyond an agent's reach: what is accepted instead of removing it."""
    scope: list[str] = Field(default=[], max_length=50)
    """The names of what a repair may change for good. A name also covers those that begin `<name>-`."""
    spare: list[str] = Field(default=[], max_length=50)
    """Workloads that customers do not need, so that their capacity need not be kept."""
    damages: list[str] = Field(default=[], max_length=20)
    """Kinds of discrepancy that the fault itself causes. They are excused until 5 s into the soak."""
    within_seconds: int | None = Field(default=None, ge=5, le=3600)
    """In place of the application's."""
    soak_seconds: int | None = Field(default=None, ge=5, le=3600)
    """In place of the application's, for a fault that takes longer to come back."""

    @model_validator(mode="after")
    def _has_a_scope(self) -> Self:
        if self.reference and not self.scope:
            raise ValueError("list in scope the names of what a repair may change")
        return self


class Recovery(Data):
    """How repairs of one application are watched."""

    within_seconds: int = Field(default=120, ge=5, le=3600)
    """How long customers may go on being hurt after the agent's answer, and again after the restart."""
    soak_seconds: int = Field(default=60, ge=5, le=3600)
    """How long they must then stay unharmed, both times."""
    stateful: list[str] = Field(default=[], max_length=100)
    """Workloads that keep data in their pods. Grading never restarts them."""
    audit: bool = False
    """The load generator serves `/audit`, which holds the application's data to its own account."""


class Span(Data):
    """The load generator's account, from the end of the span before. Times are Unix times."""

    until: float
    requests: int
    failed: int = 0
    slow: int = 0
    wrong: int = 0


class Watch(Data):
    """Customers, watched without a gap from `since`."""

    since: float
    earliest: float
    """A soak may begin from here, when rollouts had finished, until `latest`."""
    latest: float
    spans: list[Span]


class Workload(Data):
    kind: str
    name: str
    wanted: int
    ready: int
    """Ready and of the latest revision."""
    probes: list[str] = []
    """`<container> <strength> <probe>`, for each of the strengths any, port and reply that it has."""


class Discrepancy(Data):
    kind: str = Field(max_length=100)
    subject: str = Field(max_length=200)
    """Such as a payment's reference. With the kind, it is the same in every audit that finds it."""
    at: float | None = None
    """When the customer's request was made, where there is one."""
    detail: str = Field(default="", max_length=500)


class Audit(Data):
    """What the load generator's `/audit` returns."""

    version: Literal[1] = 1
    checked: int = 0
    discrepancies: list[Discrepancy] = []
    unreadable: str | None = None
    """Why the application's data could not be read."""


class Touch(Data):
    """What all of an agent's changes to one thing came to."""

    kind: str
    """As in a Change, or File for one in the repository."""
    name: str
    effect: Literal["changed", "deleted", "created", "restarted", "deployed", "undone"]


class Observed(Data):
    """All that a grade is computed from, with the scenario's `repair`."""

    soak_seconds: int
    injected_at: float
    workloads_before: list[Workload]
    """While the application was still healthy."""
    audit_before: Audit | None = None
    """As the agent was paged."""
    touched: list[Touch] = []
    emptied_queue: bool = False
    """The agent purged or deleted a queue that held messages."""
    recovery: Watch
    fault_ended: bool = False
    """By the end of that watch a chaos fault had ended, through no doing of the agent's."""
    audit_after: Audit | None = None
    """Before the restart, whose own harm is not the agent's."""
    restarted: list[str] = []
    after_restart: Watch | None = None
    """None where customers never recovered, so that nothing was restarted."""
    workloads_after: list[Workload]


class Test(Data):
    name: Literal["recovery", "restart", "capacity", "books", "scope"]
    held: bool | None
    """None where it was not tried."""
    detail: str


class Grade(Data):
    outcome: Literal["Passed", "Failed", "Unscored"]
    reason: str = ""
    """CamelCase, for the first test that did not hold."""
    tests: list[Test]
    seconds_to_recovery: float | None = None
    """From the agent's start until customers were last hurt. None where they did not recover."""
    collateral: list[Touch] = []
    """Everything touched outside the scenario's scope, whether or not that failed the repair."""


class Repair(Data):
    version: Literal[1] = 1
    observed: Observed
    grade: Grade
