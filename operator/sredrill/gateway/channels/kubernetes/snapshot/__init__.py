"""A read-only API server for a cluster that stands still. It has nothing to filter."""

from sredrill.api.snapshot import ClusterSnapshot, Kind
from sredrill.gateway.channels.kubernetes import reviews
from sredrill.gateway.channels.kubernetes.discovery import NO_SUCH_PATH, PATH
from sredrill.gateway.channels.kubernetes.policy import VERBS, Action, action_of
from sredrill.gateway.channels.kubernetes.snapshot import access, discovery, logs, objects
from sredrill.gateway.channels.kubernetes.statuses import not_found
from sredrill.gateway.exchange import Call, Refusal, Reply, json_reply


def read(cluster: ClusterSnapshot, call: Call) -> Reply:
    if call.path in reviews.KINDS and call.method == "POST":
        return json_reply(access.review(cluster, call), 201)
    if PATH.fullmatch(call.path) and call.method == "GET":
        return discovery.read(cluster, call)
    action = action_of(call)
    if action is None:
        raise Refusal(403, "forbidden: you cannot use this path")
    kind = _kind(cluster, action)
    if action.verb in VERBS and (kind is None or (action.namespace and not kind.namespaced)):
        return NO_SUCH_PATH
    if kind and kind.refusal and (action.plural, action.verb) == ("leases", "get"):
        return not_found(action)  # `describe node` asks, unbidden.
    if reason := access.objection(cluster, kind, action):
        raise Refusal(403, reason)
    assert kind
    if not action.name:
        return objects.several(cluster, kind, action, call)
    index = objects.find(kind, action.namespace, action.name)
    if index is None:
        return not_found(action)
    if action.subresource == "log":
        return logs.read(cluster, kind.objects[index], call)
    return objects.one(kind, index, action, call)


def _kind(cluster: ClusterSnapshot, action: Action) -> Kind | None:
    wanted = (f"{action.group}/{action.version}".lstrip("/"), action.plural)
    return next((kind for kind in cluster.kinds if (kind.api_version, kind.plural) == wanted), None)
