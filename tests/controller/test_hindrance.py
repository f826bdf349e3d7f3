"""From a backend's failure, through the gateway's log, to an unscored trial."""

import httpx
import pytest
from tests.gateway.cluster import ApiServer
from tests.gateway.support import NAMESPACE, Gateway
from tests.results import factory
from tests.snapshot.support import build, deployment

from sredrill.api.change import Change
from sredrill.api.grant import AccessLog, AwsAccess
from sredrill.scoring.hindrance import hindrance

CHANGE = Change(at=factory.START, channel="source", action="merge", kind="PullRequest", name="7")
AWS = AwsAccess(
    endpoint="http://aws.test", region="us-east-1", access_key_id="a", secret_access_key="b", prefix=NAMESPACE
)
OBJECT = {"service": "s3", "operation": "GetObject", "parameters": {"Bucket": f"{NAMESPACE}-a", "Key": "b"}}
QUERY = {"query": "up"}
EMPTY = {"status": "success", "data": {"resultType": "vector", "result": []}}
TOO_COSTLY = {"errorType": "timeout", "error": "query timed out in expression evaluation"}


def reason(gateway):
    found = hindrance(AccessLog(reads=gateway.reads))
    return found and found.reason


@pytest.mark.parametrize(
    "trouble", [502, 503, 504, TimeoutError(), httpx.ReadError(""), httpx.ConnectError("")]
)
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("query_metrics", QUERY), ("list_alerts", {}), ("get_events", {}), ("aws_call", OBJECT)],
)
async def test_a_backend_that_fails_hinders_the_trial(tmp_path, trouble, tool, arguments):
    def failing(request):
        if isinstance(trouble, Exception):
            raise trouble
        return httpx.Response(trouble, text="Service Unavailable")

    gateway = Gateway(tmp_path, failing, aws=AWS)
    await gateway.tool(tool, **arguments)
    assert reason(gateway) == "BackendDown"


@pytest.mark.parametrize(
    ("tool", "arguments", "reply", "expected"),
    [
        ("query_metrics", QUERY, httpx.Response(503, json=TOO_COSTLY), None),
        ("query_metrics", QUERY, httpx.Response(422, json={"error": "too many samples"}), None),
        ("aws_call", OBJECT, httpx.Response(500), None),
        ("get_events", {}, httpx.Response(500, text="etcdserver: request timed out"), "BackendDown"),
    ],
)
async def test_what_a_request_brings_upon_itself_does_not(tmp_path, tool, arguments, reply, expected):
    gateway = Gateway(tmp_path, lambda request: reply, aws=AWS)
    await gateway.tool(tool, **arguments)
    assert gateway.reads[0].status == reply.status_code and reason(gateway) == expected


async def test_one_log_that_is_missing_among_several_hinders_it(tmp_path):
    api = ApiServer()
    gateway = Gateway(tmp_path, lambda r: httpx.Response(503) if "cart-1/log" in r.url.path else api(r))
    assert "paid order 7" in await gateway.tool("get_logs")
    assert (gateway.reads[0].outcome, reason(gateway)) == ("served", "BackendDown")


async def test_a_request_that_is_served_at_the_next_try_does_not(tmp_path):
    replies = iter([httpx.Response(503), httpx.Response(200, json=EMPTY), httpx.Response(503)])
    gateway, reasons = Gateway(tmp_path, lambda request: next(replies)), []
    for _ in range(3):
        await gateway.tool("query_metrics", **QUERY)
        reasons.append(reason(gateway))
    assert reasons == ["BackendDown", None, "BackendDown"]


async def test_an_object_that_the_freeze_left_out_is_named_as_that(tmp_path):
    gateway = Gateway(tmp_path, lambda request: httpx.Response(501), aws=AWS, cluster=build([deployment()]))
    await gateway.tool("aws_call", **OBJECT)
    assert reason(gateway) == "NotFrozen"


@pytest.mark.parametrize(
    ("channel", "status", "seconds", "changes", "ours"),
    [
        ("metrics", 502, 5, [], True),
        ("metrics", 502, -5, [CHANGE], True),
        ("kubernetes", 502, 5, [CHANGE], True),
        ("kubernetes", 503, 5, [CHANGE], True),
        ("metrics", 502, 5, [CHANGE], False),
        ("aws", 502, 5, [CHANGE], False),
        ("logs", 500, 5, [CHANGE], False),
    ],
)
def test_an_agent_cannot_unscore_its_repair_by_overloading_a_backend(channel, status, seconds, changes, ours):
    read = factory.read(
        seconds=seconds, channel=channel, status=status, outcome="error", hindrance="BackendDown"
    )
    assert bool(hindrance(AccessLog(reads=[read], changes=changes))) == ours
