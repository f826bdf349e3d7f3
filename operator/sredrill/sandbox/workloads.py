"""A sandbox's Deployments and StatefulSets: how much they can serve, and restarting their pods."""

from collections import Counter
from collections.abc import Collection

from sredrill.api.repair import Workload
from sredrill.infra.kube import Kube, Object

_PROBES = ("readinessProbe", "livenessProbe")
# What a probe shows, weakest first. One that shows more also shows the rest.
_SHOWS = {
    "any": {"exec", "tcpSocket", "httpGet", "grpc"},
    "port": {"tcpSocket", "httpGet", "grpc"},
    "reply": {"httpGet", "grpc"},
}


def summary(found: Object) -> Workload:
    status = found.get("status", {})
    old = status.get("replicas", 0) - status.get("updatedReplicas", 0)
    current = status.get("observedGeneration") == found["metadata"]["generation"]
    probes = [
        f"{container['name']} {shown} {probe}"
        for container in found["spec"]["template"]["spec"]["containers"]
        for probe in _PROBES
        for shown, handlers in _SHOWS.items()
        if handlers & container.get(probe, {}).keys()
    ]
    return Workload(
        kind=found["kind"],
        name=found["metadata"]["name"],
        wanted=found["spec"]["replicas"],
        ready=max(status.get("readyReplicas", 0) - old, 0) if current else 0,
        probes=probes,
    )


async def survey(kube: Kube, namespace: str) -> list[Workload]:
    found = await kube.find("Deployment", namespace) + await kube.find("StatefulSet", namespace)
    return [summary(each) for each in found]


async def _pods(kube: Kube, namespace: str) -> list[tuple[str, Object]]:
    """Those that are not on their way out, each with the name of its workload, or else its own."""

    def owner(found: Object) -> str:
        return str((found["metadata"].get("ownerReferences") or [found["metadata"]])[0]["name"])

    pods = await kube.find("Pod", namespace)
    above = {each["metadata"]["name"]: owner(each) for each in await kube.find("ReplicaSet", namespace)}
    return [
        (above.get(owner(pod), owner(pod)), pod) for pod in pods if "deletionTimestamp" not in pod["metadata"]
    ]


async def restart(kube: Kube, namespace: str, names: Collection[str]) -> None:
    """Deletes the pods, since a rollout would leave a good old pod serving beside a broken new one."""
    for name, pod in await _pods(kube, namespace):
        if name in names:
            await kube.delete("Pod", pod["metadata"]["name"], namespace)


async def are_up(kube: Kube, namespace: str, names: Collection[str]) -> bool:
    """Pods are counted too, because a workload's status is slow to show that one was deleted."""
    ready = Counter(
        name
        for name, pod in await _pods(kube, namespace)
        for condition in pod["status"].get("conditions", [])
        if (condition["type"], condition["status"]) == ("Ready", "True")
    )
    chosen = [each for each in await survey(kube, namespace) if each.name in names]
    return all(each.wanted == each.ready == ready[each.name] for each in chosen)
