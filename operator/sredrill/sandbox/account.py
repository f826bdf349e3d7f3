"""One incident's part of an AWS account. Changes reach only what the incident made and tagged."""

import asyncio
import base64
import hashlib
import hmac
import json
import threading
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Self

from botocore import xform_name
from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError
from botocore.exceptions import ConnectionError as Unreachable

from sredrill.api.application import AwsResources
from sredrill.api.base import SecretKey, Values
from sredrill.api.change import OWNER_TAG
from sredrill.errors import UserError
from sredrill.infra.kube import Kube
from sredrill.infra.settings import Settings

TARGETS = {"sqs": "QueueUrl", "secretsmanager": "SecretId", "s3": "Bucket"}
"""The parameter that says which resource a call is about."""

_MISSING = ("NonExistentQueue", "QueueDoesNotExist", "ResourceNotFoundException")
# Not 500, which moto answers to any parameter that it cannot read.
_BUSY = (429, 502, 503, 504)
_session_in_use = threading.Lock()


class AwsError(Exception):
    def __init__(self, code: str, message: str, *, is_outage: bool = False) -> None:
        super().__init__(message)
        self.code = code
        self.is_outage = is_outage
        """AWS did not answer, or could not serve the call just then."""

    @property
    def is_missing(self) -> bool:
        return self.code.endswith(_MISSING) or self.code.startswith("NoSuch")


@cache
def _session() -> Any:
    """One for all incidents' keys, because each session reads the services' descriptions again."""
    import boto3

    return boto3.Session()


@lru_cache(maxsize=24)  # each incident has keys of its own, so older clients would only take memory
def _client(service: str, endpoint: str | None, region: str, key_id: str, secret: str) -> Any:
    from botocore.config import Config

    config = Config(
        connect_timeout=5,
        read_timeout=20,
        retries={"mode": "standard", "max_attempts": 4},
        s3={"addressing_style": "path"} if endpoint else None,
        ignore_configured_endpoint_urls=True,  # type: ignore[call-arg]
    )
    key = {"aws_access_key_id": key_id, "aws_secret_access_key": secret}
    with _session_in_use:
        return _session().client(service, region_name=region, endpoint_url=endpoint, config=config, **key)


def _emulated(seed: str, namespace: str) -> tuple[str, str, str]:
    """The incident's own key id and secret, and the account that the chart's aws_server.py gives them."""
    drawn = base64.b32encode(hmac.digest(seed.encode(), f"aws/{namespace}".encode(), "sha512")).decode()
    key_id = f"AKIA{drawn[:16]}"
    return key_id, drawn[16:56], f"{int(hashlib.sha256(key_id.encode()).hexdigest(), 16) % 10**12:012}"


@dataclass(frozen=True, repr=False)
class Account:
    """Its methods block, so call them in a thread."""

    endpoint: str | None
    region: str
    key_id: str
    secret: str
    id: str
    namespace: str

    @classmethod
    async def open(cls, kube: Kube, settings: Settings, namespace: str) -> Self:
        aws = settings.aws
        if aws.endpoint and not aws.credentials_secret:
            seed = await kube.secret(SecretKey(name="credentials", key="gateway"), settings.namespace)
            return cls(aws.endpoint, aws.region, *_emulated(seed, namespace), namespace)
        if not aws.account_id or not aws.credentials_secret:
            raise UserError("A real AWS account needs the chart's aws.accountId and aws.credentialsSecret.")
        key_id, secret = [
            await kube.secret(SecretKey(name=aws.credentials_secret, key=key), settings.namespace)
            for key in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
        ]
        account = cls(aws.endpoint, aws.region, key_id, secret, aws.account_id, namespace)
        found = (await asyncio.to_thread(account.call, "sts", "GetCallerIdentity"))["Account"]
        if found != aws.account_id:
            raise UserError(
                f"The keys in Secret {aws.credentials_secret!r} belong to AWS account {found}, "
                f"but aws.accountId is {aws.account_id}. Nothing was changed."
            )
        return account

    def call(self, service: str, operation: str, **parameters: Any) -> Values:
        client = _client(service, self.endpoint, self.region, self.key_id, self.secret)
        try:
            return dict(getattr(client, xform_name(operation))(**parameters))
        except ClientError as error:
            code = error.response["Error"].get("Code", "")
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            raise AwsError(code, str(error), is_outage=status in _BUSY or "Throttl" in code) from None
        except BotoCoreError as error:
            is_outage = isinstance(error, Unreachable | HTTPClientError)
            raise AwsError(
                type(error).__name__, f"{service} {operation}: {error}", is_outage=is_outage
            ) from None

    def find(self, service: str, operation: str, **parameters: Any) -> Values | None:
        """None where the thing asked about does not exist."""
        try:
            return self.call(service, operation, **parameters)
        except AwsError as error:
            if error.is_missing:
                return None
            raise

    def queue_url(self, name: str) -> str | None:
        return (self.find("sqs", "GetQueueUrl", QueueName=name) or {}).get("QueueUrl")

    def ask_queue(self, operation: str, name: str, **parameters: Any) -> Values | None:
        """None where there is no such queue. For a minute after its deletion, any call may still find it."""
        url = self.queue_url(name)
        return self.find("sqs", operation, QueueUrl=url, **parameters) if url else None

    def tags(self, service: str, name: str) -> dict[str, str] | None:
        """None where there is no such resource."""
        if service == "sqs":
            found = self.ask_queue("ListQueueTags", name)
            return None if found is None else found.get("Tags", {})
        if service == "secretsmanager":
            found = self.find(service, "DescribeSecret", SecretId=name)
        else:
            try:
                found = self.call("s3", "GetBucketTagging", Bucket=name)
            except AwsError as error:
                if error.code not in ("NoSuchBucket", "NoSuchTagSet"):
                    raise
                found = None if error.code == "NoSuchBucket" else {}
        if found is None:
            return None
        return {tag["Key"]: tag["Value"] for tag in found.get("Tags") or found.get("TagSet") or []}

    def has(self, service: str, name: str) -> bool:
        """Whether it exists. Raises if it is, or would be, someone else's."""
        if not name.startswith(self.namespace):
            raise UserError(
                f"The {service} resource {name!r} must have a name that begins with ${{namespace}}."
            )
        tags = self.tags(service, name)
        if tags is not None and tags.get(OWNER_TAG) != self.namespace:
            raise UserError(
                f"The {service} resource {name!r} was not made by this incident, so it is left alone."
            )
        return tags is not None

    def queue_attributes(self, attributes: Values) -> dict[str, str]:
        """As SQS wants them: all text, and a dead-letter queue by its ARN rather than its name."""
        texts = {
            key: value if isinstance(value, str) else json.dumps(value) for key, value in attributes.items()
        }
        if texts.get("RedrivePolicy"):
            policy = json.loads(texts["RedrivePolicy"])
            name = policy["deadLetterTargetArn"].rpartition(":")[2]
            found = self.ask_queue("GetQueueAttributes", name, AttributeNames=["QueueArn"])
            if not (self.has("sqs", name) and found):
                raise UserError(f"The dead-letter queue {name!r} is not among the application's queues.")
            texts["RedrivePolicy"] = json.dumps(
                policy | {"deadLetterTargetArn": found["Attributes"]["QueueArn"]}
            )
        return texts

    def change(self, service: str, operation: str, parameters: Values) -> Values:
        """Takes resources by name. Returns the parameters as they were sent."""
        name, sent = parameters[TARGETS[service]], dict(parameters)
        if service == "sqs":
            sent["QueueUrl"] = self.queue_url(name)
        if not (self.has(service, name) and sent[TARGETS[service]]):
            raise AwsError("NoSuchResource", f"There is no {service} resource named {name!r}")
        if "Attributes" in sent:
            sent["Attributes"] = self.queue_attributes(sent["Attributes"])
        for key in ("Policy", "SecretString", "Body"):
            if not isinstance(sent.get(key, ""), str | bytes):
                sent[key] = json.dumps(sent[key])
        self.call(service, operation, **sent)
        return sent

    def make_queue(self, name: str, attributes: Values) -> None:
        if self.has("sqs", name):
            return
        wanted = self.queue_attributes(attributes)
        self.call("sqs", "CreateQueue", QueueName=name, Attributes=wanted, tags={OWNER_TAG: self.namespace})

    def make_bucket(self, name: str) -> None:
        if self.has("s3", name):
            return
        where = {"CreateBucketConfiguration": {"LocationConstraint": self.region}}
        self.call("s3", "CreateBucket", Bucket=name, **({} if self.region == "us-east-1" else where))
        self.call(
            "s3",
            "PutBucketTagging",
            Bucket=name,
            Tagging={"TagSet": [{"Key": OWNER_TAG, "Value": self.namespace}]},
        )

    def make(self, resources: AwsResources) -> None:
        # A dead-letter queue must exist before the queue that names it.
        for queue in sorted(resources.queues, key=lambda each: "RedrivePolicy" in each.attributes):
            self.make_queue(queue.name, queue.attributes)
        for bucket in resources.buckets:
            self.make_bucket(bucket)
            if resources.versioned:
                self.call(
                    "s3", "PutBucketVersioning", Bucket=bucket, VersioningConfiguration={"Status": "Enabled"}
                )
        for secret in resources.secrets:
            if not self.has("secretsmanager", secret.name):
                tags = [{"Key": OWNER_TAG, "Value": self.namespace}]
                self.call(
                    "secretsmanager", "CreateSecret", Name=secret.name, SecretString=secret.value, Tags=tags
                )

    def empty(self, bucket: str) -> None:
        """Of earlier versions too, or the bucket could not be deleted."""
        while self.has("s3", bucket):
            listed = self.call("s3", "ListObjectVersions", Bucket=bucket)
            if not (found := listed.get("Versions", []) + listed.get("DeleteMarkers", [])):
                return
            objects = [{"Key": each["Key"], "VersionId": each["VersionId"]} for each in found]
            if errors := self.call("s3", "DeleteObjects", Bucket=bucket, Delete={"Objects": objects}).get(
                "Errors"
            ):
                raise AwsError(errors[0]["Code"], f"Could not empty bucket {bucket}: {errors[0]['Message']}")

    def _own(self, service: str, names: list[str]) -> list[str]:
        named = [name for name in names if name.startswith(self.namespace)]
        return [name for name in named if (self.tags(service, name) or {}).get(OWNER_TAG) == self.namespace]

    def clear(self) -> None:
        """Deletes what has both the incident's prefix and its tag."""
        urls = self.call("sqs", "ListQueues", QueueNamePrefix=self.namespace).get("QueueUrls", [])
        for name in self._own("sqs", [url.rpartition("/")[2] for url in urls]):
            self.ask_queue("DeleteQueue", name)
        wanted = {"Filters": [{"Key": "name", "Values": [self.namespace]}], "IncludePlannedDeletion": True}
        secrets = self.call("secretsmanager", "ListSecrets", MaxResults=100, **wanted)["SecretList"]
        for name in self._own("secretsmanager", [each["Name"] for each in secrets]):
            self.change(
                "secretsmanager", "DeleteSecret", {"SecretId": name, "ForceDeleteWithoutRecovery": True}
            )
        buckets = self.call("s3", "ListBuckets", Prefix=self.namespace)["Buckets"]
        for name in self._own("s3", [each["Name"] for each in buckets]):
            self.change("s3", "DeleteBucketPolicy", {"Bucket": name})
            self.empty(name)
            self.change("s3", "DeleteBucket", {"Bucket": name})
