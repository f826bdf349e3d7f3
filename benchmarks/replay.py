"""How soon a frozen incident is served, and how many trials an hour: `python -m benchmarks.replay FILE`.

It installs sredrill afresh in a temporary folder. Started as root, it replays as the user `nobody`.
"""

import os
import pwd
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from sredrill.infra.assets import ROOT
from sredrill.infra.cache import cache_dir
from sredrill.infra.programs import program
from sredrill.store.records import Store

_STARTS = 3
_TRIALS = 60
_SERVED_SECONDS = 5
_TRIALS_AN_HOUR = 600


def _install(home: Path) -> None:
    """Copies, since another user cannot reach this one's Python or cache."""
    shutil.copytree(program("python").parent.parent, home / "python", symlinks=True)
    uv = [Path(sys.executable).with_name("uv"), "pip", "install", "--quiet", "--compile-bytecode"]
    where = ["--python", home / "python/bin/python", "--link-mode=copy", "-c", ROOT / "constraints.txt"]
    subprocess.run([*uv, *where, "--reinstall-package=sredrill", ROOT], check=True)
    for name in ("prometheus", "kubectl", *([] if shutil.which("git", path=os.defpath) else ["git"])):
        folder = program(name).parent.parent
        shutil.copytree(folder, home / ".cache/sredrill" / folder.relative_to(cache_dir()), symlinks=True)


def _replay(home: Path, user: pwd.struct_passwd, repeats: int) -> tuple[float, float, float]:
    """Seconds until it is served, seconds until the command ends, and CPU seconds of all its processes."""
    shutil.rmtree(home / "results", ignore_errors=True)
    command = [
        home / "python/bin/sredrill",
        "replay",
        "incident.zip",
        "--agent=runbook",
        f"--repeats={repeats}",
    ]
    another = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if os.getuid() == 0 else {}
    before, started, served, said = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic(), 0.0, []
    with subprocess.Popen(
        command,
        cwd=home,
        env={"HOME": str(home), "PATH": os.defpath},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **another,
    ) as process:
        for line in process.stderr:
            said.append(line)
            if "Being served" in line:
                served = time.monotonic() - started
    seconds, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    if process.returncode or not served:
        sys.exit("".join(said))
    return served, seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_file():
        sys.exit("Name one frozen incident. `sredrill freeze memory-limit` makes one.")
    user = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        _install(home)
        shutil.copyfile(sys.argv[1], home / "incident.zip")
        os.chown(home, user.pw_uid, user.pw_gid)
        load = os.getloadavg()[0]
        starts = [_replay(home, user, 1) for _ in range(_STARTS)]
        _, seconds, cpu = _replay(home, user, _TRIALS)
        records = Store(home / "results").records()[0]
    answered = sum(each.verdict is not None for each in records)
    served, rate = max(each[0] for each in starts), answered / seconds * 3600
    alone = statistics.median(each[2] for each in starts)
    print(f"As {user.pw_name}, on {len(os.sched_getaffinity(0))} cores, with a load average of {load:.1f}")
    print(f"Served within {served:.1f} s, the slowest of {_STARTS} starts. Target: {_SERVED_SECONDS} s")
    print(f"{rate:.0f} trials an hour: {answered} judged in {seconds:.1f} s. Target: {_TRIALS_AN_HOUR}")
    print(
        f"CPU: {alone:.1f} s with one trial and its report, {(cpu - alone) / (_TRIALS - 1):.2f} s each more"
    )
    print(f"Outcomes: {dict(Counter(each.outcome for each in records))}")
    sys.exit(served > _SERVED_SECONDS or rate < _TRIALS_AN_HOUR or answered < _TRIALS)


if __name__ == "__main__":
    main()
