"""CPU and memory stress, from processes that join a container's cgroups and PID namespace.

So they count against its limits, and end when it does.
"""

import asyncio
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from sredrill.devcluster.node_agent.experiments import INJECTED, NOT_INJECTED, Experiment, Failed
from sredrill.devcluster.node_agent.pod_chaos import CTR, running_container
from sredrill.devcluster.node_agent.work import command
from sredrill.infra.kube import Object
from sredrill.scenarios.chaos_specs import StressChaos, size_in_bytes

_JOIN = (
    'set -e; echo "$1" >/proc/self/oom_score_adj; shift; '
    'while [ "$1" != -- ]; do echo $$ >"$1"; shift; done; shift; echo joined; exec "$@" >/dev/null 2>&1'
)
# Not stress-ng, whose workers offer themselves to the OOM killer and come back. Upstream's just hold on.
_HOLD = "import signal, sys; held = b'x' * int(sys.argv[1]); signal.pause()"


def cgroup_files(membership: str, root: Path = Path("/sys/fs/cgroup")) -> list[Path]:
    """The files to join the cgroups that /proc/PID/cgroup lists, under cgroup v1 or v2."""
    files = []
    for _, controllers, path in (line.split(":", 2) for line in membership.splitlines()):
        files.append(root / controllers.removeprefix("name=").split(",")[0] / path[1:] / "cgroup.procs")
    return [file for file in files if "kubepods" in str(file) and file.exists()]


async def apply(experiment: Experiment[StressChaos], record: Object) -> str:
    container = await running_container(experiment.api, record["id"])
    tasks = [line.split() for line in (await command(*CTR, "tasks", "list")).splitlines()]
    pid = next((task[1] for task in tasks if task[0] == container), None)
    if pid is None or not (cgroups := cgroup_files(Path(f"/proc/{pid}/cgroup").read_text())):
        raise Failed(f"container {record['id']} has no process")
    instance = experiment.status.setdefault("instances", {}).setdefault(record["id"], {})

    async def start(field: str, oom_score: int, *words: str) -> None:
        if not _session(instance.get(field), container):
            joining = ["sh", "-c", _JOIN, "sh", str(oom_score), *map(str, cgroups), "--"]
            leader = await asyncio.to_thread(_spawn, [*joining, "nsenter", "--target", pid, "--pid", *words])
            instance[field] = f"{container}/{leader}"

    if cpu := experiment.spec.stressors.cpu:
        options = [word for option in cpu.options for word in option.split()]
        await start("uid", 0, "stress-ng", "--cpu", str(cpu.workers), "--cpu-load", str(cpu.load), *options)
    if memory := experiment.spec.stressors.memory:
        size = size_in_bytes(memory.size, os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        await start("memoryUid", memory.oom_score_adj, sys.executable, "-IS", "-c", _HOLD, str(size))
    return INJECTED


async def recover(experiment: Experiment[StressChaos], record: Object) -> str:
    for instance in experiment.status.get("instances", {}).get(record["id"], {}).values():
        container, _, leader = instance.partition("/")
        for _ in range(50):
            if not (members := _session(instance, container)):
                break
            # nsenter is spared: it reaps the rest, and then ends.
            for pid in members - {int(leader)}:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            await asyncio.sleep(0.1)
        else:
            raise Failed(f"the stressors in {record['id']} did not end")
    return NOT_INJECTED


def _spawn(words: list[str]) -> int:
    process = subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, cwd="/run", start_new_session=True
    )
    assert process.stdout
    with process.stdout as output:
        if (said := output.readline().strip()) != "joined":
            raise Failed(f"cannot join the container: {said}")
    with suppress(subprocess.TimeoutExpired):
        if process.wait(0.3) > 0:  # a signal is no failure: the stress may have ended the container
            raise Failed(f"the stressor exited with code {process.returncode}; check its options")
    threading.Thread(target=process.wait, daemon=True).start()
    return process.pid


def _session(instance: str | None, container: str) -> set[int]:
    """A stressor's live processes. Asking for its container too rules out a process id used again."""
    members = set()
    for process in Path("/proc").glob("[0-9]*") if instance else ():
        with suppress(OSError):
            state, _, _, session = (process / "stat").read_text().rpartition(")")[2].split()[:4]
            if (
                instance == f"{container}/{session}"
                and state != "Z"
                and container in (process / "cgroup").read_text()
            ):
                members.add(int(process.name))
    return members
