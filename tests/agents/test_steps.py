"""The `http` adapter's steps, and whose fault it is when one fails."""

import asyncio
import json
from itertools import count
from urllib.parse import parse_qs

import pytest
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route
from tests.agents.samples import KEY, SECRETS, TOKEN
from tests.gateway.support import listening

from sredrill.agents import steps
from sredrill.api.agent import AgentSpec

FAST = {"everySeconds": 0.01}
WAIT = {"until": "done", **FAST}
DONE, RUNNING = {"done": True, "text": "It is the cart."}, {"done": False}


def status(code, **headers):
    return PlainTextResponse("Not now", code, headers)


async def played(runner, replies, *, seconds=30, reads=False, id="0123456789abcdef", **how):
    """Each path gives its replies in turn, and then the last for ever. A step's URL is only its path."""
    asked = []

    async def endpoint(request):
        asked.append(request.url.path)
        if reads:
            await runner.as_agent("GET", "/documents/cart.md")
        waiting = replies.get(request.url.path, [{}])
        reply = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        reply = await reply(request) if asyncio.iscoroutinefunction(reply) else reply
        return reply if isinstance(reply, Response) else JSONResponse(reply)

    async with listening(Starlette(routes=[Route("/{path:path}", endpoint, methods=["GET", "POST"])])) as url:
        spec = {"url": "/start", "fields": {"answer": "text"}, **how}
        spec = json.loads(json.dumps(spec).replace('"url": "/', f'"url": "{url}/'))
        return await runner.trial({"http": spec, **TOKEN, **KEY}, id=id, seconds=seconds), asked


async def polled_to_the_deadline(runner, replies, **how):
    """A starved machine may not get as far as the polls in a short time, and is then given longer."""
    for seconds in (0.5, 4, 30):
        fresh = {path: list(each) for path, each in replies.items()}
        found, asked = await played(runner, fresh, seconds=seconds, id=f"{10 * seconds:016.0f}", **how)
        if asked.count("/state") > 2:
            break
    return found, asked


async def test_it_logs_in_starts_looks_up_waits_collects_and_cleans_up(runner):
    tokens = (f"access-token-number-{number}" for number in count(1))

    async def token(request):
        assert request.headers["content-type"] == "application/x-www-form-urlencoded"
        assert parse_qs((await request.body()).decode()) == {"secret": [SECRETS["key"]]}
        return {"access_token": next(tokens)}

    async def state(request):
        return DONE if request.headers["authorization"].endswith("-2") else status(401)  # the first expired

    replies = {
        "/token": [token],
        "/start": [{"ticket": "ticket-8812"}],
        "/find/ticket-8812": [status(404), {"ids": []}, status(500), {"ids": ["a/b-77"]}],
        "/state/a/b-77": [RUNNING, status(503), state],
        "/report": [status(429), {"text": "Cart. access-token-number-1 access-token-number-2 ticket-8812"}],
    }
    signed = {"headers": {"Authorization": "Bearer ${saved.token}"}}
    found, asked = await played(
        runner,
        replies,
        login={"url": "/token", "form": {"secret": "${credentials.key}"}, "save": {"token": "access_token"}},
        save={"ticket": "ticket"},
        steps=[
            {"url": "/find/${saved.ticket}", "save": {"id": "ids[0]"}, **FAST},
            {"url": "/state/${saved.id}", **signed, **WAIT},
            {"url": "/report", **FAST},
        ],
        cleanUp={"url": "/close/${saved.ticket}"},
    )
    assert (found.unscored, found.answer) == (None, "Cart. [redacted] [redacted] [redacted]")
    assert asked[:2] == ["/token", "/start"] and asked[-1] == "/close/ticket-8812"
    assert (asked.count("/token"), asked.count("/start")) == (2, 1)


async def test_a_token_is_redacted_from_a_refusal_and_a_login_reply_is_never_quoted(runner):
    login = {"url": "/token", "save": {"token": "access_token"}}
    echo = {"/token": [{"access_token": "sesame-0123456789"}]}
    echo["/start"] = [PlainTextResponse("Bad: sesame-0123456789", 400)]
    for replies in (echo, {"/token": [{"accessToken": "sesame-0123456789"}]}):
        found, _ = await played(runner, replies, login=login)
        assert found.unscored.reason == "AgentNotStarted" and "sesame" not in repr(found)


@pytest.mark.parametrize("code", [429, 500, 502, 503, 529])
@pytest.mark.parametrize("where", ["/token", "/start", "/find", "/ask", "/state", "/report"])
async def test_a_vendors_outage_at_any_step_is_unscored_though_the_agent_has_read(
    runner, monkeypatch, where, code
):
    monkeypatch.setattr(steps, "_LOOK_UP_SECONDS", 0.03)
    chain = [{"url": "/find", **FAST}, {"url": "/ask", "method": "POST"}, {"url": "/state", **WAIT}]
    found, asked = await (polled_to_the_deadline if where == "/state" else played)(
        runner,
        {"/state": [DONE], where: [status(code)]},
        reads=where != "/state",
        login={"url": "/token"},
        steps=[*chain, {"url": "/report", **FAST}],
    )
    assert found.unscored.reason == "VendorUnavailable"
    if where in ("/start", "/ask"):  # only what was surely not acted on is sent again
        assert asked.count(where) == (1 if code in (500, 502) else 3)


async def test_a_rate_limit_is_waited_out_and_is_not_the_agents_time(runner):
    replies = {"/start": [status(429, **{"Retry-After": "4"}), {}], "/state": [DONE]}
    found, asked = await played(runner, replies, seconds=3.9, steps=[{"url": "/state", **WAIT}])
    assert (found.answer, asked) == ("It is the cart.", ["/start", "/start", "/state"])


@pytest.mark.parametrize(
    ("polls", "ending"),
    [([status(500), RUNNING], "timedOut"), ([status(404)], "timedOut"), ([{"broke": True}], "crashed")],
)
async def test_an_agent_that_is_slow_or_breaks_has_failed_despite_an_earlier_outage(runner, polls, ending):
    step = {"url": "/state", "failed": "broke", **WAIT}
    found, asked = await (polled_to_the_deadline if ending == "timedOut" else played)(
        runner, {"/state": polls}, steps=[step, {"url": "/report"}], cleanUp={"url": "/close"}
    )
    assert (found.unscored, found.response.ending) == (None, ending)
    assert "/report" not in asked and asked[-1] == "/close"


@pytest.mark.parametrize(
    ("reply", "step", "reason"),
    [
        ({"ids": []}, {"save": {"id": "ids[0]"}, **FAST}, "AgentNotStarted"),
        (status(403), WAIT, "AgentNotStarted"),
        (status(400), {"method": "POST"}, "AgentNotStarted"),
        ({"error": "No credit"}, {"method": "POST", "unavailable": "error"}, "VendorUnavailable"),
    ],
)
async def test_a_step_that_is_refused_or_finds_nothing_is_unscored(runner, monkeypatch, reply, step, reason):
    monkeypatch.setattr(steps, "_LOOK_UP_SECONDS", 0.03)
    for reads, expected in ((False, reason), (True, "VendorUnavailable")):
        found, _ = await played(runner, {"/next": [reply]}, reads=reads, steps=[{"url": "/next", **step}])
        assert found.unscored.reason == expected


async def test_an_answer_that_was_handed_in_outlives_an_outage(runner):
    async def start(request):
        await runner.as_agent("POST", "/answer", content="DNS")
        return status(500)

    found, _ = await played(runner, {"/start": [start]}, steps=[{"url": "/state", **WAIT}])
    assert (found.unscored, found.answer) == (None, "DNS")


@pytest.mark.parametrize("code", [429, 503, 529])
async def test_a_single_request_that_meets_a_rate_limit_after_reading_is_unscored(runner, code):
    found, _ = await played(runner, {"/start": [status(code)]}, reads=True)
    assert found.unscored.reason == "VendorUnavailable"


async def test_a_remark_in_mid_work_is_not_taken_for_the_answer(runner):
    looks = count()

    async def answered(request):
        return DONE | {"looks": next(looks)}

    polls = [{"done": True, "text": "Let me look."}] * 2 + [RUNNING, answered]
    step = {"url": "/state", "quietSeconds": 4, "until": "done && text", **FAST}
    found, _ = await played(runner, {"/state": polls}, seconds=3.9, steps=[step])
    assert found.answer == "It is the cart."  # though the quiet outlasted its time


@pytest.mark.parametrize("comes_back", [True, False])
async def test_an_outage_does_not_pass_for_quiet(runner, comes_back):
    async def down(request):
        await asyncio.sleep(0.1)
        return status(502)

    polls = [{"done": True, "text": "Let me look."}, down, *[DONE] * comes_back]
    step = {"url": "/state", "quietSeconds": 0.08, "until": "done && text", **FAST}
    found, _ = await played(runner, {"/state": polls}, seconds=30 if comes_back else 4, steps=[step])
    assert found.answer == "It is the cart." if comes_back else found.unscored.reason == "VendorUnavailable"


async def test_a_refusal_to_start_is_no_crash_though_a_connector_was_crawling(runner):
    found, _ = await played(runner, {"/start": [status(401)]}, reads=True, steps=[{"url": "/state", **WAIT}])
    assert found.unscored.reason == "VendorUnavailable"


async def test_an_agent_that_never_falls_quiet_times_out(runner):
    numbers = count()

    async def chatter(request):
        return {"done": True, "text": f"Remark {next(numbers)}"}

    step = {"url": "/state", "quietSeconds": 5, "until": "done && text", **FAST}
    found, asked = await polled_to_the_deadline(runner, {"/state": [chatter]}, steps=[step])
    assert asked.count("/state") > 2
    assert (found.unscored, found.response.ending) == (None, "timedOut")


async def test_the_last_event_of_a_stream_is_its_reply(runner):
    events = iter([b'data: {"progress": 1}\n\n', b'event: message\r\ndata: {"text": "DNS"}\r\n\r\n'])
    replies = {"/ask": [StreamingResponse(events, media_type="text/event-stream")]}
    found, _ = await played(runner, replies, steps=[{"url": "/ask", "method": "POST"}])
    assert found.answer == "DNS"


async def test_a_clean_up_that_fails_is_flagged_and_one_without_its_id_is_not_sent(runner):
    how = {"save": {"id": "id"}, "cleanUp": {"url": "/close/${saved.id}"}}
    found, _ = await played(runner, {"/start": [{"id": 7, **DONE}], "/close/7": [status(400)]}, **how)
    assert found.answer and "PageNotResolved" in [flag.kind for flag in found.flags]
    assert (await played(runner, {"/start": [DONE]}, **how))[1] == ["/start"]


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ({"body": {"a": "${saved.id}"}, "save": {"id": "id"}}, r"\$\{saved.id\} is not one of"),
        (
            {
                "steps": [
                    {"url": "https://a.test/${saved.id}"},
                    {"url": "https://a.test", "save": {"id": "id"}},
                ]
            },
            "saved.id",
        ),
        ({"login": {"url": "https://a.test", "body": {}, "form": {}}}, "body or form"),
        ({"steps": [{"url": "https://a.test", "until": "a =="}]}, "until"),
    ],
)
def test_a_mistake_in_the_steps_is_refused_with_its_cause(how, cause):
    with pytest.raises(ValidationError, match=cause):
        AgentSpec.model_validate({"http": {"url": "https://a.test", **how}})
