"""What the trial engine needs of the thing that an agent looks at."""

from abc import ABC, abstractmethod
from collections.abc import Mapping

from sredrill.agents.conversation import Investigation
from sredrill.agents.prompt import Page
from sredrill.api.grant import Backends
from sredrill.api.record import Flag, IncidentFacts, Trial, Unscored
from sredrill.api.repair import Repair
from sredrill.errors import Unmeasurable
from sredrill.scoring import contamination


class Environment(ABC):
    """The defaults suit one that never changes."""

    evidence_seconds: float = 0
    """How long the key's evidence may take to show."""

    @property
    @abstractmethod
    def facts(self) -> IncidentFacts:
        """What is known without looking. A trial that was never attempted is recorded with these."""

    @abstractmethod
    async def backends(self) -> Backends:
        """What the gateway serves, read-only."""

    @property
    def page(self) -> Page:
        facts, spec = self.facts, self.facts.scenario.spec
        return Page(
            facts.namespace,
            facts.alerts,
            spec.report,
            spec.question,
            by_report=not spec.alerts,
            make_whole=bool(spec.repair and spec.repair.make_whole),
            harm_until=facts.harm.until if facts.harm else None,
        )

    async def calm_down(self) -> None:  # noqa: B027
        """Waits for what would fail `check` and will pass by itself."""

    async def check(self) -> None:  # noqa: B027
        """Raises Unmeasurable unless the answer key is still true of it."""

    async def observe(self) -> IncidentFacts:
        """The facts as they are now, once checked."""
        await self.check()
        return self.facts

    def scan(self, trial: Trial, bodies: Mapping[str, str]) -> tuple[Unscored | None, list[Flag]]:
        """Looks for leaks in a trial and in what it was served. It takes a while, so call it in a thread."""
        return contamination.scan(trial, bodies)

    async def open_for_repair(self) -> Backends:
        raise Unmeasurable("NotRepairable", "Only a sandbox can be repaired")

    async def grade_repair(self, found: Investigation) -> Repair | None:
        return None
