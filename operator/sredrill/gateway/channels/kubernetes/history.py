"""Turns an object, before and after a write, into a recorded change."""

from copy import deepcopy

from sredrill.api.base import Values
from sredrill.gateway import changes
from sredrill.gateway.channels.kubernetes.rules import template_of
from sredrill.gateway.sessions import Session

RESTARTED = "kubectl.kubernetes.io/restartedAt"
REVISION = "deployment.kubernetes.io/revision"
_BOOKKEEPING = (REVISION, "kubectl.kubernetes.io/last-applied-configuration")


def record(
    session: Session, before: Values | None, after: Values | None, action: str = "", note: str = ""
) -> None:
    old, new = (None if side is None else _content(side) for side in (before, after))
    found = new or old
    if found is None or old == new:
        return
    kind, name = found["kind"], found["metadata"]["name"]
    sides = (_masked(old, old), _masked(new, old)) if kind == "Secret" else (old, new)
    changes.record(
        session,
        channel="kubernetes",
        action=action or ("create" if old is None else "delete" if new is None else "update"),
        kind=kind,
        name=name,
        fields=changes.fields(old, new) if old and new else [],
        diff=note + changes.diff(f"{kind}/{name}", *sides),
        before=changes.digest(session, _unrestarted(old)),
        after=changes.digest(session, _unrestarted(new)),
    )


def _content(found: Values) -> Values:
    """What its writer decides, without what the cluster keeps about it."""
    given = found["metadata"]
    annotations = {
        key: value
        for key, value in given.get("annotations", {}).items()
        if key not in _BOOKKEEPING and "helm.sh/" not in key
    }
    metadata = {key: given.get(key) for key in ("name", "labels", "ownerReferences", "finalizers")}
    kept = {key: value for key, value in (metadata | {"annotations": annotations}).items() if value}
    return {key: value for key, value in found.items() if key != "status"} | {"metadata": kept}


def _masked(secret: Values | None, earlier: Values | None) -> Values | None:
    if secret is None:
        return None
    old = (earlier or {}).get("data", {})
    values = secret.get("data", {}).items()
    return secret | {
        "data": {key: "(hidden)" if old.get(key) == value else "(hidden, new)" for key, value in values}
    }


def _unrestarted(found: Values | None) -> Values | None:
    found = deepcopy(found)
    metadata = template_of(found or {}).get("metadata", {})
    annotations = metadata.pop("annotations", {})
    if kept := {key: value for key, value in annotations.items() if key != RESTARTED}:
        metadata["annotations"] = kept
    return found
