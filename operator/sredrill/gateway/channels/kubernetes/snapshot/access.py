"""What may be read of a snapshot, and what `kubectl auth` says of it."""

import json
from dataclasses import replace

from sredrill.api.base import Values
from sredrill.api.snapshot import LOGS, ClusterSnapshot, Kind, Unreadable
from sredrill.gateway.channels.kubernetes import reviews
from sredrill.gateway.channels.kubernetes.policy import Action
from sredrill.gateway.exchange import Call

READS = ("get", "list", "watch")


def objection(cluster: ClusterSnapshot, kind: Kind | None, action: Action) -> str | None:
    """Why the action is forbidden. It never depends on which objects exist."""
    subresources = ("", "status", "scale", "log") if action.plural == "pods" else ("", "status", "scale")
    forbidden = f"{action.qualified} is forbidden: "
    if action.subresource.partition("/")[0] in ("exec", "attach", "portforward", "proxy"):
        return forbidden + "exec, attach, port-forward and proxy are not allowed"
    if action.verb not in READS:
        return forbidden + "your access is read-only"
    if action.plural == "secrets":
        return forbidden + "you cannot read Secrets"
    if kind is None or action.subresource not in subresources:
        return forbidden + "you cannot read this kind of resource"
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


def _namespace(body: bytes) -> str:
    """A rules review has it in its spec, an access review in the spec's resourceAttributes."""
    try:
        if not body.startswith(b"k8s\0"):
            spec = json.loads(body)["spec"]
            return str(spec.get("resourceAttributes", spec).get("namespace", ""))
        envelope = reviews._fields(body[4:])
        first = reviews._fields(reviews._fields(envelope[2])[2]).get(1, b"")
        return (first if b"RulesReview" in envelope[1] else reviews._fields(first).get(1, b"")).decode()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""


def review(cluster: ClusterSnapshot, call: Call) -> Values:
    found: Values = reviews.answer(call).json()
    namespace = _namespace(call.body)

    def allowed(action: Action) -> bool:
        kinds = [kind for kind in cluster.kinds if (kind.group, kind.plural) == (action.group, action.plural)]
        return objection(cluster, kinds[0] if kinds else None, action) is None

    if found["kind"] == "SelfSubjectAccessReview":
        found["status"] = {"allowed": allowed(replace(reviews._asked(call.body), namespace=namespace))}
    elif found["kind"] == "SelfSubjectRulesReview":
        read = Action("get", namespace=namespace or cluster.namespace)
        actions = [replace(read, group=kind.group, plural=kind.plural) for kind in cluster.kinds]
        found["status"]["resourceRules"] = [
            {
                "verbs": READS,
                "apiGroups": [each.group],
                "resources": [LOGS if each.subresource else each.plural],
            }
            for each in dict.fromkeys([*actions, replace(read, plural="pods", subresource="log")])
            if allowed(each)
        ]
    return found
