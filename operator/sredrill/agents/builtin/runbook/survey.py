"""The first look: every workload's pods and recent errors, and which other workloads those errors name."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sredrill.agents.builtin.runbook.known import known_errors
from sredrill.agents.builtin.runbook.tools import Object, Tools

_RECENT = timedelta(seconds=20)
_ERROR = re.compile(r'"level": ?"(?i:error|fatal|critical)"|level=(?i:error|fatal)|\b(ERROR|FATAL|PANIC)\b')
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d")
_FEWEST_ERRORS = 2
"""One error is noise."""


@dataclass
class Workload:
    name: str
    manifest: Object
    selector: str
    pods: list[Object]
    errors: list[str]
    complaints: dict[str, list[str]] = field(default_factory=dict)
    """Its error lines, by the other workload or Service that they name."""

    @property
    def sick_pods(self) -> list[Object]:
        return [pod for pod in self.pods if _is_sick(pod)]

    @property
    def is_down(self) -> bool:
        return bool(self.sick_pods) or not self.pods


@dataclass
class Survey:
    pod_rows: dict[str, str]
    workloads: dict[str, Workload]
    services: dict[str, Object]


def look(tools: Tools, now: datetime) -> Survey:
    services = {service["metadata"]["name"]: service for service in tools.objects("services")}
    known = known_errors(tools)
    workloads = {
        name: _workload(tools, manifest, known, now)
        for kind in ("deployments", "statefulsets")
        for name in tools.rows(kind)
        for manifest in tools.objects(kind, name=name)
    }
    for workload in workloads.values():
        for name in sorted({*workloads, *services} - {workload.name}):
            # As a word or a host, but not as part of a path.
            mention = re.compile(rf"(?:(?<![\w/-])|(?<=//)){re.escape(name)}(?![\w-])")
            lines = [line for line in workload.errors if mention.search(gist(line))]
            if len(lines) >= _FEWEST_ERRORS:
                workload.complaints[name] = lines
    return Survey(tools.rows("pods"), workloads, services)


def end_of_chain(survey: Survey) -> str | None:
    """Errors travel up from the fault, so it lies with the one that is named but names no other."""
    named: Counter[str] = Counter()
    for workload in survey.workloads.values():
        named.update({name: len(lines) for name, lines in workload.complaints.items()})
    down = [name for name, workload in survey.workloads.items() if workload.is_down]
    noisy = {name: len(workload.errors) for name, workload in survey.workloads.items() if workload.errors}

    def suspicion(name: str) -> tuple[bool, bool, bool, int]:
        workload = survey.workloads.get(name)
        blames_none = not (workload and workload.complaints)
        return name in down and name in named, blames_none, name in named, named[name] + noisy.get(name, 0)

    return max([*named, *down, *noisy], key=suspicion, default=None)


def gist(line: str) -> str:
    """What a log line says went wrong, without its other fields."""
    try:
        fields = json.loads(line)
        said = [str(fields[key]) for key in ("message", "msg", "error", "err") if fields.get(key)]
    except (ValueError, AttributeError):
        return line.strip()
    return ": ".join(said) or line.strip()


def _workload(tools: Tools, manifest: Object, known: list[str], now: datetime) -> Workload:
    labels = manifest["spec"]["selector"].get("matchLabels", {})
    selector = ",".join(f"{key}={value}" for key, value in labels.items())
    pods = [
        pod for pod in tools.objects("pods", selector=selector) if "deletionTimestamp" not in pod["metadata"]
    ]
    lines = tools.text("get_logs", selector=selector, tail=100).split("\n")
    errors = [line for line in lines if _ERROR.search(line) and _is_recent(line, now)]
    errors = [line for line in errors if not any(phrase in gist(line) for phrase in known)]
    enough = errors if len(errors) >= _FEWEST_ERRORS else []
    return Workload(manifest["metadata"]["name"], manifest, selector, pods, enough)


def _is_recent(line: str, now: datetime) -> bool:
    written = _TIME.search(line)
    return not written or now - datetime.fromisoformat(f"{written[0]}Z") < _RECENT


def _is_sick(pod: Object) -> bool:
    containers = pod["status"].get("containerStatuses", [])
    return not containers or any(
        not container["ready"] or last_ending(container).get("reason") == "OOMKilled"
        for container in containers
    )


def last_ending(container: Object) -> Object:
    return dict(container["state"].get("terminated") or container.get("lastState", {}).get("terminated", {}))
