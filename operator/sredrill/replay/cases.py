"""What can be replayed: a frozen incident, or a question that needs no sandbox."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from itertools import chain
from pathlib import Path

from sredrill.agents.prompt import Page
from sredrill.api.application import Application
from sredrill.api.record import Replay
from sredrill.api.scenario import Scenario
from sredrill.environments.environment import Environment
from sredrill.environments.frozen import file
from sredrill.environments.frozen.environment import FrozenIncident
from sredrill.environments.frozen.migration import migrated
from sredrill.environments.made_up import MadeUp
from sredrill.errors import UserError
from sredrill.gateway import harness_words
from sredrill.gateway.recording import Unusable
from sredrill.gateway.switchboard import Switchboard
from sredrill.infra.waiting import now
from sredrill.scenarios.answers import unread
from sredrill.scenarios.questions import complaints, try_answers
from sredrill.scenarios.unsandboxed import question_problems


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except Unusable as error:
        raise UserError(f"{path} {error}") from None


class FrozenCase:
    """Checks the file at once, and reads it again in its turn, so that many need little memory."""

    has_cluster = True

    def __init__(self, path: Path) -> None:
        self.path = path
        with _blaming(path):
            content = file.read(path)
            frozen = file.unpack(content)
            served = frozen.served
            served.check()
        self.digest = hashlib.sha256(content).hexdigest()
        key = migrated(frozen.key)
        self.scenario = key.scenario
        self.application: Application | None = key.application
        self.prometheus_version: str | None = served.prometheus_version
        replay = Replay(file=self.digest, frozen_at=served.cluster.at)
        self.facts = key.facts.model_copy(update={"replay": replay})
        self._key = key.model_copy(update={"facts": self.facts})

    @asynccontextmanager
    async def served(self, switchboard: Switchboard, prometheus: Path | None) -> AsyncIterator[Environment]:
        with _blaming(self.path):
            content = await asyncio.to_thread(file.read, self.path)
            if hashlib.sha256(content).hexdigest() != self.digest:
                raise UserError(f"{self.path} changed during the replay. Run it again.")
            served = (await asyncio.to_thread(file.unpack, content)).served
            scene, cluster = served.scene, served.cluster
            question = self.facts.scenario.spec.question
            page = Page(
                cluster.namespace,
                scene.alerts,
                scene.report,
                question=question,
                now=cluster.at,
                harm_until=self.facts.harm.until if self.facts.harm else None,
            )
            async with served.replay(switchboard, prometheus) as (backends, texts):
                yield FrozenIncident(self._key, page, backends, texts)


class QuestionCase:
    application = None
    prometheus_version = None

    def __init__(self, scenario: Scenario) -> None:
        question = scenario.spec.question
        if question is None or question.about == "sandbox":
            raise UserError(
                f"The scenario {scenario.name!r} needs a live sandbox. "
                "Save it with `sredrill freeze`, and replay that file."
            )
        spec = scenario.spec
        tried = complaints(try_answers(unread(spec, spec.components), spec))
        if flaw := next(chain(question_problems(spec, harness_words.find), tried), None):
            raise UserError(
                f"The question {scenario.name!r} would score agents wrongly. {flaw[1]} "
                "`sredrill scenario lint` shows where."
            )
        self.scenario = scenario
        self.has_cluster = question.about == "cluster"
        self.digest = scenario.spec.fingerprint()
        self.facts = MadeUp(scenario, now(), replay=Replay()).facts

    @asynccontextmanager
    async def served(self, switchboard: Switchboard, prometheus: Path | None) -> AsyncIterator[Environment]:
        yield await asyncio.to_thread(MadeUp, self.scenario, now(), replay=Replay())


Case = FrozenCase | QuestionCase
