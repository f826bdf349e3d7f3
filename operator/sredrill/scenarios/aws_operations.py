"""The AWS calls that a scenario may make: those whose effect can be saved first, and undone."""

import json
import re
from typing import Any

from sredrill.api.fault import AwsCall
from sredrill.errors import unknown

# Each with its required parameters, then its optional ones. The first names the resource.
OPERATIONS: dict[tuple[str, str], tuple[str, str]] = {
    ("sqs", "SetQueueAttributes"): ("QueueUrl Attributes", ""),
    ("sqs", "DeleteQueue"): ("QueueUrl", ""),
    ("secretsmanager", "PutSecretValue"): ("SecretId SecretString", "VersionStages"),
    ("secretsmanager", "UpdateSecretVersionStage"): ("SecretId VersionStage", "MoveToVersionId"),
    ("secretsmanager", "DeleteSecret"): ("SecretId", "RecoveryWindowInDays"),
    ("s3", "PutBucketPolicy"): ("Bucket Policy", ""),
    ("s3", "DeleteBucket"): ("Bucket", ""),
    ("s3", "PutObject"): ("Bucket Key Body", "ContentType StorageClass"),
    ("s3", "DeleteObject"): ("Bucket Key", ""),
}
QUEUE_ATTRIBUTES = (
    *("DelaySeconds", "VisibilityTimeout", "MaximumMessageSize", "MessageRetentionPeriod"),
    *("ReceiveMessageWaitTimeSeconds", "RedrivePolicy", "Policy"),
)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_about_objects(policy: Any) -> bool:
    try:
        statements = _listed((json.loads(policy) if isinstance(policy, str) else policy)["Statement"])
        return all(
            re.fullmatch(r"s3:\w+Object\w*", action)
            for each in statements
            for action in _listed(each["Action"])
        )
    except (ValueError, LookupError, TypeError):
        return False


def objection(call: AwsCall) -> tuple[tuple[str, ...], str] | None:
    """What is wrong with a call, and in which of its fields."""
    if (call.service, call.operation) not in OPERATIONS:
        known = ", ".join(operation for service, operation in OPERATIONS if service == call.service)
        return ("operation",), f"{call.operation} cannot be undone here. For {call.service}, use {known}."
    required, optional = (names.split() for names in OPERATIONS[call.service, call.operation])
    for name in call.parameters:
        if name not in required + optional:
            return ("parameters", name), unknown("supported parameter", name, required + optional)
    if missing := [name for name in required if name not in call.parameters]:
        return ("parameters",), f"{call.operation} needs {', '.join(missing)}."
    if not isinstance(call.parameters[required[0]], str):
        return ("parameters", required[0]), "This must be the resource's name."
    if call.operation == "PutBucketPolicy" and not _is_about_objects(call.parameters["Policy"]):
        return ("parameters", "Policy"), (
            "Give a policy whose statements name only actions on objects, such as s3:PutObject. "
            "A wider one could forbid its own removal."
        )
    attributes = call.parameters.get("Attributes", {})
    if not isinstance(attributes, dict):
        return ("parameters", "Attributes"), "This must be a mapping."
    for name in attributes:
        if name not in QUEUE_ATTRIBUTES:
            return ("parameters", "Attributes", name), unknown("supported attribute", name, QUEUE_ATTRIBUTES)
    return None
