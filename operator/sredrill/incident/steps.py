"""The way of an incident. Each step can be repeated, has a deadline, and sets one condition."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from sredrill.api.incident import IncidentStatus
from sredrill.incident import breaking, freezing, judging, outages, proof, quarantine, repairs, trials
from sredrill.incident.context import IncidentContext


@dataclass(frozen=True)
class Step:
    condition: str
    act: Callable[[IncidentContext], Awaitable[str]]
    """Returns the condition's message."""
    waits_for: str
    seconds: Callable[[IncidentContext], float]
    failure: str
    """The reason given if it breaks or runs out of time."""

    @property
    def spoils(self) -> bool:
        """Whether trials are unscored if it breaks. Live ones are as good as ever after a failed freeze."""
        return self.condition != "Frozen"

    @property
    def waits_for_aws(self) -> bool:
        """In other steps the application suffers the outage too, which would pass for the fault's harm."""
        return self.condition in ("Provisioned", "Reverted", "Removed")

    @property
    def is_discreet(self) -> bool:
        """Its errors may describe the fault, so the details go in the record and not in the status."""
        return self.condition in _DISCREET


@dataclass(frozen=True)
class Route:
    """What decides which steps an incident takes."""

    sandbox: bool = True
    running_release: bool = False
    verifying: bool = False
    freezing: bool = False


STEPS = (
    Step("Admitted", breaking.admit, "a free sandbox", lambda _: 24 * 3600, "NoRoom"),
    Step("Provisioned", breaking.provision, "the installation", lambda _: 300, "InstallFailed"),
    Step("Healthy", breaking.baseline, "a healthy baseline", breaking.baseline_seconds, "NeverHealthy"),
    Step("FaultInjected", breaking.inject, "the fault to go on", lambda _: 300, "InjectionFailed"),
    Step("Alerted", breaking.await_alert, "an alert", breaking.alert_seconds, "AlertNeverFired"),
    Step("Proven", proof.examine, "the evidence to show", lambda _: 240, "EvidenceMissing"),
    Step("Frozen", freezing.freeze, "the incident to be saved", lambda _: 300, "FreezeFailed"),
    Step("Investigated", trials.investigate, "the agents", trials.seconds, "InvestigationBroke"),
    Step("Repaired", repairs.prove, "the reference repair", repairs.seconds, "RepairUnproven"),
    Step("Reverted", breaking.revert, "the fault to come off", lambda _: 300, "RevertFailed"),
    Step("Recovered", proof.recover, "health to return", breaking.baseline_seconds, "NeverRecovered"),
    Step("Removed", quarantine.remove_or_keep, "the sandbox's removal", lambda _: 120, "RemovalFailed"),
    Step("Stored", outages.await_store, "the store", lambda _: outages.STORE_SECONDS, "StoreUnwritable"),
    Step("Judged", judging.judge, "the judges", lambda _: 2 * 3600, "JudgingBroke"),
)
_EVEN_AFTER_A_BREAK = {"Reverted", "Removed", "Stored", "Judged"}
_NEED_NO_SANDBOX = {"Proven", "Investigated", "Stored", "Judged"}
_DISCREET = {"FaultInjected", "Alerted", "Proven", "Investigated", "Repaired", "Reverted", "Recovered"}


def _is_due(name: str, status: IncidentStatus, route: Route, broken: bool) -> bool:
    if not route.sandbox and name not in _NEED_NO_SANDBOX:
        return False
    if name == "Recovered" and route.running_release:  # a team's release must be seen well, however it went
        return status.of("Reverted") == "True" and status.of("FaultInjected") != "Unknown"
    if broken:
        return name in _EVEN_AFTER_A_BREAK
    return {"Frozen": route.freezing, "Repaired": route.verifying, "Recovered": route.verifying}.get(
        name, True
    )


def next_step(status: IncidentStatus, route: Route) -> Step | None:
    broken = False
    for step in STEPS:
        state = status.of(step.condition)
        if state == "Unknown" and _is_due(step.condition, status, route, broken):
            return step
        broken = broken or (state == "False" and step.spoils)
    return None
