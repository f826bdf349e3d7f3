"""Which AWS calls an agent may make: on the incident's own resources, and never for a secret's value."""

import re
from dataclasses import dataclass

from sredrill.api.base import Values
from sredrill.gateway.exchange import Call, Params, Refusal

_PAGING = "MaxResults NextToken"
OPERATIONS = {
    # Not ReceiveMessage, which hides messages from their consumer and counts towards dead-lettering.
    "sqs": {
        "ListQueues": f"QueueNamePrefix {_PAGING}",
        "GetQueueUrl": "QueueName",
        "GetQueueAttributes": "QueueUrl AttributeNames",
        "ListQueueTags": "QueueUrl",
        "ListDeadLetterSourceQueues": f"QueueUrl {_PAGING}",
    },
    "secretsmanager": {
        "ListSecrets": "IncludePlannedDeletion Filters SortOrder",
        "DescribeSecret": "SecretId",
        "ListSecretVersionIds": f"SecretId IncludeDeprecated {_PAGING}",
        "GetResourcePolicy": "SecretId",
    },
    "cloudtrail": {"LookupEvents": f"LookupAttributes StartTime EndTime {_PAGING}"},
}
"""The services that speak JSON, with the parameters that are passed on."""

_VALUE = "SecretString SecretBinary ClientRequestToken"
WRITES = {
    "sqs": {
        "CreateQueue": "QueueName Attributes",
        "SetQueueAttributes": "QueueUrl Attributes",
        "PurgeQueue": "QueueUrl",
        "DeleteQueue": "QueueUrl",
        "TagQueue": "QueueUrl Tags",
        "UntagQueue": "QueueUrl TagKeys",
    },
    "secretsmanager": {
        "CreateSecret": f"Name Description {_VALUE}",
        "PutSecretValue": f"SecretId VersionStages {_VALUE}",
        "UpdateSecret": f"SecretId Description {_VALUE}",
        "UpdateSecretVersionStage": "SecretId VersionStage RemoveFromVersionId MoveToVersionId",
        "RestoreSecret": "SecretId",
        "DeleteSecret": "SecretId RecoveryWindowInDays ForceDeleteWithoutRecovery",
        "TagResource": "SecretId Tags",
        "UntagResource": "SecretId TagKeys",
    },
}
SECRET = re.compile(r"secret_?(string|binary|value)", re.IGNORECASE)

_NAMES = {
    "Name": re.compile(r"([\w/+=.@-]+)", re.ASCII),
    "QueueName": re.compile(r"([\w.-]+)", re.ASCII),
    "QueueUrl": re.compile(r"(?:https?://[\w.:-]+/\d{12}/)?([\w.-]+)", re.ASCII),
    "SecretId": re.compile(r"(?:arn:[\w-]+:secretsmanager:[\w-]+:\d{12}:secret:)?([\w/+=.@-]+)", re.ASCII),
}
BUCKET_SETTINGS = (
    "acl cors encryption lifecycle location logging notification object-lock ownershipControls policy "
    "policyStatus publicAccessBlock replication tagging versioning versions"
)
S3_SETTINGS = f"{BUCKET_SETTINGS} versionId retention legal-hold"
_S3_LISTING = (
    "list-type prefix delimiter marker max-keys start-after continuation-token encoding-type fetch-owner "
    "key-marker version-id-marker max-buckets"
)
_S3_READABLE = "s3 listings, objects and bucket settings"
_S3_CHANGEABLE = "s3 objects, and a bucket's policy, lifecycle, versioning and public access"
_READABLE, _CHANGEABLE = (
    "; ".join(f"{service} {', '.join(names)}" for service, names in table.items())
    for table in (OPERATIONS, WRITES)
)


@dataclass(frozen=True)
class JsonCall:
    service: str
    operation: str
    parameters: Values
    name: str = ""
    """Of the resource that it is about."""


def denied(writable: bool = False) -> Refusal:
    """The same for another team's resource and for one that does not exist."""
    message = f"You can read this application's resources, with: {_READABLE}; {_S3_READABLE}."
    if writable:
        message += f" You can change them with: {_CHANGEABLE}; {_S3_CHANGEABLE}."
    return Refusal(403, f"Access denied. {message}")


def without_secrets(parameters: Values) -> Values:
    return {name: "(hidden)" if SECRET.search(name) else value for name, value in parameters.items()}


def json_call(service: str, call: Call, prefix: str, writable: bool = False) -> JsonCall:
    operation = call.headers.get("x-amz-target", "").rpartition(".")[2]
    operations = OPERATIONS.get(service, {}) | (WRITES.get(service, {}) if writable else {})
    if call.method != "POST" or operation not in operations:
        raise denied(writable)
    given = call.document() if call.body else {}
    if given is None:
        raise Refusal(400, "The request's body must be a JSON object.")
    allowed, resource = operations[operation].split(), ""
    for name in _NAMES.keys() & allowed:
        match = _NAMES[name].fullmatch(str(given.get(name, "")))
        if not match or not match[1].startswith(prefix):
            raise denied(writable)
        # A secret's ARN ends in six characters that are not of its name.
        resource = re.sub(r"-\w{6}$", "", match[1]) if match[0].startswith("arn:") else match[1]
    return JsonCall(service, operation, {name: given[name] for name in allowed if name in given}, resource)


def s3_params(call: Call, prefix: str) -> Params:
    bucket = call.path.removeprefix("/").partition("/")[0]
    params = [(name, value) for name, value in call.params if name != "x-id"]
    known = f"{S3_SETTINGS} {_S3_LISTING}".split()
    in_scope = bucket.startswith(prefix) or call.path in ("", "/")
    if call.method not in ("GET", "HEAD") or not in_scope or any(name not in known for name, _ in params):
        raise denied()
    return params
