"""Turns what was seen of runs into figures."""

from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise
from statistics import median
from typing import Any

from benchmarks.throughput.runs import AGENT_SECONDS, Outcome, Timeline

Usage = Callable[[float, float], tuple[float, float]]
"""CPU seconds and peak MiB between two times."""

_ANSWERED = ("", "NeedsJudge")
"""Reasons of a trial that ran to its end. Most questions then wait for a model judge."""


def seconds(outcomes: list[Outcome]) -> float:
    return sum(each.ended - each.began for each in outcomes)


def trials_per_hour(outcomes: list[Outcome]) -> float:
    """Only a trial whose answer was judged, or waits for a judge, counts, however long the others took."""
    scored = sum(record.reason in _ANSWERED for each in outcomes for record in each.records)
    return round(3600 * scored / seconds(outcomes), 1)


def spans(outcome: Outcome, timeline: Timeline) -> dict[str, tuple[float, float]]:
    times = [outcome.began, *timeline.ended.values()]
    return dict(zip(timeline.ended, pairwise(times), strict=True))


def steps(outcomes: list[Outcome], usage: Usage | None = None) -> dict[str, dict[str, float]]:
    """Medians. Usage is the whole cluster's, so it is a step's own only where nothing overlaps."""
    found: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for outcome in outcomes:
        for timeline in outcome.timelines:
            for step, span in spans(outcome, timeline).items():
                found[step].append(span)
            if usage and timeline.ended:
                found["Gone"].append((max(timeline.ended.values()), outcome.ended))
    figures = {
        step: {"seconds": round(median(end - start for start, end in all), 1)} for step, all in found.items()
    }
    if usage:
        for step, all in found.items():
            cpu, memory = zip(*(usage(*span) for span in all), strict=True)
            figures[step] |= {"cpuSeconds": round(median(cpu), 1), "peakMiB": round(max(memory))}
    return figures


def incidents(outcomes: list[Outcome], baseline_seconds: float) -> list[dict[str, Any]]:
    """Each incident's floor, and what the harness added from a ready sandbox to the last answer stored."""
    rows = []
    for outcome in outcomes:
        alerted = {each.trial.incident.namespace: each.trial.incident.alerted_at for each in outcome.records}
        for timeline in outcome.timelines:
            ended, alerted_at = timeline.ended, alerted.get(timeline.incident.status.sandbox or "")
            if not (timeline.ready and alerted_at and "Investigated" in ended):
                continue
            # From when the injection has returned, so all of its time counts against the harness.
            onset = max(0, alerted_at.timestamp() - ended["FaultInjected"])
            floor = baseline_seconds + onset + AGENT_SECONDS
            beyond = ended["Investigated"] - timeline.ready - floor
            took = {step: round(end - start, 1) for step, (start, end) in spans(outcome, timeline).items()}
            rows.append(
                {
                    "scenario": timeline.incident.spec.scenario,
                    "floorSeconds": round(floor, 1),
                    "beyondFloorSeconds": round(beyond, 1),
                    "readySeconds": round(timeline.ready - ended["Admitted"], 1),
                    "steps": took,
                }
            )
    return rows


def spoilt(outcomes: list[Outcome]) -> dict[str, int]:
    """Incidents that ran again, or with a trial that was unscored or crashed, by scenario and reason."""
    lost = {
        (record.trial.run_id, record.trial.incident.scenario.name, record.trial.incident.repeat, reason)
        for outcome in outcomes
        for record in outcome.records
        for reason in (record.reason, *(each.reason for each in record.trial.incident.spoilt))
        if reason not in _ANSWERED
    }
    return dict(Counter(f"{scenario}: {reason}" for _, scenario, _, reason in sorted(lost)))
