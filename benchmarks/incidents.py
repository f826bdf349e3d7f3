"""Whether incidents are lost, or anything grows with use: `python -m benchmarks.incidents [INCIDENTS]`.

Runs the scenarios of `make bench` with the runbook agent, beside a busy loop on every core. The runs, of
twenty, are deleted as they end, as a TTL would. Needs a cluster that is up. Exits with 1 if an incident is
lost, or if the operator's memory or the cluster's objects grow.
"""

import asyncio
import json
import os
import re
import secrets
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.throughput.runs import SCENARIOS

from sredrill import devcluster as clusters
from sredrill.api.base import Metadata
from sredrill.api.evalrun import EvalRun, EvalRunSpec
from sredrill.api.incident import Incident
from sredrill.client.follow import apply
from sredrill.devcluster.state import Cluster
from sredrill.infra.kube import Kube
from sredrill.infra.waiting import Overdue, until
from sredrill.sandbox.namespaces import LABEL

_PER_RUN, _REPEATS = 20, 2
_SAMPLE_SECONDS = 30
_TOLERATED_GROWTH = 0.05
_SAMPLES = Path("build/incidents.json")


@dataclass(frozen=True)
class Sample:
    seconds: float
    incidents: int
    at_rest: bool
    started: float
    """The operator's start time, since a restart would hide a leak."""
    mebibytes: float
    open_files: int
    objects: dict[str, int]


class Meter:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._began = cluster, time.monotonic()
        kinds = cluster.kubectl("api-resources", "--verbs=list", "-o", "name").split()
        self._kinds = ",".join(
            set(kinds) - {"events.events.k8s.io", "componentstatuses"}
        )  # the first is served twice
        self.samples: list[Sample] = []

    def take(self, incidents: int, *, at_rest: bool) -> Sample:
        kubectl = self._cluster.kubectl
        pod = kubectl("get", "lease", "operator", "-n", "sredrill", "-o", "jsonpath={.spec.holderIdentity}")
        text = kubectl("get", "--raw", f"/api/v1/namespaces/sredrill/pods/{pod}:8080/proxy/metrics")
        process = {name: float(value) for name, value in re.findall(r"(?m)^process_(\w+) (\S+)$", text)}
        names = kubectl("get", self._kinds, "--all-namespaces", "-o", "name").splitlines()
        sample = Sample(
            seconds=round(time.monotonic() - self._began),
            incidents=incidents,
            at_rest=at_rest,
            started=process["start_time_seconds"],
            mebibytes=round(process["resident_memory_bytes"] / 2**20, 1),
            open_files=int(process["open_fds"]),
            objects=dict(
                Counter(name.partition("/")[0] for name in names if "/" in name and " " not in name)
            ),
        )
        self.samples.append(sample)
        _SAMPLES.parent.mkdir(exist_ok=True)
        _SAMPLES.write_text(json.dumps({"version": 1, "samples": [asdict(each) for each in self.samples]}))
        return sample


@contextmanager
def _busy_cores() -> Iterator[None]:
    loops = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()


def _outcome(incident: Incident) -> str:
    status = incident.status
    if (
        status.trials.unscored > status.trials.waiting
        or status.trials.crashed
        or status.of("Succeeded") != "True"
    ):
        print(f"Lost {incident.spec.scenario}: {status.message} ({status.trials})", flush=True)
        return "lost"
    return "ran again" if status.attempt else "sound"


async def _run(kube: Kube, meter: Meter, done: int, count: int) -> Counter[str]:
    name = f"benchmark-{secrets.token_hex(3)}"
    places = range(done // _REPEATS, (done + count) // _REPEATS)
    scenarios = [SCENARIOS[place % len(SCENARIOS)] for place in places]
    spec = EvalRunSpec(scenarios=scenarios, agents=["runbook"], repeats=_REPEATS, seed=done, judge_later=True)
    await apply(kube, [EvalRun(metadata=Metadata(name=name), spec=spec)], "default")
    sampled = time.monotonic()
    try:
        while not (
            status := EvalRun.model_validate(await kube.get("EvalRun", name, "default")).status
        ).finished:
            await asyncio.sleep(1)
            if time.monotonic() - sampled > _SAMPLE_SECONDS:
                finished = int((status.incidents or "0").partition("/")[0])
                await asyncio.to_thread(meter.take, done + finished, at_rest=False)
                sampled = time.monotonic()
        own = [
            each
            for each in await kube.find("Incident", "default")
            if each["metadata"]["name"].startswith(name)
        ]
        sandboxes = [each["status"]["sandbox"] for each in own if "sandbox" in each["status"]]
    finally:
        await kube.delete("EvalRun", name, "default")

    async def gone() -> bool:
        left = await kube.find("Namespace", labels=f"{LABEL} in ({','.join(sandboxes) or name})")
        return not left and not await kube.get("EvalRun", name, "default")

    await until("the run and its sandboxes to go", gone, seconds=300, every=1)
    return Counter(_outcome(Incident.model_validate(each)) for each in own)


async def _await_sweep(kube: Kube) -> None:
    """Once a minute, the operator removes the Events of agents that have ended. If not, they are counted."""

    async def swept() -> bool:
        return not any(each["type"] == "Normal" for each in await kube.find("Event", "ops-oncall"))

    with suppress(Overdue):
        await until("the sweep", swept, seconds=70, every=2)


def _report(samples: list[Sample], outcomes: Counter[str], total: int) -> bool:
    rests = [each for each in samples if each.at_rest]
    # The first run imports the judges and opens connections, once.
    first, last = rests[1], rests[-1]
    memory = last.mebibytes / first.mebibytes - 1
    objects = sum(last.objects.values()) / sum(first.objects.values()) - 1
    grown = Counter(last.objects) - Counter(first.objects)
    print(f"Of {total} incidents, in {last.seconds / total:.1f}s each: {dict(outcomes)}.")
    print(f"After the first run: memory {memory:+.1%}, objects {objects:+.1%}.")
    print(f"Kinds that grew: {dict(grown) or 'none'}.")
    peak = max(sum(each.objects.values()) for each in samples)
    print(f"Peaks: {max(each.mebibytes for each in samples)} MiB, {peak} objects. All samples: {_SAMPLES}")
    if restarted := len({each.started for each in samples}) > 1:
        print("The operator restarted, so its memory says nothing.")
    scored = outcomes["sound"] + outcomes["ran again"]
    return not restarted and scored == total and max(memory, objects) <= _TOLERATED_GROWTH


async def _main(total: int) -> bool:
    cluster = clusters.current()
    if cluster is None or total < 4 or total % 2:
        sys.exit("This needs `sredrill cluster up`, and an even number of incidents from 4.")
    kube, meter = await Kube.connect(str(cluster.kubeconfig)), Meter(cluster)
    done, outcomes = 0, Counter[str]()
    print("Incidents  Seconds     MiB  Files  Objects  of which Events")
    while True:
        sample = await asyncio.to_thread(meter.take, done, at_rest=True)
        counts = f"{sum(sample.objects.values()):7}  {sample.objects.get('event', 0):15}"
        print(
            f"{done:9}  {sample.seconds:7}  {sample.mebibytes:6}  {sample.open_files:5}  {counts}", flush=True
        )
        if done == total:
            return _report(meter.samples, outcomes, total)
        count = min(_PER_RUN if total > _PER_RUN else 2, total - done)
        outcomes += await _run(kube, meter, done, count)
        if done in (0, total - count):  # the two points that are compared
            await _await_sweep(kube)
        done += count


if __name__ == "__main__":
    with _busy_cores():
        sys.exit(not asyncio.run(_main(int(sys.argv[1]) if sys.argv[1:] else 100)))
