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
from benchmarks.throughput.runs import AGENT_SECONDS, AGENTS, SCENARIOS, Outcome, Runs

from sredrill import devcluster as clusters
from sredrill.api.application import Application
from sredrill.infra.kube import Kube

_PARTS = ("overlapped", "serial", "thinking", "steady", "catalogue", "questions")
_THINKING_SECONDS = 180
_FILE = Path("build/bench.json")


async def _outcomes(part: str, runs: Runs) -> list[Outcome]:
    if part == "serial":
        return [await runs.run(scenarios=[scenario], agents=AGENTS[:1]) for scenario in SCENARIOS]
    if include := {"catalogue": "incidents", "questions": "questions"}.get(part):
        return [await runs.run(scenarioSelector={"include": include}, agents=AGENTS, judgeLater=True)]
    return [await runs.run(scenarios=SCENARIOS, agents=AGENTS)]


async def _measure(part: str, runs: Runs, meter: Meter) -> dict[str, Any]:
    bank = Application.model_validate(await runs.kube.get("Application", "bank", "sredrill"))
    before = meter.parts()
    outcomes = await _outcomes(part, runs)
    cpu, memory = zip(*(meter.between(each.began, each.ended) for each in outcomes), strict=True)
    has_floor = part in ("overlapped", "serial")
    incidents = figures.incidents(outcomes, bank.spec.health.baseline_seconds) if has_floor else []
    return {
        "trialsPerHour": figures.trials_per_hour(outcomes),
        "trials": sum(len(each.records) for each in outcomes),
        "seconds": round(figures.seconds(outcomes)),
        "cpuSeconds": round(sum(cpu)),
        "peakMiB": round(max(memory)),
        **{
            name: round(median(each[name] for each in incidents), 1)
            for name in ("floorSeconds", "beyondFloorSeconds", "readySeconds")
            if incidents
        },
        "spoiltIncidents": figures.spoilt(outcomes),
        "steps": figures.steps(outcomes, meter.between if part == "serial" else None),
        "cpuSecondsByPart": {name: round(ms / 1000) for name, ms in (meter.parts() - before).most_common()},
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
    report: dict[str, Any] = json.loads(_FILE.read_text()) if _FILE.exists() else {}
    report |= {"version": 1, "cores": os.cpu_count()}
    _FILE.parent.mkdir(exist_ok=True)
    try:
        for part in parts:
            seconds = _THINKING_SECONDS if part == "thinking" else AGENT_SECONDS
            for agent in AGENTS:
                await runs.add_agent(
                    agent, seconds, reads=part != "questions"
                )  # most questions have no Alertmanager
            report[part] = await (
                steady.measure(cluster, runs, meter) if part == "steady" else _measure(part, runs, meter)
            )
            _show(part, report[part])
            if key := {"overlapped": "trialsPerHour", "serial": "serialTrialsPerHour"}.get(part):
                report[key] = report[part]["trialsPerHour"]
            _FILE.write_text(json.dumps(report, indent=2))
    finally:
        runs.close()
    print(f"\nAll figures: {_FILE}")
    if {"overlapped", "serial"} <= set(parts):
        if report["serial"]["spoiltIncidents"]:
            sys.exit(
                "An incident of the serial baseline was spoilt, which would flatter the ratio. Run it again."
            )
        print(f"{report['trialsPerHour'] / report['serialTrialsPerHour']:.1f} times the serial baseline.")
    if {"thinking", "serial"} <= set(parts):
        # One at a time, an agent's thinking only adds to its incident, so that hour need not be sat through.
        each = 3600 / report["serialTrialsPerHour"] + _THINKING_SECONDS - AGENT_SECONDS
        print(f"{report['thinking']['trialsPerHour'] * each / 3600:.1f} times, with agents that think.")


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1:] or ["overlapped", "serial"]))
