"""What every cluster has, and what its other controllers would add: nodes, endpoints, volumes, metrics."""

from datetime import datetime
from typing import Any

from sredrill.api.base import Values
from sredrill.api.quantity import quantity
from sredrill.scenarios.made_up import kinds, pods
from sredrill.scenarios.made_up.store import (
    Store,
    chance,
    created,
    digest,
    owned_by,
    reference,
    selects,
    suffix,
)
from sredrill.scenarios.made_up.workloads import share
from sredrill.scenarios.made_up.writing import Usage, patched, stamp

NODES = {"kind": "Node", "metadata": {"name": "worker-<n>"}, "repeat": 3}
_VERSION = kinds.SERVER["gitVersion"]
_PRESSURES = {
    "MemoryPressure": ("KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
    "DiskPressure": ("KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
    "PIDPressure": ("KubeletHasSufficientPID", "kubelet has sufficient PID available"),
    "Ready": ("KubeletReady", "kubelet is posting ready status"),
}
_EVENT_FIELDS = {
    "involvedObject": "regarding",
    "message": "note",
    "reportingComponent": "reportingController",
    **{
        name: f"deprecated{name[0].upper()}{name[1:]}"
        for name in ("source", "firstTimestamp", "lastTimestamp", "count")
    },
}


def _system(kind: str, name: str, image: str, spec: Values, **pod: Any) -> Values:
    labels, requests = {"k8s-app": name}, {"cpu": "100m", "memory": "70Mi"}
    container = {"name": name, "image": f"registry.k8s.io/{image}", "resources": {"requests": requests}}
    template: Values = {"metadata": {"labels": labels}, "spec": {"containers": [container], **pod}}
    template["spec"]["tolerations"] = [{"operator": "Exists"}]
    return {
        "kind": kind,
        "metadata": {"name": name, "namespace": "kube-system", "labels": labels},
        "spec": {**spec, "selector": {"matchLabels": labels}, "template": template},
        "age": "118d",
        "usage": {"cpu": "4m", "memory": "26Mi"},
    }


SYSTEM = [
    _system("DaemonSet", "kube-proxy", f"kube-proxy:{_VERSION}", {}, hostNetwork=True),
    _system("Deployment", "coredns", "coredns/coredns:v1.12.1", {"replicas": 2}),
    _system("Deployment", "metrics-server", "metrics-server/metrics-server:v0.8.0", {"replicas": 2}),
    {
        "kind": "Service",
        "metadata": {"name": "kube-dns", "namespace": "kube-system"},
        "spec": {
            "selector": {"k8s-app": "coredns"},
            "ports": [{"name": "dns", "port": 53, "protocol": "UDP"}],
        },
        "age": "118d",
    },
]


def usual(store: Store, kind: str, manifest: Values, born: datetime) -> Values:
    """The manifest over what such an object has when nothing is wrong."""
    name, spec, base = manifest["metadata"]["name"], manifest.get("spec", {}), dict[str, Any]()
    if kind == "Node":
        base = _node(store, name, manifest, born)
    elif kind == "Namespace":
        base = {"metadata": {"labels": {"kubernetes.io/metadata.name": name}}, "status": {"phase": "Active"}}
    elif kind == "Service":
        number = len(store.all("Service")) * 2749 % 65000 + 10
        address = spec.get("clusterIP", f"10.96.{number // 256}.{number % 256}")
        addresses = {} if "externalName" in spec else {"clusterIP": address, "clusterIPs": [address]}
        base = {"spec": {"type": "ClusterIP", "sessionAffinity": "None", **addresses}}
        ports = [{"protocol": "TCP", "targetPort": port["port"]} | port for port in spec.get("ports", [])]
        manifest = manifest | {"spec": spec | {"ports": ports}}
    elif kind == "CronJob":
        base = {"spec": {"suspend": False, "concurrencyPolicy": "Allow"}}
    elif kind == "HorizontalPodAutoscaler":
        base = {"spec": {"minReplicas": 1}}
    elif kind == "StorageClass":
        base = {"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"}
    elif kind == "NetworkPolicy":
        base = {"spec": {"podSelector": {}, "policyTypes": ["Ingress", "Egress"][: 1 + ("egress" in spec)]}}
    elif kind == "CustomResourceDefinition":
        established = {"type": "Established", "status": "True", "lastTransitionTime": stamp(born)}
        versions = [version["name"] for version in spec["versions"]]
        status = {"conditions": [established], "acceptedNames": spec["names"], "storedVersions": versions}
        base = {"status": status}
    return {"metadata": {}} | dict(patched(base, manifest))


def _node(store: Store, name: str, manifest: Values, born: datetime) -> Values:
    number = len(store.all("Node"))
    times = {"lastHeartbeatTime": stamp(store.now), "lastTransitionTime": stamp(born)}
    if number >= 200:
        raise ValueError("a cluster may have 200 nodes")
    room = {"cpu": "4", "memory": "16Gi", "pods": "110"} | manifest.get("status", {}).get("capacity", {})
    labels = {"kubernetes.io/arch": "amd64", "kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}
    software = {"kubeletVersion": _VERSION, "containerRuntimeVersion": "containerd://2.1.4"}
    software |= {"osImage": "Ubuntu 24.04.3 LTS", "kernelVersion": "6.8.0-85-generic"}
    identity = {"machineID": digest(name)[:32], "operatingSystem": "linux", "architecture": "amd64"}
    addresses = {"InternalIP": f"10.20.0.{11 + number}", "Hostname": name}
    return {
        "metadata": {"labels": labels},
        "spec": {"podCIDR": f"10.244.{number + 1}.0/24"},
        "status": {
            "capacity": room,
            "allocatable": room,
            "conditions": [
                {"type": type, "status": str(type == "Ready"), **times, "reason": reason, "message": message}
                for type, (reason, message) in _PRESSURES.items()
            ],
            "addresses": [{"type": type, "address": address} for type, address in addresses.items()],
            "nodeInfo": identity | software,
        },
    }


def lease(store: Store, node: Values) -> None:
    """Without one, `kubectl describe node` shows an error."""
    name, renewed = node["metadata"]["name"], node["status"]["conditions"][-1].get("lastHeartbeatTime")
    time = stamp(datetime.fromisoformat(renewed) if renewed else store.now).replace("Z", ".000000Z")
    spec = {"holderIdentity": name, "leaseDurationSeconds": 40, "renewTime": time}
    if not store.get("Lease", name, "kube-node-lease"):
        metadata = {"name": name, "namespace": "kube-node-lease"}
        store.add("Lease", {"metadata": metadata, "spec": spec}, created(node))


def _pods_of(store: Store, found: Values, selector: Values) -> list[Values]:
    near = (pod for pod in store.all("Pod") if pod["metadata"]["namespace"] == found["metadata"]["namespace"])
    return [pod for pod in near if selects(selector, pod) and pods.is_active(pod)]


def endpoints(store: Store, service: Values) -> None:
    metadata, spec = reference(service, "name", "namespace", "labels"), service["spec"]
    if not spec.get("selector") or store.get("Endpoints", metadata["name"], metadata["namespace"]):
        return
    chosen = [
        pod for pod in _pods_of(store, service, {"matchLabels": spec["selector"]}) if "podIP" in pod["status"]
    ]
    declared = [port for pod in chosen for it in pod["spec"]["containers"] for port in it.get("ports", [])]
    numbers = {port.get("name"): port["containerPort"] for port in declared}
    ports = [
        {"name": port.get("name", ""), "port": number, "protocol": port["protocol"]}
        for port in (spec["ports"] if chosen else [])
        if isinstance(number := numbers.get(port["targetPort"], port["targetPort"]), int)
    ]
    subset: Values = {}
    members = []
    for pod in chosen if ports or not spec["ports"] else ():
        ready, address = pods.is_ready(pod), pod["status"]["podIP"]
        target = {
            "nodeName": pod["spec"]["nodeName"],
            "targetRef": reference(pod, "kind", "namespace", "name", "uid"),
        }
        subset.setdefault("addresses" if ready else "notReadyAddresses", []).append({"ip": address, **target})
        conditions = {"ready": ready, "serving": ready, "terminating": False}
        members.append({"addresses": [address], "conditions": conditions, **target})
    subsets = {"subsets": [subset | {"ports": ports}]} if subset else {}
    store.add("Endpoints", {"metadata": metadata, **subsets}, created(service))
    for start in range(0, len(members) or 1, 100):
        name = f"{metadata['name']}-{suffix(5, metadata, start)}"
        labels = metadata.get("labels", {}) | {"kubernetes.io/service-name": metadata["name"]}
        own = metadata | {"name": name, "labels": labels, "ownerReferences": owned_by(service)}
        content = {"addressType": "IPv4", "endpoints": members[start : start + 100], "ports": ports}
        store.add("EndpointSlice", {"metadata": own, **content}, created(service))


def budget(store: Store, found: Values) -> None:
    spec, chosen = found["spec"], _pods_of(store, found, found["spec"]["selector"])
    healthy = sum(map(pods.is_ready, chosen))
    needed = share(spec.get("minAvailable", 0), len(chosen), up=True)
    if "maxUnavailable" in spec:
        needed = max(0, len(chosen) - share(spec["maxUnavailable"], len(chosen), up=True))
    allowed = max(0, healthy - needed)
    condition = {
        "type": "DisruptionAllowed",
        "status": str(bool(allowed)),
        "lastTransitionTime": stamp(created(found)),
        "reason": "SufficientPods" if allowed else "InsufficientPods",
        "message": "",
    }
    status = {
        "disruptionsAllowed": allowed,
        "currentHealthy": healthy,
        "desiredHealthy": needed,
        "expectedPods": len(chosen),
        "conditions": [condition],
    }
    found["status"] = patched(status, found.get("status", {}))


def claims(store: Store, workload: Values) -> None:
    name, namespace = workload["metadata"]["name"], workload["metadata"]["namespace"]
    for template in workload["spec"].get("volumeClaimTemplates", []):
        for number in range(workload["status"]["replicas"]):
            metadata = {"name": f"{template['metadata']['name']}-{name}-{number}", "namespace": namespace}
            if not store.get("PersistentVolumeClaim", metadata["name"], namespace):
                claim = {"metadata": metadata, "spec": template["spec"]}
                store.add("PersistentVolumeClaim", claim, created(workload))


def volume(store: Store, claim: Values) -> None:
    """Binds a claim that states no status."""
    if "status" in claim:
        return
    spec = claim["spec"] = {
        "volumeName": f"pvc-{claim['metadata']['uid']}",
        "volumeMode": "Filesystem",
    } | claim["spec"]
    found = store.get("PersistentVolume", spec["volumeName"])
    if found is None:
        source = {"csi": {"driver": "block.csi.example.net", "volumeHandle": f"vol-{digest(spec)[:17]}"}}
        manifest = {
            "metadata": {"name": spec["volumeName"]},
            "spec": {"capacity": spec["resources"]["requests"], **source},
        }
        found = store.add("PersistentVolume", manifest, created(claim))
    shared = {key: spec[key] for key in ("accessModes", "storageClassName", "volumeMode") if key in spec}
    bound = {
        "claimRef": reference(claim, "kind", "namespace", "name", "uid"),
        "persistentVolumeReclaimPolicy": "Delete",
    }
    found.update(spec=shared | bound | found["spec"], status={"phase": "Bound"})
    claim["status"] = {
        "phase": "Bound",
        "accessModes": spec["accessModes"],
        "capacity": found["spec"]["capacity"],
    }


def new_style(event: Values) -> Values:
    return {_EVENT_FIELDS.get(key, key): it for key, it in event.items()} | {"apiVersion": "events.k8s.io/v1"}


def metrics(store: Store, kind: str, given: dict[str, Usage]) -> list[Values]:
    """A node uses what its pods do and a little more, unless `given` has its name."""

    def usage(cpu: float, memory: float) -> Values:
        return {"cpu": f"{round(cpu * 1e9)}n", "memory": f"{round(memory / 1024)}Ki"}

    def measured(found: Values, **content: Any) -> Values:
        metadata = reference(found, "name", "namespace", "labels") | {"creationTimestamp": stamp(store.now)}
        head = {"kind": kind, "apiVersion": kinds.METRICS, "metadata": metadata}
        return head | {"timestamp": stamp(store.now), "window": "15s", **content}

    running = [
        (pod, store.usage[uid]) for pod in store.all("Pod") if (uid := pod["metadata"]["uid"]) in store.usage
    ]
    if kind == "PodMetrics":
        return [
            measured(pod, containers=[{"name": name, "usage": usage(*used)} for name, used in own.items()])
            for pod, own in running
        ]
    found = []
    for node in store.all("Node"):
        name = node["metadata"]["name"]
        parts = [used for pod, own in running if pod["spec"]["nodeName"] == name for used in own.values()]
        parts.append((0.05 + chance(40, name) / 1000, (600 + chance(150, name)) * 2**20))
        if name in given:
            parts = [(quantity(given[name].cpu), quantity(given[name].memory))]
        found.append(measured(node, usage=usage(*map(sum, zip(*parts, strict=True)))))
    return found
