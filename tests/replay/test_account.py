"""Real boto3 gets the same from a frozen AWS account as from the moto that it was in."""

import asyncio

import httpx
import pytest
from botocore.exceptions import ClientError
from tests.gateway.support import TOKEN, Gateway, listening
from tests.gateway.test_aws import OWN, connect, endpoint, gateway  # noqa: F401

from sredrill.environments.frozen.hiding import Hider
from sredrill.gateway.channels.aws import recording, replay
from sredrill.gateway.channels.aws.recording import Cloud
from sredrill.gateway.recording import Capture

BUCKET, QUEUE, SECRET = {"Bucket": f"{OWN}-rates"}, {"QueueUrl": f"{OWN}-orders"}, {"SecretId": f"{OWN}/key"}
RATE = BUCKET | {"Key": "fx/EUR USD"}
READS = [
    ("sqs", "list_queues", {}),
    ("sqs", "list_queues", {"QueueNamePrefix": f"{OWN}-x"}),
    ("sqs", "get_queue_url", {"QueueName": f"{OWN}-orders"}),
    ("sqs", "get_queue_url", {"QueueName": f"{OWN}-absent"}),
    ("sqs", "get_queue_attributes", QUEUE | {"AttributeNames": ["All"]}),
    ("sqs", "get_queue_attributes", QUEUE | {"AttributeNames": ["DelaySeconds"]}),
    ("sqs", "list_queue_tags", QUEUE),
    ("sqs", "list_dead_letter_source_queues", QUEUE),
    ("secretsmanager", "list_secrets", {}),
    ("secretsmanager", "list_secrets", {"IncludePlannedDeletion": True}),
    ("secretsmanager", "list_secrets", {"Filters": [{"Key": "name", "Values": [f"{OWN}/x"]}]}),
    ("secretsmanager", "describe_secret", SECRET),
    ("secretsmanager", "describe_secret", {"SecretId": f"{OWN}/old"}),
    ("secretsmanager", "describe_secret", {"SecretId": f"{OWN}/absent"}),
    ("secretsmanager", "list_secret_version_ids", SECRET),
    ("secretsmanager", "get_secret_value", SECRET),
    ("s3", "list_buckets", {}),
    ("s3", "get_bucket_tagging", BUCKET),
    ("s3", "get_bucket_policy", BUCKET),
    ("s3", "get_bucket_policy", {"Bucket": f"{OWN}-absent"}),
    ("s3", "head_bucket", BUCKET),
    ("s3", "head_object", RATE),
    ("s3", "get_object", RATE),
    ("s3", "get_object", RATE | {"Range": "bytes=1-2"}),
    ("s3", "get_object", RATE | {"Range": "bytes=-3"}),
    ("s3", "get_object", BUCKET | {"Key": "a&b/100%+.txt"}),
    ("s3", "get_object", BUCKET | {"Key": "absent"}),
    ("s3", "get_object_tagging", RATE),
]
LISTINGS = [
    (operation, BUCKET | more)
    for operation in ("list_objects", "list_objects_v2")
    for more in ({}, {"Prefix": "fx/"}, {"Delimiter": "/"}, {"Prefix": "none"}, {"MaxKeys": 2})
] + [("list_object_versions", BUCKET | {"Prefix": "fx/"})]


def everything(url):
    clients = {service: connect(service, f"{url}/aws", TOKEN) for service in ("sqs", "secretsmanager", "s3")}
    arn = clients["secretsmanager"].describe_secret(**SECRET)["ARN"]
    seen = {}
    for service, operation, given in [*READS, ("secretsmanager", "describe_secret", {"SecretId": arn})]:
        try:
            found = getattr(clients[service], operation)(**given)
        except ClientError as error:
            found = {"error": error.response["Error"]["Code"]}
        found.pop("ResponseMetadata", None)
        for version in found.get("Versions", []):
            del version["LastAccessedDate"], version["CreatedDate"]  # moto gives the time of asking
        seen[f"{operation} {given}"] = found | ({"Body": found["Body"].read()} if "Body" in found else {})
    for operation, given in LISTINGS:
        pages = clients["s3"].get_paginator(operation).paginate(**given)
        seen[f"{operation} {given}"] = [
            [
                each.get("Key", each.get("Prefix"))
                for part in ("Contents", "CommonPrefixes", "Versions")
                for each in page.get(part, [])
            ]
            for page in pages
        ]
    return seen


async def frozen_gateway(live, folder):
    saved = await Cloud.capture(Capture(live.session, None, live.now, Hider([])))
    assert b"hunter2" not in b"".join(each.body for each in saved.replies.values())
    saved = Cloud.model_validate_json(saved.model_dump_json())
    folder.mkdir()
    return Gateway(
        folder, httpx.MockTransport(lambda r: replay.answer(saved, r)), aws=live.session.backends.aws
    )


async def test_every_kind_of_read_gives_the_same(gateway, endpoint, tmp_path):  # noqa: F811
    s3, secrets = connect("s3", endpoint, "dummy"), connect("secretsmanager", endpoint, "dummy")
    for key in ("a&b/100%+.txt", "fx/JPY", "top"):
        s3.put_object(**BUCKET, Key=key, Body=b"\xff\0")
    secrets.create_secret(Name=f"{OWN}/old", SecretString="hunter2")
    secrets.delete_secret(SecretId=f"{OWN}/old")
    seen = []
    for each in (gateway, await frozen_gateway(gateway, tmp_path / "frozen")):
        async with listening(each.front) as url:
            seen.append(await asyncio.to_thread(everything, url))
    assert seen[1] == seen[0]
    assert seen[0][f"get_object {RATE}"]["Body"] == b"1.08"


@pytest.mark.parametrize("operation", ["GetObject", "GetObjectAcl"])
async def test_what_was_not_saved_is_an_error_and_not_absent(gateway, tmp_path, monkeypatch, operation):  # noqa: F811
    monkeypatch.setattr(recording, "MAX_OBJECTS", 0)
    frozen = await frozen_gateway(gateway, tmp_path / "frozen")
    await frozen.tool("aws_call", service="s3", operation=operation, parameters=RATE)
    assert [read.status for read in frozen.reads] == [500]


def versions_seen(url, bucket):
    s3, seen = connect("s3", f"{url}/aws", TOKEN), {}
    for more in ({}, {"MaxKeys": 2}, {"Prefix": "a&"}, {"Delimiter": "/"}):
        whole = s3.get_paginator("list_object_versions").paginate(**bucket, **more).build_full_result()
        seen[str(more)] = {part: whole.get(part) for part in ("Versions", "DeleteMarkers", "CommonPrefixes")}
    listed = [(each["Key"], each["VersionId"]) for each in seen["{}"]["Versions"]]
    for key, version in [*listed, ("rates", "absent")]:
        try:
            seen[key, version] = s3.get_object(**bucket, Key=key, VersionId=version)["Body"].read()
        except ClientError as error:
            seen[key, version] = error.response["Error"]["Code"]
    return seen


async def test_earlier_versions_of_objects_are_read_live_and_frozen(gateway, endpoint, tmp_path):  # noqa: F811
    s3, bucket = connect("s3", endpoint, "dummy"), {"Bucket": f"{OWN}-versioned"}
    s3.create_bucket(**bucket)
    s3.put_bucket_versioning(**bucket, VersioningConfiguration={"Status": "Enabled"})
    for key, body in [("rates", b"1"), ("rates", b"2"), ("rates", b"3"), ("a&b/c d", b"deleted")]:
        s3.put_object(**bucket, Key=key, Body=body)
    s3.delete_object(**bucket, Key="a&b/c d")
    seen = []
    for each in (gateway, await frozen_gateway(gateway, tmp_path / "frozen")):
        async with listening(each.front) as url:
            seen.append(await asyncio.to_thread(versions_seen, url, bucket))
    assert seen[1] == seen[0]
    assert list(seen[0].values())[4:] == [b"deleted", b"3", b"2", b"1", "NoSuchVersion"]
