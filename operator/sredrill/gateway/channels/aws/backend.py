"""Requests to AWS, each signed anew, and errors in the form that its clients show."""

import re
from dataclasses import dataclass
from xml.sax.saxutils import escape

from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from sredrill.api.base import Values
from sredrill.api.grant import AwsAccess
from sredrill.gateway import harness_words
from sredrill.gateway.exchange import Call, Reply, encode
from sredrill.gateway.sessions import Session, url

_SIGNATURE = re.compile(r"AWS4-HMAC-SHA256 Credential=([^\s,]+)/\d{8}/[^/]*/([^/]+)/aws4_request")
JSON = "application/x-amz-json-1.1"
PROTOCOLS = {"sqs": ("AmazonSQS", "application/x-amz-json-1.0"), "secretsmanager": ("secretsmanager", JSON)}
_CODES = {
    401: "InvalidClientTokenId",
    403: "AccessDenied",
    500: "InternalFailure",
    502: "BadGateway",
    503: "ServiceUnavailable",
}


def signer(authorization: str) -> tuple[str, str]:
    """The access key id and the service that a request was signed with."""
    match = _SIGNATURE.match(authorization)
    return (match[1], match[2]) if match else ("", "")


def wording(call: Call, status: int, message: str) -> Reply:
    code = _CODES.get(status, "LimitExceeded" if status > 404 else "InvalidRequest")
    if "x-amz-target" in call.headers:
        return Reply(encode({"__type": code, "message": message}), status, JSON)
    error = f"<Error><Code>{code}</Code><Message>{escape(message)}</Message></Error>"
    if signer(call.headers.get("authorization", ""))[1] != "s3":
        error = f"<ErrorResponse>{error}</ErrorResponse>"
    return Reply(error.encode(), status, "application/xml")


@dataclass(frozen=True)
class Backend:
    session: Session
    access: AwsAccess

    async def send(self, service: str, call: Call) -> Reply:
        access = self.access
        base = access.endpoint or f"https://{service}.{access.region}.amazonaws.com"
        request = AWSRequest(call.method, url(base, call.path, call.params), dict(call.headers), call.body)
        credentials = Credentials(access.access_key_id, access.secret_access_key)
        (S3SigV4Auth if service == "s3" else SigV4Auth)(credentials, service, access.region).add_auth(request)
        headers = dict(request.headers.items())
        return await self.session.fetch(
            base, call.path, call.params, method=call.method, headers=headers, body=call.body
        )

    async def json(self, service: str, operation: str, parameters: Values) -> Reply:
        target, content_type = PROTOCOLS[service]
        headers = {"x-amz-target": f"{target}.{operation}", "content-type": content_type}
        return await self.send(service, Call("/", [], "POST", headers, encode(parameters)))


def failure(found: Reply, call: Call) -> Reply:
    if found.status >= 500:
        return wording(call, 500, "AWS could not serve this request.")
    # AWS names the caller when it denies, and that is the operator's identity.
    if found.status == 403 or "AccessDenied" in found.text or harness_words.foreign(found.text, str(call)):
        return wording(
            call, found.status if found.status != 400 else 403, "AWS denied access to this resource."
        )
    kept = {
        name: value for name, value in found.headers.items() if name.endswith(("query-error", "errortype"))
    }
    return Reply(found.body, found.status, found.content_type, kept)
