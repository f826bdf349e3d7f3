"""Whether an incident that was spoilt before any agent was paged runs again."""

import httpx

from sredrill.api.incident import IncidentStatus
from sredrill.errors import Unmeasurable
from sredrill.incident.states import Cause, IncidentState
from sredrill.incident.steps import Route
from sredrill.infra.kube import KubeError
from sredrill.infra.waiting import Overdue
from sredrill.sandbox.account import AwsError

ATTEMPTS = 3
_BY_CHANCE = {
    *("SandboxLost", "GitFailed", "InjectionFailed", "FaultEnded", "NoEffect"),
    *("ControlSpoilt", "EvidenceMissing", "AuditFailed"),
}
_BEFORE_PAGING = ("Provisioned", "Healthy", "FaultInjected", "Alerted", "Proven", "Investigated")
_CLEARING_UP = ("Reverted", "Recovered", "Removed")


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


def is_due(status: IncidentStatus, state: IncidentState, route: Route) -> bool:
    """Ask once its sandbox has been dealt with, and before anything is recorded."""
    if not (state.unscored and state.cause) or state.attempts or state.written_to:
        return False
    if state.attempt >= ATTEMPTS or "False" not in map(status.of, _BEFORE_PAGING):
        return False
    # Its saved state is about to be replaced, and is all that leads to what it may have left.
    if "False" in map(status.of, _CLEARING_UP) or (route.sandbox and status.of("Removed") != "True"):
        return False
    if state.cause == "outage":
        return all(check.held for check in state.checks)
    # It may be the scenario's own flaw, which a proof must show and a team's release need not suffer twice.
    if route.verifying or route.running_release or not route.sandbox:
        return False
    return state.unscored.reason not in (earlier.reason for earlier in state.spoilt)
