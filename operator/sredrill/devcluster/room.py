"""How many sandboxes a node's memory and inotify limit can hold."""

from dataclasses import dataclass
from pathlib import Path

from sredrill.infra.settings import ASSURED_SANDBOXES

GIB = 1 << 30
INOTIFY_LIMIT = "/proc/sys/fs/inotify/max_user_instances"
RAISE_INOTIFY = "sudo sysctl fs.inotify.max_user_instances=512"
MOST = 8
"""What the operator runs at once if nothing says fewer."""
# By `make bench`, where memory is short: 4.3 GiB with three sandboxes, and 0.55 GiB for each.
_IDLE_MEMORY, _SANDBOX_MEMORY = 2.65 * GIB, 0.55 * GIB
# On cgroup v2, containerd takes an instance for each container and another for each pod, to see OOM kills.
# Once none is left, it reports them as plain errors. Idle, there are 17 pods, systemd and the kubelet.
# A sandbox has 14 pods, and 4 more for its archive, its agents and a rollout.
_IDLE_INSTANCES, _SANDBOX_INSTANCES = 2 * 17 + 20, 2 * (14 + 4)


@dataclass(frozen=True)
class Room:
    memory: int
    """In bytes."""
    inotify_instances: int | None
    """None on cgroup v1, where containers take none."""
    is_confined: bool = False
    """To a part of the machine. The operator would measure the whole, and see room that is not the node's."""

    @property
    def by_memory(self) -> int:
        return int((self.memory - _IDLE_MEMORY) // _SANDBOX_MEMORY)

    @property
    def by_inotify(self) -> int:
        if self.inotify_instances is None:
            return MOST
        return (self.inotify_instances - _IDLE_INSTANCES) // _SANDBOX_INSTANCES

    def ceiling(self) -> tuple[int, str] | None:
        """The chart's maxSandboxes and how to raise it, or None if its default is safe."""
        limits = []
        if self.by_memory < ASSURED_SANDBOXES:
            limits.append((self.by_memory, f"The node has {self.memory / GIB:.1f} GiB; give it 5 or more."))
        if self.by_inotify < MOST:
            fix = (
                f"The node's kernel allows {self.inotify_instances} inotify instances; run `{RAISE_INOTIFY}`."
            )
            limits.append((self.by_inotify, fix))
        if self.is_confined:
            limits.append(
                (ASSURED_SANDBOXES, "This container may use only part of the machine; lift its limits.")
            )
        if not limits:
            return None
        return max(1, min(limits)[0]), " ".join(fix for _, fix in limits)


def of_this_machine(root: Path = Path("/")) -> Room:
    """Linux only. In a container, the memory is what the container may use."""
    cgroups = root / "sys/fs/cgroup"
    total = int((root / "proc/meminfo").read_text().partition("MemTotal:")[2].split()[0]) << 10
    files = (cgroups / "memory.max", cgroups / "memory/memory.limit_in_bytes")
    limits = [file.read_text().strip() for file in files if file.exists()]
    memory = min([total, *(int(limit) for limit in limits if limit != "max")])
    is_confined = memory < total or _has_cpu_limit(root)
    if not (cgroups / "cgroup.controllers").exists():
        return Room(memory, None, is_confined)
    return Room(memory, int((root / INOTIFY_LIMIT.lstrip("/")).read_text()), is_confined)


def _has_cpu_limit(root: Path) -> bool:
    def first_words(*names: str) -> set[str]:
        return {file.read_text().split()[0] for name in names if (file := root / "sys" / name).exists()}

    quotas = first_words("fs/cgroup/cpu.max", "fs/cgroup/cpu/cpu.cfs_quota_us")
    cores = first_words("fs/cgroup/cpuset.cpus.effective", "fs/cgroup/cpuset/cpuset.effective_cpus")
    return bool(quotas - {"max", "-1"} or cores - first_words("devices/system/cpu/online"))
