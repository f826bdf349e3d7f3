"""The manual's pages, and a reader who follows one in a shell.

A block fenced as `sh` runs anywhere, `sh cluster` needs a cluster, and `sh manual` is never run.
A YAML block that begins with `# NAME.yaml` is saved under that name.
"""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import yaml

from sredrill.infra.assets import ROOT
from sredrill.infra.programs import program

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"(?ms)^```([^\n]*)\n(.*?)^```$")


def blocks(page, *kinds):
    return [text for kind, text in BLOCK.findall(page.read_text("utf-8")) if kind in kinds]


def examples(name):
    return [yaml.safe_load(text) for text in blocks(DOCS / name, "yaml")]


def follow(page, folder, *kinds, env=os.environ, seconds=600):
    """Runs the blocks as one script, in a folder that looks like a checkout. Returns what it printed."""
    for name in ("charts", "examples", "scenarios"):
        (folder / name).symlink_to(ROOT / name)
    for text in blocks(page, "yaml"):
        if named := re.match(r"# (\S+\.yaml)\n", text):
            (folder / named[1]).write_text(text)
    script = "".join(blocks(page, *kinds))
    tools = [Path(program(name)).parent for name in ("helm", "kubectl") if f"\n{name} " in f"\n{script}"]
    path = os.pathsep.join(map(str, [Path(sys.executable).parent, *tools, env["PATH"]]))
    with (folder / "log").open("w") as log:
        shell = subprocess.Popen(
            ["bash", "-exo", "pipefail", "-c", script],
            cwd=folder,
            env={**env, "PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        shell.wait(seconds)
    finally:
        with suppress(ProcessLookupError):  # whatever the page left in the background
            os.killpg(shell.pid, signal.SIGTERM)
    printed = (folder / "log").read_text()
    assert shell.returncode == 0 and "Traceback" not in printed, printed[-6000:]
    return printed
