"""The bank's SQS queues, as the outside uses them. These calls block."""

import os
from functools import cache
from typing import Any

_STATES = [f"ApproximateNumberOfMessages{state}" for state in ("", "NotVisible", "Delayed")]


@cache
def _sqs() -> Any:
    import botocore.config  # only here, since most incidents never need it
    import botocore.session

    options = botocore.config.Config(connect_timeout=5, read_timeout=5, retries={"total_max_attempts": 1})
    endpoint = os.environ["SQS_ENDPOINT"] or None
    return botocore.session.Session().create_client("sqs", endpoint_url=endpoint, config=options)


@cache
def _url(setting: str) -> str:
    return str(_sqs().get_queue_url(QueueName=os.environ[setting])["QueueUrl"])


def receipts_waiting() -> int:
    try:
        found = _sqs().get_queue_attributes(QueueUrl=_url("RECEIPTS_QUEUE"), AttributeNames=_STATES)
    except _sqs().exceptions.QueueDoesNotExist:
        return 0
    return sum(int(found["Attributes"][state]) for state in _STATES)


def announce_topup(body: str) -> None:
    _sqs().send_message(QueueUrl=_url("TOPUPS_QUEUE"), MessageBody=body)
