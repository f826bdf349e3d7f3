"""What a sandbox requests, and what the cluster's nodes have left."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Self

from sredrill.api.quantity import quantity
from sredrill.infra.kube import Kube, Object

_PAGE = 500


@dataclass(frozen=True)
class Capacity:
    millicores: int = 0
    memory: int = 0
    """In bytes."""
    pods: int = 0

    @classmethod
    def of(cls, quantities: Object) -> Self:
        cpu, memory, pods = (quantity(quantities.get(key) or 0) for key in ("cpu", "memory", "pods"))
        return cls(round(cpu * 1000), round(memory), round(pods))

    def __add__(self, other: "Capacity") -> "Capacity":
        return Capacity(
            self.millicores + other.millicores, self.memory + other.memory, self.pods + other.pods
        )

    def __mul__(self, times: int) -> "Capacity":
        return Capacity(self.millicores * times, self.memory * times, self.pods * times)

    def __or__(self, other: "Capacity") -> "Capacity":
        """The larger of each."""
        return Capacity(*map(max, astuple(self), astuple(other)))

    def __sub__(self, other: "Capacity") -> "Capacity":
        """Never below nothing."""
        return (self + other * -1) | Capacity()

    def fits(self, space: "Capacity") -> bool:
        return self - space == Capacity()

    def __str__(self) -> str:
        return f"{self.millicores}m CPU, {self.memory // 2**20}Mi and {self.pods} pods"


def _of_container(container: Object) -> Capacity:
    resources = container.get("resources") or {}
    # A limit without a request is also the request.
    return Capacity.of((resources.get("limits") or {}) | (resources.get("requests") or {}))


def of_pod(spec: Object) -> Capacity:
    """As the scheduler counts: sidecars run throughout, other init containers one at a time."""
    sidecars = starting = Capacity()
    for container in spec.get("initContainers") or []:
        if container.get("restartPolicy") == "Always":
            sidecars += _of_container(container)
        else:
            starting |= sidecars + _of_container(container)
    running = sum(map(_of_container, spec.get("containers") or []), sidecars)
    return (
        (running | starting | _of_container(spec))
        + Capacity.of(spec.get("overhead") or {})
        + Capacity(pods=1)
    )


def of_manifests(manifests: Iterable[Object | None]) -> Capacity:
    """With room for the largest pod twice, since a rollout starts a new pod before it stops the old."""
    total = largest = Capacity()
    for manifest in filter(None, manifests):
        kind, spec = manifest.get("kind"), manifest.get("spec") or {}
        if kind == "CronJob":
            kind, spec = "Job", spec["jobTemplate"]["spec"]
        if kind == "Pod":
            total += of_pod(spec)
        elif kind in ("Deployment", "StatefulSet", "ReplicaSet", "DaemonSet", "Job"):
            pod, copies = of_pod(spec["template"]["spec"]), spec.get("replicas", spec.get("parallelism"))
            total += pod * (1 if copies is None else int(copies))
            largest |= pod
    return total + largest


def _takes_pods(node: Object) -> bool:
    """A node that is not ready has a taint."""
    barred = any(taint["effect"] != "PreferNoSchedule" for taint in node["spec"].get("taints") or [])
    return not barred and not node["spec"].get("unschedulable")


def open_nodes(nodes: list[Object]) -> dict[str, Capacity]:
    """What each node that takes pods has for them, by its name."""
    return {node["metadata"]["name"]: _allocatable(node) for node in nodes if _takes_pods(node)}


def _allocatable(node: Object) -> Capacity:
    return Capacity.of(node["status"].get("allocatable", {}))


class Survey:
    """The cluster's nodes, and then its pods one by one."""

    def __init__(self, nodes: list[Object]) -> None:
        self.capacity = sum(map(_allocatable, nodes), Capacity())
        self._free = open_nodes(nodes)
        self._placed: dict[str, Capacity] = defaultdict(Capacity)

    def count(self, pod: Object) -> None:
        if node := pod["spec"].get("nodeName"):
            requested = of_pod(pod["spec"])
            self._placed[pod["metadata"]["namespace"]] += requested
            if node in self._free:
                self._free[node] -= requested

    async def count_pods(self, kube: Kube) -> None:
        query = {"fieldSelector": "status.phase!=Succeeded,status.phase!=Failed", "limit": str(_PAGE)}
        while True:
            page = (await kube.request("GET", "Pod", params=query)).json()
            for pod in page["items"]:
                self.count(pod)
            if not (token := page["metadata"].get("continue")):
                return
            query["continue"] = token

    def free(self, promised: Iterable[tuple[Capacity, Iterable[str]]]) -> Capacity:
        """Less what sandboxes, each in its namespaces, were promised and have not yet taken."""
        free = sum(self._free.values(), Capacity())
        for needs, namespaces in promised:
            free -= needs - sum((self._placed[name] for name in namespaces), Capacity())
        return free
