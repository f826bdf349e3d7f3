"""The cells of `kubectl get` that take more than a look-up."""

import re
from datetime import datetime
from typing import Any

from sredrill.api.base import Values

NONE = "<none>"
_STEP = re.compile(r"""\.((?:\\.|[^.\[\]])+)|\[(\*|[0-9]+)\]|\[\?\(@((?:\.\w+)+) *== *["']([^"']*)["']\)\]""")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "y": 365 * 86400}
_SCALES = {
    120: "s",
    600: "ms",
    3 * 3600: "m",
    8 * 3600: "hm",
    2 * 86400: "h",
    8 * 86400: "dh",
    730 * 86400: "d",
}
"""Below so many seconds, an age is told in these units."""
_MODES = {"ReadWriteOnce": "RWO", "ReadOnlyMany": "ROX", "ReadWriteMany": "RWX", "ReadWriteOncePod": "RWOP"}


def look_up(found: Any, path: str) -> list[Any]:
    """The part of JSONPath that printer columns use: fields, indexes and [?(@.type=="Ready")]."""
    values, position = [found], 0
    while position < len(path):
        if not (step := _STEP.match(path, position)):
            raise ValueError(f'{path!r} is not a path such as .status.conditions[?(@.type=="Ready")].status')
        position, (field, index, key, wanted) = step.end(), step.groups()
        lists = [value for value in values if isinstance(value, list)]
        if field:
            field = field.replace("\\", "")
            values = [it[field] for it in values if isinstance(it, dict) and it.get(field) is not None]
        elif key:
            values = [item for each in lists for item in each if look_up(item, key) == [wanted]]
        else:
            values = [item for each in lists for item in (each if index == "*" else each[int(index) :][:1])]
    return values


def first(found: Values, path: str, otherwise: Any = None) -> Any:
    return next(iter(look_up(found, path)), otherwise)


def age(time: str | None, now: datetime, otherwise: Any = "<unknown>") -> Any:
    if not time:
        return otherwise
    seconds = int((now - datetime.fromisoformat(time)).total_seconds())
    if seconds < 0:
        return "0s" if seconds == -1 else "<invalid>"
    last = "yd" if seconds < 8 * _UNITS["y"] else "y"
    large, *small = list(next((units for below, units in _SCALES.items() if seconds < below), last))
    rest = seconds % _UNITS[large] // _UNITS[small[0]] if small else 0
    return f"{seconds // _UNITS[large]}{large}" + (f"{rest}{small[0]}" if rest else "")


def labels(given: Values | None) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted((given or {}).items())) or NONE


def selector(given: Values | None) -> str:
    terms = {key: f"{key}={value}" for key, value in (given or {}).get("matchLabels", {}).items()}
    for term in (given or {}).get("matchExpressions", []):
        key, operator = term["key"], term["operator"]
        listed = f"{key} {operator.lower()} ({','.join(sorted(term.get('values', [])))})"
        terms[key] = {"Exists": key, "DoesNotExist": f"!{key}"}.get(operator, listed)
    return ",".join(terms[key] for key in sorted(terms)) or NONE


def few(items: list[Any], otherwise: str) -> str:
    shown = ",".join(map(str, items[:3]))
    return f"{shown} + {len(items) - 3} more..." if len(items) > 3 else shown or otherwise


def modes(given: list[str]) -> str:
    return ",".join(short for mode, short in _MODES.items() if mode in given)


def is_true(found: Values, condition: str) -> bool:
    return bool(first(found, f'.status.conditions[?(@.type=="{condition}")].status') == "True")


def _ended(state: Values) -> str:
    end = state["terminated"]
    if reason := end.get("reason"):
        return str(reason)
    return f"Signal:{end['signal']}" if end.get("signal") else f"ExitCode:{end['exitCode']}"


def pod(found: Values, now: datetime) -> list[Any]:
    """Ready, status and restarts."""
    status, inits = found["status"], found["spec"].get("initContainers", [])
    sidecars = {each["name"] for each in inits if each.get("restartPolicy") == "Always"}
    word, begun = status.get("reason") or status["phase"], status.get("initContainerStatuses", [])
    counted = [each for each in begun if each["name"] in sidecars] + status.get("containerStatuses", [])
    for index, each in enumerate(begun):
        state, waits = each["state"], first(each, ".state.waiting.reason", "PodInitializing")
        if first(state, ".terminated.exitCode") == 0 or (each["name"] in sidecars and each.get("started")):
            continue
        reason = _ended(state) if "terminated" in state else waits
        word = f"Init:{index}/{len(inits)}" if reason == "PodInitializing" else f"Init:{reason}"
        counted = counted if is_true(found, "Initialized") else begun[: index + 1]
        break
    ready = sum(each["ready"] and "running" in each["state"] for each in counted)
    if not word.startswith("Init:") or is_true(found, "Initialized"):
        states = [each["state"] for each in status.get("containerStatuses", [])]
        told = [_ended(it) if "terminated" in it else first(it, ".waiting.reason") for it in states]
        word = next(filter(None, told), word)
        if word == "Completed" and ready:
            word = "Running" if is_true(found, "Ready") else "NotReady"
    if "deletionTimestamp" in found["metadata"] and status["phase"] not in ("Succeeded", "Failed"):
        word = "Terminating"
    restarts = sum(each["restartCount"] for each in counted)
    last = max(look_up(counted, "[*].lastState.terminated.finishedAt"), default=None)
    since = f" ({age(last, now)} ago)" if restarts and last else ""
    return [f"{ready}/{len(found['spec']['containers']) + len(sidecars)}", word, f"{restarts}{since}"]


def node(found: Values, _: datetime) -> list[Any]:
    """Status and roles."""
    state = "Ready" if is_true(found, "Ready") else "NotReady"
    prefix = "node-role.kubernetes.io/"
    roles = sorted(key.removeprefix(prefix) for key in found["metadata"]["labels"] if key.startswith(prefix))
    return [
        state + (",SchedulingDisabled" if found["spec"].get("unschedulable") else ""),
        ",".join(roles) or NONE,
    ]


def service(found: Values, _: datetime) -> list[Any]:
    """External IP and ports."""
    spec, ingress = found["spec"], look_up(found, ".status.loadBalancer.ingress[*]")
    outside = [each.get("ip") or each["hostname"] for each in ingress] + spec.get("externalIPs", [])
    absent = "<pending>" if spec["type"] == "LoadBalancer" else spec.get("externalName", NONE)
    ports = [
        f"{port['port']}{':' if 'nodePort' in port else ''}{port.get('nodePort', '')}/{port['protocol']}"
        for port in spec.get("ports", [])
    ]
    return [",".join(outside) or absent, ",".join(ports) or NONE]


def endpoints(found: Values, _: datetime) -> list[Any]:
    listed = [
        f"{address['ip']}:{port['port']}" if port else address["ip"]
        for subset in found.get("subsets", [])
        for port in subset.get("ports") or [None]
        for address in subset.get("addresses", [])
    ]
    return [few(listed, "" if found.get("subsets") else NONE)]


def event(found: Values, now: datetime) -> list[Any]:
    about, began = found["involvedObject"], age(found.get("firstTimestamp") or found.get("eventTime"), now)
    last = first(found, ".series.lastObservedTime") or found.get("lastTimestamp")
    component = first(found, ".source.component") or found.get("reportingComponent", "")
    source = ", ".join(
        filter(None, (component, first(found, ".source.host") or found.get("reportingInstance")))
    )
    return [
        *(age(last, now, began), found.get("type", ""), found.get("reason", "")),
        f"{about['kind'].lower()}/{about['name']}",
        *(about.get("fieldPath", ""), source, found.get("message", "").strip(), began),
        first(found, ".series.count") or found.get("count") or 1,
        found["metadata"]["name"],
    ]


def job(found: Values, now: datetime) -> list[Any]:
    """Status, completions and duration."""
    status = found.get("status", {})
    word = next((each for each in ("Complete", "Failed", "Suspended") if is_true(found, each)), "Running")
    end = datetime.fromisoformat(status["completionTime"]) if "completionTime" in status else now
    done = f"{status.get('succeeded', 0)}/{found['spec'].get('completions', 1)}"
    return [word, done, age(status.get("startTime"), end, "")]


def autoscaler(found: Values, _: datetime) -> list[Any]:
    """Reference and targets."""

    def amount(metric: Values, side: str) -> str:
        given = metric.get(metric["type"][0].lower() + metric["type"][1:], {}).get(side, {})
        if "averageUtilization" in given:
            return f"{given['averageUtilization']}%"
        return str(given.get("averageValue", given.get("value", "<unknown>")))

    targets, current = [], first(found, ".status.currentMetrics", [])
    for index, metric in enumerate(found["spec"].get("metrics", [])):
        now = amount(current[index], "current") if index < len(current) else "<unknown>"
        name = first(metric, ".resource.name") or first(metric, ".containerResource.name")
        average = metric["type"] in ("External", "Object") and "averageValue" in str(metric)
        targets.append(
            f"{f'{name}: ' if name else ''}{now}/{amount(metric, 'target')}{' (avg)' if average else ''}"
        )
    more = f" + {len(targets) - 2} more..." if len(targets) > 2 else ""
    target = found["spec"]["scaleTargetRef"]
    return [f"{target['kind']}/{target['name']}", ", ".join(targets[:2]) + more or NONE]


def quota(found: Values, _: datetime) -> list[Any]:
    """Requests and limits."""
    hard, used = first(found, ".status.hard", {}), first(found, ".status.used", {})
    parts = [f"{name}: {used.get(name, 0)}/{hard[name]}" for name in sorted(hard)]
    return [", ".join(it for it in parts if it.startswith("limits.") == wanted) for wanted in (False, True)]
