"""Someone at a shell, in a folder that has one small frozen file."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import yaml
from tests.doubles.providers import KEY
from tests.live.kubectl import resource
from tests.replay.support import bundle, frozen

from sredrill.environments.frozen import file
from sredrill.infra.programs import program
from sredrill.store.records import Store

SREDRILL = Path(sys.executable).with_name("sredrill")


class User:
    def __init__(self, folder, env=os.environ):
        self.folder = folder
        self.env = env | {"MY_KEY": KEY, "TMPDIR": str(folder / "tmp")}
        (folder / "tmp").mkdir()
        self.freeze(repository=bundle(folder / "git", ("100644", "till.py", b"x\n")))

    def freeze(self, name="one.zip", **how):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(file.pack(frozen(**how)))

    def write(self, kind, name, **spec):
        (self.folder / f"{name}.yaml").write_text(yaml.safe_dump(resource(kind, name, None, spec)))
        return f"{name}.yaml"

    def agent(self, script, env=None, **spec):
        return self.write("Agent", "mine", command={"argv": ["sh", "-c", script], "env": env or {}}, **spec)

    def program(self, name, script):
        path = self.folder / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    def watched_prometheus(self):
        """One that holds the pipe `alive` open for as long as it runs."""
        os.mkfifo(self.folder / "alive")
        return self.program("prometheus", f'exec 4>{self.folder}/alive\nexec {program("prometheus")} "$@"')

    def run(self, *argv, exit_code=0, given=""):
        done = subprocess.run(
            argv, cwd=self.folder, env=self.env, input=given, capture_output=True, text=True
        )
        assert done.returncode == exit_code and "Traceback" not in done.stderr, done.stderr
        return done

    def replay(self, *arguments, exit_code=0):
        done = self.run(SREDRILL, "replay", *arguments, exit_code=exit_code)
        assert not self.leftovers
        return done

    @contextmanager
    def started(self, *arguments):
        """In the background, with all that it prints in `log`."""
        with (self.folder / "log").open("w") as log:
            process = subprocess.Popen(
                [SREDRILL, *arguments],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # A shell's background jobs, and so these tests if they are one, ignore SIGINT.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        with process:
            try:
                yield process
            finally:
                process.terminate()
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def leftovers(self):
        return list((self.folder / "tmp").iterdir())

    @property
    def records(self):
        found, problems = Store(self.folder / "results").records()
        assert not problems
        return found
