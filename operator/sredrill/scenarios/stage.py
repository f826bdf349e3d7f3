"""A question that needs no sandbox, ready to be asked. It is taken as written: no seed varies it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from sredrill.api.grant import Backends
from sredrill.api.record import IncidentFacts
from sredrill.api.scenario import Scenario, ScenarioSpec
from sredrill.scenarios import made_up
from sredrill.scenarios.findings import Findings, RenderError, giveaways


@dataclass(frozen=True)
class Stage:
    scenario: Scenario
    backends: Backends

    @classmethod
    def set(cls, scenario: Scenario, at: datetime) -> Self:
        """Raises RenderError. A large cluster takes a while, so call it in a thread."""
        written = scenario.spec.cluster
        backends = Backends(
            namespace=written.namespace if written else "",
            since=at,
            kubernetes_token="",
            prometheus="",
            alertmanager="",
            cluster=made_up.build(written, at) if written else None,
        )
        return cls(scenario, backends)

    def facts(self, repeat: int, seed: int, **more: Any) -> IncidentFacts:
        spec, cluster = self.scenario.spec, self.backends.cluster
        return IncidentFacts(
            scenario=self.scenario,
            scenario_digest=spec.fingerprint(),
            repeat=repeat,
            seed=seed,
            namespace=self.backends.namespace,
            components=spec.components,
            inventory=cluster.inventory if cluster else [],
            **more,
        )


def stage_problems(spec: ScenarioSpec, harness_words: Callable[[str], list[str]]) -> Findings:
    if spec.question and any(spec.canary in text for text in spec.question.texts):
        yield ("question",), "Agents can see this, and it holds the canary."
    if spec.cluster:
        try:
            made_up.build(spec.cluster, datetime.now(UTC))
        except RenderError as error:
            yield error.finding
        # The gateway serves it unfiltered.
        texts = (json.dumps(written, ensure_ascii=False) for written in spec.cluster.objects)
        shown = ((("cluster", "objects", index), text) for index, text in enumerate(texts))
        yield from giveaways(shown, spec.canary, harness_words)
