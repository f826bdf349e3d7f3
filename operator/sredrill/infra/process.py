"""What a command that serves trials needs of its own process: temporary space, and an orderly end."""

import asyncio
import errno
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from sredrill.errors import UserError

_LEAST_MIB = 32
_FULL = (errno.ENOSPC, errno.EDQUOT)
_MAKE_ROOM = "Free some space, or set TMPDIR to a folder that has more."


def lack_of_space() -> str | None:
    """Git, Prometheus and agents each fail in a way of their own on a full disk, so the disk is asked."""
    if shutil.disk_usage(gettempdir()).free >= _LEAST_MIB << 20:
        return None
    return f"The temporary folder {gettempdir()} has under {_LEAST_MIB} MiB free. {_MAKE_ROOM}"


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder. Within the block, a full disk becomes a UserError that says so."""
    try:
        if why := lack_of_space():
            raise UserError(why)
        with TemporaryDirectory(prefix="source-") as folder:
            try:
                yield Path(folder)
            except UserError as error:
                if (why := lack_of_space()) and _MAKE_ROOM not in str(error):
                    raise UserError(f"{why} That may be the cause of this: {error}") from None
                raise
    except OSError as error:
        # `gettempdir` raises ENOENT, with no file's name, when it can write nowhere.
        if error.errno not in _FULL and "temporary directory" not in str(error):
            raise
        raise UserError(
            f"Cannot write {error.filename or 'a file'}: {error.strerror}. {_MAKE_ROOM}"
        ) from None


def cancel_on_signals() -> None:
    """Makes SIGTERM and SIGHUP cancel the running task, as Ctrl-C does, so that it cleans up."""
    task = asyncio.current_task()
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if task and signal.getsignal(ending) != signal.SIG_IGN:  # as under nohup
            asyncio.get_running_loop().add_signal_handler(ending, task.cancel)
