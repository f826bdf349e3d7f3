"""`make test`. Live tests mostly wait for incidents, so their files run side by side and share the queue.

The tests that need no cluster run all the while. They yield to the cluster and to the live tests.
"""

import compileall
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.suites import SUITES

from sredrill import devcluster as clusters
from sredrill.devcluster import prerequisites
from sredrill.errors import UserError

LIVE = Path("tests/live")
QUICK = ["-m", "not cluster and not long", "--numprocesses=2", "--dist=loadfile"]
# Each row is one pytest. The longest incidents join the queue first, and a file in no row gets a last one.
SIDE_BY_SIDE = [
    ["verify"],
    ["play"],
    ["repairs", "controls"],
    ["gateway"],
    ["evalrun"],
    ["applications"],
    ["agents"],
]
# These kill the operator or time packets, so they wait for the incidents. The others need no operator.
AFTERWARDS = [["crashes"], ["chaos"], ["writes", "snapshot"]]
LAST = ["teardown"]
BEGAN = time.monotonic()


def passes(title, *arguments, niceness=0, **env):
    command = [
        "nice",
        f"-n{niceness}",
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        *arguments,
    ]
    done = subprocess.run(
        command, env=os.environ | env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    print(f"{title}, done at {time.monotonic() - BEGAN:.0f} s\n{done.stdout}", flush=True)
    return done.returncode == 0


def live(names, **env):
    files = [LIVE / f"test_{name}.py" for name in names]
    return passes(f"Live: {', '.join(names)}", *files, SREDRILL_SHARED_CLUSTER="1", **env)


def staggered(rows):
    """The queue serves runs in the order that they were made."""
    for row in rows:
        yield row
        time.sleep(3)


def other_files():
    paths = set(LIVE.glob("test_*.py")) - {Path("tests", file) for file, _ in SUITES.values()}
    named = {name for row in (*SIDE_BY_SIDE, *AFTERWARDS, LAST) for name in row}
    return sorted({path.stem.removeprefix("test_") for path in paths} - named)


def why_not_live(running):
    if running:
        return None if running.provider == "embedded" else f"The {running.provider} cluster is running."
    try:
        prerequisites.require("embedded")
    except UserError as error:
        return str(error)
    return None


def main():
    # Once, or each of the many commands that tests start does it again where Python may not cache it.
    for folder in ("operator", "judges"):
        compileall.compile_dir(folder, quiet=2)
    running = clusters.current()
    if reason := why_not_live(running):
        passed = passes("Without a cluster", *QUICK)
        print(f"The live tests were NOT run, because they need the embedded cluster. {reason}")
        return passed and os.environ.get("SREDRILL_REQUIRE_CLUSTER") != "1"
    rows = [*SIDE_BY_SIDE, other_files()]
    with ThreadPoolExecutor(len(rows) + 1) as pool:
        quick = pool.submit(passes, "Without a cluster", *QUICK, niceness=5)
        try:
            clusters.up("embedded")  # on one that runs already, this rolls out the code under test
            results = list(pool.map(live, staggered(rows)))
            results += pool.map(live, AFTERWARDS)
            results.append(live(LAST, **{} if running else {"SREDRILL_END_CLUSTER": "1"}))
        finally:
            if not running:
                clusters.down()
    results.append(quick.result())
    print("No test failed." if all(results) else "Some tests FAILED: see above.")
    return all(results)


if __name__ == "__main__":
    sys.exit(not main())
