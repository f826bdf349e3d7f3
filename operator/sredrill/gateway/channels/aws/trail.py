"""CloudTrail's LookupEvents, answered from the grant's trail of changes."""

import json
from datetime import datetime

from sredrill.api.base import Values
from sredrill.gateway.exchange import Refusal

_TARGETS = {
    "queueUrl": "AWS::SQS::Queue",
    "secretId": "AWS::SecretsManager::Secret",
    "bucket": "AWS::S3::Bucket",
}


def _summary(event: Values) -> Values:
    given = event.get("requestParameters") or {}
    return {
        "EventId": event["eventID"],
        "EventName": event["eventName"],
        "EventSource": event["eventSource"],
        "EventTime": datetime.fromisoformat(event["eventTime"]).timestamp(),
        "ReadOnly": json.dumps(event.get("readOnly", False)),
        "Username": event["userIdentity"].get("userName", ""),
        "Resources": [
            {"ResourceType": kind, "ResourceName": given[key]}
            for key, kind in _TARGETS.items()
            if key in given
        ],
        "CloudTrailEvent": json.dumps(event),
    }


def _has(event: Values, key: str, value: str) -> bool:
    if key in ("ResourceName", "ResourceType"):
        return any(value in (each[key], each[key].rpartition("/")[2]) for each in event["Resources"])
    return bool(event.get(key) == value)


def lookup(trail: list[Values], given: Values) -> Values:
    """Newest first, as CloudTrail gives them."""
    events = sorted(map(_summary, reversed(trail)), key=lambda event: -event["EventTime"])
    try:
        wanted = [
            (each["AttributeKey"], each["AttributeValue"]) for each in given.get("LookupAttributes", [])
        ]
        start, end = float(given.get("StartTime", 0)), float(given.get("EndTime", "inf"))
        events = [
            event
            for event in events
            if start <= event["EventTime"] <= end and all(_has(event, *pair) for pair in wanted)
        ]
        first = max(0, int(given.get("NextToken", 0)))
        last = first + max(1, int(given.get("MaxResults", 50)))
    except (ValueError, TypeError, KeyError, OverflowError):
        raise Refusal(400, "The lookup attributes, times or paging are not valid.") from None
    return {"Events": events[first:last]} | ({"NextToken": str(last)} if last < len(events) else {})
