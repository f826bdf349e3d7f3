"""`make test`. Live tests mostly wait for incidents, so their files run side by side and share the queue."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sredrill import devcluster as clusters
from sredrill.devcluster import prerequisites
from sredrill.errors import UserError

LIVE = Path("tests/live")
AT_ONCE = 6
SLOWEST = ["evalrun", "verify", "repairs", "safety", "gateway", "applications", "agents"]
ALONE = ["crashes", "chaos"]
"""One kills the operator, and the other times packets. Neither minds the other."""
LAST = "teardown"
LONG = {"isolation", "nightly", "running_release"}


def passes(*arguments, **env):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    done = subprocess.run(
        command, env=os.environ | env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    print(f"{arguments[0]}\n{done.stdout}", flush=True)
    return done.returncode == 0


def live(name, **env):
    return passes(str(LIVE / f"test_{name}.py"), "-p", "no:cacheprovider", SREDRILL_SHARED_CLUSTER="1", **env)


def main():
    running = clusters.current()
    if running and running.provider != "embedded":
        passed = passes(f"--ignore={LIVE}")
        print(f"The live tests were NOT run: they need the embedded cluster, not {running.provider}.")
        return passed and os.environ.get("SREDRILL_REQUIRE_CLUSTER") != "1"
    if is_ours := running is None:
        try:
            prerequisites.require("embedded")
        except UserError as error:
            passed = passes()
            print(f"The live tests were NOT run, because they need the embedded cluster. {error}")
            return passed
    names = {path.stem.removeprefix("test_") for path in LIVE.glob("test_*.py")} - LONG
    try:
        clusters.up("embedded")  # on one that runs already, this rolls out the code under test
        with ThreadPoolExecutor(AT_ONCE) as pool:
            results = list(pool.map(live, SLOWEST + sorted(names - {*SLOWEST, *ALONE, LAST})))
            quick = pool.submit(passes, f"--ignore={LIVE}")  # now, because the cores have time for them
            results += [*pool.map(live, ALONE), quick.result()]
        results.append(live(LAST, **{"SREDRILL_END_CLUSTER": "1"} if is_ours else {}))
    finally:
        if is_ours:
            clusters.down()
    print("No test failed." if all(results) else "Some tests FAILED: see above.")
    return all(results)


if __name__ == "__main__":
    sys.exit(not main())
