"""Builds a snapshot from a scenario's manifests, adding what Kubernetes would have added to them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import ValidationError

from sredrill.api.base import Values
from sredrill.api.snapshot import LOGS, ClusterSnapshot, Kind, MadeUpCluster
from sredrill.errors import unknown
from sredrill.scenarios.findings import Location, RenderError
from sredrill.scenarios.made_up import fitting, kinds, pods, surroundings, tables, workloads
from sredrill.scenarios.made_up.store import Store, created
from sredrill.scenarios.made_up.writing import EXTRAS, MAX_BYTES, MAX_OBJECTS, Extras, Usage, filled

_HERE = ("spec", "cluster")
_FIRST = ("CustomResourceDefinition", "Node")
_NAMESPACES = ("default", "kube-node-lease", "kube-public", "kube-system")
_WITH_PODS = ("Pod", *workloads.KINDS)
_GOES_WITH = {
    "logs": _WITH_PODS,
    "previousLogs": _WITH_PODS,
    "usage": ("Node", *_WITH_PODS),
    "pods": workloads.KINDS,
    "revisions": ("Deployment",),
}
_AFTERWARDS = {
    "Node": surroundings.lease,
    "StatefulSet": surroundings.claims,
    "PersistentVolumeClaim": surroundings.volume,
    "Service": surroundings.endpoints,
    "PodDisruptionBudget": surroundings.budget,
}


class _Entry(NamedTuple):
    at: Location
    written: Values


def build(cluster: MadeUpCluster, at: datetime) -> ClusterSnapshot:
    """The same for the same arguments. Raises RenderError with the place of the first mistake."""
    store = Store(at.astimezone(UTC).replace(microsecond=0))
    own = [_Entry((*_HERE, "objects", index), written) for index, written in enumerate(cluster.objects)]
    measured: dict[str, Usage] = {}
    for entry in _with_the_usual(own):
        store.at = entry.at
        with _placed(store):
            for written in _copies(entry, store.now):
                _add(store, written, cluster.namespace, measured)
    with _placed(store):
        _finish(store, cluster.namespace)
        filled_kinds = [_filled(store, kind, measured) for kind in store.kinds + kinds.METRIC_KINDS]
    _check_unreadable(cluster, store)
    return ClusterSnapshot(
        at=store.now,
        namespace=cluster.namespace,
        server=kinds.SERVER,
        kinds=filled_kinds,
        logs=store.logs,
        unreadable=cluster.unreadable,
    )


@contextmanager
def _placed(store: Store) -> Iterator[None]:
    """A manifest can fit its schema and still lack what a controller needs of it."""
    try:
        yield
    except ValidationError as error:
        first = min(error.errors(), key=lambda each: each["type"] in ("model_type", "string_type"))
        at = [part for part in first["loc"] if not re.search(r"\[|^(str|float|Usage)$", str(part))]
        message = "There is no such field" if first["type"] == "extra_forbidden" else first["msg"]
        raise RenderError((*store.at, *at), f"{message.removeprefix('Value error, ')}.") from None
    except KeyError as error:
        raise RenderError(store.at, f"This needs the field {error}.") from None
    except ValueError as error:
        raise RenderError(
            store.at, f"{str(error)[0].upper()}{str(error)[1:].rstrip('.')}.".replace("?.", "?")
        ) from None
    except (TypeError, AttributeError, IndexError, OverflowError, StopIteration) as error:
        raise RenderError(store.at, f"A field here is empty or has the wrong type: {error}.") from None


def _with_the_usual(own: list[_Entry]) -> list[_Entry]:
    """Nodes and definitions come first, as others depend on them."""
    written = [entry.written for entry in own]
    homes = [each["metadata"].get("namespace") for each in written if isinstance(each.get("metadata"), dict)]
    usual = [] if any(each.get("kind") == "Node" for each in written) else [surroundings.NODES]
    usual += [] if "kube-system" in homes else surroundings.SYSTEM
    entries = [*(_Entry(_HERE, each) for each in usual), *own]
    return sorted(entries, key=lambda entry: entry.written.get("kind") not in _FIRST)


def _copies(entry: _Entry, now: datetime) -> Iterator[Values]:
    written = dict(entry.written)
    repeat = written.pop("repeat", 1)
    items = range(1, repeat + 1) if type(repeat) is int else repeat
    is_words = isinstance(items, list) and all(isinstance(item, str) and len(item) < 254 for item in items)
    if not (is_words or isinstance(items, range)) or not items or items[MAX_OBJECTS:]:
        raise RenderError(
            (*entry.at, "repeat"), f"Give a number from 1 to {MAX_OBJECTS}, or a list of words."
        )
    if len(items) * len(str(written)) > MAX_BYTES:
        raise RenderError((*entry.at, "repeat"), f"This would be over {MAX_BYTES >> 20} MiB. Repeat less.")
    for number, item in enumerate(items, 1):
        names = {"n": f"{number:0{len(str(len(items)))}}", "item": str(item)}
        yield filled(written, names if "repeat" in entry.written else {}, now, entry.at)


def _kind_of(store: Store, manifest: Values) -> Kind:
    usable = [each for each in store.kinds if "list" in each.verbs and each.group != "events.k8s.io"]
    name = manifest["kind"]
    kind = next((each for each in usable if each.kind == name), None)
    if kind is None:
        hint = unknown("kind", str(name), [each.kind for each in usable])
        raise RenderError((*store.at, "kind"), f"{hint} A custom one needs its CustomResourceDefinition.")
    if name == "Secret":
        raise RenderError((*store.at, "kind"), "Agents can never read a Secret. Leave it out.")
    if manifest.get("apiVersion", kind.api_version) != kind.api_version:
        raise RenderError((*store.at, "apiVersion"), f"Write {name} in {kind.api_version}.")
    return kind


def _add(store: Store, written: Values, namespace: str, measured: dict[str, Usage]) -> None:
    kind = _kind_of(store, written)
    for name, wanted in _GOES_WITH.items():
        if name in written and kind.kind not in wanted:
            raise RenderError((*store.at, name), f"Only these kinds have it: {', '.join(wanted)}.")
    extras = Extras.model_validate({key: value for key, value in written.items() if key in EXTRAS})
    manifest = {key: value for key, value in written.items() if key not in EXTRAS}
    fitting.check(manifest, kind, extras, store.at)
    metadata = {key: value for key, value in manifest["metadata"].items() if key != "namespace"}
    if kind.namespaced:
        metadata["namespace"] = manifest["metadata"].get("namespace", namespace)
    manifest |= {"apiVersion": kind.api_version, "metadata": metadata}
    oldest = extras.revisions[0].age if extras.revisions else "38d" if kind.namespaced else "118d"
    born = store.ago(extras.age or oldest)
    if kind.kind == "Pod":
        spec = manifest["spec"]
        if "nodeName" not in spec and manifest.get("status", {}).get("phase") != "Pending":
            spec["nodeName"] = pods.schedule(store, spec, {})
        pods.add(store, manifest, extras, born)
        return
    if kind.kind in workloads.KINDS:
        found = workloads.add(store, kind.kind, manifest, extras, born)
    else:
        found = store.add(kind.kind, surroundings.usual(store, kind.kind, manifest, born), born)
    if kind.kind == "CustomResourceDefinition":
        store.kinds.append(kinds.defined_by(found, store.kinds))
    if kind.kind == "Node" and isinstance(extras.usage, Usage):
        measured[metadata["name"]] = extras.usage
    for event in extras.events:
        store.tell(found, event)


def _finish(store: Store, namespace: str) -> None:
    for kind, complete in _AFTERWARDS.items():
        for found in store.all(kind):
            store.at = store.places[found["metadata"]["uid"]]
            complete(store, found)
    store.at = _HERE
    everything = [found for kind in store.kinds for found in store.all(kind.kind, kind.api_version)]
    born = min(map(created, everything))
    used = {found["metadata"].get("namespace", namespace) for found in everything}
    for name in sorted({namespace, *used, *_NAMESPACES}):
        if not store.get("Namespace", name):
            manifest = surroundings.usual(store, "Namespace", {"metadata": {"name": name}}, born)
            store.add("Namespace", manifest, born)
    accounts = {(it["metadata"]["namespace"], it["spec"]["serviceAccountName"]) for it in store.all("Pod")}
    for home, name in sorted(accounts):
        if not store.get("ServiceAccount", name, home):
            store.add("ServiceAccount", {"metadata": {"name": name, "namespace": home}}, born)


def _filled(store: Store, kind: Kind, measured: dict[str, Usage]) -> Kind:
    if kind.api_version == kinds.METRICS:
        objects = surroundings.metrics(store, kind.kind, measured)
    else:
        objects = store.all(kind.kind, "v1" if kind.kind == "Event" else kind.api_version)
    store.at = _HERE
    definition = store.get("CustomResourceDefinition", kind.qualified)
    if definition:
        store.at = store.places[definition["metadata"]["uid"]]
    columns, row = tables.of(kind, definition)
    cells = []
    for found in objects:
        store.at = store.places.get(found["metadata"].get("uid"), _HERE)
        cells.append(row(found, store.now))
    if kind.group == "events.k8s.io":
        objects = [surroundings.new_style(event) for event in objects]
    return kind.model_copy(update={"objects": objects, "columns": columns, "cells": cells})


def _check_unreadable(cluster: MadeUpCluster, store: Store) -> None:
    known_kinds = store.kinds + kinds.METRIC_KINDS
    known = {
        "resource": [LOGS, *(name for kind in known_kinds for name in (kind.plural, kind.qualified))],
        "namespace": [each["metadata"]["name"] for each in store.all("Namespace")],
    }
    for index, part in enumerate(cluster.unreadable):
        for what, given in ("resource", part.resources), ("namespace", part.namespaces):
            for number, name in enumerate(given):
                if name not in known[what]:
                    at = (*_HERE, "unreadable", index, f"{what}s", number)
                    raise RenderError(at, unknown(what, name, known[what]))
