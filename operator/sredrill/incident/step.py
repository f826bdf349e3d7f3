"""What a step and a mode are, and which step comes next."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from sredrill.api.incident import IncidentStatus
from sredrill.incident.context import IncidentContext


@dataclass(frozen=True)
class Step:
    """It has a deadline, and sets one condition."""

    condition: str
    act: Callable[[IncidentContext], Awaitable[str]]
    waits_for: str
    seconds: float | Callable[[IncidentContext], float]
    failure: str
    """The reason given if it breaks or runs out of time."""
    spoils: bool = True
    """If it breaks, the trials are unscored and only the steps that clean up are still taken."""
    cleans_up: bool = False
    discreet: bool = False
    """Its errors may describe the fault, so the details go in the record and not in the status."""
    watches_sandbox: bool = False
    """It ends at once if the sandbox is deleted. Agents are not cut short so: they have been paid for."""
    abortable: bool = False
    """It ends at once, and the faults come off, if a running release must be left alone."""
    waits_for_aws: bool = False
    """In other steps the application suffers the outage too, which would pass for the fault's harm."""
    may_run_again: bool = False
    """If it breaks before an agent is paged, the incident may start afresh."""
    only_if: Callable[[IncidentStatus], bool] = lambda _: True
    if_broken: Callable[[IncidentContext], Awaitable[object]] | None = None
    proves: str | None = None
    """What a proof calls it."""


@dataclass(frozen=True)
class Mode:
    steps: tuple[Step, ...]
    when_deleted: tuple[Step, ...]
    """Takes off whatever is still on, and keeps what was paid for."""
    retries_chance: bool = False
    """Whether it starts afresh after bad luck, and not only after an outage."""
    is_proof: bool = False

    def next_step(self, status: IncidentStatus) -> Step | None:
        broken = False
        for step in self.steps:
            state = status.of(step.condition)
            if state == "Unknown" and (step.cleans_up or not broken) and step.only_if(status):
                return step
            broken = broken or (state == "False" and step.spoils)
        return None
