"""What may be read of a snapshot, and what `kubectl auth` says of it."""

from dataclasses import replace

from sredrill.api.base import Values
from sredrill.api.snapshot import LOGS, ClusterSnapshot, Kind, Unreadable
from sredrill.gateway.channels.kubernetes import policy, reviews
from sredrill.gateway.channels.kubernetes.policy import Action
from sredrill.gateway.exchange import Call


def objection(cluster: ClusterSnapshot, kind: Kind | None, action: Action) -> str | None:
    """Why the action is forbidden. It never depends on which objects exist."""
    if reason := policy.objection(action, has_kind=kind is not None):
        return f"{action.qualified} is forbidden: {reason}"
    assert kind
    if any(_covers(part, kind, action) for part in cluster.unreadable):
        resource = "/".join(filter(None, (action.plural, action.subresource)))
        name = f' "{action.name}"' if action.name else ""
        scope = f'in the namespace "{action.namespace}"' if action.namespace else "at the cluster scope"
        return (
            f'{action.qualified}{name} is forbidden: User "oncall" cannot {action.verb} '
            f'resource "{resource}" in API group "{action.group}" {scope}'
        )
    return kind.refusal


def _covers(part: Unreadable, kind: Kind, action: Action) -> bool:
    """As with RBAC, one closed namespace forbids the list of all namespaces."""
    names = {kind.plural, kind.qualified, *([LOGS] if action.subresource == "log" else [])}
    if part.resources and not names.intersection(part.resources):
        return False
    return not part.namespaces or (kind.namespaced and action.namespace in ("", *part.namespaces))


def review(cluster: ClusterSnapshot, call: Call) -> Values:
    found: Values = reviews.answer(call).json()
    namespace = reviews.namespace_in(call.body)

    def allowed(action: Action) -> bool:
        kinds = [kind for kind in cluster.kinds if (kind.group, kind.plural) == (action.group, action.plural)]
        return objection(cluster, kinds[0] if kinds else None, action) is None

    if found["kind"] == "SelfSubjectAccessReview":
        found["status"] = {"allowed": allowed(replace(reviews.asked(call.body), namespace=namespace))}
    elif found["kind"] == "SelfSubjectRulesReview":
        read = Action("get", namespace=namespace or cluster.namespace)
        actions = [replace(read, group=kind.group, plural=kind.plural) for kind in cluster.kinds]
        found["status"]["resourceRules"] = [
            reviews.rule(policy.VERBS, each.group, LOGS if each.subresource else each.plural)
            for each in dict.fromkeys([*actions, replace(read, plural="pods", subresource="log")])
            if allowed(each)
        ]
    return found
