"""Tools for AWS. botocore turns a call into the request that boto3 would send, and reads the reply."""

import asyncio
import json
import re
import uuid
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, quote, unquote

import botocore.session
from botocore.awsrequest import HeadersDict
from botocore.exceptions import ParamValidationError
from botocore.parsers import create_parser
from botocore.serialize import create_serializer
from pydantic import Field

from sredrill.api.base import Values
from sredrill.gateway.channels.aws import policy, routes
from sredrill.gateway.channels.aws.intent import of_operation
from sredrill.gateway.exchange import Call
from sredrill.gateway.intent import Intent
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Failed, Tool, shortened

_READS = ("get", "list", "head", "describe", "lookup")


@cache
def _model(service: str) -> Any:
    return botocore.session.Session().get_service_model(service)


def _call(operation: Any, protocol: str, parameters: Values) -> Call:
    try:
        request = create_serializer(protocol).serialize_to_request(parameters, operation)
    except ParamValidationError as error:
        message = re.sub(r"value: .*, (?=type: )", "", str(error), flags=re.DOTALL)  # It may be a secret's.
        raise Failed(400, message) from None
    path, _, fixed = request["url_path"].partition("?")
    params = parse_qsl(fixed, keep_blank_values=True)
    params += [(name, str(value)) for name, value in (request["query_string"] or {}).items()]
    headers = {name.lower(): value for name, value in request["headers"].items()}
    body = request["body"]
    return Call(
        unquote(path), params, request["method"], headers, body.encode() if isinstance(body, str) else body
    )


def _text(value: Any) -> str:
    """AWS takes numbers and documents as text, and models rarely send them so."""
    return value if isinstance(value, str) else json.dumps(value)


def _plain(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


class _Aws(Tool):
    channels = ("aws",)

    @classmethod
    def described(cls, arguments: Values) -> Values:
        given = arguments.get("parameters")
        if not isinstance(given, dict):
            return arguments | {"parameters": "(hidden)"} if given else arguments
        return shortened(arguments | {"parameters": policy.without_secrets(given)})

    @classmethod
    async def intent(cls, session: Session, arguments: Values) -> Intent:
        given = arguments.get("parameters")
        return of_operation(str(arguments.get("operation") or ""), given if isinstance(given, dict) else {})

    async def _ask(self, session: Session, service: str, name: str, parameters: Values) -> Values:
        word, writable = name.lower().replace("_", "").replace("-", ""), session.backends.writes is not None
        if writable and word.startswith(_READS) == self.writes:
            raise Failed(400, "Read with aws_call, and make changes with aws_change.")
        if service not in ("s3", *policy.OPERATIONS) or not (writable or word.startswith(_READS)):
            raise policy.denied(writable)
        model = await asyncio.to_thread(_model, service)
        names = [each for each in model.operation_names if each.lower() == word]
        if not names:
            raise policy.denied(writable)
        operation, protocol = model.operation_model(names[0]), "rest-xml" if service == "s3" else "json"
        reply = await routes.read(session, _call(operation, protocol, parameters), service)
        response = {"status_code": reply.status, "headers": HeadersDict(reply.headers), "body": reply.body}
        found: Values = create_parser(protocol).parse(response, operation.output_shape)
        if not reply.ok:
            error = found["Error"]
            raise Failed(reply.status, f"{error.get('Code')}: {error.get('Message')}")
        self.took(reply)
        found.pop("ResponseMetadata", None)
        return found


class AwsCall(_Aws):
    """Make one read-only AWS call, such as sqs ListQueues or GetQueueAttributes, secretsmanager ListSecrets
    or DescribeSecret, s3 ListBuckets, ListObjectsV2, GetObject or GetBucketPolicy. For an object's earlier
    versions, use ListObjectVersions, and then GetObject with a VersionId."""

    service: str
    """sqs, secretsmanager, s3 or cloudtrail."""
    operation: str
    parameters: Values = Field(default={})
    """As boto3 takes them. QueueUrl may be just the queue's name."""

    async def run(self, session: Session) -> str:
        parameters = dict(self.parameters)
        if self.service == "sqs" and "attributes" in self.operation.lower():
            parameters.setdefault("AttributeNames", ["All"])
        found = await self._ask(session, self.service, self.operation, parameters)
        return json.dumps(found, default=_plain, ensure_ascii=False)


class AwsChange(_Aws):
    """Change one of the application's AWS resources, such as with sqs SetQueueAttributes or CreateQueue,
    secretsmanager RestoreSecret or UpdateSecretVersionStage, s3 PutObject or DeleteBucketPolicy."""

    writes = True
    service: str
    """sqs, secretsmanager or s3."""
    operation: str
    parameters: Values = Field(default={})
    """As boto3 takes them. QueueUrl may be just the queue's name, and CopySource is bucket/key."""

    async def run(self, session: Session) -> str:
        parameters = dict(self.parameters)
        for name in parameters.keys() & {"Policy", "SecretString", "Body"}:
            parameters[name] = _text(parameters[name])
        if isinstance(parameters.get("Attributes"), dict):
            parameters["Attributes"] = {key: _text(value) for key, value in parameters["Attributes"].items()}
        if isinstance(source := parameters.get("CopySource"), str):
            key, mark, version = source.partition("?versionId=")
            parameters["CopySource"] = quote(key) + mark + version
        if "SecretString" in parameters:  # boto3 would make one up.
            parameters.setdefault("ClientRequestToken", str(uuid.uuid4()))
        found = await self._ask(session, self.service, self.operation, parameters)
        return json.dumps(found, default=_plain, ensure_ascii=False) if found else "Done."


class AwsRecentChanges(_Aws):
    """Recent changes to the application's AWS resources, from CloudTrail, newest first."""

    async def run(self, session: Session) -> str:
        lines = []
        for each in (await self._ask(session, "cloudtrail", "LookupEvents", {}))["Events"]:
            event = json.loads(each["CloudTrailEvent"])
            lines.append(
                f"{event['eventTime']} {each['Username']} {each['EventSource']} {each['EventName']} "
                + json.dumps(event.get("requestParameters"), ensure_ascii=False)
            )
        return "\n".join(lines)
