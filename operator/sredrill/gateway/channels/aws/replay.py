"""AWS's reads, from the saved resources. What was not saved is an error, and never a false "not found"."""

import json
import re
from html import escape, unescape
from urllib.parse import quote

import httpx
from pydantic import ConfigDict, Field

from sredrill.api.base import Data, Values
from sredrill.gateway.channels.aws.policy import S3_SETTINGS
from sredrill.gateway.exchange import NOT_FROZEN

ABSENT = "-no-such-resource"
"""After the prefix, the name by which we learn how AWS says that something does not exist."""
_RANGE = re.compile(r"bytes=(\d{0,18})-(\d{0,18})")


class Saved(Data):
    """One reply."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    status: int = Field(ge=200, le=599)
    headers: dict[str, str] = {}
    body: bytes = b""


class Account(Data):
    region: str = Field(pattern=r"^[a-z0-9-]{1,40}$")
    prefix: str
    trail: list[Values] = []
    replies: dict[str, Saved] = {}
    """By the read, such as `GetQueueAttributes NAME` or `s3 /BUCKET?policy`."""
    contents: dict[str, dict[str, str]] = {}
    """By bucket and key, each object's part of a listing."""


def elements(name: str, xml: str) -> list[str]:
    return re.findall(rf"(?s)<{name}>(.*?)</{name}>", xml)


def text_of(name: str, xml: str) -> str:
    return unescape(next(iter(elements(name, xml)), ""))


def answer(cloud: Account, request: httpx.Request) -> httpx.Response:
    if target := request.headers.get("x-amz-target"):
        try:
            return _json_call(cloud, target.rpartition(".")[2], json.loads(request.content))
        except (TypeError, ValueError, AttributeError):
            return httpx.Response(
                400, json={"__type": "InvalidParameterValue", "message": "Invalid parameter."}
            )
    return _s3(cloud, request)


def _response(saved: Saved | None, absent: str = "", name: str = "") -> httpx.Response:
    if saved is None:
        return httpx.Response(NOT_FROZEN)
    body = saved.body.replace(absent.encode(), name.encode(errors="replace")) if absent else saved.body
    return httpx.Response(saved.status, headers=saved.headers, content=body)


def _name(cloud: Account, given: Values) -> str:
    if "SecretId" not in given:
        return str(given.get("QueueName") or given.get("QueueUrl", "")).rpartition("/")[2]
    name = str(given["SecretId"]).rpartition(":secret:")[2]
    # A whole ARN ends in a hyphen and six characters.
    is_whole = name != given["SecretId"] and f"DescribeSecret {name}" not in cloud.replies
    return name[:-7] if is_whole else name


def _json_call(cloud: Account, operation: str, given: Values) -> httpx.Response:
    name, absent = _name(cloud, given), cloud.prefix + ABSENT
    everything = "all" if given.get("IncludePlannedDeletion") or given.get("IncludeDeprecated") else ""
    saved = cloud.replies.get(" ".join(filter(None, (operation, name, everything))))
    if saved is None:
        return _response(cloud.replies.get(f"{operation} {absent}"), absent, name)
    if saved.status != 200:
        return _response(saved)
    found = json.loads(saved.body)
    if operation == "GetQueueAttributes":
        wanted = given.get("AttributeNames", [])
        kept = {key: value for key, value in found["Attributes"].items() if key in wanted or "All" in wanted}
        found = {"Attributes": kept} if kept else {}
    elif operation == "ListQueues":
        start = given.get("QueueNamePrefix", "")
        urls = [url for url in found.get("QueueUrls", []) if url.rpartition("/")[2].startswith(start)]
        found = {"QueueUrls": urls} if urls else {}
    elif operation == "ListSecrets":
        secrets = [each for each in found["SecretList"] if _passes(each, given.get("Filters", []))]
        found["SecretList"] = secrets[::-1] if given.get("SortOrder") == "desc" else secrets
    return httpx.Response(200, json=found)


def _passes(secret: Values, filters: list[Values]) -> bool:
    """Each filter has prefixes of which one must fit, or with `!` must not."""
    return all(
        any(
            secret.get(each["Key"].title(), "").startswith(value.removeprefix("!")) != value.startswith("!")
            for value in each.get("Values", [])
        )
        for each in filters
    )


def _s3(cloud: Account, request: httpx.Request) -> httpx.Response:
    params, absent = request.url.params, cloud.prefix + ABSENT
    bucket, _, key = request.url.path.removeprefix("/").partition("/")
    if not bucket:
        return _response(cloud.replies.get("s3 /"))
    if bucket not in cloud.contents:
        return _response(cloud.replies.get(f"s3 /{absent}"), absent, escape(bucket))
    setting = next((name for name in params if name in S3_SETTINGS.split()), "")
    saved = cloud.replies.get(f"s3 /{bucket}{'/' if key else ''}{key}{'?' if setting else ''}{setting}")
    listing = cloud.replies.get(f"s3 /{bucket}")
    if key and key not in cloud.contents[bucket] and listing and listing.status == 200:
        return _response(cloud.replies.get(f"s3 /{bucket}/{absent}"), absent, escape(key))
    if saved is None or saved.status != 200:
        return _response(saved)
    if request.method == "HEAD":
        return httpx.Response(200, headers=saved.headers | {"content-length": str(len(saved.body))})
    if setting == "versions":
        return _versions(saved, params.get("prefix", ""))
    if setting:
        return _response(saved)
    if key:
        return _part(saved, request.headers.get("range", ""))
    return _listing(bucket, cloud.contents[bucket], params)


def _part(saved: Saved, wanted: str) -> httpx.Response:
    span, size = _RANGE.fullmatch(wanted), len(saved.body)
    if not span or not any(span.groups()):
        return _response(saved)
    first = int(span[1]) if span[1] else max(0, size - int(span[2]))
    last = min(size - 1, int(span[2]) if span[1] and span[2] else size)
    if first > last:
        return _error(416, "InvalidRange", "The requested range is not satisfiable")
    headers = saved.headers | {"content-range": f"bytes {first}-{last}/{size}"}
    return httpx.Response(206, headers=headers, content=saved.body[first : last + 1])


def _error(status: int, code: str, message: str) -> httpx.Response:
    return _xml(f"<Error><Code>{code}</Code><Message>{message}</Message></Error>", status)


def _xml(text: str, status: int = 200) -> httpx.Response:
    return httpx.Response(status, content=text.encode(), headers={"content-type": "application/xml"})


def _versions(saved: Saved, prefix: str) -> httpx.Response:
    text = saved.body.decode(errors="replace")
    if elements("IsTruncated", text) == ["true"]:
        return httpx.Response(NOT_FROZEN)
    entry = r"(?s)<(Version|DeleteMarker)>.*?</\1>"
    return _xml(
        re.sub(entry, lambda each: each[0] if text_of("Key", each[0]).startswith(prefix) else "", text)
    )


def _listing(bucket: str, contents: dict[str, str], params: httpx.QueryParams) -> httpx.Response:
    """ListObjects and ListObjectsV2. A continuation token is the last entry of the page before."""
    prefix, delimiter = params.get("prefix", ""), params.get("delimiter", "")
    after = params.get("continuation-token") or params.get("start-after") or params.get("marker", "")
    if not re.fullmatch(r"[0-9]{1,10}", params.get("max-keys", "1000")):
        return _error(400, "InvalidArgument", "max-keys must be a whole number")
    most = min(1000, int(params.get("max-keys", 1000)))

    def named(tag: str, name: str) -> str:
        return f"<{tag}>{quote(name) if params.get('encoding-type') else escape(name)}</{tag}>"

    entries = {}
    for key, details in sorted(contents.items()):
        if not key.startswith(prefix):
            continue
        if delimiter and delimiter in key[len(prefix) :]:
            folder = key[: key.index(delimiter, len(prefix)) + len(delimiter)]
            entries[folder] = f"<CommonPrefixes>{named('Prefix', folder)}</CommonPrefixes>"
        else:
            entries[key] = (
                f"<Contents>{named('Key', key)}{re.sub('(?s)<Key>.*?</Key>', '', details)}</Contents>"
            )
    left = [name for name in entries if name > after]
    page, truncated = left[:most], len(left) > most > 0
    parts = [f"<Name>{bucket}</Name>", named("Prefix", prefix), f"<MaxKeys>{most}</MaxKeys>"]
    parts.append(f"<IsTruncated>{json.dumps(truncated)}</IsTruncated>")
    parts += [named("Delimiter", delimiter)] if delimiter else []
    parts += ["<EncodingType>url</EncodingType>"] if params.get("encoding-type") else []
    if params.get("list-type") == "2":
        parts.append(f"<KeyCount>{len(page)}</KeyCount>")
        parts += [f"<NextContinuationToken>{escape(page[-1])}</NextContinuationToken>"] if truncated else []
    elif truncated:
        parts.append(named("NextMarker", page[-1]))
    body = "".join([*parts, *(entries[name] for name in page)])
    return _xml(
        f'<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">{body}</ListBucketResult>'
    )
