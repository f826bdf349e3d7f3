"""Whether an incident that was spoilt before any agent was paged runs again."""

import httpx

from sredrill.api.incident import IncidentStatus
from sredrill.api.incident_state import Cause, IncidentState
from sredrill.errors import Unmeasurable
from sredrill.incident.step import Mode
from sredrill.infra.kube import KubeError
from sredrill.infra.waiting import Overdue
from sredrill.sandbox.account import AwsError

ATTEMPTS = 3
_BY_CHANCE = {
    *("SandboxLost", "GitFailed", "InjectionFailed", "FaultEnded", "NoEffect"),
    *("ControlSpoilt", "EvidenceMissing", "AuditFailed", "NeverHealthy", "MachineBusy"),
}


def cause_of(error: BaseException) -> Cause | None:
    """None for what would only repeat, such as a missing capability, a refusal or a spent budget."""
    match error:
        case BaseExceptionGroup():
            return cause_of(error.exceptions[0])
        case Unmeasurable(reason="GatewayDown") | AwsError(is_outage=True) | httpx.TransportError():
            return "outage"
        case KubeError(status=status):
            return "outage" if status >= 500 or status == 429 else None
        case Unmeasurable():
            behind = cause_of(error.__cause__) if error.__cause__ else None
            return behind or ("chance" if error.reason in _BY_CHANCE else None)
        case Overdue() | TimeoutError() | httpx.HTTPError():
            return "chance"
    return None


def is_due(status: IncidentStatus, state: IncidentState, mode: Mode) -> bool:
    """Ask once its sandbox has been dealt with, and before anything is recorded."""
    if not (state.unscored and state.cause) or state.attempts or state.written_to:
        return False
    broken = [step for step in mode.steps if step.spoils and status.of(step.condition) == "False"]
    # If clearing up broke, the state is all that leads to what is left, and must not be replaced.
    if state.attempt >= ATTEMPTS or not broken or not all(step.may_run_again for step in broken):
        return False
    if state.cause == "outage":
        return all(check.held for check in state.checks)
    return mode.retries_chance and state.unscored.reason not in (each.reason for each in state.spoilt)
