"""Changes to the incident's AWS resources. Each is recorded as the difference between two readings."""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import unquote

from sredrill.api.base import Values
from sredrill.api.change import OWNER_TAG
from sredrill.gateway import changes, harness_words
from sredrill.gateway.channels.aws import policy
from sredrill.gateway.channels.aws.backend import Backend, failure
from sredrill.gateway.exchange import BackendError, Call, Refusal, Reply, encode
from sredrill.gateway.sessions import Session

_S3 = {
    "policy": ("PutBucketPolicy", "DeleteBucketPolicy"),
    "lifecycle": ("PutBucketLifecycleConfiguration", "DeleteBucketLifecycle"),
    "versioning": ("PutBucketVersioning", ""),
    "publicAccessBlock": ("PutPublicAccessBlock", "DeletePublicAccessBlock"),
}
_S3_HEADERS = ("content-type", "content-md5", "x-amz-copy-source", "x-amz-metadata-directive")
_S3_REPLY_HEADERS = ("etag", "x-amz-version-id", "x-amz-delete-marker")
_COPY_SOURCE = re.compile(r"/?([a-z0-9.-]+)/[^?]+(\?versionId=[\w.-]+)?")
_UNSTEADY = ("Approximate", "LastModified", "LastAccessed", "LastChanged", "Created", "ResponseMetadata")
_LOSE_MESSAGES = ("PurgeQueue", "DeleteQueue")


async def change_json(backend: Backend, asked: policy.JsonCall, call: Call) -> Reply:
    prefix, given = backend.access.prefix, dict(asked.parameters)
    _check_references(asked, prefix)
    if asked.operation == "CreateQueue":
        given["tags"] = {OWNER_TAG: prefix}
    if asked.operation == "CreateSecret":
        given["Tags"] = [{"Key": OWNER_TAG, "Value": prefix}]

    async def state() -> Values | None:
        if asked.service == "sqs":
            return await _queue(backend, asked.name, counted=asked.operation in _LOSE_MESSAGES)
        target = {"SecretId": given.get("SecretId", asked.name)}
        found = await backend.json(asked.service, "DescribeSecret", target)
        return _steady(found.json()) if found.ok else None

    send = partial(backend.json, asked.service, asked.operation, given)
    found = await _recorded(backend.session, (asked.service, asked.operation, asked.name), state, send)
    if not found.ok:
        return failure(found, call)
    return Reply(
        encode(harness_words.scrub(json.loads(found.body or b"{}"))), content_type=found.content_type
    )


def _check_references(asked: policy.JsonCall, prefix: str) -> None:
    given = asked.parameters
    tags = given.get("Tags") or given.get("TagKeys") or []
    keys = (
        [each.get("Key") if isinstance(each, dict) else each for each in tags]
        if isinstance(tags, list | dict)
        else []
    )
    if OWNER_TAG in keys or harness_words.find_in(keys):
        raise Refusal(403, "Access denied. That tag belongs to the platform.")
    for arn in re.findall(r"arn:[\w-]+:sqs:[\w-]*:\d*:([\w.-]+)", _redrive(given)):
        if not arn.startswith(prefix):
            raise policy.denied()


def _redrive(given: Values) -> str:
    """Decoded, since an escape could hide an ARN."""
    try:
        return json.dumps(json.loads(given.get("Attributes", {}).get("RedrivePolicy") or "{}"))
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise Refusal(400, "Attributes must be a map of texts, and RedrivePolicy must be JSON.") from None


def _steady(found: Values) -> Values:
    return {key: value for key, value in found.items() if not key.startswith(_UNSTEADY)}


async def _queue(backend: Backend, name: str, counted: bool) -> Values | None:
    found = await backend.json("sqs", "GetQueueAttributes", {"QueueUrl": name, "AttributeNames": ["All"]})
    if not found.ok:
        return None
    attributes = found.json()["Attributes"]
    tags = await backend.json("sqs", "ListQueueTags", {"QueueUrl": name})
    state: Values = _steady(attributes) | {"Tags": tags.json().get("Tags", {}) if tags.ok else {}}
    counts = {key: value for key, value in attributes.items() if key.startswith("ApproximateNumber")}
    return state | (counts if counted else {})


def s3_operation(call: Call, prefix: str) -> str:
    bucket, _, key = call.path.removeprefix("/").partition("/")
    names = [name for name, _ in call.params if name != "x-id"]
    put, delete = "", ""
    if key and (not names or (names == ["versionId"] and call.method == "DELETE")):
        put, delete = "CopyObject" if "x-amz-copy-source" in call.headers else "PutObject", "DeleteObject"
    elif not key and len(names) == 1:
        put, delete = _S3.get(names[0], ("", ""))
    buckets = [bucket]
    if (source := call.headers.get("x-amz-copy-source")) is not None:
        match = _COPY_SOURCE.fullmatch(source)
        buckets.append(match[1] if match and ".." not in unquote(source).split("/") else "")
    operation = {"PUT": put, "DELETE": delete}.get(call.method)
    if not operation or not all(each.startswith(prefix) for each in buckets):
        raise policy.denied(writable=True)
    if "aws-chunked" in call.headers.get("content-encoding", ""):
        raise Refusal(400, "Send the object whole: set AWS_REQUEST_CHECKSUM_CALCULATION=when_required.")
    return operation


async def change_s3(backend: Backend, call: Call) -> Reply:
    operation = s3_operation(call, backend.access.prefix)
    params = [(name, value) for name, value in call.params if name != "x-id"]
    headers = {
        name: value
        for name, value in call.headers.items()
        if name in _S3_HEADERS or name.startswith("x-amz-meta-")
    }
    # Or moto would read the body as a form, and store nothing.
    headers.setdefault("content-type", "application/octet-stream")
    bucket, _, key = call.path.removeprefix("/").partition("/")

    async def state() -> Any:
        try:
            found = await backend.send("s3", Call(call.path, [] if key else params))
        except Refusal:
            return "(too large to show)"
        if not found.ok:
            return None
        is_binary = b"\0" in found.body
        return f"(binary, {changes.digest(backend.session, found.body.hex())})" if is_binary else found.text

    send = partial(backend.send, "s3", replace(call, params=params, headers=headers))
    found = await _recorded(backend.session, ("s3", operation, bucket), state, send, part=key or params[0][0])
    if not found.ok:
        return failure(found, call)
    passed = {name: found.headers[name] for name in _S3_REPLY_HEADERS if name in found.headers}
    return Reply(found.body, found.status, found.content_type, passed)


async def _recorded(
    session: Session,
    what: tuple[str, str, str],
    state: Callable[[], Awaitable[Any]],
    send: Callable[[], Awaitable[Reply]],
    part: str = "",
) -> Reply:
    """`part` is the object or setting of a bucket."""
    service, operation, name = what

    def record(before: Any, after: Any, note: str = "") -> None:
        both = isinstance(before, dict) and isinstance(after, dict)
        changes.record(
            session,
            channel="aws",
            action=operation,
            kind=service,
            name=name,
            fields=changes.fields(before, after) if both else [part] if part else [],
            diff=note + changes.diff(f"{service}/{name}/{part}".rstrip("/"), before, after),
            before=changes.digest(session, before),
            after=changes.digest(session, after),
        )

    async def write() -> Reply:
        before = await state()
        try:
            found, after = await send(), await state()
        except BackendError:
            record(before, before, changes.UNCONFIRMED)
            raise
        # What a purge or the deletion of an old version destroys may show in no reading.
        if before != after or (found.ok and operation in ("PurgeQueue", "DeleteObject")):
            record(before, after)
        return found

    return await changes.alone(session, write)
