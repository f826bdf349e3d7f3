"""What the controllers would make of a workload: its ReplicaSets, pods and status."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from sredrill.api.base import Values
from sredrill.scenarios.made_up import pods
from sredrill.scenarios.made_up.store import Store, created, owned_by, selects, suffix
from sredrill.scenarios.made_up.writing import Extras, Pods, Revision, patched, stamp

_REVISION = "deployment.kubernetes.io/revision"
_ROLLING = {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": "25%", "maxSurge": "25%"}}
_SPECS: dict[str, Values] = {
    "Deployment": {"replicas": 1, "revisionHistoryLimit": 10, "progressDeadlineSeconds": 600},
    "ReplicaSet": {"replicas": 1},
    "StatefulSet": {
        "replicas": 1,
        "podManagementPolicy": "OrderedReady",
        "updateStrategy": {"type": "RollingUpdate"},
    },
    "DaemonSet": {"updateStrategy": {"type": "RollingUpdate"}},
    "Job": {"parallelism": 1, "completions": 1, "backoffLimit": 6},
}
KINDS = tuple(_SPECS)


class _Source(NamedTuple):
    """What a pod is made from."""

    owner: Values
    template: Values
    born: datetime
    age: timedelta


def add(store: Store, kind: str, manifest: Values, extras: Extras, born: datetime) -> Values:
    spec = _SPECS[kind] | manifest["spec"]
    spec["template"] = spec["template"] | {"spec": pods.defaulted(spec["template"]["spec"])}
    if kind == "Deployment":
        strategy = spec.get("strategy", {})
        spec["strategy"] = strategy if strategy.get("type") == "Recreate" else patched(_ROLLING, strategy)
    if kind == "Job":
        labels = {"batch.kubernetes.io/job-name": manifest["metadata"]["name"]}
        spec["template"] = patched(spec["template"], {"metadata": {"labels": labels}})
        spec.setdefault("selector", {"matchLabels": labels})
    if not selects(spec["selector"], spec["template"]):
        raise ValueError("its selector does not match its template's labels")
    metadata = {"generation": len(extras.revisions) or 1} | manifest["metadata"]
    workload = store.add(kind, manifest | {"metadata": metadata, "spec": spec}, born)
    sources = [_Source(workload, spec["template"], created(workload), store.now - created(workload))]
    if kind == "Deployment":
        sources = _replica_sets(store, workload, extras.revisions)
    made = _pods(store, workload, sources, extras)
    if kind == "Deployment":
        for source in sources:
            own = [pod for pod in made if pod["metadata"]["ownerReferences"] == owned_by(source.owner)]
            source.owner["status"] = _counts(source.owner, own)
            source.owner["spec"]["replicas"] = source.owner["status"]["replicas"]
    workload["status"] = patched(_STATUSES[kind](workload, made, sources[-1]), manifest.get("status", {}))
    return workload


def _replica_sets(store: Store, deployment: Values, revisions: list[Revision]) -> list[_Source]:
    metadata, spec, sources = deployment["metadata"], deployment["spec"], []
    history = [(store.ago(each.age), each.cause, each.template) for each in revisions]
    if history != sorted(history, key=lambda each: each[0]) or (history and history[-1][2]):
        raise ValueError("list revisions oldest first. The last is the manifest's own, and has no template")
    for number, (born, cause, changes) in enumerate(history or [(created(deployment), "", {})], 1):
        marks = {"pod-template-hash": suffix(10, metadata["uid"], number)}
        template = patched(patched(spec["template"], changes), {"metadata": {"labels": marks}})
        template["spec"] = pods.defaulted(template["spec"])
        notes = {_REVISION: str(number)} | ({"kubernetes.io/change-cause": cause} if cause else {})
        manifest = {
            "metadata": {
                "name": f"{metadata['name']}-{marks['pod-template-hash']}",
                "namespace": metadata["namespace"],
                "generation": 1,
                "labels": template["metadata"]["labels"],
                "annotations": notes,
                "ownerReferences": owned_by(deployment),
            },
            "spec": {"selector": patched(spec["selector"], {"matchLabels": marks}), "template": template},
        }
        sources.append(_Source(store.add("ReplicaSet", manifest, born), template, born, store.now - born))
    metadata["annotations"] = metadata.get("annotations", {}) | notes
    return sources


def _groups(store: Store, workload: Values, extras: Extras) -> list[tuple[Pods, int]]:
    spec, groups = workload["spec"], [Pods()] if extras.pods is None else extras.pods
    if workload["kind"] == "DaemonSet":
        nodes = pods.nodes_for(store, spec["template"]["spec"])
        groups = extras.pods or []
        rest = [name for name in nodes if all(name not in (group.nodes or []) for group in groups)]
        return [(group, len(group.nodes or [])) for group in [*groups, Pods(nodes=rest)]]
    usual = spec.get("replicas", 1) if len(groups) == 1 else 1
    return [(group, usual if group.count is None else group.count) for group in groups]


def _pods(store: Store, workload: Values, sources: list[_Source], extras: Extras) -> list[Values]:
    made: list[Values] = []
    siblings: Counter[str] = Counter()
    place = store.at
    for index, (group, count) in enumerate(_groups(store, workload, extras)):
        store.at = (*place, "pods", index) if index < len(extras.pods or []) else place
        if (group.revision or 1) > len(sources):
            raise ValueError(f"there is no revision {group.revision}. List them under `revisions`")
        source = sources[(group.revision or len(sources)) - 1]
        shared = {name: getattr(extras, name) for name in ("logs", "previous_logs", "usage")}
        story = group.model_copy(
            update={key: it for key, it in shared.items() if getattr(group, key) is None}
        )
        for turn in range(count):
            manifest = _manifest(workload, source, group, len(made))
            spec = manifest["spec"]
            if group.nodes:
                spec["nodeName"] = group.nodes[turn % len(group.nodes)]
            elif group.nodes is None and "nodeName" not in spec:
                spec["nodeName"] = pods.schedule(store, spec, siblings)
            siblings[spec.get("nodeName", "")] += 1
            born = store.ago(group.age) if group.age else source.born
            made.append(pods.add(store, manifest, story, born))
    store.at = place
    return made


def _manifest(workload: Values, source: _Source, group: Pods, number: int) -> Values:
    owner, spec = source.owner["metadata"], dict(source.template["spec"])
    stem = f"{owner['name']}-"
    metadata: Values = {"name": stem + suffix(5, owner["uid"], number), "generateName": stem}
    metadata |= {"namespace": owner["namespace"], "ownerReferences": owned_by(source.owner)}
    metadata = source.template.get("metadata", {}) | metadata
    if workload["kind"] == "StatefulSet":
        name = metadata["name"] = spec["hostname"] = f"{stem}{number}"
        metadata["labels"] = metadata["labels"] | {"statefulset.kubernetes.io/pod-name": name}
        for claim in workload["spec"].get("volumeClaimTemplates", []):
            volume = {"name": claim["metadata"]["name"]}
            volume["persistentVolumeClaim"] = {"claimName": f"{volume['name']}-{name}"}
            spec["volumes"] = [volume, *spec.get("volumes", [])]
    status = group.status or ({"phase": "Succeeded"} if workload["kind"] == "Job" else {})
    return {"metadata": patched(metadata, group.metadata), "spec": spec, "status": status}


def _counts(workload: Values, made: list[Values]) -> Values:
    ready = sum(map(pods.is_ready, made))
    return {
        "observedGeneration": workload["metadata"]["generation"],
        "replicas": sum(map(pods.is_active, made)),
        **({"readyReplicas": ready, "availableReplicas": ready} if ready else {}),
    }


def share(given: int | str, whole: int, *, up: bool) -> int:
    """A number, or a percentage of the whole."""
    if isinstance(given, int):
        return given
    return (int(given.removesuffix("%")) * whole + (99 if up else 0)) // 100


def _deployment(deployment: Values, made: list[Values], latest: _Source) -> Values:
    status, spec, new = _counts(deployment, made), deployment["spec"], latest.owner
    ready, wanted = status.get("readyReplicas", 0), spec["replicas"]
    spare = share(spec["strategy"].get("rollingUpdate", {}).get("maxUnavailable", 0), wanted, up=False)
    enough, done = ready >= wanted - spare, new["status"]["replicas"] == status["replicas"]
    times = dict.fromkeys(("lastUpdateTime", "lastTransitionTime"), stamp(latest.born))
    available = {
        "type": "Available",
        "status": str(enough),
        "reason": "MinimumReplicasAvailable" if enough else "MinimumReplicasUnavailable",
        "message": f"Deployment {'has' if enough else 'does not have'} minimum availability.",
    }
    progress = "has successfully progressed" if done else "is progressing"
    progressing = {
        "type": "Progressing",
        "status": "True",
        "reason": "NewReplicaSetAvailable" if done else "ReplicaSetUpdated",
        "message": f'ReplicaSet "{new["metadata"]["name"]}" {progress}.',
    }
    if not done and latest.age.total_seconds() > spec["progressDeadlineSeconds"]:
        message = f'ReplicaSet "{new["metadata"]["name"]}" has timed out progressing.'
        progressing |= {"status": "False", "reason": "ProgressDeadlineExceeded", "message": message}
    missing = max(status["replicas"], wanted) - ready
    return status | {
        "updatedReplicas": new["status"]["replicas"],
        **({"unavailableReplicas": missing} if missing else {}),
        "conditions": [available | times, progressing | times],
    }


def _stateful_set(workload: Values, made: list[Values], _: _Source) -> Values:
    revision = f"{workload['metadata']['name']}-{suffix(10, workload['metadata']['uid'])}"
    counts = _counts(workload, made) | {"currentReplicas": len(made), "updatedReplicas": len(made)}
    return counts | {"currentRevision": revision, "updateRevision": revision}


def _daemon_set(workload: Values, made: list[Values], _: _Source) -> Values:
    everywhere = ("currentNumberScheduled", "desiredNumberScheduled", "updatedNumberScheduled")
    return {
        **dict.fromkeys(everywhere, len(made)),
        **dict.fromkeys(("numberReady", "numberAvailable"), sum(map(pods.is_ready, made))),
        "numberMisscheduled": 0,
        "observedGeneration": workload["metadata"]["generation"],
    }


def _job(job: Values, made: list[Values], source: _Source) -> Values:
    phases = Counter(pod["status"]["phase"] for pod in made)
    counts = {
        "active": sum(map(pods.is_active, made)),
        "succeeded": phases["Succeeded"],
        "failed": phases["Failed"],
    }
    status: Values = {"startTime": stamp(source.born)} | {
        key: count for key, count in counts.items() if count
    }
    states = [each["state"] for pod in made for each in pod["status"].get("containerStatuses", [])]
    end = max((state.get("terminated", {}).get("finishedAt", "") for state in states), default="")
    ended = {"status": "True", "lastTransitionTime": end or status["startTime"]}
    if counts["succeeded"] >= job["spec"]["completions"]:
        status |= {
            "completionTime": ended["lastTransitionTime"],
            "conditions": [{"type": type, **ended} for type in ("SuccessCriteriaMet", "Complete")],
        }
    elif counts["failed"] > job["spec"]["backoffLimit"]:
        why = {"reason": "BackoffLimitExceeded", "message": "Job has reached the specified backoff limit"}
        status["conditions"] = [{"type": type, **ended, **why} for type in ("FailureTarget", "Failed")]
    return status


_STATUSES: dict[str, Callable[[Values, list[Values], _Source], Values]] = {
    "Deployment": _deployment,
    "ReplicaSet": lambda workload, made, _: _counts(workload, made),
    "StatefulSet": _stateful_set,
    "DaemonSet": _daemon_set,
    "Job": _job,
}
