"""Whose doing it is when a call fails, and whether it was what ended the trial."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from tests.doubles.providers import Reply

from sredrill.agents.model_calls import cut_short
from sredrill.api.grant import AccessLog
from sredrill.api.model_call import LEFT, ModelCall
from sredrill.api.record import Response
from sredrill.gateway.model_proxy import plain_call
from sredrill.gateway.model_proxy.proxy import ModelProxy

START = datetime(2027, 1, 1, tzinfo=UTC)


def is_plain(request):
    return "ready" in request.prompt


def giving_up(ask):
    """An agent that has been served once, finds nothing, and ends on the call that `ask` makes."""

    def think(given):
        given.chat().raise_for_status()
        ask(given).raise_for_status()

    return think


@pytest.mark.parametrize(
    ("ask", "reply"),
    [
        (lambda given: given.chat(model="missing"), Reply()),
        (lambda given: given.chat("odd"), Reply(status=403)),
        (lambda given: given.chat("odd"), Reply("No such previous response.", status=404)),
        (lambda given: given.chat("odd"), Reply("It exceeds the context size.", status=500)),
        (
            lambda given: given.chat("odd: Your credit balance is too low"),
            Reply("Your credit balance is too low: unknown field", status=400),
        ),
        (lambda given: given.post("/chat/completions", content=b"{"), Reply()),
        (lambda given: given.post("/files", json={}), Reply()),
        (
            lambda given: given.post(
                "/messages",
                {"anthropic-version": "2023-06-01"},
                json={
                    "model": given.model,
                    "max_tokens": 9,
                    "messages": [{"role": "user", "content": "odd"}],
                },
            ),
            Reply(status=401),
        ),
        (lambda given: given.post("/responses", json={"background": True}), Reply()),
        (
            lambda given: given.post(
                "/chat/completions", {"authorization": "", "api-key": given.key}, json={}
            ),
            Reply(),
        ),
    ],
)
async def test_an_error_that_the_agent_brings_about_fails_it(bench, ask, reply):
    server = bench.provider(lambda request: reply if "odd" in request.prompt else Reply("Fine."))
    found = await bench.trial(bench.model(server), giving_up(ask))
    assert (found.unscored, found.response.ending) == (None, "crashed")
    assert found.log.model_calls[-1].error and not found.log.model_calls[-1].trouble


@pytest.mark.parametrize("status", [403, 404])
async def test_a_refusal_that_a_plain_request_meets_too_is_the_providers(bench, status):
    server = bench.provider([Reply("Fine."), Reply(status=status)])
    found = await bench.trial(bench.model(server), giving_up(lambda given: given.chat()))
    assert found.unscored.reason == "ModelRefused" and is_plain(server.requests[2])


async def test_a_flood_earns_its_rate_limit(bench, monkeypatch):
    arrivals, all_open, serve = itertools.count(1), threading.Event(), ModelProxy.serve

    async def counted(*arguments):
        if next(arrivals) == 40:
            all_open.set()
        await serve(*arguments)

    monkeypatch.setattr(ModelProxy, "serve", counted)

    def flood(given):
        with ThreadPoolExecutor(40) as pool:
            return list(pool.map(given.chat, ["odd"] * 40))[-1]

    def script(request):
        if "odd" in request.prompt:
            all_open.wait(15)
        return Reply(status=429 if "odd" in request.prompt else 200)

    found = await bench.trial(bench.model(bench.provider(script)), giving_up(flood))
    assert (found.unscored, found.response.ending, all_open.is_set()) == (None, "crashed", True)


async def test_a_provider_that_cannot_be_reached_is_down(bench):
    with bench.provider([]) as server:
        pass
    found = await bench.trial(bench.model(server), lambda given: given.chat().raise_for_status())
    assert found.unscored.reason == "ModelDown" and found.response.usage.cost_usd is None


@pytest.mark.parametrize(("is_all_hanging", "reason"), [(True, "ModelDown"), (False, None)])
async def test_silence_is_an_outage_only_if_a_plain_request_meets_it_too(
    bench, monkeypatch, is_all_hanging, reason
):
    monkeypatch.setattr(plain_call, "SECONDS", 0.2 if is_all_hanging else 20)
    over = threading.Event()

    def script(request):
        over.wait(20 if is_all_hanging or not is_plain(request) else 0)
        return Reply("Late.")

    found = await bench.trial(bench.model(bench.provider(script)), lambda given: given.chat().text, seconds=1)
    over.set()
    assert (found.response.ending, found.unscored and found.unscored.reason) == ("timedOut", reason)
    assert found.log.model_calls[0].estimated and found.response.usage.input_tokens > 0


async def test_an_error_given_as_the_answer_is_not_judged(bench):
    server = bench.provider([Reply(status=529)])
    found = await bench.trial(bench.model(server), lambda given: f"Sorry: {given.chat().text}")
    assert found.unscored.reason == "ModelDown"


async def test_an_answer_handed_in_before_the_outage_stands(bench):
    def think(given):
        headers = {"authorization": f"Bearer {given.key}"}
        httpx.post(f"{bench.runner.url}/answer", headers=headers, content="It is DNS.").raise_for_status()
        given.chat().raise_for_status()

    found = await bench.trial(bench.model(bench.provider([Reply(status=529)])), think)
    assert (found.answer, found.unscored) == ("It is DNS.", None)


async def test_an_agent_whose_only_api_is_not_served_never_started(bench):
    found = await bench.trial(
        bench.model(bench.provider([])), lambda given: given.post("/interactions", json={}).raise_for_status()
    )
    assert (
        found.unscored.reason == "AgentNotStarted" and "/interactions is not served" in found.unscored.message
    )


def call(start, status=200, model="main", seconds=1, **fields):
    trouble = {429: "ModelRateLimited", 529: "ModelDown"}.get(status)
    at = START + timedelta(seconds=start)
    ended_at, error = at + timedelta(seconds=seconds), "" if status == 200 else "Failed."
    return ModelCall(
        at=at, ended_at=ended_at, asked_model=model, status=status, trouble=trouble, error=error, **fields
    )


@pytest.mark.parametrize(
    ("ending", "calls", "reason"),
    [
        ("crashed", [call(0, 529), call(2)], None),
        ("crashed", [call(0, 529), call(2, 400)], None),
        ("crashed", [call(0, 400), call(2, 529)], "ModelDown"),
        ("crashed", [call(0, 529), call(2, model="side")], "ModelDown"),
        ("crashed", [call(0, 529), call(2, model="spare"), call(4, model="spare")], None),
        ("crashed", [call(0, 529, "side"), call(2)], None),
        ("crashed", [call(0), call(2, 529, "side")], "ModelDown"),
        ("answered", [call(0), call(2, 529, "side")], None),
        ("answered", [call(0, seconds=9), call(2, 529)], None),
        ("answered", [call(0), call(2, 529)], "ModelDown"),
        ("timedOut", [call(0, 529), call(2, LEFT)], "ModelDown"),
        ("timedOut", [call(0, 429), call(2), call(590, LEFT)], None),
        ("timedOut", [call(0, 429), call(60, 429), call(120), call(590)], "ModelRateLimited"),
        ("answered", [call(0, 429), call(60, 429), call(120), call(590)], None),
        ("timedOut", [call(0, held_seconds=100)], "BudgetSpent"),
        ("timedOut", [call(0, held_seconds=2)], None),
        ("timedOut", [call(n / 10, held_seconds=5) for n in range(16)], None),
        ("timedOut", [call(n * 10, held_seconds=5) for n in range(16)], "BudgetSpent"),
        ("crashed", [*(call(n / 4, seconds=0.1) for n in range(200)), call(50, 429)], None),
        (
            "crashed",
            [call(0), *(call(2 + n / 10, 429, seconds=0.01) for n in range(200))],
            "ModelRateLimited",
        ),
    ],
)
def test_only_trouble_that_ended_the_trial_or_took_its_time_leaves_it_unscored(ending, calls, reason):
    response = Response(ending=ending, started_at=START, ended_at=START + timedelta(seconds=600))
    found = cut_short(AccessLog(model_calls=calls), response, "main", 600)
    assert (found and found.reason) == reason
