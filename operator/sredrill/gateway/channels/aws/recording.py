"""Saves an incident's AWS resources: each read that the gateway allows, as the gateway answered it."""

from contextlib import suppress
from functools import partial
from typing import Self

from sredrill.api.base import Values
from sredrill.api.grant import AwsAccess
from sredrill.gateway import harness_words
from sredrill.gateway.channels.aws import routes
from sredrill.gateway.channels.aws.policy import BUCKET_SETTINGS
from sredrill.gateway.channels.aws.replay import (
    ABSENT,
    Account,
    Saved,
    answer,
    elements,
    text_of,
    version_entries,
)
from sredrill.gateway.exchange import BackendError, Call, Params, Refusal, Reply, encode
from sredrill.gateway.recording import Capture, Hiding, Recording, Replay
from sredrill.gateway.sessions import Session

MAX_OBJECTS = 300
"""The newest of each bucket are saved whole, and as many earlier versions. The others are only listed."""
_MAX_OBJECT_BYTES = 64 * 2**20


class _Taker:
    def __init__(self, session: Session, prefix: str, hider: Hiding) -> None:
        self._session, self._hider = session, hider
        self._absent = prefix + ABSENT
        self._object_bytes = 0
        self.replies: dict[str, Saved] = {}
        self.contents: dict[str, dict[str, str]] = {}

    async def _save(self, name: str, service: str, call: Call) -> Reply:
        reply = await routes.read(self._session, call, service)
        headers = {"content-type": reply.content_type, **reply.headers}
        self.replies[name] = Saved(status=reply.status, headers=headers, body=self._hider.content(reply.body))
        return reply

    async def _call(self, service: str, operation: str, name: str = "", **parameters: object) -> Values:
        call = Call("/", [], "POST", {"x-amz-target": operation}, encode(parameters))
        reply = await self._save(f"{operation} {name}".strip(), service, call)
        if reply.status >= 500 and not name:
            raise BackendError.answering("AWS", reply, operation)
        return dict(reply.json()) if reply.ok else {}

    async def _s3(self, path: str, setting: str = "", params: Params | None = None) -> Reply:
        call = Call(path, ([(setting, "")] if setting else []) + (params or []))
        return await self._save(f"s3 {path}?{setting}".rstrip("?"), "s3", call)

    async def queues(self) -> None:
        urls = (await self._call("sqs", "ListQueues")).get("QueueUrls", [])
        for url in [*urls, self._absent]:
            name = url.rpartition("/")[2]
            await self._call("sqs", "GetQueueUrl", name, QueueName=name)
            await self._call("sqs", "GetQueueAttributes", name, QueueUrl=url, AttributeNames=["All"])
            await self._call("sqs", "ListQueueTags", name, QueueUrl=url)
            await self._call("sqs", "ListDeadLetterSourceQueues", name, QueueUrl=url)

    async def secrets(self) -> None:
        service = "secretsmanager"
        await self._call(service, "ListSecrets")
        listed = await self._call(service, "ListSecrets", "all", IncludePlannedDeletion=True)
        for name in [*(each["Name"] for each in listed.get("SecretList", [])), self._absent]:
            for operation in ("DescribeSecret", "GetResourcePolicy", "ListSecretVersionIds"):
                await self._call(service, operation, name, SecretId=name)
            await self._call(
                service, "ListSecretVersionIds", f"{name} all", SecretId=name, IncludeDeprecated=True
            )

    async def buckets(self) -> None:
        listed = await self._s3("/")
        if listed.status >= 500:
            raise BackendError.answering("AWS", listed, "ListBuckets")
        await self._s3(f"/{self._absent}")
        for bucket in elements("Name", listed.text):
            for setting in BUCKET_SETTINGS.split():
                await self._s3(f"/{bucket}", setting)
            await self._s3(f"/{bucket}/{self._absent}")
            await self._objects(bucket)
            await self._versions(bucket)

    async def _objects(self, bucket: str) -> None:
        contents = self.contents[bucket] = {}
        more: Params | None = []
        while more is not None:
            page = (await self._s3(f"/{bucket}", params=[("list-type", "2"), *more])).text
            for entry in elements("Contents", self._hider.content(page.encode()).decode()):
                contents[text_of("Key", entry)] = entry
            token = text_of("NextContinuationToken", page)
            more = [("continuation-token", token)] if token else None
        if self.replies[f"s3 /{bucket}"].status == 200:  # Or its refusal stays, for every listing.
            head = await routes.read(self._session, Call(f"/{bucket}", method="HEAD"), "s3")
            self.replies[f"s3 /{bucket}"] = Saved(status=200, headers=dict(head.headers))
        newest = sorted(contents, key=lambda key: text_of("LastModified", contents[key]), reverse=True)
        for key in newest[:MAX_OBJECTS]:
            if self._object_bytes < _MAX_OBJECT_BYTES:
                with suppress(Refusal):  # Too large, or of an odd name: no agent could read it either.
                    self._object_bytes += len((await self._s3(f"/{bucket}/{key}")).body)
                    await self._s3(f"/{bucket}/{key}", "tagging")

    async def _versions(self, bucket: str) -> None:
        """Saves the whole listing as one page, and what each version held."""
        entries: list[str] = []
        more: Params | None = []
        while more is not None:
            if not (reply := await self._s3(f"/{bucket}", "versions", more)).ok:
                return
            page = self._hider.content(reply.body).decode()
            entries += version_entries(page)
            markers = {"key-marker": "NextKeyMarker", "version-id-marker": "NextVersionIdMarker"}
            more = [(name, text_of(tag, reply.text)) for name, tag in markers.items()]
            more = more if text_of("IsTruncated", page) == "true" else None
        self.replies[f"s3 /{bucket}?versions"] = Saved(status=200, body="".join(entries).encode())
        # The latest version of an object was saved as the object.
        earlier = [each for each in entries if "<Version>" not in each or text_of("IsLatest", each) != "true"]
        earlier.sort(key=lambda each: text_of("LastModified", each), reverse=True)
        for entry in earlier[:MAX_OBJECTS]:
            path, version = f"/{bucket}/{text_of('Key', entry)}", text_of("VersionId", entry)
            if self._object_bytes < _MAX_OBJECT_BYTES:
                with suppress(Refusal):
                    call = Call(path, [("versionId", version)])
                    reply = await self._save(f"s3 {path}?versionId={version}", "s3", call)
                    self._object_bytes += len(reply.body)


class Cloud(Account, Recording):
    name = "aws"

    @classmethod
    async def capture(cls, capture: Capture) -> Self | None:
        if (access := capture.session.backends.aws) is None:
            return None
        taker = _Taker(capture.session, access.prefix, capture.hider)
        await taker.queues()
        await taker.secrets()
        await taker.buckets()
        cloud = cls(region=access.region, prefix=access.prefix, trail=harness_words.scrub(access.trail))
        return capture.hider.model(cloud).model_copy(
            update={"replies": taker.replies, "contents": taker.contents}
        )

    async def replay(self, replay: Replay) -> Values:
        access = AwsAccess(
            endpoint=replay.serve(partial(answer, self)),
            region=self.region,
            access_key_id="none",
            secret_access_key="none",
            prefix=self.prefix,
            trail=self.trail,
        )
        return {"aws": access}
