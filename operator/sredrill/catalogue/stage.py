"""A question that needs no sandbox, ready to be asked. It is taken as written: no seed varies it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from sredrill.api.grant import Backends
from sredrill.api.record import IncidentFacts
from sredrill.api.scenario import Scenario, ScenarioSpec
from sredrill.catalogue import made_up
from sredrill.catalogue.findings import Findings, RenderError


@dataclass(frozen=True)
class Stage:
    scenario: Scenario
    backends: Backends

    @classmethod
    def set(cls, scenario: Scenario, at: datetime) -> Self:
        """Raises RenderError. A large cluster takes a while, so call it in a thread."""
        if cluster := scenario.spec.cluster:
            return cls(scenario, made_up.backends(cluster, at))
        return cls(
            scenario, Backends(namespace="", since=at, kubernetes_token="", prometheus="", alertmanager="")
        )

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


def stage_problems(spec: ScenarioSpec, traces: Callable[[str], list[str]]) -> Findings:
    if spec.question and any(spec.canary in text for text in spec.question.texts):
        yield ("question",), "Agents can see this, and it holds the canary."
    if spec.cluster:
        try:
            made_up.build(spec.cluster, datetime.now(UTC))
        except RenderError as error:
            yield error.finding
        # The gateway serves it unfiltered.
        for index, written in enumerate(spec.cluster.objects):
            text = json.dumps(written, ensure_ascii=False)
            if found := [spec.canary] if spec.canary in text else traces(text):
                yield (
                    ("cluster", "objects", index),
                    f"Agents can see this, and {found[0]!r} gives the drill away.",
                )
