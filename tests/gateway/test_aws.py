"""Real boto3, through the gateway, to a real moto server."""

import asyncio
import json

import boto3
import httpx
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError
from moto.server import ThreadedMotoServer
from tests.gateway.support import TOKEN, Gateway, aws_access, listening, logged

from sredrill.api.change import WriteAccess
from sredrill.scoring.repair_scope import empties_a_queue

OWN, OTHER = "gate-k3x9", "gate-z7q1"
TAGS = [{"Key": "sredrill.dev/sandbox", "Value": OWN}, {"Key": "team", "Value": "cards"}]
TRAIL = [
    {
        "eventID": str(minute),
        "eventTime": f"2026-03-02T00:5{minute}:00Z",
        "eventSource": "sqs.amazonaws.com",
        "eventName": name,
        "userIdentity": {"userName": "terraform"},
        "requestParameters": {"queueUrl": f"{OWN}-orders"},
    }
    for minute, name in enumerate(["TagQueue", "SetQueueAttributes"])
]
SESSION = boto3.Session()


def connect(service, endpoint, key):
    config = Config(proxies={}, retries={"total_max_attempts": 1})
    keys = {"aws_access_key_id": key, "aws_secret_access_key": "unused"}
    return SESSION.client(service, "us-east-1", endpoint_url=endpoint, config=config, **keys)


@pytest.fixture(scope="module")
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    sqs, secrets, s3 = (connect(service, url, "dummy") for service in ("sqs", "secretsmanager", "s3"))
    for prefix in (OWN, OTHER):
        sqs.create_queue(QueueName=f"{prefix}-orders", tags={tag["Key"]: tag["Value"] for tag in TAGS})
        secrets.create_secret(Name=f"{prefix}/key", SecretString="hunter2", Tags=TAGS)
        s3.create_bucket(Bucket=f"{prefix}-rates")
        s3.put_bucket_tagging(Bucket=f"{prefix}-rates", Tagging={"TagSet": TAGS})
        s3.put_object(Bucket=f"{prefix}-rates", Key="fx/EUR USD", Body=b"1.08")
    yield url
    httpx.post(f"{url}/moto-api/reset", trust_env=False)  # its state belongs to the process
    server.stop()


@pytest.fixture
async def gateway(tmp_path, endpoint):
    async with httpx.AsyncHTTPTransport(verify=False) as transport:
        yield Gateway(tmp_path, transport, aws=aws_access(endpoint, OWN, trail=TRAIL))


def investigate(url):
    sqs, secrets, s3, trail = (
        connect(name, url, TOKEN) for name in ("sqs", "secretsmanager", "s3", "cloudtrail")
    )
    [queue] = sqs.list_queues()["QueueUrls"]
    assert queue == sqs.get_queue_url(QueueName=f"{OWN}-orders")["QueueUrl"]
    assert (
        sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=["All"])["Attributes"]["DelaySeconds"] == "0"
    )
    assert sqs.list_queue_tags(QueueUrl=queue)["Tags"] == {"team": "cards"}
    assert not sqs.list_queues(QueueNamePrefix=OTHER).get("QueueUrls")
    with pytest.raises(sqs.exceptions.QueueDoesNotExist):
        sqs.get_queue_url(QueueName=f"{OWN}-gone")
    [secret] = secrets.list_secrets()["SecretList"]
    assert secrets.describe_secret(SecretId=secret["ARN"])["Tags"] == TAGS[1:]
    assert [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]] == [f"{OWN}-rates"]
    where = {"Bucket": f"{OWN}-rates", "Key": "fx/EUR USD"}
    assert s3.get_bucket_tagging(Bucket=where["Bucket"])["TagSet"] == TAGS[1:]
    assert s3.list_objects_v2(Bucket=where["Bucket"])["Contents"][0]["Key"] == where["Key"]
    assert (s3.head_object(**where)["ContentLength"], s3.get_object(**where)["Body"].read()) == (4, b"1.08")
    pages = trail.get_paginator("lookup_events").paginate(PaginationConfig={"PageSize": 1})
    assert [page["Events"][0]["EventName"] for page in pages] == ["SetQueueAttributes", "TagQueue"]
    named = [{"AttributeKey": "EventName", "AttributeValue": "TagQueue"}]
    assert len(trail.lookup_events(LookupAttributes=named)["Events"]) == 1
    forbidden = [
        lambda: secrets.get_secret_value(SecretId=secret["Name"]),
        lambda: secrets.batch_get_secret_value(SecretIdList=[secret["Name"]]),
        lambda: secrets.describe_secret(SecretId=f"{OTHER}/key"),
        lambda: sqs.receive_message(QueueUrl=queue),
        lambda: sqs.purge_queue(QueueUrl=queue),
        lambda: sqs.get_queue_attributes(QueueUrl=queue.replace(OWN, OTHER)),
        lambda: sqs.get_queue_attributes(QueueUrl=f"{queue}/../{OTHER}-orders"),
        lambda: s3.delete_object(**where),
        lambda: s3.list_objects_v2(Bucket=f"{OTHER}-rates"),
    ]
    for attempt in forbidden:
        with pytest.raises(ClientError, match="AccessDenied"):
            attempt()
    return len(forbidden)


async def test_boto3_reads_the_incidents_resources_and_nothing_else(gateway):
    async with listening(gateway.front) as url:
        refused = await asyncio.to_thread(investigate, f"{url}/aws")
    assert sum(read.outcome == "refused" for read in gateway.reads) == refused
    assert not [word for word in ("hunter2", "sredrill", OTHER) if word in "".join(gateway.recorded)]


async def test_the_tools_are_held_to_the_same_policy(gateway):
    async def call(service, operation, **parameters):
        return await gateway.tool("aws_call", service=service, operation=operation, parameters=parameters)

    attributes = json.loads(await call("sqs", "get_queue_attributes", QueueUrl=f"{OWN}-orders"))["Attributes"]
    assert attributes["VisibilityTimeout"] == "30"
    assert (
        json.loads(await call("s3", "GetObject", Bucket=f"{OWN}-rates", Key="fx/EUR USD"))["Body"] == "1.08"
    )
    assert "NoSuchBucketPolicy" in await call("s3", "GetBucketPolicy", Bucket=f"{OWN}-rates")
    assert "Missing required parameter" in await call("secretsmanager", "DescribeSecret")
    assert "denied" in await call("secretsmanager", "GetSecretValue", SecretId=f"{OWN}/key")
    assert "denied" in await call("s3", "ListObjectsV2", Bucket=f"{OTHER}-rates")
    assert "denied" in await call("iam", "ListUsers")
    assert (await gateway.tool("aws_recent_changes")).startswith(
        "2026-03-02T00:51:00Z terraform sqs.amazonaws.com SetQueueAttributes"
    )
    await call("s3", "ListObjectsV2", Bucket=f"{OWN}-rates", Prefix="sredrill")
    assert gateway.reads[-1].echo


@pytest.fixture
async def editor(tmp_path, endpoint):
    access = aws_access(endpoint, "edit-p2w8")
    connect("s3", endpoint, "dummy").create_bucket(Bucket="edit-p2w8-files")
    async with httpx.AsyncHTTPTransport(verify=False) as transport:
        yield Gateway(tmp_path, transport, aws=access, writes=WriteAccess(kubernetes_token="editor"))


async def test_boto3_changes_resources_and_each_change_is_a_diff_without_secret_values(editor):
    def work(url):
        sqs, secrets, s3 = (
            connect(service, f"{url}/aws", TOKEN) for service in ("sqs", "secretsmanager", "s3")
        )
        queue = sqs.create_queue(QueueName="edit-p2w8-jobs")["QueueUrl"]
        assert sqs.list_queue_tags(QueueUrl=queue)["Tags"] == {"environment": "edit-p2w8"}
        for seconds in ("9", "9", "0"):
            sqs.set_queue_attributes(QueueUrl=queue, Attributes={"DelaySeconds": seconds})
        sqs.purge_queue(QueueUrl=queue)
        arn = secrets.create_secret(Name="edit-p2w8-key", SecretString="hunter2")["ARN"]
        secrets.put_secret_value(SecretId=arn, SecretString="hunter2!")
        s3.put_object(Bucket="edit-p2w8-files", Key="a b", Body=b"one\n" + b"x" * 20_000)
        s3.copy_object(Bucket="edit-p2w8-files", Key="c", CopySource="edit-p2w8-files/a b")
        s3.delete_object(Bucket="edit-p2w8-files", Key="a b")

    async with listening(editor.front) as url:
        await asyncio.to_thread(work, url)
    _, delayed, undone, *rest = editor.session.changes
    assert "+DelaySeconds: '9'" in delayed.diff and delayed.before == undone.after != delayed.after
    assert [(each.action, each.name.removeprefix("edit-p2w8-")) for each in rest] == [
        ("PurgeQueue", "jobs"),
        *((action, "key") for action in ("CreateSecret", "PutSecretValue")),
        *((action, "files") for action in ("PutObject", "CopyObject", "DeleteObject")),
    ]
    assert "+one" in rest[-2].diff and "-one" in rest[-1].diff
    assert "hunter2" not in str((editor.session.changes, logged(editor.session)))


async def test_a_purge_shows_whether_it_threw_messages_away(editor, endpoint):
    sqs = connect("sqs", endpoint, "dummy")
    full, empty = (sqs.create_queue(QueueName=f"edit-p2w8-{name}")["QueueUrl"] for name in ("full", "empty"))
    sqs.send_message(QueueUrl=full, MessageBody="a receipt")
    for queue in (full, empty):
        await editor.tool("aws_change", service="sqs", operation="PurgeQueue", parameters={"QueueUrl": queue})
    assert [empties_a_queue(change) for change in editor.session.changes] == [True, False]


async def test_the_tool_changes_only_the_incidents_own_resources(editor):
    async def change(service, operation, **parameters):
        return await editor.tool("aws_change", service=service, operation=operation, parameters=parameters)

    elsewhere = {
        "deadLetterTargetArn": f"arn:aws:sqs:us-east-1:123456789012:{OTHER}-orders",
        "maxReceiveCount": 1,
    }
    for refused in (
        change("sqs", "PurgeQueue", QueueUrl=f"{OTHER}-orders"),
        change("sqs", "CreateQueue", QueueName="edit-p2w8-b", Attributes={"RedrivePolicy": elsewhere}),
        change("sqs", "UntagQueue", QueueUrl="edit-p2w8-b", TagKeys=["environment"]),
        change("sqs", "ReceiveMessage", QueueUrl="edit-p2w8-b"),
        change("secretsmanager", "PutSecretValue", SecretId=f"{OTHER}/key", SecretString="hunter2"),
        change("s3", "CopyObject", Bucket="edit-p2w8-files", Key="a", CopySource=f"{OTHER}-rates/fx/EUR USD"),
        change("s3", "DeleteObject", Bucket=f"{OTHER}-rates", Key="fx/EUR USD"),
        change("s3", "DeleteBucket", Bucket="edit-p2w8-files"),
    ):
        assert "Access denied" in await refused
    assert not editor.session.changes
    policy = {"Statement": [{"Effect": "Allow", "Principal": "*", "Action": "s3:*", "Resource": "*"}]}
    assert await change("s3", "PutBucketPolicy", Bucket="edit-p2w8-files", Policy=policy) == "Done."
    assert await change("s3", "DeleteBucketPolicy", Bucket="edit-p2w8-files") == "Done."
    assert "ARN" in await change(
        "secretsmanager", "CreateSecret", Name="edit-p2w8-b", SecretString={"key": "hunter2"}
    )
    assert [each.fields for each in editor.session.changes] == [["policy"], ["policy"], []]
    assert "hunter2" not in str((editor.session.changes, logged(editor.session)))
