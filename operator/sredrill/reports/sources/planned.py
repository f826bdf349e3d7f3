"""Planned trials that have no record. They count as unscored, or a run that died early would look whole."""

from collections.abc import Iterator, Mapping, Sequence

from sredrill.reports.sources.result import Result, grouped
from sredrill.reports.sources.stored_trial import described
from sredrill.store import summaries


def unrecorded(run: summaries.Run, results: Sequence[Result], aliases: Mapping[str, str]) -> Iterator[Result]:
    """`results` are the run's own, with held-out scenarios under their aliases."""
    found = grouped(results, lambda result: (result.agent, result.variant, result.scenario))
    tracks = {result.scenario: result.track for result in results}
    # Only a run on a cluster has a namespace.
    replayed = any(result.replayed for result in results) if results else not run.namespace
    for agent, variant, name in run.planned:
        shown = aliases.get(name, name)
        taken = [result.repeat for result in found.get((agent, variant, shown), [])]
        free = [repeat for repeat in map(str, range(1, run.spec.repeats + 1)) if repeat not in taken]
        for repeat in free[: max(0, run.spec.repeats - len(taken))]:
            result = Result(
                run=run.id,
                agent=agent,
                variant=variant,
                scenario=name,
                repeat=repeat,
                attempt=0,
                outcome="Unscored",
                reason="NoRecord",
                track=tracks.get(shown, "diagnosis"),
                replayed=replayed,
            )
            scenario = run.scenarios.get(name)
            yield described(result, scenario, run.spec.mode == "repair") if scenario else result
