"""Where fetched and assembled things are kept, and how concurrent callers share them."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

# Part of every key: raise it when the same inputs come to make a different folder.
_FORMAT = "1"


def cache_dir() -> Path:
    """Holds only what can be fetched or built again."""
    return _folder("SREDRILL_CACHE", "XDG_CACHE_HOME", ".cache")


def home_dir() -> Path:
    """Holds the running cluster's state, and its volumes."""
    return _folder("SREDRILL_HOME", "XDG_STATE_HOME", ".local/state")


def _folder(own: str, xdg: str, fallback: str) -> Path:
    if chosen := os.environ.get(own):
        return Path(chosen).resolve()
    return Path(os.environ.get(xdg) or Path.home() / fallback).resolve() / "sredrill"


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Excludes other threads and processes; the kernel releases it if the holder dies."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr((_FORMAT, parts)).encode()).hexdigest()[:12]


def cached(name: str, inputs: object, fill: Callable[[Path], None]) -> Path:
    """The folder that `fill` makes from `inputs`, filled once however many callers ask.

    It is filled in place, because installed packages remember their path; a marker tells a whole folder
    from an interrupted one.
    """
    folder = cache_dir() / f"{name}-{fingerprint(inputs)}"
    marker = folder / ".complete"
    if not marker.exists():
        with locked(folder.with_name(f"{folder.name}.lock")):
            if not marker.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                marker.touch()
    return folder
