"""Runs a `command` agent as a process of this user. It gets what a Job would, but is not isolated."""

import asyncio
import os
import re
import shutil
import signal
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from sredrill.agents import command, manifests
from sredrill.agents.assignment import (
    MAX_ERROR_BYTES,
    MAX_OUTPUT_BYTES,
    TOO_MUCH_OUTPUT,
    Assignment,
    Exit,
    Reply,
    not_started,
)
from sredrill.agents.checkpoints import Progress
from sredrill.agents.templates import fill
from sredrill.agents.unanswered import InMemory, Unanswered
from sredrill.api.agent import Command
from sredrill.api.answer import answer_text
from sredrill.api.base import SecretKey
from sredrill.api.record import Unscored
from sredrill.errors import Unmeasurable, UserError
from sredrill.gateway.client import GatewayClient
from sredrill.infra.process import lack_of_space
from sredrill.infra.settings import GatewayAddresses
from sredrill.infra.waiting import now

# As in start.sh: endless printing must not fill the disk.
_BOUNDED = ("/bin/sh", "-c", 'ulimit -f 524288; exec "$@"', "sh")
_CANNOT_RUN = (126, 127)
"""A shell's codes for a program that cannot be run or found, such as a script's interpreter."""
_NO_SUCH_FILE = re.compile(r"(?i)no such file|can(not|'t) (open|find)")
_SHEBANG = re.compile(rb"#! *(?:\S*/env +(?:-S +)?)?([^\s=-][^\s=]*)\s")


@dataclass(frozen=True)
class LocalHost:
    client: GatewayClient
    addresses: GatewayAddresses
    authority: str
    """As PEM."""
    secrets: Mapping[SecretKey, str]
    path: str
    """The agent's PATH. Nothing else of this process's environment is passed on."""
    unanswered: Unanswered = field(default_factory=InMemory)
    checkpoints: None = None

    async def ready(self) -> None:
        if full := self.trouble():
            raise Unmeasurable(full.reason, full.message)

    def trouble(self) -> Unscored | None:
        """An agent's output goes to a temporary file."""
        return Unscored(reason="DiskFull", message=why) if (why := lack_of_space()) else None

    async def progress(self, task: str) -> Progress:
        return "lost"

    async def secret(self, key: SecretKey) -> str:
        if key not in self.secrets:
            raise UserError(f"No value was given for the key {key.key!r} of Secret {key.name!r}.")
        return self.secrets[key]

    async def certificate(self) -> str:
        return self.authority

    async def gateway(self) -> GatewayClient:
        return self.client

    async def run(self, assignment: Assignment, how: Command, certificate: str) -> Reply:
        with TemporaryDirectory(prefix="oncall-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            how = _moved(manifests.with_preset(how), folder)
            for path, text in manifests.files(assignment, how, certificate).items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_text(text, encoding="utf-8")
            for empty in ("home", "tmp"):
                (folder / empty).mkdir(exist_ok=True)
            env = {"PATH": self.path, "LANG": "C.UTF-8", "TMPDIR": str(folder / "tmp")}
            env |= manifests.environment(assignment, how, mount=name, home=str(folder / "home"))
            argv = [fill(word, assignment.names) for word in how.argv or []]
            ended = await _execute(argv, env, folder, how.output_file, assignment.spec.timeout_seconds)
        return await asyncio.to_thread(command.read, how, ended)

    async def remove(self, task: str) -> bool:
        return False


def _moved(how: Command, folder: Path) -> Command:
    """Templates name a pod's folders. They are changed before filling, so that a prompt stays as it is."""

    def move(text: str) -> str:
        return text.replace(manifests.MOUNT, str(folder)).replace(manifests.HOME, str(folder / "home"))

    return how.model_copy(
        update={
            "argv": [move(word) for word in how.argv or []],
            "env": {name: move(text) for name, text in how.env.items()},
            "files": {path: move(text) for path, text in how.files.items()},
        }
    )


async def _execute(
    argv: list[str], env: Mapping[str, str], folder: Path, output_file: str | None, seconds: float
) -> Exit:
    home, out, err = folder / "home", folder / "out", folder / "err"
    program = shutil.which(str(home / argv[0]) if "/" in argv[0] else argv[0], path=env["PATH"])
    if not program:
        raise not_started(
            _left_behind(argv[0], home)
            or f"There is no program {argv[0]} on the PATH. Install it, or give its full path in argv."
        )
    began, timed_out = now(), False
    # Files, because a pipe would stay open for as long as any child of the agent lived.
    with out.open("wb") as stdout, err.open("wb") as stderr:
        starting = asyncio.ensure_future(
            asyncio.create_subprocess_exec(
                *_BOUNDED,
                *argv,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=home,
                env=env,
                start_new_session=True,
            )
        )
        try:
            process = await asyncio.shield(starting)
        except asyncio.CancelledError:  # asyncio would kill the agent alone, and leave its children running
            with suppress(OSError, ValueError):
                os.killpg((await starting).pid, signal.SIGKILL)
            raise
        except (OSError, ValueError) as error:
            raise not_started(f"It could not be started: {error}") from None
    try:
        async with asyncio.timeout(seconds):
            await process.wait()
    except TimeoutError:
        timed_out = True
    finally:
        ended = now()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        code = await process.wait()

    errors = _end_of(err).decode(errors="replace").strip()
    output = _start_of(home / output_file if output_file else out)
    if len(output) > MAX_OUTPUT_BYTES:
        return Exit(began, ended, errors=errors, failure=TOO_MUCH_OUTPUT)
    text = answer_text(output)
    if timed_out:
        return Exit(began, ended, text, errors, timed_out=True)
    if (
        code > 0
        and not output
        and (why := _never_ran(argv, program, env["PATH"], home, code, errors[-2000:]))
    ):
        return Exit(began, ended, errors=errors, failure=why, never_ran=True)
    failure = f"It was killed by signal {-code}." if code < 0 else f"It exited with code {code}."
    return Exit(began, ended, text, errors, failure if code else "", code=code)


def _never_ran(argv: list[str], program: str, path: str, home: Path, code: int, errors: str) -> str:
    """Says so if its script or its interpreter is not there. Any other failure is the agent's own."""
    if code in _CANNOT_RUN and (needed := _interpreter(program)) and not shutil.which(needed, path=path):
        return f"It needs {needed}, which is not installed on this machine or not on the PATH."
    script = next((word for word in argv[1:] if not word.startswith("-")), "")
    is_missed = any(script in line and _NO_SUCH_FILE.search(line) for line in errors.split("\n"))
    is_running = "-m" in argv or "Traceback" in errors
    return _left_behind(script, home) if is_missed and not is_running else ""


def _interpreter(program: str) -> str | None:
    found = _SHEBANG.match(_start_of(Path(program))) if os.access(program, os.R_OK) else None
    return os.fsdecode(found[1]) if found else None


def _left_behind(word: str, home: Path) -> str:
    """Says so if it is a file of the user's working folder, which is not the agent's."""
    if os.access(word, os.F_OK) and not (home / word).exists():
        return f"It starts in an empty folder, which has no {word}. Put {Path.cwd() / word} in argv."
    return ""


def _start_of(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(MAX_OUTPUT_BYTES + 1)


def _end_of(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - MAX_ERROR_BYTES, 0))
        return file.read()
