"""Starts the Job that guards a running release while the operator is down. See `controller/watchdog.py`."""

from sredrill.infra.kube import Kube, Object, new_object
from sredrill.infra.settings import Settings
from sredrill.infra.waiting import until
from sredrill.sandbox.restore_points import owned_by

WATCHING = "/tmp/watching"
"""The file that its program makes once it has read all that it watches."""
_START_SECONDS = 120


def _name(sandbox: str) -> str:
    return f"watchdog-{sandbox.rpartition('-')[2]}"


async def start(kube: Kube, settings: Settings, namespace: str, sandbox: str, restore_point: Object) -> None:
    """`restore_point` is the Secret, whose deletion takes the Job along."""
    if await kube.get("Job", _name(sandbox), settings.namespace):
        return  # its pod cannot be changed, and another version of the operator may have made it
    spec = {"backoffLimit": 1000, "template": {"spec": _pod(settings, namespace)}}
    job = new_object("Job", _name(sandbox), settings.namespace, spec=spec)
    await kube.apply(owned_by(restore_point, job))


async def watching(kube: Kube, settings: Settings, sandbox: str) -> None:
    async def is_ready() -> bool:
        job = await kube.get("Job", _name(sandbox), settings.namespace) or {}
        return bool(job.get("status", {}).get("ready"))

    await until(f"Job {_name(sandbox)} in {settings.namespace} to run", is_ready, seconds=_START_SECONDS)


def _pod(settings: Settings, namespace: str) -> Object:
    container = {
        "name": "watchdog",
        "image": settings.images.operator,
        "imagePullPolicy": settings.images.pull_policy,
        "command": ["python", "-m", "sredrill.controller.watchdog", settings.namespace, namespace],
        "startupProbe": {
            "exec": {"command": ["sh", "-c", f"test -e {WATCHING}"]},
            "periodSeconds": 2,
            "timeoutSeconds": 5,
            "failureThreshold": _START_SECONDS,
        },
        "resources": {"requests": {"cpu": "10m", "memory": "96Mi"}, "limits": {"memory": "1Gi"}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
    }
    # So that the loss of one node does not stop both.
    operator = {
        "topologyKey": "kubernetes.io/hostname",
        "labelSelector": {"matchLabels": {"app.kubernetes.io/name": "sredrill"}},
    }
    apart = {
        "preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": operator}]
    }
    return {
        "restartPolicy": "OnFailure",
        "serviceAccountName": "operator",
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": 1,
        "affinity": {"podAntiAffinity": apart},
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": 10001,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
        "volumes": [{"name": "tmp", "emptyDir": {}}],
    }
