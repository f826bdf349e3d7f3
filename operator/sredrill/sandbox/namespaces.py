"""A sandbox's two namespaces: the visible one, and a hidden support namespace for telemetry and faults."""

import asyncio
import logging

import httpx

from sredrill.api.base import GROUP
from sredrill.infra.kube import Kube, KubeError, Object, find_all, new_object
from sredrill.infra.settings import Settings

logger = logging.getLogger(__name__)

LABEL = f"{GROUP}/sandbox"
RUNNING_RELEASE = f"{GROUP}/borrows"
"""On the support namespace of a team's own namespace, which is never labelled as a sandbox."""
VIEWER = "viewer"
_INVENTORY = (
    "Deployment StatefulSet DaemonSet ReplicaSet Pod Job CronJob Service ConfigMap Secret "
    "PersistentVolumeClaim NetworkPolicy ResourceQuota LimitRange PodDisruptionBudget HorizontalPodAutoscaler"
)


def support_namespace_of(namespace: str) -> str:
    return f"ext-{namespace.rpartition('-')[2]}"


def binding(name: str, namespace: str, role: str, *accounts: tuple[str, str]) -> Object:
    reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role}
    subjects = [{"kind": "ServiceAccount", "namespace": home, "name": account} for home, account in accounts]
    return new_object("RoleBinding", name, namespace, roleRef=reference, subjects=subjects)


async def _make(kube: Kube, settings: Settings, name: str, labels: dict[str, str]) -> None:
    labels = labels | {"pod-security.kubernetes.io/enforce": "baseline"}
    # Chaos Mesh, with its namespace filter on, can then reach sandboxes and nothing else.
    annotations = {"chaos-mesh.org/inject": "enabled"}
    await kube.apply(
        {"kind": "Namespace", "metadata": {"name": name, "labels": labels, "annotations": annotations}}
    )
    await kube.apply(binding("deployer", name, "sredrill-sandbox", (settings.namespace, "operator")))


async def create_support_namespace(
    kube: Kube, settings: Settings, sandbox: str, running_release: str | None = None
) -> None:
    labels = {LABEL: sandbox} | ({RUNNING_RELEASE: running_release} if running_release else {})
    await _make(kube, settings, support_namespace_of(sandbox), labels)
    await kube.apply(new_object("ServiceAccount", VIEWER, support_namespace_of(sandbox)))


async def create(kube: Kube, settings: Settings, namespace: str) -> None:
    await _make(kube, settings, namespace, {LABEL: namespace})
    await create_support_namespace(kube, settings, namespace)
    viewers = [(support_namespace_of(namespace), VIEWER), (settings.tooling_namespace, "cluster-metrics")]
    if settings.loki_url:
        viewers.append((settings.tooling_namespace, "log-shipper"))
    await kube.apply(binding(VIEWER, namespace, "sandbox-viewer", *viewers))


async def _found(kube: Kube, namespace: str) -> list[Object]:
    return await kube.find("Namespace", labels=f"{LABEL}={namespace}")


async def intact(kube: Kube, namespace: str, count: int = 2) -> bool:
    return [found["status"]["phase"] for found in await _found(kube, namespace)] == ["Active"] * count


async def gone(kube: Kube, namespace: str) -> bool:
    return not await _found(kube, namespace)


async def remove(kube: Kube, namespace: str) -> None:
    """Starts the deletion, of labelled namespaces only. The next incident need not wait for it."""
    for found in await _found(kube, namespace):
        if found["status"]["phase"] == "Active":
            await kube.delete("Namespace", found["metadata"]["name"])
            await _stop_pods(kube, found["metadata"]["name"])


async def _stop_pods(kube: Kube, namespace: str) -> None:
    """Kubernetes would let them run for five more seconds, and then drain, with nobody left to serve."""
    try:
        await kube.request("DELETE", "Pod", namespace=namespace, body={"gracePeriodSeconds": 1})
    except httpx.HTTPError as error:
        logger.warning("The pods of %s will stop only with their namespace: %s", namespace, error)


async def token(kube: Kube, namespace: str, account: str = VIEWER) -> str:
    """The viewer's reads the visible namespace and nothing else. Each dies with the support namespace."""
    request = {"spec": {"expirationSeconds": 24 * 3600}}
    response = await kube.request(
        "POST", "ServiceAccount", f"{account}/token", support_namespace_of(namespace), body=request
    )
    return str(response.json()["status"]["token"])


async def inventory(kube: Kube, namespace: str) -> list[str]:
    async def listed(kind: str) -> list[Object]:
        try:
            return await kube.find(kind, namespace, "owner!=helm" if kind == "Secret" else "")
        except KubeError as error:
            if (kind, error.status) == ("Secret", 403):  # in a team's namespace, only Helm faults need them
                return []
            raise

    lists = await asyncio.gather(*map(listed, _INVENTORY.split()))
    return [f"{item['kind']}/{item['metadata']['name']}" for items in lists for item in items]


def settled(workload: Object) -> bool:
    """Every replica is ready and of the latest revision, and no old one is left."""
    status, wanted = workload.get("status", {}), workload["spec"].get("replicas")
    counts = {status.get(count, 0) for count in ("replicas", "readyReplicas", "updatedReplicas")}
    if wanted is None:  # a DaemonSet
        wanted = status.get("desiredNumberScheduled", 0)
        counts = {status.get(count, 0) for count in ("numberReady", "updatedNumberScheduled")}
    return status.get("observedGeneration") == workload["metadata"]["generation"] and counts == {wanted}


async def unready(kube: Kube, namespace: str) -> list[str]:
    """Workloads rather than pods, because a finished helper pod is never Ready."""
    workloads = await find_all(kube, ("Deployment", "StatefulSet", "DaemonSet"), namespace)
    return [workload["metadata"]["name"] for workload in workloads if not settled(workload)]
