"""What a namespace is configured to be, as digests, to tell whether it was put back as it was."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from sredrill.infra.kube import Kube, Object, find_all

State = dict[str, str]
"""By `Kind/name`."""

_KINDS = (
    "Deployment StatefulSet DaemonSet CronJob Service Ingress ConfigMap NetworkPolicy ResourceQuota "
    "LimitRange PodDisruptionBudget HorizontalPodAutoscaler"
)


def digests(objects: Sequence[Object]) -> State:
    scaled = [each["spec"]["scaleTargetRef"] for each in objects if each["kind"] == "HorizontalPodAutoscaler"]
    autoscaled = {f"{target['kind']}/{target['name']}" for target in scaled}
    state = {}
    for found in objects:
        if found.get("type") == "helm.sh/release.v1":
            continue
        key = f"{found['kind']}/{found['metadata']['name']}"
        # The cluster chooses these.
        skipped = ("clusterIP", "clusterIPs", *(["replicas"] if key in autoscaled else []))
        spec = {field: value for field, value in found.get("spec", {}).items() if field not in skipped}
        content = json.dumps([spec, found.get("data"), found.get("binaryData")], sort_keys=True)
        state[key] = hashlib.sha256(content.encode()).hexdigest()[:32]
    return state


async def read(kube: Kube, namespace: str, *, secrets: bool) -> State:
    kinds = [*_KINDS.split(), *(["Secret"] if secrets else [])]
    return digests(await find_all(kube, kinds, namespace))


def differences(before: Mapping[str, str], after: Mapping[str, str], may_change: Sequence[str]) -> list[str]:
    return [
        f"{key} {'is new' if key not in before else 'is gone' if key not in after else 'has changed'}"
        for key in sorted({*before, *after})
        if before.get(key) != after.get(key) and not any(fnmatchcase(key, each) for each in may_change)
    ]
