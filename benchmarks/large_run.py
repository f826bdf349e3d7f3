"""Whether a run's time and memory grow linearly with its trials: `python -m benchmarks.large_run`.

It drives the operator's own loops, for the run and for each incident, over an API server in memory. Every
step but admission is a stand-in, and each trial is an incident. Each size gets a process of its own, and the
figures include the stand-in server's. Exits with 1 if growth is not linear or the status is too large.
"""

import asyncio
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.doubles.controller import Operator

_SIZES = (1250, 2500, 5000)
_SCENARIOS = 10
_STATUS_BYTES = 100_000
_GROWTH = 1.5
"""The most that a trial of the largest run may cost, against one of the smallest. Quadratic would be 4."""


class _Cost(NamedTuple):
    seconds: float
    mebibytes: float
    """The peak, above that of the idle process."""
    requests: int
    status_bytes: int


def _peak_mebibytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


async def _run(trials: int, folder: str) -> _Cost:
    async with Operator.started(folder) as operator:
        await operator.apply(trials // _SCENARIOS, _SCENARIOS)
        began, idle = time.process_time(), _peak_mebibytes()
        await operator.drive()
        if operator.status.trials.passed != trials:
            raise SystemExit(f"Not all {trials} trials passed: {operator.status}")
        seconds, requests = time.process_time() - began, operator.kube.calls.total()
        return _Cost(seconds, _peak_mebibytes() - idle, requests, operator.largest_status)


def _measure(trials: int) -> _Cost:
    with TemporaryDirectory() as folder:
        return asyncio.run(_run(trials, folder))


def main() -> int:
    print("trials   CPU s  ms a trial  peak MiB  KiB a trial  requests a trial  status bytes")
    costs = []
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for trials, cost in zip(_SIZES, pool.map(_measure, _SIZES), strict=True):
            costs.append(cost)
            cpu = f"{cost.seconds:7.1f} {cost.seconds * 1000 / trials:11.1f}"
            memory = f"{cost.mebibytes:9.0f} {cost.mebibytes * 1024 / trials:12.0f}"
            print(
                f"{trials:6} {cpu} {memory} {cost.requests / trials:17.1f} {cost.status_bytes:13}", flush=True
            )
    least, most, limit = costs[0], costs[-1], _GROWTH * _SIZES[-1] / _SIZES[0]
    is_linear = most.seconds <= limit * least.seconds and most.mebibytes <= limit * least.mebibytes
    is_small = all(cost.status_bytes < _STATUS_BYTES for cost in costs)
    print(f"Growth is {'' if is_linear else 'NOT '}linear.")
    print(f"The status is {'' if is_small else 'NOT '}under {_STATUS_BYTES // 1000} KB.")
    return 0 if is_linear and is_small else 1


if __name__ == "__main__":
    sys.exit(main())
