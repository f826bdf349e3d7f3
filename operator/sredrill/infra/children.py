"""Processes that notice when this one is killed: each waits for the end of a pipe that it holds."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path

_Running = AbstractAsyncContextManager[asyncio.subprocess.Process]


def child(argv: Sequence[str], env: Mapping[str, str], log: Path) -> _Running:
    """Runs a program until the block ends or this process dies."""
    return _tied('exec 3<&0; (read -r _ <&3; kill -9 0) & exec "$@" </dev/null 3<&-', argv, env, log)


def if_killed(argv: Sequence[str], env: Mapping[str, str]) -> _Running:
    """Runs a program only if this process dies within the block."""
    return _tied('read -r _; exec "$@"', argv, env, Path(os.devnull))


@asynccontextmanager
async def _tied(
    script: str, argv: Sequence[str], env: Mapping[str, str], log: Path
) -> AsyncIterator[asyncio.subprocess.Process]:
    theirs, ours = os.pipe()
    with os.fdopen(theirs, "rb") as pipe, os.fdopen(ours, "wb"), log.open("wb") as output:
        process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", script, "sh", *argv),
            env=env,
            stdin=pipe,
            stdout=output,
            stderr=output,
            start_new_session=True,  # Ctrl-C must not fail reads before the trials are cancelled.
        )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
