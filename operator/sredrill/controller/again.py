"""Whether an incident that was spoilt before any agent was paged runs again."""

import httpx

from sredrill.api.incident import IncidentStatus
from sredrill.controller.notebook import Cause, Notebook
from sredrill.controller.steps import Route
from sredrill.errors import Unmeasurable
from sredrill.kube import KubeError
from sredrill.sandbox.account import AwsError
from sredrill.waiting import Overdue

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


def is_due(status: IncidentStatus, notes: Notebook, route: Route) -> bool:
    """Ask once its sandbox has been dealt with, and before anything is recorded."""
    if not (notes.unscored and notes.cause) or notes.attempts or notes.written_to:
        return False
    if notes.attempt >= ATTEMPTS or "False" not in map(status.of, _BEFORE_PAGING):
        return False
    # Its notebook is about to be replaced, and is all that leads to what it may have left.
    if "False" in map(status.of, _CLEARING_UP) or (route.sandbox and status.of("Removed") != "True"):
        return False
    if notes.cause == "outage":
        return all(check.held for check in notes.checks)
    # It may be the scenario's own flaw, which a proof must show and a team's release need not suffer twice.
    if route.verifying or route.borrowed or not route.sandbox:
        return False
    return notes.unscored.reason not in (earlier.reason for earlier in notes.spoilt)
