"""What can be told about a question that needs no sandbox."""

import json
from collections.abc import Callable
from datetime import UTC, datetime

from sredrill.api.scenario import ScenarioSpec
from sredrill.scenarios import made_up
from sredrill.scenarios.findings import Findings, RenderError, giveaways


def question_problems(spec: ScenarioSpec, harness_words: Callable[[str], list[str]]) -> Findings:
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
