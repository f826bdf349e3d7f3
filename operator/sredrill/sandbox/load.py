"""Runs an application's load container, in the hidden namespace."""

from sredrill.api.application import Load
from sredrill.infra.kube import Kube, Object


def manifests(load: Load, support_namespace: str) -> list[Object]:
    metadata, labels = (
        {"name": load.service, "namespace": support_namespace},
        {"app.kubernetes.io/name": load.service},
    )
    mounts = [*load.container.get("volumeMounts", []), {"name": "files", "mountPath": "/load"}]
    pod = {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": 1,
        "containers": [{"name": "load"} | load.container | {"volumeMounts": mounts}],
        "volumes": [{"name": "files", "configMap": {"name": load.service}}],
    }
    specs: dict[str, Object] = {
        "Deployment": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        }
    }
    if ports := sorted(filter(None, {load.port, load.metrics_port})):
        specs["Service"] = {
            "selector": labels,
            "ports": [{"name": f"p{port}", "port": port} for port in ports],
        }
    files = {"kind": "ConfigMap", "metadata": metadata, "data": load.files}
    return [files, *({"kind": kind, "metadata": metadata, "spec": spec} for kind, spec in specs.items())]


async def start(kube: Kube, load: Load | None, support_namespace: str) -> None:
    for manifest in manifests(load, support_namespace) if load and load.container else ():
        await kube.apply(manifest)
