"""Minimal definitions of the Chaos Mesh kinds that the agent serves. It checks their specs itself."""

from sredrill.devcluster.node_agent.api import CHAOS, Api
from sredrill.infra.kube import Object
from sredrill.infra.waiting import until

_KINDS = ("PodChaos", "NetworkChaos", "StressChaos", "PodNetworkChaos")


def _definition(kind: str) -> Object:
    group, version = CHAOS.split("/")
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    # CEL sees an object's unknown fields only when it compares the whole object.
    frozen = anything | {
        "properties": {"mode": {"type": "string"}},
        "x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "Cannot update chaos spec"}],
    }
    per_pod = kind == "PodNetworkChaos"
    properties = {"spec": anything if per_pod else frozen, "status": anything}
    served = {
        "name": version,
        "served": True,
        "storage": True,
        "subresources": {"status": {}} if per_pod else {},
        "schema": {"openAPIV3Schema": {"type": "object", "required": ["spec"], "properties": properties}},
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": kind.lower()},
            "versions": [served],
        },
    }


async def install(api: Api) -> None:
    async def installed() -> bool:
        for body in map(_definition, _KINDS):
            await api.request("APPLY", body["kind"], f"/{body['metadata']['name']}", body, force="true")
        for kind in _KINDS:
            await api.request("GET", kind, limit="1")
        return True

    await until("the API server to serve the chaos kinds", installed, seconds=120)
