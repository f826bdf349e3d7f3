"""Pod and Deployment state, under the names that kube-state-metrics uses."""

from collections.abc import Iterator
from datetime import datetime

from prometheus_client import Metric, generate_latest

from sredrill.api.quantity import quantity
from sredrill.infra.kube import Object

_Sample = tuple[str, dict[str, str], float]

_PHASES = ("Pending", "Running", "Succeeded", "Failed", "Unknown")
_UNITS = {"cpu": "core", "memory": "byte"}


def _pod(pod: Object) -> Iterator[_Sample]:
    metadata, spec, status = pod["metadata"], pod["spec"], pod["status"]
    labels = {"namespace": metadata["namespace"], "pod": metadata["name"]}
    owner: Object = next(iter(metadata.get("ownerReferences", [])), {})
    origin = {"created_by_kind": owner.get("kind", ""), "created_by_name": owner.get("name", "")}
    yield (
        "kube_pod_info",
        labels | origin | {"node": spec.get("nodeName", ""), "pod_ip": status.get("podIP", "")},
        1,
    )
    yield "kube_pod_created", labels, datetime.fromisoformat(metadata["creationTimestamp"]).timestamp()
    for phase in _PHASES:
        yield "kube_pod_status_phase", labels | {"phase": phase}, status["phase"] == phase
    ready = any(each["type"] == "Ready" and each["status"] == "True" for each in status.get("conditions", []))
    yield "kube_pod_status_ready", labels | {"condition": "true"}, ready
    yield "kube_pod_status_ready", labels | {"condition": "false"}, not ready
    for container in spec["containers"]:
        for bound in ("requests", "limits"):
            for resource, amount in container.get("resources", {}).get(bound, {}).items():
                if resource in _UNITS:
                    which = {"container": container["name"], "resource": resource, "unit": _UNITS[resource]}
                    yield f"kube_pod_container_resource_{bound}", labels | which, quantity(amount)
    for container in status.get("containerStatuses", []):
        yield from _container(labels | {"container": container["name"]}, container)


def _container(labels: dict[str, str], status: Object) -> Iterator[_Sample]:
    prefix = "kube_pod_container_status"
    yield f"{prefix}_restarts_total", labels, status["restartCount"]
    yield f"{prefix}_ready", labels, status["ready"]
    yield f"{prefix}_running", labels, "running" in status["state"]
    for name, state in (
        ("waiting", status["state"].get("waiting")),
        ("terminated", status["state"].get("terminated")),
        ("last_terminated", status.get("lastState", {}).get("terminated")),
    ):
        if state:
            yield f"{prefix}_{name}_reason", labels | {"reason": state.get("reason", "")}, 1


def _deployment(deployment: Object) -> Iterator[_Sample]:
    metadata, status = deployment["metadata"], deployment.get("status", {})
    labels = {"namespace": metadata["namespace"], "deployment": metadata["name"]}
    yield "kube_deployment_spec_replicas", labels, deployment["spec"]["replicas"]
    yield "kube_deployment_metadata_generation", labels, metadata["generation"]
    yield "kube_deployment_status_replicas", labels, status.get("replicas", 0)
    for which in ("available", "unavailable", "ready", "updated"):
        yield f"kube_deployment_status_replicas_{which}", labels, status.get(f"{which}Replicas", 0)


class _Snapshot:
    def __init__(self, samples: list[_Sample]) -> None:
        self._samples = samples

    def collect(self) -> list[Metric]:
        metrics: dict[str, Metric] = {}
        for name, labels, value in self._samples:
            if name not in metrics:
                kind = "counter" if name.endswith("_total") else "gauge"
                metrics[name] = Metric(name.removesuffix("_total"), name.replace("_", " "), kind)
            metrics[name].add_sample(name, labels, float(value))
        return list(metrics.values())


def exposition(pods: list[Object], deployments: list[Object]) -> bytes:
    samples = [sample for pod in pods for sample in _pod(pod)]
    samples += [sample for deployment in deployments for sample in _deployment(deployment)]
    return generate_latest(_Snapshot(samples))
