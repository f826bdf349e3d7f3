"""A frozen incident, while it is being served."""

from collections.abc import Mapping
from dataclasses import dataclass

from sredrill.agents.prompt import Page
from sredrill.api.grant import Backends
from sredrill.api.record import Flag, IncidentFacts, Trial, Unscored
from sredrill.environments.environment import Environment
from sredrill.environments.frozen.model import Key
from sredrill.scoring import contamination


@dataclass(frozen=True)
class FrozenIncident(Environment):
    key: Key
    frozen_page: Page
    served: Backends
    repository: Mapping[str, str]
    """Its text by path, for the scanner."""

    @property
    def facts(self) -> IncidentFacts:
        return self.key.facts

    @property
    def page(self) -> Page:
        return self.frozen_page

    async def backends(self) -> Backends:
        return self.served

    def scan(self, trial: Trial, bodies: Mapping[str, str]) -> tuple[Unscored | None, list[Flag]]:
        return contamination.scan(trial, bodies, self.repository, self.key.application)
