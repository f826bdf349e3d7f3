"""The kinds that a made-up cluster has, and those that its definitions add."""

from sredrill.api.base import Values
from sredrill.api.snapshot import Kind

SERVER = {
    "major": "1",
    "minor": "34",
    "gitVersion": "v1.34.3",
    "gitTreeState": "clean",
    "compiler": "gc",
    "platform": "linux/amd64",
}

# Each is Kind/short names. A / in front is cluster scope, and a * behind puts it in `kubectl get all`.
_GROUPS = {
    "v1": "ConfigMap/cm Endpoints/ep Event/ev LimitRange/limits /Namespace/ns /Node/no "
    "PersistentVolumeClaim/pvc /PersistentVolume/pv Pod/po* ReplicationController/rc* ResourceQuota/quota "
    "Secret ServiceAccount/sa Service/svc*",
    "apps/v1": "ControllerRevision DaemonSet/ds* Deployment/deploy* ReplicaSet/rs* StatefulSet/sts*",
    "events.k8s.io/v1": "Event/ev",
    "authentication.k8s.io/v1": "/SelfSubjectReview",
    "authorization.k8s.io/v1": "/SelfSubjectAccessReview /SelfSubjectRulesReview",
    "autoscaling/v2": "HorizontalPodAutoscaler/hpa*",
    "batch/v1": "CronJob/cj* Job*",
    "networking.k8s.io/v1": "/IngressClass Ingress/ing NetworkPolicy/netpol",
    "policy/v1": "PodDisruptionBudget/pdb",
    "rbac.authorization.k8s.io/v1": "/ClusterRoleBinding /ClusterRole RoleBinding Role",
    "storage.k8s.io/v1": "/StorageClass/sc /VolumeAttachment",
    "admissionregistration.k8s.io/v1": "/MutatingWebhookConfiguration /ValidatingWebhookConfiguration",
    "apiextensions.k8s.io/v1": "/CustomResourceDefinition/crd/crds",
    "scheduling.k8s.io/v1": "/PriorityClass/pc",
    "coordination.k8s.io/v1": "Lease",
    "discovery.k8s.io/v1": "EndpointSlice",
}


def _kind(api_version: str, word: str) -> Kind:
    name, *short_names = word.strip("/*").split("/")
    plural = name.lower().replace("policy", "policie") + ("es" if name.endswith("ss") else "s")
    kind = Kind(
        api_version=api_version,
        kind=name,
        plural="endpoints" if name == "Endpoints" else plural,
        namespaced=not word.startswith("/"),
        short_names=short_names,
        categories=["all"] if word.endswith("*") else [],
    )
    return kind.model_copy(update={"verbs": ["create"]}) if name.endswith("Review") else kind


BUILT_IN = [_kind(version, word) for version, words in _GROUPS.items() for word in words.split()]
VERSIONS = {kind.kind: kind.api_version for kind in reversed(BUILT_IN)}
METRICS = "metrics.k8s.io/v1beta1"
METRIC_KINDS = [
    Kind(api_version=METRICS, kind="NodeMetrics", plural="nodes", namespaced=False, verbs=["get", "list"]),
    Kind(api_version=METRICS, kind="PodMetrics", plural="pods", verbs=["get", "list"]),
]


def defined_by(definition: Values, known: list[Kind]) -> Kind:
    spec, names = definition["spec"], definition["spec"]["names"]
    if len(spec["versions"]) != 1:
        raise ValueError("give the definition exactly one version")
    kind = Kind(
        api_version=f"{spec['group']}/{spec['versions'][0]['name']}",
        kind=names["kind"],
        plural=names["plural"],
        namespaced=spec["scope"] == "Namespaced",
        short_names=names.get("shortNames", []),
        categories=names.get("categories", []),
    )
    if not kind.is_custom or any(kind.kind == other.kind for other in known):
        raise ValueError("give it a kind that is not taken, and a group such as example.com")
    if definition["metadata"]["name"] != kind.qualified:
        raise ValueError(f"this definition must be named {kind.qualified}")
    return kind
