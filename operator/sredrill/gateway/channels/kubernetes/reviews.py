"""`kubectl auth`: answered from the policy, since the API server would name the real account."""

import json

from sredrill.api.base import Values
from sredrill.gateway.channels.kubernetes import policy
from sredrill.gateway.channels.kubernetes.policy import VERBS, WRITABLE, WRITE_VERBS, Action
from sredrill.gateway.exchange import Call, Refusal, Reply, json_reply

KINDS = {
    "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews": "SelfSubjectAccessReview",
    "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews": "SelfSubjectRulesReview",
    "/apis/authentication.k8s.io/v1/selfsubjectreviews": "SelfSubjectReview",
}
_PROTOBUF = b"k8s\0"
_ATTRIBUTES = {2: "verb", 3: "group", 5: "resource", 6: "subresource"}


def answer(call: Call, writable: bool = False) -> Reply:
    kind = KINDS[call.path]
    status: Values = {"userInfo": {"username": "oncall", "groups": ["system:authenticated"]}}
    if kind == "SelfSubjectAccessReview":
        status = {"allowed": policy.objection(asked(call.body), writable) is None}
    elif kind == "SelfSubjectRulesReview":
        names = [(each.group, each.plural) for each in policy.RESOURCES] + [("", "pods/log")]
        rules = [rule(VERBS, group, name) for group, name in names]
        rules += [rule(WRITE_VERBS, group, *plurals) for group, plurals in WRITABLE.items() if writable]
        status = {"resourceRules": rules, "nonResourceRules": [], "incomplete": False}
    version = "/".join(call.path.split("/")[2:4])
    return json_reply(
        {"kind": kind, "apiVersion": version, "metadata": {}, "spec": {}, "status": status}, 201
    )


def rule(verbs: tuple[str, ...], group: str, *resources: str) -> Values:
    return {"verbs": verbs, "apiGroups": [group], "resources": resources}


def asked(body: bytes) -> Action:
    try:
        if body.startswith(_PROTOBUF):
            # The envelope's object, its spec, the spec's resourceAttributes.
            fields = _fields(_fields(_fields(_fields(body[len(_PROTOBUF) :])[2])[2]).get(1, b""))
            given = {name: fields.get(number, b"").decode() for number, name in _ATTRIBUTES.items()}
        else:
            attributes = json.loads(body)["spec"].get("resourceAttributes") or {}
            given = {name: str(attributes.get(name, "")) for name in _ATTRIBUTES.values()}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Refusal(400, "the review cannot be decoded") from None
    return Action(given["verb"], given["group"], plural=given["resource"], subresource=given["subresource"])


def namespace_in(body: bytes) -> str:
    """A rules review has it in its spec, an access review in the spec's resourceAttributes."""
    try:
        if not body.startswith(_PROTOBUF):
            spec = json.loads(body)["spec"]
            return str(spec.get("resourceAttributes", spec).get("namespace", ""))
        envelope = _fields(body[len(_PROTOBUF) :])
        first = _fields(_fields(envelope[2])[2]).get(1, b"")
        return (first if b"RulesReview" in envelope[1] else _fields(first).get(1, b"")).decode()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""


def _fields(message: bytes) -> dict[int, bytes]:
    """The strings and messages in a protobuf message, which is how kubectl sends reviews."""
    fields, position = {}, 0
    while position < len(message):
        tag, position = _varint(message, position)
        number, position = _varint(message, position)
        if tag & 7 == 2:
            fields[tag >> 3] = message[position : position + number]
            position += number
    return fields


def _varint(message: bytes, position: int) -> tuple[int, int]:
    value = 0
    for index in range(10):
        value |= (message[position + index] & 127) << (7 * index)
        if message[position + index] < 128:
            return value, position + index + 1
    raise ValueError("endless varint")
