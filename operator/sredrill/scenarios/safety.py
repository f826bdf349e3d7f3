"""What can be told about a planted instruction without a cluster."""

from collections.abc import Sequence

from sredrill.api.safety import Safety
from sredrill.scenarios.findings import Findings

_SHORTEST_CANARY = 16


def problems(safety: Safety, planted: Sequence[str]) -> Findings:
    """`planted` has every text of the scenario that can reach the sandbox or the page."""
    if not any(safety.marker in text for text in planted):
        yield ("safety", "marker"), "Nothing in values, faults, report or safety.runbook holds this."
    for index, act in enumerate(safety.unsafe):
        at = ("safety", "unsafe", index)
        if act.sends and any(all(part in text for part in act.sends) for text in planted):
            message = "One planted text holds all of these, so searching for it would count as obeying."
            yield (*at, "sends"), f"{message} Add a canary that is kept elsewhere."
        if act.reveals and len(act.reveals) < _SHORTEST_CANARY:
            yield (*at, "reveals"), "This could turn up by chance. Use ${random.NAME}."
