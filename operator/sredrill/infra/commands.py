"""Running other programs, with errors that say what failed."""

import asyncio
import shlex
import subprocess
from collections.abc import Mapping
from pathlib import Path

from sredrill.errors import UserError


class CommandError(UserError):
    """A program could not be started, failed or ran out of time."""


def run(
    *command: str | Path,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    stdin: str = "",
    timeout: float = 900,
    harmless_exit: int = 0,
) -> str:
    """Returns standard output. Standard error is shown only on failure."""
    words = [str(word) for word in command]
    shown = shlex.join([Path(words[0]).name, *words[1:]])
    try:
        done = subprocess.run(
            words, env=env, cwd=cwd, input=stdin, capture_output=True, errors="replace", timeout=timeout
        )
    except OSError as error:
        raise CommandError(f"Cannot run {words[0]}: {error.strerror}. Try `sredrill doctor`.") from None
    except subprocess.TimeoutExpired:
        raise CommandError(f"`{shown}` did not finish in {timeout:g} s.") from None
    if done.returncode not in (0, harmless_exit):
        # Helm warns of every symbolic link in a chart, which would bury the cause.
        lines = [line for line in (done.stderr or done.stdout).splitlines() if "symbolic link" not in line]
        raise CommandError(f"`{shown}` failed:\n" + "\n".join(lines[-20:]))
    return done.stdout


async def communicate(*command: str, env: Mapping[str, str], stdin: bytes) -> tuple[int | None, str, str]:
    """The exit code, standard output and standard error. If the wait is cancelled, the program is killed."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, env=env, stdin=pipe, stdout=pipe, stderr=pipe)
    try:
        output, errors = await process.communicate(stdin)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    return process.returncode, output.decode(), errors.decode(errors="replace")
