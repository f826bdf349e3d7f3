"""What an object may not become. Each rule closes a way out of the sandbox, or a way to outlast it.

They judge the object that the API server would store, so the form of a request makes no difference.
"""

from collections.abc import Iterator
from typing import Any

from sredrill.api.base import Values
from sredrill.api.change import DEFAULT_LIMITS, EGRESS_POLICY, QUOTA, WriteAccess

ISOLATION = {("networkpolicies", EGRESS_POLICY), ("resourcequotas", QUOTA), ("limitranges", DEFAULT_LIMITS)}

_VOLUMES = {"name", "configMap", "secret", "emptyDir", "downwardAPI", "projected", "persistentVolumeClaim"}
GRACE_SECONDS = 120
_SCRAPE = "prometheus.io/"


def objection(access: WriteAccess, before: Values | None, after: Values) -> str | None:
    """What was so already may stay, or a scenario's own objects could not be repaired."""
    old = before or {}
    known = set(_breaches(access, old)) if before else set()
    if new := [breach for breach in _breaches(access, after) if breach not in known]:
        return new[0]
    if _scraping(old).get(f"{_SCRAPE}scrape") == "true" and _scraping(after) != _scraping(old):
        return f"monitoring must stay on, so the {_SCRAPE} annotations must stay as they are"
    return None


def template_of(found: Values) -> Values:
    """The pod, or the template of a workload's pods. Empty for any other object."""
    spec = found.get("spec", {})
    template: Values = spec.get("jobTemplate", {}).get("spec", spec).get("template", {})
    return found if found.get("kind") == "Pod" else template


def containers_of(found: Values) -> list[Values]:
    pod = template_of(found).get("spec", {})
    return [*pod.get("containers", []), *pod.get("initContainers", [])]


def leads_out(policy: Values) -> bool:
    """Whether a NetworkPolicy allows egress beyond its namespace. Policies add up, so it would hold."""
    return any(
        not rule.get("to") or any(peer.keys() != {"podSelector"} for peer in rule["to"])
        for rule in policy["spec"].get("egress", [])
    )


def _scraping(found: Values) -> dict[str, str]:
    annotations = template_of(found).get("metadata", {}).get("annotations", {})
    return {key: value for key, value in annotations.items() if key.startswith(_SCRAPE)}


def _breaches(access: WriteAccess, found: Values) -> Iterator[str]:
    kind, spec = found["kind"], found.get("spec", {})
    for part in (found, spec.get("jobTemplate", {}), template_of(found)):
        metadata = part.get("metadata", {})
        for finalizer in metadata.get("finalizers", []):
            yield f"you cannot add the finalizer {finalizer}"
        for key, value in metadata.get("annotations", {}).items():
            if "cni." in key:
                yield f"you cannot set {key} to {value}"
    if kind == "Service":
        if spec["type"] in ("NodePort", "LoadBalancer"):
            yield f"a Service cannot be of type {spec['type']}"
        for address in spec.get("externalIPs", []):
            yield f"a Service cannot have the external IP {address}"
        if spec["type"] == "ExternalName" and spec["externalName"] not in access.external_names:
            yield f"{spec['externalName']} is not an approved external name"
    if kind == "NetworkPolicy" and leads_out(found):
        yield "a policy may allow egress only to pods of this namespace, by podSelector"
    if kind == "Secret":
        if found["type"] != "Opaque":
            yield "a new Secret must be of type Opaque"
        if found["metadata"].get("labels", {}).get("owner") == "helm":
            yield "the label owner=helm is reserved"
    for claim in spec.get("volumeClaimTemplates", []):
        yield f"you cannot add the volume claim {claim['metadata'].get('name')}"
    yield from _pod_breaches(template_of(found).get("spec", {}))
    for container in containers_of(found):
        if container.get("image") not in access.images:
            yield f"image {container.get('image')} is not approved here. Use {', '.join(access.images)}"
        if container.get("securityContext", {}).get("privileged"):
            yield f"container {container['name']} cannot be privileged"
        # The kubelet makes these calls, from the node, where no policy applies.
        hooks = [value for key, value in container.items() if key.endswith("Probe")]
        for hook in (*hooks, *container.get("lifecycle", {}).values()):
            if host := _host(hook):
                yield f"a probe or hook cannot name the host {host}"


def _host(hook: Any) -> str:
    handler = (hook.get("httpGet") or hook.get("tcpSocket")) if isinstance(hook, dict) else None
    return str((handler or {}).get("host", ""))


def _pod_breaches(pod: Values) -> Iterator[str]:
    for field in ("hostNetwork", "hostPID", "hostIPC", "automountServiceAccountToken", "resourceClaims"):
        if pod.get(field):
            yield f"a pod cannot have {field}"
    for field in ("priorityClassName", "runtimeClassName"):
        if pod.get(field):
            yield f"a pod cannot have the {field} {pod[field]}"
    if (seconds := pod.get("terminationGracePeriodSeconds", 0)) > GRACE_SECONDS:
        yield f"terminationGracePeriodSeconds may be at most {GRACE_SECONDS}, not {seconds}"
    for volume in pod.get("volumes", []):
        for source in sorted(volume.keys() - _VOLUMES):
            yield f"volume {volume['name']} cannot be of type {source}"
        if any("serviceAccountToken" in each for each in volume.get("projected", {}).get("sources") or []):
            yield f"volume {volume['name']} cannot hold a service-account token"
