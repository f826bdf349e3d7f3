"""A question about a made-up cluster, or about none. It is taken as written: no seed varies it."""

from datetime import datetime
from typing import Any

from sredrill.api.grant import Backends
from sredrill.api.record import IncidentFacts
from sredrill.api.scenario import Scenario
from sredrill.environments.environment import Environment
from sredrill.scenarios import made_up


class MadeUp(Environment):
    def __init__(self, scenario: Scenario, at: datetime, repeat: int = 1, seed: int = 0, **more: Any) -> None:
        """Raises RenderError. A large cluster takes a while, so call it in a thread. `more` are facts."""
        spec = scenario.spec
        cluster = made_up.build(spec.cluster, at) if spec.cluster else None
        namespace = spec.cluster.namespace if spec.cluster else ""
        self._backends = Backends(namespace=namespace, since=at, cluster=cluster)
        self._facts = IncidentFacts(
            scenario=scenario,
            scenario_digest=spec.fingerprint(),
            repeat=repeat,
            seed=seed,
            namespace=namespace,
            components=spec.components,
            inventory=cluster.inventory if cluster else [],
            **more,
        )

    @property
    def facts(self) -> IncidentFacts:
        return self._facts

    async def backends(self) -> Backends:
        return self._backends
