"""`python -m benchmarks.nodes`: incidents an hour as nodes are added, simulated second by second.

The operator's own rules decide who is admitted. The costs are those of a core incident of the bank, and
pods are taken to spread evenly. `maxSandboxes` is lifted, and the shared servers never slow down.
"""

from dataclasses import dataclass, replace

from sredrill.incident.admission import Claim, Phase, has_spare, is_assured, may_start, next_up
from sredrill.sandbox.capacity import Capacity
from sredrill.sandbox.usage import Gauge

_NODE = Capacity(2000, 8 * 2**30, 110)
_NEEDS = Capacity(250, 1100 * 2**20, 19)
_NODE_CORES, _NODE_BYTES = 0.15, 2**30
_SANDBOX_BYTES = 700 * 2**20
_HOURS = 4
_LOOK_SECONDS = 5


@dataclass(frozen=True)
class Stage:
    phase: Phase
    seconds: float
    """With all the CPU that it wants."""
    cores: float


@dataclass(frozen=True)
class Result:
    incidents_an_hour: float
    most_sandboxes: int
    resting_share: float
    """The most of the CPU that the nodes and the sandboxes in use ever wanted."""


def simulate(count: int, limit: int = 100, resting_cores: float = 0.17) -> Result:
    """Each incident is healthy, breaks and alerts in a minute, and its agents then think for three."""
    stages = [Stage("starting", 35, 1.7), Stage("in use", 240, resting_cores), Stage("leaving", 15, 0.7)]
    nodes, gauge = {f"node-{number}": _NODE for number in range(count)}, Gauge()
    total, claim = _NODE * count, Claim(needs=_NEEDS)
    cores = total.millicores / 1000
    sandboxes: list[tuple[int, float]] = []  # each one's stage, and the seconds left of it
    spent, resting, finished, most = 0.0, 0.0, 0, 0
    for second in range(_HOURS * 3600):
        while second % _LOOK_SECONDS == 0:
            held = [replace(claim, phase=stages[stage].phase) for stage, _ in sandboxes]
            free = _NODE.memory - _NODE_BYTES - len(held) * _SANDBOX_BYTES // count
            reading = {"at": second, "cpuSeconds": spent / count, "freeBytes": free}
            if not (
                next_up({"next": claim}, {str(place): each for place, each in enumerate(held)}, limit)
                and (
                    is_assured(held)
                    or has_spare(_NEEDS, held, gauge.usage(dict.fromkeys(nodes, reading), nodes))
                )
                and (_NEEDS * (len(held) + 1)).fits(total)
                and may_start(_NEEDS, held, total)
            ):
                break
            sandboxes.append((0, stages[0].seconds))
        steady = count * _NODE_CORES + resting_cores * sum(stage == 1 for stage, _ in sandboxes)
        wanted = sum(stages[stage].cores for stage, _ in sandboxes if stage != 1)
        speed = min(1, max(0, cores - steady) / wanted) if wanted else 1
        spent += min(cores, steady + wanted)
        most, resting = max(most, len(sandboxes)), max(resting, steady / cores)
        later = [(stage, left - (1 if stage == 1 else speed)) for stage, left in sandboxes]
        finished += sum(left <= 0 and stage == 2 for stage, left in later)
        sandboxes = [
            (stage, left) if left > 0 else (stage + 1, stages[stage + 1].seconds)
            for stage, left in later
            if left > 0 or stage < 2
        ]
    return Result(finished / _HOURS, most, resting)


if __name__ == "__main__":
    print("nodes  three sandboxes  by what is free  most at once  resting CPU")
    for size in (1, 2, 4, 8):
        fixed, free = simulate(size, limit=3), simulate(size)
        print(
            f"{size:5}{fixed.incidents_an_hour:17.0f}{free.incidents_an_hour:17.0f}"
            f"{free.most_sandboxes:14}{free.resting_share:13.0%}"
        )
