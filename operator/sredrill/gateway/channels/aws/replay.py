"""AWS's reads, from the saved resources. What was not saved is an error, and never a false "not found"."""

import json
import re
from functools import partial
from html import escape, unescape
from urllib.parse import quote

import httpx
from pydantic import ConfigDict, Field

from sredrill.api.base import Data, Values
from sredrill.gateway.channels.aws.policy import S3_SETTINGS
from sredrill.gateway.exchange import NOT_FROZEN

ABSENT = "-no-such-resource"
"""After the prefix, the name by which we learn how AWS says that something does not exist."""
_XMLNS = 'xmlns="http://s3.amazonaws.com/doc/2006-03-01/"'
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


def version_entries(xml: str) -> list[str]:
    return [each[0] for each in re.finditer(r"(?s)<(Version|DeleteMarker)>.*?</\1>", xml)]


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
    if key and "versionId" in params:
        if set(params) & set(S3_SETTINGS.split()) != {"versionId"}:
            return httpx.Response(NOT_FROZEN)
        saved, setting = _version(cloud, bucket, key, params["versionId"]), ""
    elif key and key not in cloud.contents[bucket] and listing and listing.status == 200:
        return _response(cloud.replies.get(f"s3 /{bucket}/{absent}"), absent, escape(key))
    if saved is None or saved.status != 200:
        return _response(saved)
    if request.method == "HEAD":
        return httpx.Response(200, headers=saved.headers | {"content-length": str(len(saved.body))})
    if setting == "versions":
        return _versions(bucket, saved, params)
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


def _listed_versions(saved: Saved | None) -> list[str] | None:
    """None unless all are known."""
    if saved is None or saved.status != 200:
        return None
    text = saved.body.decode(errors="replace")
    return None if text_of("IsTruncated", text) == "true" else version_entries(text)


def _version(cloud: Account, bucket: str, key: str, version: str) -> Saved | None:
    if saved := cloud.replies.get(f"s3 /{bucket}/{key}?versionId={version}"):
        return saved
    if (entries := _listed_versions(cloud.replies.get(f"s3 /{bucket}?versions"))) is None:
        return None
    for entry in entries:
        if (text_of("Key", entry), text_of("VersionId", entry)) == (key, version):
            return cloud.replies.get(f"s3 /{bucket}/{key}") if text_of("IsLatest", entry) == "true" else None
    absent = _error(404, "NoSuchVersion", "The specified version does not exist.")
    return Saved(status=404, headers={"content-type": "application/xml"}, body=absent.content)


def _versions(bucket: str, saved: Saved, params: httpx.QueryParams) -> httpx.Response:
    """ListObjectVersions: by key, and newest first."""
    if (listed := _listed_versions(saved)) is None:
        return httpx.Response(NOT_FROZEN)
    if not re.fullmatch(r"[0-9]{1,10}", params.get("max-keys", "1000")):
        return _error(400, "InvalidArgument", "max-keys must be a whole number")
    prefix, most = params.get("prefix", ""), min(1000, int(params.get("max-keys", 1000)))
    listed.sort(key=lambda each: (text_of("IsLatest", each), text_of("LastModified", each)), reverse=True)
    entries = {}
    for entry in sorted(listed, key=lambda each: text_of("Key", each)):
        if not (key := text_of("Key", entry)).startswith(prefix):
            continue
        if folder := _folder(key, params):
            entries[folder, ""] = f"<CommonPrefixes>{_named(params, 'Prefix', folder)}</CommonPrefixes>"
        else:
            start, _, rest = entry.partition("<Key>")
            named = start + _named(params, "Key", key) + rest.partition("</Key>")[2]
            entries[key, text_of("VersionId", entry)] = named
    after, places = (params.get("key-marker", ""), params.get("version-id-marker", "")), list(entries)
    left = (
        places[places.index(after) + 1 :] if after in entries else [it for it in places if it[0] > after[0]]
    )
    page, truncated = left[:most], len(left) > most > 0
    parts = _heading(bucket, params, most, truncated)
    if truncated:
        parts += [
            _named(params, "NextKeyMarker", page[-1][0]),
            _named(params, "NextVersionIdMarker", page[-1][1]),
        ]
    body = "".join([*parts, *(entries[place] for place in page)])
    return _xml(f"<ListVersionsResult {_XMLNS}>{body}</ListVersionsResult>")


def _named(params: httpx.QueryParams, tag: str, name: str) -> str:
    return f"<{tag}>{quote(name) if params.get('encoding-type') else escape(name)}</{tag}>"


def _folder(key: str, params: httpx.QueryParams) -> str:
    """The common prefix that a listing shows in the key's place, if any."""
    prefix, delimiter = params.get("prefix", ""), params.get("delimiter", "")
    if delimiter and delimiter in key[len(prefix) :]:
        return key[: key.index(delimiter, len(prefix)) + len(delimiter)]
    return ""


def _heading(bucket: str, params: httpx.QueryParams, most: int, truncated: bool) -> list[str]:
    parts = [f"<Name>{bucket}</Name>", _named(params, "Prefix", params.get("prefix", ""))]
    parts += [f"<MaxKeys>{most}</MaxKeys>", f"<IsTruncated>{json.dumps(truncated)}</IsTruncated>"]
    parts += [_named(params, "Delimiter", params["delimiter"])] if params.get("delimiter") else []
    return parts + (["<EncodingType>url</EncodingType>"] if params.get("encoding-type") else [])


def _listing(bucket: str, contents: dict[str, str], params: httpx.QueryParams) -> httpx.Response:
    """ListObjects and ListObjectsV2. A continuation token is the last entry of the page before."""
    prefix = params.get("prefix", "")
    after = params.get("continuation-token") or params.get("start-after") or params.get("marker", "")
    if not re.fullmatch(r"[0-9]{1,10}", params.get("max-keys", "1000")):
        return _error(400, "InvalidArgument", "max-keys must be a whole number")
    most = min(1000, int(params.get("max-keys", 1000)))
    named = partial(_named, params)
    entries = {}
    for key, details in sorted(contents.items()):
        if not key.startswith(prefix):
            continue
        if folder := _folder(key, params):
            entries[folder] = f"<CommonPrefixes>{named('Prefix', folder)}</CommonPrefixes>"
        else:
            entries[key] = (
                f"<Contents>{named('Key', key)}{re.sub('(?s)<Key>.*?</Key>', '', details)}</Contents>"
            )
    left = [name for name in entries if name > after]
    page, truncated = left[:most], len(left) > most > 0
    parts = _heading(bucket, params, most, truncated)
    if params.get("list-type") == "2":
        parts.append(f"<KeyCount>{len(page)}</KeyCount>")
        parts += [f"<NextContinuationToken>{escape(page[-1])}</NextContinuationToken>"] if truncated else []
    elif truncated:
        parts.append(named("NextMarker", page[-1]))
    body = "".join([*parts, *(entries[name] for name in page)])
    return _xml(f"<ListBucketResult {_XMLNS}>{body}</ListBucketResult>")
