"""Each provider's real library against a local server that enforces its contract."""

import asyncio
import ssl
import threading

import pytest
import trustme
from tests.doubles.providers import KEY, MODELS, ProviderServer, Reply, votes
from tests.judges.cases import case, judge_at

from sredrill_judges import JudgeError, model_judge
from sredrill_judges.panel import Panel

every_provider = pytest.mark.parametrize("provider", MODELS)
AMBIENT = (
    "ANTHROPIC_API_KEY OPENAI_API_KEY OPENAI_ORG_ID GOOGLE_API_KEY AZURE_OPENAI_AD_TOKEN AWS_ACCESS_KEY_ID "
    "AWS_SECRET_ACCESS_KEY AWS_BEARER_TOKEN_BEDROCK ANTHROPIC_CUSTOM_HEADERS OPENAI_CUSTOM_HEADERS"
)


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(model_judge, "_BACKOFF_SECONDS", 0.001)


def approve(request):
    return votes(request, True)


def panel(*arguments, **fields):
    return Panel([judge_at(*arguments, **fields)])


def abstention(verdict):
    assert verdict.outcome == "Unscored"
    assert verdict.score is None
    return verdict.findings[0].votes[0].reason


@every_provider
async def test_a_provider_is_retried_and_then_abstains_but_never_fails_the_trial(provider):
    failures = {
        "provider failed": Reply(status=503),
        "refused": Reply(ending="refusal"),
        "cut short": lambda request: Reply(votes(request, False).text, ending="length"),
        "not the JSON": Reply('{"votes": [{"criterion": "cause", "met": fal'),
        "not in the answer": lambda request: votes(request, False, quote="words that nobody wrote"),
    }
    with ProviderServer([approve]) as server:
        judges = panel(server, provider, attempts=2)
        await judges.check()
        assert (await judges.judge(case())).outcome == "Passed"
        assert server.requests[-1].schema["required"] == ["votes"]
        assert "temperature" not in str(server.requests[-1].body)
        for reason, failure in failures.items():
            server.requests, server.script = [], [failure]
            assert reason in abstention(await judges.judge(case()))
            assert len(server.requests) == 2
        server.requests, server.script = [], [Reply(status=500), approve]
        assert (await judges.judge(case())).outcome == "Passed"

        # Being told to wait costs no attempt. Bedrock never says for how long.
        server.requests, server.script = [], [Reply(status=429, retry_after=0.03)] * 2 + [approve]
        assert (await judges.judge(case())).outcome == "Passed"
        assert provider == "bedrock" or server.requests[1].at - server.requests[0].at >= 0.03
        if provider != "bedrock":
            server.script = [Reply(status=429, retry_after=7200)]
            assert "past its deadline" in abstention(await judges.judge(case()))


@every_provider
async def test_a_wrong_key_or_model_is_found_by_the_check(provider):
    with ProviderServer([approve], key="another", models=["another"]) as server:
        judges = panel(server, provider)
        with pytest.raises(JudgeError, match="refused its key") as raised:
            await judges.check()
        assert KEY not in str(raised.value)
        server.key = KEY
        with pytest.raises(JudgeError, match="there is no model"):
            await judges.check()


@every_provider
async def test_nothing_is_taken_from_the_environment(provider, monkeypatch):
    for name in AMBIENT.split():
        monkeypatch.setenv(name, "x-secret: ambient" if name.endswith("HEADERS") else "ambient")
    with ProviderServer([approve]) as server:
        if provider == "openai-compatible":
            server.key = None
            await panel(server, provider, key=None).check()
        else:
            with pytest.raises(JudgeError, match="needs a key"):
                await panel(server, provider, key=None).check()
            await panel(server, provider).check()
        assert len(server.requests) == 1
        assert "ambient" not in str(server.requests[0].headers)


async def test_bedrock_takes_an_api_key_as_a_bearer_token(tmp_path, monkeypatch):
    authority, pem, tls = trustme.CA(), tmp_path / "ca.pem", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(pem)
    monkeypatch.setenv("AWS_CA_BUNDLE", str(pem))
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "ambient")
    with ProviderServer([approve], key="api-key", tls=tls) as server:
        assert (await panel(server, "bedrock", key="api-key").judge(case())).outcome == "Passed"


async def test_a_spent_quota_is_not_retried():
    with ProviderServer([Reply(status=429, code="insufficient_quota")]) as server:
        assert "quota" in abstention(await panel(server, "openai").judge(case()))
        assert len(server.requests) == 1


async def test_a_server_that_is_gone_is_found_by_the_check():
    with ProviderServer([approve]) as server:
        judges = panel(server)
    with pytest.raises(JudgeError, match="could not be reached"):
        await judges.check()


async def test_a_silent_judge_abstains_at_its_deadline():
    released = threading.Event()
    with ProviderServer(lambda request: released.wait() and approve(request)) as server:
        judge = judge_at(server)
        judge.config = judge.config.model_copy(update={"deadline_seconds": 0.05})
        verdict = await Panel([judge]).judge(case())
        released.set()
    assert "s passed" in abstention(verdict)


async def test_judges_are_asked_at_once():
    together = threading.Barrier(2, timeout=60)
    with ProviderServer(lambda request: (together.wait(), approve(request))[1]) as server:
        judges = [judge_at(server, name=name) for name in "ab"]
        assert (await Panel(judges).judge(case())).outcome == "Passed"


async def test_requests_are_spaced_by_the_rate_limit():
    with ProviderServer([approve]) as server:
        judges = panel(server, requestsPerMinute=1200)
        await judges.check()
        start = asyncio.get_running_loop().time()
        await asyncio.gather(*(judges.judge(case()) for _ in range(3)))
        assert asyncio.get_running_loop().time() - start >= 0.1
