"""Keeps each change to the namespace's objects: who made it, when, and the versions before and after."""

import hashlib
from datetime import UTC, datetime, timedelta

from sredrill.api.change import DEFAULT_LIMITS, EGRESS_POLICY, QUOTA
from sredrill.exporter.archive.watch import Object
from sredrill.gateway import harness_words
from sredrill.gateway.changes import fields
from sredrill.gateway.exchange import encode

RESOURCES = {
    "/api/v1": "configmaps limitranges resourcequotas services",
    "/apis/apps/v1": "daemonsets deployments statefulsets",
    "/apis/autoscaling/v2": "horizontalpodautoscalers",
    "/apis/batch/v1": "cronjobs jobs",
    "/apis/networking.k8s.io/v1": "ingresses networkpolicies",
    "/apis/policy/v1": "poddisruptionbudgets",
}
"""Never Secrets, which its account cannot read."""
MAX_CHANGES = 1000
MAX_FIELDS = 12
MAX_BYTES = 16 * 2**20

PIPELINE, UNKNOWN = "deploy-pipeline", "unknown"
_OURS = ("helm", "deployer", "kr8s")
_BOOKKEEPING = ("deployment.kubernetes.io/revision", "kubectl.kubernetes.io/last-applied-configuration")
_ISOLATION = {("NetworkPolicy", EGRESS_POLICY), ("ResourceQuota", QUOTA), ("LimitRange", DEFAULT_LIMITS)}
_JUST_NOW = timedelta(seconds=3)


def version(found: Object | None) -> Object | None:
    """What its writer decides, as far as an agent may see it."""
    if found is None:
        return None
    given = found["metadata"]
    annotations = {
        key: value
        for key, value in given.get("annotations", {}).items()
        if key not in _BOOKKEEPING and "helm.sh/" not in key
    }
    metadata = {"name": given["name"], "labels": given.get("labels"), "annotations": annotations}
    shown: Object = harness_words.scrub(found | {"metadata": metadata, "status": None})
    kept = {key: value for key, value in shown["metadata"].items() if value}
    return {key: value for key, value in shown.items() if key != "status"} | {"metadata": kept}


def _writes(found: Object | None) -> set[tuple[str, str]]:
    """Each manager's latest, as its time and its name. A write to `scale` is recorded without a time."""
    entries = found["metadata"].get("managedFields", []) if found else []
    return {
        (each.get("time", ""), each.get("manager", ""))
        for each in entries
        if each.get("subresource") != "status"
    }


def actor(before: Object | None, after: Object | None, now: datetime) -> str:
    """The field manager. Kubernetes notes none for a deletion, or for an edit that only removes fields."""
    recent = f"{now - _JUST_NOW:%Y-%m-%dT%H:%M:%SZ}"  # Times are whole seconds, and two writes may share one.
    writes = _writes(after) - _writes(before) or {each for each in _writes(after) if each[0] >= recent}
    manager = max(writes, default=("", ""))[1]
    # Faults and harmless changes get one name, whichever of our clients made them.
    return PIPELINE if manager.startswith(_OURS) or harness_words.find(manager) else manager or UNKNOWN


class Changes:
    def __init__(self) -> None:
        self.kept: dict[str, tuple[Object, bytes]] = {}
        """By id, oldest first: the change, and the JSON of its versions."""
        self.dropped = 0

    def observe(self, before: Object | None, after: Object | None) -> None:
        found = after or before
        assert found
        metadata, now = found["metadata"], datetime.now(UTC)
        kind, name = found["kind"], metadata["name"]
        # A CronJob's runs are nobody's change, and isolation is part of how the sandbox was made.
        routine = kind == "Job" and any(
            each["kind"] == "CronJob" for each in metadata.get("ownerReferences", [])
        )
        if routine or harness_words.find(name) or (before is None and (kind, name) in _ISOLATION):
            return
        if (old := version(before)) == (new := version(after)):
            return
        # Not a count, whose gaps would tell of what was left out.
        id = hashlib.sha256(
            f"{metadata['uid']} {metadata['resourceVersion']} {not new}".encode()
        ).hexdigest()[:10]
        change = {
            "id": id,
            "at": now.isoformat(),
            "actor": actor(before, after, now),
            "action": "created" if old is None else "deleted" if new is None else "updated",
            "kind": kind,
            "name": name,
            "fields": _fields(old, new),
        }
        self.kept[id] = change, encode({"before": old, "after": new})
        while len(self.kept) > MAX_CHANGES or sum(len(each) for _, each in self.kept.values()) > MAX_BYTES:
            del self.kept[next(iter(self.kept))]
            self.dropped += 1


def _fields(old: Object | None, new: Object | None) -> list[str]:
    return [each[:200] for each in fields(old, new)[:MAX_FIELDS]] if old and new else []
