"""Samples the embedded cluster's CPU and working set from its control groups."""

import os
import re
import threading
import time
from bisect import bisect_left
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sredrill.devcluster.embedded import cgroups
from sredrill.devcluster.state import Cluster

_EVERY_SECONDS = 0.25
_PARTS_EVERY = 4
_PODS = re.compile("operator|gateway|git|aws|cluster-metrics|prometheus|alertmanager|customers|oncall")
_SHORT_LIVED = "crun, CNI and other short-lived programs"


@dataclass(frozen=True)
class Sample:
    at: float
    cpu_seconds: float
    mebibytes: float


def _stat(file: Path, key: str) -> int:
    return next(int(line.split()[1]) for line in file.read_text().splitlines() if line.startswith(f"{key} "))


def _cpu_seconds(group: Path) -> float:
    if (old := group / "cpuacct.usage").exists():
        return int(old.read_text()) / 1e9
    return _stat(group / "cpu.stat", "usage_usec") / 1e6


def _working_set(group: Path) -> float:
    """As the kubelet counts it: all but the file cache that nobody has touched of late."""
    if (old := group / "memory.usage_in_bytes").exists():
        return (int(old.read_text()) - _stat(group / "memory.stat", "total_inactive_file")) / 2**20
    return (
        int((group / "memory.current").read_text()) - _stat(group / "memory.stat", "inactive_file")
    ) / 2**20


class Meter:
    def __init__(self, cluster: Cluster) -> None:
        groups = [Path(each) for each in cluster.cgroups]
        self._cpu = next((each for each in groups if (each / "cpuacct.usage").exists()), groups[0])
        self._memory = next(each for each in groups if (each / "memory.stat").exists())
        self._names: dict[str, str] = {}
        self._used: dict[str, float] = {}
        self.samples = [self._sample()]
        self._sample_parts()
        self._sampler = threading.Thread(target=self._run, daemon=True)
        self._sampler.start()

    def between(self, start: float, end: float) -> tuple[float, float]:
        """CPU seconds, and the peak working set in MiB."""
        if not self._sampler.is_alive():
            raise SystemExit("Sampling stopped early, so there are no figures.")
        samples = self.samples[:]
        first, last = (
            min(bisect_left(samples, at, key=lambda s: s.at), len(samples) - 1) for at in (start, end)
        )
        peak = max(each.mebibytes for each in samples[first : last + 1])
        return samples[last].cpu_seconds - samples[first].cpu_seconds, peak

    def parts(self) -> Counter[str]:
        """CPU milliseconds so far, by pod or by program of the node."""
        parts: Counter[str] = Counter()
        for key, seconds in list(self._used.items()):
            parts[self._names[key]] += round(1000 * seconds)
        parts[_SHORT_LIVED] = round(1000 * self.samples[-1].cpu_seconds) - parts.total()
        return parts

    def _sample(self) -> Sample:
        return Sample(time.time(), _cpu_seconds(self._cpu), _working_set(self._memory))

    def _run(self) -> None:
        while True:
            for _ in range(_PARTS_EVERY):
                time.sleep(_EVERY_SECONDS)
                self.samples.append(self._sample())
            self._sample_parts()

    def _sample_parts(self) -> None:
        for pod in (*self._cpu.glob("kubepods/*/pod*"), *self._cpu.glob("kubepods/pod*")):
            with suppress(OSError, ValueError):  # pods come and go
                if pod.name not in self._names:
                    name = Path(f"/proc/{max(cgroups.members([pod]))}/root/etc/hostname").read_text()
                    self._names[pod.name] = known[0] if (known := _PODS.match(name)) else "application"
                self._used[pod.name] = _cpu_seconds(pod)
        own = self._cpu / "control" if (self._cpu / "control").exists() else self._cpu
        for pid in (own / "cgroup.procs").read_text().split():
            with suppress(OSError):
                head, _, tail = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")
                key = f"{pid} {(fields := tail.split())[19]}"  # with its start time, since ids are reused
                self._names[key] = head.partition("(")[2]
                self._used[key] = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
