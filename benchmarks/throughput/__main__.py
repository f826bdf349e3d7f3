"""`python -m benchmarks.throughput [PART ...]`, on an embedded cluster that is up and otherwise idle."""

import asyncio
import json
import os
import sys
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.throughput import figures, steady
from benchmarks.throughput.meter import Meter
from benchmarks.throughput.runs import AGENTS, Outcome, Runs

from sredrill import cluster as clusters
from sredrill.api.application import Application
from sredrill.kube import Kube

# Three of each vector. None asks for settling time, so the floor is all that a scenario demands.
SCENARIOS = [
    *("service-target-port", "memory-limit", "card-network-outage"),
    *("database-partition", "pod-will-not-restart", "slow-database-link"),
    *("merchant-names-refused", "one-cache-key-for-all", "connection-leak"),
    *("key-rotated-on-one-side", "blocklist-too-broad", "signing-key-deleted"),
]
_PARTS = ("overlapped", "serial", "steady", "catalogue", "questions")
_FILE = Path("build/bench.json")


async def _outcomes(part: str, runs: Runs) -> list[Outcome]:
    if part == "serial":
        return [await runs.run(scenarios=[scenario], agents=AGENTS[:1]) for scenario in SCENARIOS]
    if include := {"catalogue": "incidents", "questions": "questions"}.get(part):
        return [await runs.run(scenarioSelector={"include": include}, agents=AGENTS)]
    return [await runs.run(scenarios=SCENARIOS, agents=AGENTS)]


async def _measure(part: str, runs: Runs, meter: Meter) -> dict[str, Any]:
    bank = Application.model_validate(await runs.kube.get("Application", "bank", "sredrill"))
    before = meter.parts()
    outcomes = await _outcomes(part, runs)
    began, ended = outcomes[0].began, outcomes[-1].ended
    cpu, memory = meter.between(began, ended)
    incidents = figures.incidents(outcomes, bank.spec.health.baseline_seconds)
    return {
        "trialsPerHour": figures.trials_per_hour(outcomes),
        "trials": sum(len(each.records) for each in outcomes),
        "seconds": round(ended - began),
        "cpuSeconds": round(cpu),
        "peakMiB": round(memory),
        **{
            name: round(median(each[name] for each in incidents), 1) if incidents else None
            for name in ("floorSeconds", "beyondFloorSeconds", "readySeconds")
        },
        "unscoredIncidents": figures.unscored(outcomes),
        "steps": figures.steps(outcomes, meter.between if part == "serial" else None),
        "cpuSecondsByPart": dict((meter.parts() - before).most_common()),
        "incidents": incidents,
    }


def _show(part: str, measured: dict[str, Any]) -> None:
    print(f"\n{part}")
    for name, value in measured.items():
        if name == "steps":
            for step, used in value.items():
                print(f"    {step:<16}" + "".join(f"{figure:>8} {unit}" for unit, figure in used.items()))
        elif name != "incidents":
            print(f"  {name:<22}{value}", flush=True)


async def _main(parts: list[str]) -> None:
    cluster = clusters.current()
    if cluster is None or not cluster.cgroups:
        sys.exit("This needs the embedded cluster: run `sredrill cluster up`.")
    if unknown := set(parts) - set(_PARTS):
        sys.exit(f"There is no part {min(unknown)!r}. Choose from {', '.join(_PARTS)}.")
    runs, meter = Runs(cluster, await Kube.connect(str(cluster.kubeconfig))), Meter(cluster)
    report: dict[str, Any] = {"version": 1, "cores": os.cpu_count()}
    _FILE.parent.mkdir(exist_ok=True)
    try:
        for agent in AGENTS:
            await runs.add_agent(agent)
        for part in parts:
            report[part] = await (
                steady.measure(cluster, runs, meter) if part == "steady" else _measure(part, runs, meter)
            )
            _show(part, report[part])
            if key := {"overlapped": "trialsPerHour", "serial": "serialTrialsPerHour"}.get(part):
                report[key] = report[part]["trialsPerHour"]
            _FILE.write_text(json.dumps(report, indent=2))
    finally:
        runs.close()
    if report.get("serialTrialsPerHour") and "trialsPerHour" in report:
        print(f"\n{report['trialsPerHour'] / report['serialTrialsPerHour']:.1f} times the serial baseline.")
    print(f"All figures: {_FILE}")


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1:] or ["overlapped", "serial"]))
