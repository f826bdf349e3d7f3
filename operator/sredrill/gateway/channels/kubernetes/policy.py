"""Which parts of the Kubernetes API exist for an agent, and what it may do with them."""

import re
from dataclasses import dataclass

from sredrill.gateway.exchange import Call


@dataclass(frozen=True)
class Resource:
    api_version: str
    plural: str
    aliases: str
    """Its kind in lower case, and its short names."""
    namespaced: bool = True

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def root(self) -> str:
        return f"/apis/{self.api_version}" if self.group else "/api/v1"


RESOURCES = (
    Resource("v1", "configmaps", "configmap cm"),
    Resource("v1", "endpoints", "ep"),
    Resource("v1", "events", "event ev"),
    Resource("v1", "limitranges", "limitrange limits"),
    Resource("v1", "namespaces", "namespace ns", namespaced=False),
    Resource("v1", "nodes", "node no", namespaced=False),
    Resource("v1", "persistentvolumeclaims", "persistentvolumeclaim pvc"),
    Resource("v1", "pods", "pod po"),
    Resource("v1", "replicationcontrollers", "replicationcontroller rc"),
    Resource("v1", "resourcequotas", "resourcequota quota"),
    Resource("v1", "serviceaccounts", "serviceaccount sa"),
    Resource("v1", "services", "service svc"),
    Resource("apps/v1", "controllerrevisions", "controllerrevision"),
    Resource("apps/v1", "daemonsets", "daemonset ds"),
    Resource("apps/v1", "deployments", "deployment deploy"),
    Resource("apps/v1", "replicasets", "replicaset rs"),
    Resource("apps/v1", "statefulsets", "statefulset sts"),
    Resource("autoscaling/v2", "horizontalpodautoscalers", "horizontalpodautoscaler hpa"),
    Resource("batch/v1", "cronjobs", "cronjob cj"),
    Resource("batch/v1", "jobs", "job"),
    Resource("discovery.k8s.io/v1", "endpointslices", "endpointslice"),
    Resource("events.k8s.io/v1", "events", ""),
    Resource("metrics.k8s.io/v1beta1", "nodes", "", namespaced=False),
    Resource("metrics.k8s.io/v1beta1", "pods", ""),
    Resource("networking.k8s.io/v1", "ingresses", "ingress ing"),
    Resource("networking.k8s.io/v1", "networkpolicies", "networkpolicy netpol"),
    Resource("policy/v1", "poddisruptionbudgets", "poddisruptionbudget pdb"),
    Resource("storage.k8s.io/v1", "storageclasses", "storageclass sc", namespaced=False),
)
_READABLE = {(resource.group, resource.plural): resource for resource in RESOURCES}

GROUPS = {resource.group for resource in RESOURCES} | {
    f"{name}.k8s.io"
    for name in ("apiextensions", "authentication", "authorization", "coordination", "rbac.authorization")
}
"""All that discovery shows. They ship with Kubernetes, so they say nothing about this cluster."""

WRITABLE = {
    "": ("configmaps", "limitranges", "pods", "resourcequotas", "secrets", "services"),
    "apps": ("daemonsets", "deployments", "replicasets", "statefulsets"),
    "autoscaling": ("horizontalpodautoscalers",),
    "batch": ("cronjobs", "jobs"),
    "networking.k8s.io": ("networkpolicies",),
    "policy": ("poddisruptionbudgets",),
}
"""By group, as in the ClusterRole sandbox-editor. Endpoints and Ingresses could lead anywhere."""
SECRETS = Resource("v1", "secrets", "secret")
"""They can be written, and never read."""

VERBS = ("get", "list", "watch")
WRITE_VERBS = ("create", "update", "patch", "delete")
_WRITES = {"POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
_PATH = re.compile(
    r"/(?:api|apis/(?P<group>[^/]+))/(?P<version>v[^/]+)(?:/namespaces/(?P<namespace>[^/]+))?"
    r"/(?P<plural>[^/]+)(?:/(?P<name>[^/]+)(?:/(?P<subresource>.+))?)?"
)


@dataclass(frozen=True)
class Action:
    verb: str
    group: str = ""
    version: str = ""
    namespace: str = ""
    plural: str = ""
    name: str = ""
    subresource: str = ""

    @property
    def resource(self) -> Resource | None:
        return _READABLE.get((self.group, self.plural))

    @property
    def qualified(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural

    @property
    def is_exec(self) -> bool:
        return self.subresource.partition("/")[0] in ("exec", "attach", "portforward", "proxy")


def enabled(call: Call, name: str) -> bool:
    """Reads a flag as the API server does."""
    given = [value for key, value in call.params if key == name]
    return bool(given) and given[0].lower() not in ("0", "false")


def action_of(call: Call) -> Action | None:
    """None for a path that names no resource."""
    match = _PATH.fullmatch(call.path.rstrip("/"))
    if not match:
        return None
    reading = "get" if match["name"] else "watch" if enabled(call, "watch") else "list"
    verb = reading if call.method == "GET" else _WRITES.get(call.method, call.method.lower())
    return Action(verb, **match.groupdict(default=""))


def objection(action: Action, writable: bool = False, *, has_kind: bool | None = None) -> str | None:
    """Why the action is forbidden. It never depends on which objects exist.

    A snapshot has kinds of its own, and says whether this is one of them.
    """
    if action.is_exec:
        return "exec, attach, port-forward and proxy are not allowed"
    if action.verb not in VERBS:
        if not writable:
            return "your access is read-only"
        known = action.verb in WRITE_VERBS and action.plural in WRITABLE.get(action.group, ())
        allowed = known and action.subresource in ("", "scale")
        return None if allowed else "you cannot change this kind of resource"
    if action.plural == "secrets":
        return "you cannot read Secrets"
    subresources = ("", "status", "scale", "log") if action.plural == "pods" else ("", "status", "scale")
    readable = action.resource is not None if has_kind is None else has_kind
    if not readable or action.subresource not in subresources:
        return "you cannot read this kind of resource"
    return None
