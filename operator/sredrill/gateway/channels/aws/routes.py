"""The AWS APIs. The agent's token stands in for an access key, and each request is signed anew."""

import re
from dataclasses import replace
from functools import partial

from sredrill.api.base import Values
from sredrill.gateway import clock, harness_words
from sredrill.gateway.channel import Request, describe, without_prefix
from sredrill.gateway.channels.aws import intent, policy, trail, writes
from sredrill.gateway.channels.aws.backend import JSON, PROTOCOLS, Backend, failure, signer, wording
from sredrill.gateway.exchange import Call, Params, Reply, encode
from sredrill.gateway.sessions import Session

_S3_HEADERS = ("etag", "last-modified", "content-range", "x-amz-version-id", "x-amz-bucket-region")


def request(_: Session, call: Call) -> Request:
    aim = intent.of_call(without_prefix(call))
    return Request("aws", describe(_without_content(call)), partial(wording, call), intent=aim)


def _without_content(call: Call) -> Call:
    """The call as the access log may keep it: without a secret's value or an object's content."""
    operation = call.headers.get("x-amz-target", "").rpartition(".")[2]
    if call.method == "PUT":
        return replace(call, body=b"")
    if operation not in ("CreateSecret", "PutSecretValue", "UpdateSecret") and not policy.SECRET.search(
        call.body.decode(errors="replace")
    ):
        return call
    given = call.document()
    return replace(call, body=b"" if given is None else encode(policy.without_secrets(given)))


async def read(session: Session, call: Call, service: str = "") -> Reply:
    access = session.backends.aws
    if access is None:
        return wording(call, 404, "This application has no AWS resources.")
    service = service or signer(call.headers.get("authorization", ""))[1]
    backend, writable = Backend(session, access), session.backends.writes is not None
    if service == "s3" and writable and call.method not in ("GET", "HEAD"):
        return await writes.change_s3(backend, call)
    if service == "s3":
        return await _s3(backend, call)
    asked = policy.json_call(service, call, access.prefix, writable)
    if asked.operation not in policy.OPERATIONS[service]:
        return await writes.change_json(backend, asked, call)
    if service == "cloudtrail":
        given = asked.parameters
        times: Params = [(name, str(given[name])) for name in ("StartTime", "EndTime") if name in given]
        events = trail.lookup(harness_words.scrub(access.trail), given | dict(clock.placed(session, times)))
        return Reply(encode(events), content_type=JSON)
    found = await backend.json(service, asked.operation, _narrowed(asked, access.prefix))
    if not found.ok:
        return failure(found, call)
    return Reply(
        encode(harness_words.scrub(_own(found.json(), access.prefix))), content_type=PROTOCOLS[service][1]
    )


def _narrowed(asked: policy.JsonCall, prefix: str) -> Values:
    """Lists only the incident's resources, so that not even a page's length tells of others."""
    given = asked.parameters
    if asked.operation == "ListQueues":
        wanted = str(given.get("QueueNamePrefix", ""))
        under = wanted if wanted.startswith(prefix) else f"{prefix}-no-such-queue"
        return given | {"QueueNamePrefix": prefix if prefix.startswith(wanted) else under}
    if asked.operation == "ListSecrets":
        filters = given["Filters"] if isinstance(given.get("Filters"), list) else []
        # A search by tag could confirm one that is hidden.
        kept = [
            each for each in filters if isinstance(each, dict) and each.get("Key") in ("name", "description")
        ]
        return given | {"Filters": [{"Key": "name", "Values": [prefix]}, *kept], "MaxResults": 100}
    return given


def _own(found: Values, prefix: str) -> Values:
    for key in found.keys() & {"QueueUrls", "queueUrls"}:
        found[key] = [each for each in found[key] if each.rpartition("/")[2].startswith(prefix)]
    if "SecretList" in found:
        found["SecretList"] = [each for each in found["SecretList"] if each["Name"].startswith(prefix)]
    return found


async def _s3(backend: Backend, call: Call) -> Reply:
    access = backend.access
    params = policy.s3_params(call, access.prefix)
    if not call.path.strip("/"):
        params = [("prefix", access.prefix)]
    headers = {"range": call.headers["range"]} if "range" in call.headers else {}
    found = await backend.send("s3", Call(call.path or "/", params, call.method, headers))
    if not found.ok:
        return failure(found, call)
    body = found.body
    if not call.path.strip("/"):
        own = f"<Name>{access.prefix}".encode()
        body = re.sub(rb"(?s)<Bucket>.*?</Bucket>", lambda each: each[0] if own in each[0] else b"", body)
    if "tagging" in dict(params):
        body = re.sub(
            rb"(?s)<Tag>.*?</Tag>", lambda each: b"" if harness_words.find(str(each[0])) else each[0], body
        )
    passed = (*_S3_HEADERS, "content-length") if call.method == "HEAD" else _S3_HEADERS
    headers = {name: found.headers[name] for name in passed if name in found.headers}
    # A listing repeats the prefix and markers that it was asked for.
    echo = any(value and name not in ("list-type", "encoding-type") for name, value in call.params)
    return Reply(body, found.status, found.content_type, headers, echo=echo)
