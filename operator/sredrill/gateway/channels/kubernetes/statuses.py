"""Errors in the form that Kubernetes clients show."""

from http import HTTPStatus

from sredrill.gateway.channels.kubernetes.policy import Action
from sredrill.gateway.exchange import Reply, json_reply

_REASONS = {each.value: each.phrase.replace(" ", "") for each in HTTPStatus} | {
    410: "Expired",
    500: "InternalError",
}


def wording(status: int, message: str, reason: str = "") -> Reply:
    reason = reason or _REASONS.get(status, _REASONS[500])
    failure = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure"}
    return json_reply(failure | {"message": message, "reason": reason, "code": status}, status)


def not_found(action: Action) -> Reply:
    """One reply for what is absent and what is hidden."""
    details = {"name": action.name, "kind": action.plural} | ({"group": action.group} if action.group else {})
    return json_reply(
        wording(404, f'{action.qualified} "{action.name}" not found').json() | {"details": details}, 404
    )
