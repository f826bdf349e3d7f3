"""What the API server, the scheduler and the kubelet would add to a pod."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import TypeVar

from sredrill.api.base import Values
from sredrill.api.quantity import quantity
from sredrill.api.snapshot import Log
from sredrill.errors import unknown
from sredrill.scenarios.labels import labels_match
from sredrill.scenarios.made_up.store import Store, chance, created, digest, selects
from sredrill.scenarios.made_up.writing import Event, Story, filled, patched, stamp

_Item = TypeVar("_Item")
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")
_PROBE = {"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}
_PULLING = {"ErrImagePull": "image can't be pulled", "ImagePullBackOff": "trying and failing to pull image"}
_START = timedelta(seconds=3)


def defaulted(spec: Values) -> Values:
    def container(given: Values) -> Values:
        found = given | {"resources": {}, "imagePullPolicy": "IfNotPresent"} | given
        found |= {key: _PROBE | probe for key, probe in given.items() if key.endswith("Probe")}
        if "ports" in given:
            found["ports"] = [port | {"protocol": port.get("protocol", "TCP")} for port in given["ports"]]
        return found

    if not spec["containers"]:
        raise ValueError("a pod needs a container")
    lists: Values = {
        key: [*map(container, spec[key])] for key in ("initContainers", "containers") if key in spec
    }
    usual = {"restartPolicy": "Always", "terminationGracePeriodSeconds": 30, "dnsPolicy": "ClusterFirst"}
    return {**lists, **usual, "schedulerName": "default-scheduler", **spec, **lists}


def requested(container: Values, resource: str) -> float:
    resources = container["resources"]
    return quantity((resources.get("limits", {}) | resources.get("requests", {})).get(resource, 0))


def _may_run_on(spec: Values, node: Values) -> bool:
    def tolerated(taint: Values) -> bool:
        return taint["effect"] == "PreferNoSchedule" or any(
            each.get("key", taint["key"]) == taint["key"]
            and each.get("effect", taint["effect"]) == taint["effect"]
            and (each.get("operator") == "Exists" or each.get("value") == taint.get("value"))
            for each in spec.get("tolerations", [])
        )

    def admits(term: Values) -> bool:
        by_field = {"matchExpressions": term.get("matchFields", [])}
        return selects(term, node) and labels_match(by_field, {"metadata.name": node["metadata"]["name"]})

    affinity = spec.get("affinity", {}).get("nodeAffinity", {})
    terms = affinity.get("requiredDuringSchedulingIgnoredDuringExecution", {}).get("nodeSelectorTerms", [{}])
    return (
        selects({"matchLabels": spec.get("nodeSelector", {})}, node)
        and any(map(admits, terms))
        and all(map(tolerated, node["spec"].get("taints", [])))
    )


def nodes_for(store: Store, spec: Values) -> list[str]:
    return [node["metadata"]["name"] for node in store.all("Node") if _may_run_on(spec, node)]


def schedule(store: Store, spec: Values, siblings: Mapping[str, int]) -> str:
    """Spreads a workload's pods, and otherwise takes the node that has the least."""
    if not (names := nodes_for(store, spec)):
        raise ValueError("no node takes this pod. Name its `nodes`, or give `nodes: []` to leave it Pending")
    return str(min(names, key=lambda name: (siblings.get(name, 0), store.loads[name])))


def is_ready(pod: Values) -> bool:
    return any(each["type"] == "Ready" and each["status"] == "True" for each in pod["status"]["conditions"])


def is_active(pod: Values) -> bool:
    return pod["status"]["phase"] not in ("Succeeded", "Failed")


def add(store: Store, manifest: Values, story: Story, born: datetime) -> Values:
    """Without `spec.nodeName` the pod is Pending."""
    spec, name = defaulted(manifest["spec"]), manifest["metadata"]["name"]
    node_name = spec.get("nodeName", "")
    if (node := store.get("Node", node_name)) is None and node_name:
        raise ValueError(unknown("node", node_name, [each["metadata"]["name"] for each in store.all("Node")]))
    names = {"pod": name, "node": node_name, "ip": _address(store, node, spec) if node else ""}
    story = type(story).model_validate(filled(story.model_dump(), names))
    given = filled(manifest.get("status", {}), names)
    spec.setdefault("serviceAccountName", "default")
    pod = store.add("Pod", manifest | {"spec": spec}, max(born, created(node)) if node else born)
    if node:
        pod["status"] = patched(_placed(pod, given, node, names["ip"]), given)
        _occupy(store, pod, node)
        _write_logs(store, pod, story)
        _measure(store, pod, story)
    else:
        pod["status"] = patched(_pending(pod, story.events), given)
    store.spend(len(str(pod["status"])))
    for event in story.events:
        store.tell(pod, event)
    return pod


def _address(store: Store, node: Values, spec: Values) -> str:
    if spec.get("hostNetwork"):
        return str(node["status"]["addresses"][0]["address"])
    taken = store.addresses[node["metadata"]["name"]]
    store.addresses[node["metadata"]["name"]] += 1
    return f"{node['spec']['podCIDR'].rpartition('.')[0]}.{2 + (taken * 37 + 11) % 251}"


def _occupy(store: Store, pod: Values, node: Values) -> None:
    name, room = node["metadata"]["name"], node["status"]["allocatable"]
    for index, resource in enumerate(("cpu", "memory", "pods") if is_active(pod) else ()):
        wanted = sum(requested(each, resource) for each in pod["spec"]["containers"])
        store.loads[name][index] += 1 if resource == "pods" else wanted
        if store.loads[name][index] > quantity(room[resource]) + 1e-6:
            raise ValueError(f"node {name} has no room for this pod's {resource}. Add nodes, or ask for less")


def _quality(spec: Values) -> str:
    amounts = [
        (requested(each, resource), quantity(each["resources"].get("limits", {}).get(resource, 0)))
        for each in spec["containers"]
        for resource in ("cpu", "memory")
    ]
    if all(limit and request == limit for request, limit in amounts):
        return "Guaranteed"
    return "Burstable" if any(map(any, amounts)) else "BestEffort"


def _condition(type: str, holds: bool, since: str, **why: str) -> Values:
    found = {"type": type, "status": str(holds), "lastProbeTime": None, "lastTransitionTime": since}
    return found | ({} if holds else why)


def _pending(pod: Values, events: list[Event]) -> Values:
    message = next((event.message for event in events if event.reason == "FailedScheduling"), "")
    since = pod["metadata"]["creationTimestamp"]
    condition = _condition("PodScheduled", False, since, reason="Unschedulable", message=message)
    return {"phase": "Pending", "conditions": [condition], "qosClass": _quality(pod["spec"])}


def _container(pod: Values, spec: Values, given: Values, usual: str) -> Values:
    """`usual` is its state where none is given."""
    identity = f"containerd://{digest(pod['metadata']['uid'], spec['name'])}"
    last = given.get("lastState", {}).get("terminated", {}).get("finishedAt")
    start = (datetime.fromisoformat(last) if last else created(pod)) + _START
    states: Values = {
        "running": {"startedAt": stamp(start)},
        "waiting": {"reason": "PodInitializing"},
        "terminated": {"exitCode": 0, "reason": "Completed", "startedAt": stamp(start)},
    }
    states["terminated"]["finishedAt"] = stamp(start + _START)
    state = given.get("state") or {usual: states[usual]}
    is_done = "terminated" in state and spec in pod["spec"].get("initContainers", [])
    found = {
        "name": spec["name"],
        "state": state,
        "lastState": {},
        "ready": "running" in state or (is_done and state["terminated"]["exitCode"] == 0),
        "restartCount": 0,
        "image": spec["image"],
        "imageID": "",
        "started": "running" in state,
    }
    if "waiting" not in state or given.get("lastState"):
        repository = re.sub(r":[^/]*$", "", spec["image"])
        found |= {"imageID": f"{repository}@sha256:{digest(spec['image'])}", "containerID": identity}
    return found | given


def _placed(pod: Values, given: Values, node: Values, address: str) -> Values:
    spec, born = pod["spec"], pod["metadata"]["creationTimestamp"]
    first, own = spec.get("initContainers", []), spec["containers"]
    told = given.get("initContainerStatuses", []) + given.get("containerStatuses", [])
    by_name = _by_container({each["name"]: each for each in told}, pod)
    inits = [
        _container(pod, it, by_name.get(it["name"], {}), "running" if "restartPolicy" in it else "terminated")
        for it in first
    ]
    begun = all(each["ready"] for each in inits)
    usual = "waiting" if not begun else "terminated" if given.get("phase") == "Succeeded" else "running"
    states = [_container(pod, each, by_name.get(each["name"], {}), usual) for each in own]
    ends = [each["state"].get("terminated") for each in states]
    phase = "Running" if all("containerID" in each for each in states) else "Pending"
    if all(ends) and spec["restartPolicy"] != "Always":
        phase = "Failed" if any(end["exitCode"] for end in ends) else "Succeeded"
    unready = [each["name"] for each in states if not each["ready"]]
    why = {
        "reason": "ContainersNotReady",
        "message": f"containers with unready status: [{' '.join(unready)}]",
    }
    why = {"reason": "PodCompleted"} if phase == "Succeeded" else why
    since = max(each["state"].get("running", {}).get("startedAt", born) for each in states)
    host = node["status"]["addresses"][0]["address"]
    return {
        "phase": phase,
        "conditions": [
            _condition("PodReadyToStartContainers", phase not in ("Succeeded", "Failed"), born),
            _condition("Initialized", begun, born, reason="ContainersNotInitialized"),
            _condition("Ready", not unready, since, **why),
            _condition("ContainersReady", not unready, since, **why),
            _condition("PodScheduled", True, born),
        ],
        "hostIP": host,
        "podIP": address,
        "podIPs": [{"ip": address}],
        "startTime": born,
        **({"initContainerStatuses": inits} if inits else {}),
        "containerStatuses": states,
        "qosClass": _quality(spec),
    }


def _by_container(given: _Item | dict[str, _Item] | None, pod: Values) -> dict[str, _Item]:
    names = [each["name"] for each in pod["spec"]["containers"] + pod["spec"].get("initContainers", [])]
    found = {} if given is None else given if isinstance(given, dict) else {names[0]: given}
    for name in found.keys() - names:
        raise ValueError(unknown("container", name, names))
    return found


def _stamped(text: str, start: str, now: datetime) -> str:
    """A line was written at the first time that it names, or else with the line before it."""
    time, lines = datetime.fromisoformat(start), list[str]()
    for line in text.removesuffix("\n").split("\n") if text else ():
        if (match := _STAMP.search(line)) and (named := datetime.fromisoformat(match[0])) <= now:
            time = max(time, named) if lines else named
        lines.append(f"{stamp(time)[:-1]}.{time.microsecond:06}000Z {line}\n")
    return "".join(lines)


def _write_logs(store: Store, pod: Values, story: Story) -> None:
    current, earlier = _by_container(story.logs, pod), _by_container(story.previous_logs, pod)
    metadata, status = pod["metadata"], pod["status"]
    for state in status.get("initContainerStatuses", []) + status["containerStatuses"]:
        name, waiting = state["name"], state["state"].get("waiting")
        last = state["lastState"].get("terminated")
        if name in earlier and not last:
            raise ValueError(f"{name} has previousLogs, so its status needs a lastState.terminated")

        def keep(text: str, previous: bool = False, code: int = 200, name: str = name) -> None:
            store.spend(len(text))
            where = {"namespace": metadata["namespace"], "pod": metadata["name"], "container": name}
            store.logs.append(Log(**where, previous=previous, text=text, status=code))

        start = status["startTime"]
        before = _stamped(earlier.get(name, ""), (last or {}).get("startedAt", start), store.now)
        if last:
            keep(before, previous=True)
        if waiting is None:
            start = next(iter(state["state"].values())).get("startedAt", start)
            keep(_stamped(current.get(name, ""), start, store.now))
        elif last:  # Between two runs, the kubelet serves the last one's.
            keep(before)
        else:
            reason = _PULLING.get(waiting.get("reason"), waiting.get("reason"))
            keep(f'container "{name}" in pod "{metadata["name"]}" is waiting to start: {reason}', code=400)


def _measure(store: Store, pod: Values, story: Story) -> None:
    """Replicas differ by up to 3%. Without a figure, a container uses 55 to 70% of what it requests."""
    given, uid = _by_container(story.usage, pod), pod["metadata"]["uid"]
    for spec, state in zip(pod["spec"]["containers"], pod["status"]["containerStatuses"], strict=True):
        if usage := given.get(spec["name"]):
            cpu, memory, share = quantity(usage.cpu), quantity(usage.memory), 97 + chance(7, uid)
        else:
            cpu, memory = requested(spec, "cpu") or 0.005, requested(spec, "memory") or 2**25
            share = 55 + chance(16, uid)
        if "running" in state["state"]:
            store.usage.setdefault(uid, {})[spec["name"]] = (cpu * share / 100, memory * share / 100)
