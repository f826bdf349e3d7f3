"""The cluster as it is being built."""

import hashlib
import json
import re
import uuid
from collections import Counter, defaultdict
from datetime import datetime

from sredrill.api.base import Values
from sredrill.api.snapshot import Kind, Log
from sredrill.scenarios.findings import Location
from sredrill.scenarios.labels import labels_match
from sredrill.scenarios.made_up import kinds
from sredrill.scenarios.made_up.writing import MAX_BYTES, MAX_OBJECTS, Event, span, stamp

_LETTERS = "bcdfghjklmnpqrstvwxz2456789"
_NAME = re.compile(r"[a-z0-9]([-a-z0-9.:]{0,251}[a-z0-9])?")
_SOURCES = {
    "Scheduled": "default-scheduler",
    "FailedScheduling": "default-scheduler",
    "Pod": "kubelet",
    "Node": "kubelet",
    "PersistentVolumeClaim": "persistentvolume-controller",
    "HorizontalPodAutoscaler": "horizontal-pod-autoscaler",
}


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def chance(below: int, *parts: object) -> int:
    """Looks random, and is the same at every build."""
    return int(digest(*parts), 16) % below


def suffix(length: int, *parts: object) -> str:
    return "".join(_LETTERS[byte % len(_LETTERS)] for byte in bytes.fromhex(digest(*parts))[:length])


def reference(found: Values, *keys: str) -> Values:
    known = found["metadata"] | {"apiVersion": found["apiVersion"], "kind": found["kind"]}
    return {key: known[key] for key in keys if key in known}


def owned_by(owner: Values) -> list[Values]:
    return [
        reference(owner, "apiVersion", "kind", "name", "uid")
        | {"controller": True, "blockOwnerDeletion": True}
    ]


def selects(selector: Values, found: Values) -> bool:
    return labels_match(selector, found.get("metadata", {}).get("labels", {}))


def created(found: Values) -> datetime:
    return datetime.fromisoformat(found["metadata"]["creationTimestamp"])


class Store:
    def __init__(self, now: datetime) -> None:
        self.now = now
        self.kinds: list[Kind] = list(kinds.BUILT_IN)
        self.logs: list[Log] = []
        self.usage: dict[str, dict[str, tuple[float, float]]] = {}
        """Cores and bytes, by uid and container."""
        self.loads: dict[str, list[float]] = defaultdict(lambda: [0, 0, 0])
        """Cores and bytes requested, and pods, by node."""
        self.addresses: Counter[str] = Counter()
        """How many each node has given out."""
        self.at: Location = ()
        """What is being built, for errors."""
        self.places: dict[str, Location] = {}
        self._objects: dict[tuple[str, str], dict[tuple[str, str], Values]] = defaultdict(dict)
        self._bytes = 0

    def ago(self, age: str) -> datetime:
        return self.now - span(age)

    def all(self, kind: str, api_version: str = "") -> list[Values]:
        """In the API server's order."""
        found = self._objects[api_version or kinds.VERSIONS[kind], kind]
        return [found[key] for key in sorted(found, key="/".join)]

    def get(self, kind: str, name: str, namespace: str = "") -> Values | None:
        return self._objects[kinds.VERSIONS[kind], kind].get((namespace, name))

    def spend(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_BYTES or len(self.places) >= MAX_OBJECTS:
            raise ValueError(
                f"with this the cluster has over {MAX_OBJECTS} objects or {MAX_BYTES >> 20} MiB, "
                "counting pods, events and logs. Repeat less"
            )

    def add(self, kind: str, manifest: Values, born: datetime) -> Values:
        given, version = manifest["metadata"], manifest.get("apiVersion") or kinds.VERSIONS[kind]
        key, known = (given.get("namespace", ""), given["name"]), self._objects[version, kind]
        if not _NAME.fullmatch(key[1]):
            raise ValueError(f"{key[1]!r} cannot name a {kind}: use lower-case letters, digits, - and .")
        if key in known:
            raise ValueError(f"there is a {kind} named {key[1]!r} already. With repeat, put <n> in the name")
        uid = str(uuid.UUID(digest(version, kind, key)[:32], version=4))
        version_now = str(41_000_000 + chance(900_000, uid))
        metadata = given | {"uid": uid, "resourceVersion": version_now}
        metadata.setdefault("creationTimestamp", stamp(born))
        found = {"kind": kind, "apiVersion": version, **manifest, "metadata": metadata}
        created(found)
        self.spend(len(json.dumps(found)))
        known[key], self.places[uid] = found, self.at
        return found

    def tell(self, about: Values, event: Event) -> None:
        kind, metadata, last = about["kind"], about["metadata"], self.ago(event.age)
        source = (
            event.source or _SOURCES.get(event.reason) or _SOURCES.get(kind, f"{kind.lower()}-controller")
        )
        first = self.ago(event.since) if event.since else last
        name = f"{metadata['name']}.18{digest(metadata['uid'], event.plain())[:14]}"
        manifest = {
            "metadata": {"name": name, "namespace": metadata.get("namespace", "default")},
            "involvedObject": reference(about, "kind", "namespace", "name", "uid", "apiVersion"),
            "reason": event.reason,
            "message": event.message,
            "source": {"component": source},
            "firstTimestamp": stamp(first),
            "lastTimestamp": stamp(last),
            "count": event.count,
            "type": event.type,
            "reportingComponent": source,
        }
        self.add("Event", manifest, first)
