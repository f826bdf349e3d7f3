"""Objects, lists, tables and watches."""

import asyncio
import base64
import re
from collections.abc import AsyncGenerator, Callable
from typing import Any

from sredrill.api.base import Values
from sredrill.api.snapshot import ClusterSnapshot, Kind
from sredrill.gateway.channels.kubernetes import selectors
from sredrill.gateway.channels.kubernetes.objects import table_row
from sredrill.gateway.channels.kubernetes.policy import Action, enabled
from sredrill.gateway.channels.kubernetes.statuses import not_found
from sredrill.gateway.exchange import JSON, Call, Refusal, Reply, encode, json_reply

WATCH_SECONDS = 5
"""Nothing will change, but a client whose watch ended at once would only start another."""

_FIELD = re.compile(r"([^=!]+)(==?|!=)(.*)")
_ABOUT = "apiVersion fieldPath kind name namespace resourceVersion uid"
_SELECTABLE = {
    "pods": "spec.nodeName spec.restartPolicy spec.schedulerName spec.serviceAccountName spec.hostNetwork "
    "status.phase status.podIP status.nominatedNodeName",
    "events": "reason type source reportingComponent " + re.sub(r"(\w+)", r"involvedObject.\1", _ABOUT),
    "events.events.k8s.io": "reason type reportingController " + re.sub(r"(\w+)", r"regarding.\1", _ABOUT),
    "nodes": "spec.unschedulable",
    "namespaces": "status.phase",
    "services": "spec.clusterIP spec.type",
    "replicasets.apps": "status.replicas",
    "jobs.batch": "status.successful",
}
_STORED_AS = {"source": "source.component", "status.successful": "status.succeeded"}
_UNSET = {"spec.hostNetwork": False, "spec.unschedulable": False, "status.successful": 0}


def find(kind: Kind, namespace: str, name: str) -> int | None:
    places = ((each["metadata"].get("namespace", ""), each["metadata"]["name"]) for each in kind.objects)
    return next((index for index, place in enumerate(places) if place == (namespace, name)), None)


def one(kind: Kind, index: int, action: Action, call: Call) -> Reply:
    found = kind.objects[index]
    if action.subresource != "scale":
        return json_reply(_alone(kind, index, call))
    if "replicas" not in found.get("spec", {}):
        return not_found(action)
    kept = ("name", "namespace", "uid", "resourceVersion", "creationTimestamp")
    labels = sorted(found["spec"].get("selector", {}).get("matchLabels", {}).items())
    return json_reply(
        {
            "kind": "Scale",
            "apiVersion": "autoscaling/v1",
            "metadata": {key: value for key, value in found["metadata"].items() if key in kept},
            "spec": {"replicas": found["spec"]["replicas"]},
            "status": {
                "replicas": found.get("status", {}).get("replicas", 0),
                "selector": ",".join(f"{key}={value}" for key, value in labels),
            },
        }
    )


def several(cluster: ClusterSnapshot, kind: Kind, action: Action, call: Call) -> Reply:
    has_labels = selectors.parse(call.param("labelSelector"))
    tests = [_field_test(kind, term) for term in call.param("fieldSelector").split(",") if term]
    chosen = [
        index
        for index, found in enumerate(kind.objects)
        if action.namespace in ("", found["metadata"].get("namespace"))
        and has_labels(found["metadata"].get("labels") or {})
        and all(test(found) for test in tests)
    ]
    metadata: Values = {"resourceVersion": str(int(cluster.at.timestamp()))}
    if action.verb == "watch":
        return Reply(content_type=JSON, stream=_watch(kind, chosen, call, metadata))
    start = _offset(call.param("continue"))
    end = start + (max(0, number(call, "limit") or 0) or len(chosen))
    if end < len(chosen):
        metadata["continue"] = base64.urlsafe_b64encode(f"start={end}".encode()).decode()
        metadata["remainingItemCount"] = len(chosen) - end
    if _wants_table(kind, call):
        return json_reply(_table(kind, chosen[start:end], call, metadata))
    left_out = () if kind.is_custom else ("kind", "apiVersion")
    items = [
        {key: value for key, value in kind.objects[index].items() if key not in left_out}
        for index in chosen[start:end]
    ]
    return json_reply(
        {"kind": f"{kind.kind}List", "apiVersion": kind.api_version, "metadata": metadata, "items": items}
    )


def number(call: Call, name: str) -> int | None:
    given = call.param(name)
    if given and not re.fullmatch(r"-?[0-9]{1,18}", given):
        raise Refusal(400, f"{name} must be a whole number")
    return int(given) if given else None


def _offset(token: str) -> int:
    try:
        match = re.fullmatch(rb"(?:start=([0-9]{1,9}))?", base64.b64decode(token, b"-_", validate=True))
    except ValueError:
        match = None
    if not match:
        raise Refusal(400, "continue key is not valid")
    return int(match[1] or 0)


def _field_test(kind: Kind, term: str) -> Callable[[Values], bool]:
    match = _FIELD.fullmatch(term)
    if not match:
        raise Refusal(400, "unable to parse the field selector: write it like status.phase!=Running")
    field, sign, wanted = match.groups()
    if field not in ("metadata.name", "metadata.namespace", *_SELECTABLE.get(kind.qualified, "").split()):
        raise Refusal(400, f"field label not supported: {field}")

    def test(found: Values) -> bool:
        value: Any = found
        for key in _STORED_AS.get(field, field).split("."):
            value = value.get(key) if isinstance(value, dict) else None
        value = _UNSET.get(field, "") if value is None else value
        return ((value if isinstance(value, str) else str(value).lower()) == wanted) != (sign == "!=")

    return test


def _wants_table(kind: Kind, call: Call) -> bool:
    return bool(kind.columns) and "as=Table" in call.headers.get("accept", "")


def _alone(kind: Kind, index: int, call: Call) -> Values:
    found = kind.objects[index]
    version = {"resourceVersion": found["metadata"].get("resourceVersion", "")}
    return _table(kind, [index], call, version) if _wants_table(kind, call) else found


def _table(kind: Kind, chosen: list[int], call: Call, metadata: Values) -> Values:
    rows = [table_row(kind.cells[at], kind.objects[at], call.param("includeObject")) for at in chosen]
    head = {"kind": "Table", "apiVersion": "meta.k8s.io/v1", "metadata": metadata}
    return head | {"columnDefinitions": kind.columns, "rows": rows}


def _watch(kind: Kind, chosen: list[int], call: Call, metadata: Values) -> AsyncGenerator[bytes, None]:
    marked = enabled(call, "sendInitialEvents")
    from_the_start = marked or call.param("resourceVersion") in ("", "0")
    seconds = min(number(call, "timeoutSeconds") or WATCH_SECONDS, WATCH_SECONDS)

    async def events() -> AsyncGenerator[bytes, None]:
        for index in chosen if from_the_start else ():
            yield encode({"type": "ADDED", "object": _alone(kind, index, call)}) + b"\n"
        if marked:
            mark = metadata | {"annotations": {"k8s.io/initial-events-end": "true"}}
            found = {"kind": kind.kind, "apiVersion": kind.api_version, "metadata": mark}
            yield encode({"type": "BOOKMARK", "object": found}) + b"\n"
        await asyncio.sleep(seconds)

    return events()
