"""The columns of `kubectl get`, as Kubernetes 1.34 prints them."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from sredrill.api.base import Values
from sredrill.api.snapshot import Kind
from sredrill.scenarios.made_up import cells
from sredrill.scenarios.made_up.cells import NONE, first, look_up

Row = Callable[[Values, datetime], list[Any]]
_Columns = dict[str, Row]
"""By their names, with commas between. A name that begins with + is shown only with -o wide."""


def _at(path: str, otherwise: Any = "", form: Callable[[Any], Any] = lambda value: value) -> Row:
    def row(found: Values, _: datetime) -> list[Any]:
        value = first(found, path)
        return [otherwise if value is None else form(value)]

    return row


def _each(path: str, form: Callable[[list[Any]], Any] = ",".join) -> Row:
    return lambda found, _: [form(look_up(found, path))]


def _since(path: str, otherwise: str | None = "<unknown>") -> Row:
    return lambda found, now: [cells.age(first(found, path), now, otherwise)]


def _template(path: str = ".spec") -> _Columns:
    return {
        "+Containers": _each(f"{path}.template.spec.containers[*].name"),
        "+Images": _each(f"{path}.template.spec.containers[*].image"),
        "+Selector": _at(f"{path}.selector", NONE, cells.selector),
    }


def _ready(found: Values, _: datetime) -> list[Any]:
    return [f"{first(found, '.status.readyReplicas', 0)}/{found['spec']['replicas']}"]


def _class_name(found: Values, _: datetime) -> list[Any]:
    default = first(found, r".metadata.annotations.storageclass\.kubernetes\.io/is-default-class") == "true"
    return [found["metadata"]["name"] + (" (default)" if default else "")]


def _accounts(subjects: list[Values]) -> str:
    return ", ".join(f"{each['namespace']}/{each['name']}" for each in subjects)


_NAME: _Columns = {"Name": _at(".metadata.name")}
_AGE: _Columns = {"Age": _since(".metadata.creationTimestamp")}
_CREATED: _Columns = {"Created At": _at(".metadata.creationTimestamp")}
_REPLICAS: _Columns = {
    "Desired": _at(".spec.replicas", 0),
    "Current": _at(".status.replicas", 0),
    "Ready": _at(".status.readyReplicas", 0),
    **_AGE,
    **_template(),
}
_BINDING: _Columns = {
    "Role": _at(".roleRef", form=lambda role: f"{role['kind']}/{role['name']}"),
    **_AGE,
    "+Users": _each('.subjects[?(@.kind=="User")].name', ", ".join),
    "+Groups": _each('.subjects[?(@.kind=="Group")].name', ", ".join),
    "+ServiceAccounts": _each('.subjects[?(@.kind=="ServiceAccount")]', _accounts),
}
_WEBHOOKS: _Columns = {"Webhooks": _each(".webhooks[*]", len), **_AGE}
_STORAGE: _Columns = {
    "StorageClass": _at(".spec.storageClassName"),
    "VolumeAttributesClass": _at(".spec.volumeAttributesClassName", "<unset>"),
}
_MODE: _Columns = {"+VolumeMode": _at(".spec.volumeMode", "<unset>")}
_EVENT = "Last Seen,Type,Reason,Object,+Subobject,+Source,Message,+First Seen,+Count,+Name"

_TABLES: dict[str, _Columns] = {
    "Pod": {
        "Ready,Status,Restarts": cells.pod,
        **_AGE,
        "+IP": _at(".status.podIP", NONE),
        "+Node": _at(".spec.nodeName", NONE),
        "+Nominated Node": _at(".status.nominatedNodeName", NONE),
        "+Readiness Gates": _at(".spec.readinessGates", NONE, lambda gates: f"{len(gates)}/{len(gates)}"),
    },
    "Node": {
        "Status,Roles": cells.node,
        **_AGE,
        "Version": _at(".status.nodeInfo.kubeletVersion"),
        "+Internal-IP": _at('.status.addresses[?(@.type=="InternalIP")].address', NONE),
        "+External-IP": _at('.status.addresses[?(@.type=="ExternalIP")].address', NONE),
        "+OS-Image": _at(".status.nodeInfo.osImage"),
        "+Kernel-Version": _at(".status.nodeInfo.kernelVersion"),
        "+Container-Runtime": _at(".status.nodeInfo.containerRuntimeVersion"),
    },
    "Service": {
        "Type": _at(".spec.type"),
        "Cluster-IP": _at(".spec.clusterIP", NONE),
        "External-IP,Port(s)": cells.service,
        **_AGE,
        "+Selector": _at(".spec.selector", NONE, cells.labels),
    },
    "Endpoints": {"Endpoints": cells.endpoints, **_AGE},
    "EndpointSlice": {
        "AddressType": _at(".addressType"),
        "Ports": _each(".ports[*].port", lambda ports: cells.few(ports, "<unset>")),
        "Endpoints": _each(".endpoints[*].addresses[*]", lambda listed: cells.few(listed, "<unset>")),
        **_AGE,
    },
    "Namespace": {"Status": _at(".status.phase"), **_AGE},
    "ConfigMap": {"Data": _at(".data", 0, len), **_AGE},
    "ServiceAccount": {"Secrets": _at(".secrets", 0, len), **_AGE},
    "ResourceQuota": {"Request,Limit": cells.quota, **_AGE},
    "PersistentVolumeClaim": {
        "Status": _at(".status.phase"),
        "Volume": _at(".spec.volumeName"),
        "Capacity": _at(".status.capacity.storage"),
        "Access Modes": _at(".status.accessModes", form=cells.modes),
        **_STORAGE,
        **_AGE,
        **_MODE,
    },
    "PersistentVolume": {
        "Capacity": _at(".spec.capacity.storage"),
        "Access Modes": _at(".spec.accessModes", form=cells.modes),
        "Reclaim Policy": _at(".spec.persistentVolumeReclaimPolicy", "Retain"),
        "Status": _at(".status.phase", "Available"),
        "Claim": _each(".spec.claimRef", _accounts),
        **_STORAGE,
        "Reason": _at(".status.reason"),
        **_AGE,
        **_MODE,
    },
    "Deployment": {
        "Ready": _ready,
        "Up-to-date": _at(".status.updatedReplicas", 0),
        "Available": _at(".status.availableReplicas", 0),
        **_AGE,
        **_template(),
    },
    "ReplicaSet": _REPLICAS,
    "ReplicationController": _REPLICAS | {"+Selector": _at(".spec.selector", NONE, cells.labels)},
    "StatefulSet": {"Ready": _ready, **_AGE, **dict(list(_template().items())[:2])},
    "DaemonSet": {
        "Desired": _at(".status.desiredNumberScheduled", 0),
        "Current": _at(".status.currentNumberScheduled", 0),
        "Ready": _at(".status.numberReady", 0),
        "Up-to-date": _at(".status.updatedNumberScheduled", 0),
        "Available": _at(".status.numberAvailable", 0),
        "Node Selector": _at(".spec.template.spec.nodeSelector", NONE, cells.labels),
        **_AGE,
        **_template(),
    },
    "ControllerRevision": {
        "Controller": _at(
            ".metadata.ownerReferences[0]", NONE, lambda it: f"{it['kind'].lower()}.apps/{it['name']}"
        ),
        "Revision": _at(".revision"),
        **_AGE,
    },
    "Job": {"Status,Completions,Duration": cells.job, **_AGE, **_template()},
    "CronJob": {
        "Schedule": _at(".spec.schedule"),
        "Timezone": _at(".spec.timeZone", NONE),
        "Suspend": _at(".spec.suspend", "<unset>", str),
        "Active": _at(".status.active", 0, len),
        "Last Schedule": _since(".status.lastScheduleTime", NONE),
        **_AGE,
        **_template(".spec.jobTemplate.spec"),
    },
    "HorizontalPodAutoscaler": {
        "Reference,Targets": cells.autoscaler,
        "MinPods": _at(".spec.minReplicas", "<unset>", str),
        "MaxPods": _at(".spec.maxReplicas"),
        "Replicas": _at(".status.currentReplicas", 0),
        **_AGE,
    },
    "PodDisruptionBudget": {
        "Min Available": _at(".spec.minAvailable", "N/A", str),
        "Max Unavailable": _at(".spec.maxUnavailable", "N/A", str),
        "Allowed Disruptions": _at(".status.disruptionsAllowed", 0),
        **_AGE,
    },
    "Ingress": {
        "Class": _at(".spec.ingressClassName", NONE),
        "Hosts": _each(".spec.rules[*].host", lambda hosts: cells.few(hosts, "*")),
        "Address": _each(
            ".status.loadBalancer.ingress[*]",
            lambda all: ",".join(it.get("ip") or it["hostname"] for it in all),
        ),
        "Ports": _at(".spec.tls", "80", lambda _: "80, 443"),
        **_AGE,
    },
    "IngressClass": {
        "Controller": _at(".spec.controller"),
        "Parameters": _at(".spec.parameters.name", NONE),
        **_AGE,
    },
    "NetworkPolicy": {"Pod-Selector": _at(".spec.podSelector", NONE, cells.selector), **_AGE},
    "StorageClass": {
        "Name": _class_name,
        "Provisioner": _at(".provisioner"),
        "ReclaimPolicy": _at(".reclaimPolicy"),
        "VolumeBindingMode": _at(".volumeBindingMode"),
        "AllowVolumeExpansion": _at(".allowVolumeExpansion", False),
        **_AGE,
    },
    "VolumeAttachment": {
        "Attacher": _at(".spec.attacher"),
        "PV": _at(".spec.source.persistentVolumeName"),
        "Node": _at(".spec.nodeName"),
        "Attached": _at(".status.attached", False),
        **_AGE,
    },
    "PriorityClass": {
        "Value": _at(".value"),
        "Global-Default": _at(".globalDefault", False),
        **_AGE,
        "PreemptionPolicy": _at(".preemptionPolicy", "PreemptLowerPriority"),
    },
    "Lease": {"Holder": _at(".spec.holderIdentity"), **_AGE},
    "RoleBinding": _BINDING,
    "ClusterRoleBinding": _BINDING,
    "MutatingWebhookConfiguration": _WEBHOOKS,
    "ValidatingWebhookConfiguration": _WEBHOOKS,
    "NodeMetrics": {"cpu": _at(".usage.cpu"), "memory": _at(".usage.memory"), "Window": _at(".window")},
    "PodMetrics": {
        "cpu": _each(".containers[*].usage.cpu", lambda all: f"{sum(int(it[:-1]) for it in all)}n"),
        "memory": _each(".containers[*].usage.memory", lambda all: f"{sum(int(it[:-2]) for it in all)}Ki"),
        "Window": _at(".window"),
    },
}


def _custom(definition: Values) -> _Columns:
    columns: _Columns = {}
    for column in definition["spec"]["versions"][0].get("additionalPrinterColumns", []):
        path, name = column["jsonPath"], column["name"].replace(",", " ")
        look_up({}, path)
        row = _since(path, None) if column["type"] == "date" else _at(path, None)
        columns[("+" if column.get("priority") else "") + name] = row
    return columns or _AGE


def of(kind: Kind, definition: Values | None = None) -> tuple[list[Values], Row]:
    """A kind's column definitions, and what makes an object's row."""
    table = _NAME | (_custom(definition) if definition else _TABLES.get(kind.kind, _CREATED))
    if kind.kind == "Event":
        table = {_EVENT: cells.event}
    columns = [
        {
            "name": name.removeprefix("+"),
            "type": "string",
            "format": "name" if name.removeprefix("+") == "Name" else "",
            "description": "",
            "priority": int(name.startswith("+")),
        }
        for names in table
        for name in names.split(",")
    ]
    return columns, lambda found, now: [cell for row in table.values() for cell in row(found, now)]
