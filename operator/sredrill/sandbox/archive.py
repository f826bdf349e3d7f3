"""Starts a sandbox's archive, which keeps gone pods' logs and objects' changes. See `exporter/archive/`."""

import httpx

from sredrill.api.base import Values
from sredrill.api.channels import Channels
from sredrill.errors import Unmeasurable
from sredrill.infra.kube import Kube, Object, new_object
from sredrill.infra.settings import Settings
from sredrill.infra.waiting import until
from sredrill.sandbox.namespaces import VIEWER

NAME, _PORT = "archive", 8080
_LABELS = {"app.kubernetes.io/name": NAME}


def _url(support_namespace: str) -> str:
    return f"http://{NAME}.{support_namespace}.svc:{_PORT}"


def backends(channels: Channels, support_namespace: str) -> Values:
    """Its fields of `Backends`."""
    wanted = {"gone_pods": channels.gone_pod_logs, "changes": channels.changes}
    return {field: _url(support_namespace) for field, on in wanted.items() if on}


async def start(
    kube: Kube,
    settings: Settings,
    http: httpx.AsyncClient,
    channels: Channels,
    namespace: str,
    support_namespace: str,
) -> None:
    """Returns once it is watching. What exists by then is no change, so install the application first."""
    kept = ["logs"] * channels.gone_pod_logs + ["changes"] * channels.changes
    if not kept:
        return
    service = {"selector": _LABELS, "ports": [{"port": _PORT}]}
    await kube.apply(new_object("Service", NAME, support_namespace, spec=service))
    # A bare pod that never restarts. A new one would have lost the past, and its empty lists would mislead
    # agents, whereas a backend that is down leaves the trial unscored.
    if not await kube.get("Pod", NAME, support_namespace):
        if not (home := await kube.get("Namespace", support_namespace)):
            raise Unmeasurable("SandboxLost", f"Namespace {support_namespace} was deleted")
        pod = _pod(settings, [namespace, home["metadata"]["creationTimestamp"], *kept])
        await kube.apply(new_object("Pod", NAME, support_namespace, _LABELS, spec=pod))
    await until(
        "the sandbox's archive to answer",
        lambda: http.get(f"{_url(support_namespace)}/pods"),
        seconds=240,
        every=0.25,
    )


def _pod(settings: Settings, arguments: list[str]) -> Object:
    container = {
        "name": NAME,
        "image": settings.images.operator,
        "imagePullPolicy": settings.images.pull_policy,
        "command": ["python", "-m", "sredrill.exporter.archive", *arguments],
        "startupProbe": {"tcpSocket": {"port": _PORT}, "periodSeconds": 1, "failureThreshold": 240},
        "resources": {"requests": {"cpu": "15m", "memory": "48Mi"}, "limits": {"memory": "512Mi"}},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
    }
    return {
        "restartPolicy": "Never",
        "serviceAccountName": VIEWER,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": 1,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": 10001,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
    }
