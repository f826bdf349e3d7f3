"""SQS, S3 and Secrets Manager. boto3 blocks, so its calls run in threads."""

import asyncio
import json
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from common import log
from common.dependency import Dependency
from common.errors import Unavailable
from common.service import Json, Service


class Aws:
    def __init__(self, service: Service, api: str) -> None:
        timeout = service.config.number("aws_timeout_seconds")
        options = Config(connect_timeout=timeout, read_timeout=timeout, retries={"total_max_attempts": 1})
        self._client = boto3.client(api, config=options)  # type: ignore[call-overload]
        self._dependency = Dependency(api)

    async def call(self, operation: str, subject: str, **parameters: object) -> Json:
        with self._dependency.call(f"{operation} {subject}"):
            return dict(await asyncio.to_thread(getattr(self._client, operation), **parameters))

    async def download(self, bucket: str, key: str, *, optional: bool = False) -> Any:
        """An S3 object's JSON, or None if it is optional and absent."""

        def fetch() -> Any:
            try:
                return json.load(self._client.get_object(Bucket=bucket, Key=key)["Body"])
            except ClientError as cause:
                if optional and cause.response["Error"]["Code"] == "NoSuchKey":
                    return None
                raise

        with self._dependency.call(f"get_object s3://{bucket}/{key}"):
            return await asyncio.to_thread(fetch)


class Secret:
    """One field of a JSON secret, read again every few seconds so that rotation needs no restart."""

    def __init__(self, service: Service, secret_id: str, field: str) -> None:
        self._aws = Aws(service, "secretsmanager")
        self._id = secret_id
        self._field = field
        self._value: str | None = None
        self._version = ""
        service.every(service.config.number("secret_refresh_seconds"), self._refresh)
        service.checks["secretsmanager"] = self._check
        service.on_start.append(self._refresh)  # or a new pod would fail its first requests

    @property
    def value(self) -> str:
        if self._value is None:
            log.error("no usable value for secret", secret=self._id)
            raise Unavailable("secretsmanager")
        return self._value

    async def _refresh(self) -> None:
        try:
            found = await self._aws.call(
                "get_secret_value", self._id, SecretId=self._id, VersionStage="AWSCURRENT"
            )
        except Unavailable as failure:
            # A withdrawn secret must stop being used. If AWS is merely unreachable, we carry on.
            if isinstance(failure.__cause__, ClientError) and _is_final(failure.__cause__):
                self._value = None
            return
        try:
            self._value = str(json.loads(found["SecretString"])[self._field])
        except (ValueError, KeyError, TypeError):
            self._value = None
            log.error(f"secret is not JSON with a field {self._field}", secret=self._id)
        if found["VersionId"] != self._version:
            self._version = found["VersionId"]
            log.info("loaded secret", secret=self._id, version=self._version)

    async def _check(self) -> None:
        if self._value is None:
            raise Unavailable("secretsmanager")


class Queue:
    def __init__(self, service: Service, name: str) -> None:
        self._aws = Aws(service, "sqs")
        self._url = ""
        self.name = name
        service.checks["sqs"] = self._locate

    async def call(self, operation: str, **parameters: object) -> Json:
        return await self._aws.call(operation, self.name, QueueUrl=await self._locate(), **parameters)

    async def _locate(self) -> str:
        if not self._url:
            self._url = (await self._aws.call("get_queue_url", self.name, QueueName=self.name))["QueueUrl"]
        return self._url


def _is_final(cause: ClientError) -> bool:
    return int(cause.response["ResponseMetadata"]["HTTPStatusCode"]) < 500
