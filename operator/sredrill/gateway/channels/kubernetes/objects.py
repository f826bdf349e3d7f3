"""Turns the API server's objects into what an on-call engineer would see had the fault been an accident."""

import re
from dataclasses import dataclass
from datetime import datetime

from sredrill.api.base import Values
from sredrill.gateway import harness_words
from sredrill.gateway.channels.kubernetes.policy import RESOURCES
from sredrill.gateway.channels.kubernetes.selectors import Selector

_STANDARD_LABEL = re.compile(r"([\w.-]+\.)?kubernetes\.io/")
_KINDS = {word for resource in RESOURCES for word in (resource.plural, *resource.aliases.split())}
_NODE_STATUS = ("capacity", "allocatable", "conditions", "addresses", "nodeInfo")


@dataclass(frozen=True)
class View:
    plural: str
    namespace: str
    """The sandbox's."""
    selector: Selector
    row_objects: str = "Metadata"
    """What the client wants with each row of a table: None, Metadata or Object."""
    since: datetime | None = None
    """In a running release, Events last seen before this may be of an earlier incident, and are hidden."""

    def document(self, found: Values) -> Values | None:
        """Filters an object, a list or a table. None if it is an object that is hidden."""
        if found.get("kind") == "Table":
            return found | {"rows": [row for row in map(self._row, found["rows"] or []) if row]}
        if "items" in found:
            return found | {"items": [item for item in map(self._object, found["items"] or []) if item]}
        return self._object(found)

    def _row(self, row: Values) -> Values | None:
        shown = self._object(row["object"])
        if shown is None:
            return None
        if harness_words.find_in(cells := row["cells"]):
            cells = ["<none>" if harness_words.find_in(cell) else cell for cell in cells]
        return table_row(cells, shown, self.row_objects)

    def _object(self, found: Values) -> Values | None:
        metadata = found["metadata"]
        metadata.pop("managedFields", None)
        home = metadata["name"] if self.plural == "namespaces" else metadata.get("namespace", self.namespace)
        if home != self.namespace or harness_words.find(metadata["name"]):
            return None
        if self.plural == "events" and not _is_ordinary_event(found):
            return None
        if self.plural == "events" and self.since and _last_seen(found) < self.since.replace(microsecond=0):
            return None
        if self.plural == "pods":
            _restore_images(found)
        if self.plural in ("namespaces", "nodes"):
            _reduce_shared(found)
        annotations = metadata.pop("annotations", {})
        if kept := {key: value for key, value in annotations.items() if "helm.sh/" not in key}:
            metadata["annotations"] = kept
        shown: Values = harness_words.scrub(found)
        for field in ("annotations", "labels", "finalizers", "ownerReferences"):
            if not shown["metadata"].get(field):  # An empty one would show that something was taken out.
                shown["metadata"].pop(field, None)
        return shown if self.selector(shown["metadata"].get("labels", {})) else None


def table_row(cells: object, found: Values, wanted: str) -> Values:
    """`wanted` is the request's includeObject."""
    partial = {"kind": "PartialObjectMetadata", "apiVersion": "meta.k8s.io/v1", "metadata": found["metadata"]}
    shown = found if wanted == "Object" else partial
    return {"cells": cells} if wanted == "None" else {"cells": cells, "object": shown}


def _is_ordinary_event(event: Values) -> bool:
    """Chaos Mesh reports on its own per-pod objects in the victim's namespace, under the pod's name."""
    about = event.get("involvedObject") or event.get("regarding") or {}
    return about.get("kind", "").lower() in _KINDS and not harness_words.find_in(event)


def _last_seen(event: Values) -> datetime:
    times = [event.get(field) for field in ("lastTimestamp", "deprecatedLastTimestamp", "eventTime")]
    times += [(event.get("series") or {}).get("lastObservedTime"), event["metadata"]["creationTimestamp"]]
    return max(map(datetime.fromisoformat, filter(None, times)))


def _restore_images(pod: Values) -> None:
    """pod-failure swaps each image for a pause image, and keeps the original in an annotation."""
    annotations = pod["metadata"].get("annotations", {})
    for containers, statuses, role in (
        ("containers", "containerStatuses", "normal"),
        ("initContainers", "initContainerStatuses", "init"),
    ):
        states = {state["name"]: state for state in pod.get("status", {}).get(statuses, [])}
        for container in pod.get("spec", {}).get(containers, []):
            short = f"{container['name']}-{role}"  # The key, where the full one would be too long.
            keys = [key for key in annotations if key == short or key.endswith(f"-pod-failure-{short}-image")]
            for key in keys:
                container["image"] = annotations.pop(key)
            state = states.get(container["name"])
            if state and (keys or harness_words.find(state["image"])):
                state.update(image=container["image"], imageID="")


def _reduce_shared(found: Values) -> None:
    """Anything in the cluster can write to nodes and namespaces, so only standard fields are kept."""
    metadata = found["metadata"]
    metadata.pop("annotations", None)
    labels = metadata.get("labels", {})
    metadata["labels"] = {key: value for key, value in labels.items() if _STANDARD_LABEL.match(key)}
    if "nodeInfo" in found.get("status", {}):
        found["status"] = {key: value for key, value in found["status"].items() if key in _NODE_STATUS}
        found["spec"].pop("providerID", None)
