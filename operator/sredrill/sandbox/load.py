"""Runs an application's load container, in the hidden namespace."""

from functools import partial

from sredrill.api.application import Load
from sredrill.infra.kube import Kube, Object, new_object


def manifests(load: Load, support_namespace: str) -> list[Object]:
    labels = {"app.kubernetes.io/name": load.service}
    mounts = [*load.container.get("volumeMounts", []), {"name": "files", "mountPath": "/load"}]
    pod = {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": 1,
        "containers": [{"name": "load"} | load.container | {"volumeMounts": mounts}],
        "volumes": [{"name": "files", "configMap": {"name": load.service}}],
    }
    named = partial(new_object, name=load.service, namespace=support_namespace)
    template = {"metadata": {"labels": labels}, "spec": pod}
    deployment = {"selector": {"matchLabels": labels}, "template": template}
    made = [named("ConfigMap", data=load.files), named("Deployment", spec=deployment)]
    if ports := sorted(filter(None, {load.port, load.metrics_port})):
        listed = [{"name": f"p{port}", "port": port} for port in ports]
        made.append(named("Service", spec={"selector": labels, "ports": listed}))
    return made


async def start(kube: Kube, load: Load | None, support_namespace: str) -> None:
    for manifest in manifests(load, support_namespace) if load and load.container else ():
        await kube.apply(manifest)
