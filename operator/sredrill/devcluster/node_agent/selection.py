"""Chooses an experiment's targets."""

import random

from sredrill.devcluster.node_agent.api import Api, key_of
from sredrill.infra.kube import Object
from sredrill.scenarios.chaos import selects
from sredrill.scenarios.chaos_specs import ContainerSpec, PodChaos, Selection, Spec


async def choose(api: Api, spec: Spec, namespace: str) -> list[Object]:
    """New records; none at all if either the selector or the target's matches nothing."""
    records = []
    for selector_key, selection in spec.selections.items():
        pods = await _matching(api, selection, namespace)
        ids = [
            each for pod in random.sample(pods, _how_many(selection, len(pods))) for each in _ids(spec, pod)
        ]
        if not ids:
            return []
        fresh = {"phase": "Not Injected", "injectedCount": 0, "recoveredCount": 0}
        records += [{"id": each, "selectorKey": selector_key, **fresh} for each in ids]
    return records


async def _matching(api: Api, selection: Selection, default_namespace: str) -> list[Object]:
    selector, pods = selection.selector, []
    fields = "" if selector.pods else ",".join(map("=".join, selector.field_selectors.items()))
    for name in selector.pods or selector.namespaces or [default_namespace]:
        namespace = await api.get("Namespace", f"/{name}")
        if (
            namespace
            and namespace["metadata"].get("annotations", {}).get("chaos-mesh.org/inject") == "enabled"
        ):
            pods += (await api.request("GET", "Pod", name, fieldSelector=fields))["items"]
    if not selector.pods and (selector.nodes or selector.node_selectors):
        nodes = set(selector.nodes)
        if labels := ",".join(map("=".join, selector.node_selectors.items())):
            labelled = await api.request("GET", "Node", labelSelector=labels)
            nodes |= {node["metadata"]["name"] for node in labelled["items"]}
        pods = [pod for pod in pods if pod["spec"].get("nodeName") in nodes]
    return [pod for pod in pods if selects(selector, pod)]


def _how_many(selection: Selection, matching: int) -> int:
    match selection.mode:
        case "all":
            return matching
        case "one":
            return min(1, matching)
        case "fixed":
            return min(int(selection.value), matching)
        case "fixed-percent":
            return matching * int(selection.value) // 100
        case "random-max-percent":
            return matching * random.randint(0, int(selection.value)) // 100


def _ids(spec: Spec, pod: Object) -> list[str]:
    if not isinstance(spec, ContainerSpec) or (
        isinstance(spec, PodChaos) and spec.action != "container-kill"
    ):
        return [key_of(pod)]
    names = [container["name"] for container in pod["spec"]["containers"]]
    return [f"{key_of(pod)}/{name}" for name in names if name in (spec.container_names or names[:1])]
