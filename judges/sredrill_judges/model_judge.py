"""One model as a judge: asks, waits when told to, checks the reply, and abstains rather than guess."""

import asyncio
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sredrill_judges import JudgeError
from sredrill_judges.ballots import Ballot, Ballots, Votes, count, read_ballots, votes_of
from sredrill_judges.briefing import brief, instructions
from sredrill_judges.case import Case
from sredrill_judges.config import JudgeConfig
from sredrill_judges.models import build_model, family_of
from sredrill_judges.rubric import Criterion
from sredrill_judges.verdict import Citation

if TYPE_CHECKING:
    from pydantic_ai.models import Model

_BACKOFF_SECONDS = 1.0
_CHECK_SECONDS = 60
_MAKERS = {"anthropic": "anthropic", "openai": "openai", "azure": "openai", "gemini": "google"}


class _Failure(Exception):
    """A request that gave no votes, and may next time."""


class _Outage(_Failure):
    """Worth a pause before the next attempt."""


class _Throttled(_Failure):
    def __init__(self, seconds: float | None) -> None:
        super().__init__("it was rate limited")
        self.seconds = seconds


class _TooLong(_Failure):
    """The prompt is beyond the model's context."""


class _Hopeless(_Failure):
    """Asking again would not help."""


class ModelJudge:
    def __init__(self, config: JudgeConfig, api_key: str | None) -> None:
        self.config = config
        self.family = config.family or family_of(config.model) or _MAKERS.get(config.provider, config.model)
        self._key = (api_key or "").strip()
        self._model: Model | None = None
        self._building = asyncio.Lock()
        self._slots = asyncio.Semaphore(config.concurrency)
        self._not_before = 0.0

    async def check(self) -> None:
        """One small request, which proves the address, the key and the model's name."""
        await self._built()
        problem: Exception = _Failure(f"it did not answer in {_CHECK_SECONDS} s")
        for attempt in range(self.config.attempts):
            try:
                async with asyncio.timeout(_CHECK_SECONDS):
                    await self._ask('There are no criteria. Reply {"votes": []}.')
                return
            except _Outage as outage:
                problem = outage
                await asyncio.sleep(_BACKOFF_SECONDS * (attempt + 1 < self.config.attempts))
            except _Hopeless as hopeless:
                problem = hopeless
                break
            except _Failure:
                return  # A model is there. How well it judges is for `calibrate` to say.
            except TimeoutError:
                break
        raise JudgeError(f"Judge {self.config.label} cannot be used: {problem}.")

    async def vote(self, case: Case, criteria: Sequence[Criterion], citations: Sequence[Citation]) -> Votes:
        ballots: dict[str, Ballot] = {}
        limit, briefing, failures, waits = self.config.max_prompt_characters, None, 0, 0
        problem = "it did not answer"
        try:
            await self._built()
            # The deadline starts with the judge's turn, so that a long queue costs no votes.
            async with self._slots, asyncio.timeout(self.config.deadline_seconds) as deadline:
                while failures < self.config.attempts and len(ballots) < len(criteria):
                    pending = [criterion for criterion in criteria if criterion.name not in ballots]
                    briefing = await asyncio.to_thread(brief, case, pending, citations, limit)
                    try:
                        if briefing is None:
                            raise _Hopeless("the answer alone is longer than the judge can read")
                        await self._wait_for_turn(deadline.when())
                        sound, flaw = count(await self._ask(briefing.text, case.advice), pending, briefing)
                        ballots |= sound
                        if flaw:
                            raise _Failure(flaw)
                    except _Throttled as throttled:
                        problem, waits = str(throttled), waits + 1
                        wait = throttled.seconds or min(60, _BACKOFF_SECONDS * 2**waits)
                        self._not_before = max(self._not_before, time.monotonic() + wait)
                    except _Failure as failure:
                        problem, failures = str(failure), failures + 1
                        if isinstance(failure, _Hopeless):
                            break
                        if isinstance(failure, _TooLong) and briefing:
                            limit = (len(briefing.text) + len(instructions(case.advice))) // 2
                        if isinstance(failure, _Outage) and failures < self.config.attempts:
                            await asyncio.sleep(_BACKOFF_SECONDS * 2**failures)
        except TimeoutError:
            problem += f", and {self.config.deadline_seconds} s passed"
        except JudgeError as error:
            problem = str(error).rstrip(".")
        return votes_of(self, criteria, ballots, problem, briefing)

    async def _built(self) -> "Model":
        async with self._building:
            # In a thread, since importing a provider's library takes seconds.
            self._model = self._model or await asyncio.to_thread(
                build_model, self.config, self._key, retries=0
            )
        return self._model

    async def _wait_for_turn(self, deadline: float | None) -> None:
        """One provider's "wait" holds back every request to that judge."""
        while (wait := self._not_before - time.monotonic()) > 0:
            if deadline is not None and asyncio.get_running_loop().time() + wait > deadline:
                raise _Hopeless(f"it was rate limited for {wait:.0f} s, which is past its deadline")
            await asyncio.sleep(wait)
        if self.config.requests_per_minute:
            self._not_before = time.monotonic() + 60 / self.config.requests_per_minute

    async def _ask(self, prompt: str, advice: bool = False) -> Ballots:
        from pydantic_ai.direct import model_request
        from pydantic_ai.messages import ModelRequest, SystemPromptPart, UserPromptPart
        from pydantic_ai.models import ModelRequestParameters
        from pydantic_ai.output import OutputObjectDefinition

        model = await self._built()
        parameters = ModelRequestParameters()
        if model.profile.get("supports_json_schema_output"):
            schema = OutputObjectDefinition(Ballots.model_json_schema(), name="votes", strict=True)
            parameters = ModelRequestParameters(output_mode="native", output_object=schema)
        request = ModelRequest(parts=[SystemPromptPart(instructions(advice)), UserPromptPart(prompt)])
        try:
            response = await model_request(model, [request], model_request_parameters=parameters)
        except Exception as error:  # Whatever a library raises, it must end as an abstention.
            raise self._classified(error) from None
        if response.finish_reason == "length":
            raise _Failure("its reply was cut short; raise maxOutputTokens")
        if response.finish_reason in ("content_filter", "error"):
            raise _Failure("it refused")
        if (reply := read_ballots(response.text or "")) is None:
            raise _Failure("its reply was not the JSON asked for")
        return reply

    def _classified(self, error: Exception) -> _Failure:
        from pydantic_ai import exceptions as raised

        status = getattr(error, "status_code", None)
        detail = str(error)
        for secret in filter(None, [self._key, *self._key.split(":")]):
            detail = detail.replace(secret, "[key]")
        detail = detail[:300]
        if isinstance(error, raised.ModelQuotaExceededError):
            return _Hopeless("its quota is spent. Check the account's billing")
        if isinstance(error, raised.ModelAuthenticationError) or status in (401, 403):
            # Without the provider's words, which may repeat a part of the key.
            return _Hopeless(f"{self.config.provider} refused its key (HTTP {status}). Check apiKey")
        if isinstance(error, raised.ModelNotFoundError) or status == 404:
            return _Hopeless(f"there is no model {self.config.model!r} there. Check model and baseUrl")
        if isinstance(error, raised.ModelContextWindowExceededError):
            return _TooLong("the prompt was too long for it; lower maxPromptCharacters")
        if isinstance(error, raised.ModelRateLimitError) or status == 429:
            return _Throttled(getattr(error, "retry_after", None))
        if isinstance(error, raised.ContentFilterError):
            return _Failure("it refused")
        if isinstance(error, raised.ModelRequestRejectedError) and status not in (408, 424):
            return _Hopeless(f"the request was rejected ({detail})")
        if isinstance(error, raised.ModelConnectionError):
            return _Outage(f"it could not be reached ({detail}). Check baseUrl and the network")
        return _Outage(f"the provider failed ({detail})")
