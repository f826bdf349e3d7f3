"""Each pod's address and network namespace, from the results that the runtime keeps of its CNI calls.

These are there before a pod's first container starts. Its status tells the same only afterwards.
"""

import asyncio
import ctypes
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

_RESULTS = Path("/var/lib/cni/results")
_IN_CLOSE_WRITE, _IN_MOVED_TO, _IN_DELETE = 0x8, 0x80, 0x200


@dataclass(frozen=True)
class Attachment:
    address: str
    namespace: Path


def attachments() -> dict[str, Attachment]:
    """By pod uid."""
    found = {}
    for file in _RESULTS.glob("*-eth0"):
        with suppress(FileNotFoundError, json.JSONDecodeError):  # just removed, or half written
            uid, attachment = _read(file)
            if attachment.namespace.exists():  # a result can outlive a node that crashed
                found[uid] = attachment
    return found


@lru_cache(1024)
def _read(file: Path) -> tuple[str, Attachment]:
    """Each is written once, under the id of its pod's sandbox."""
    cached = json.loads(file.read_bytes())
    result = cached["result"]
    namespace = Path(next(each["sandbox"] for each in result["interfaces"] if each.get("sandbox")))
    address = result["ips"][0]["address"].partition("/")[0]
    return dict(cached["cniArgs"])["K8S_POD_UID"], Attachment(address, namespace)


def on_change(callback: Callable[[], None]) -> None:
    _RESULTS.mkdir(parents=True, exist_ok=True)
    libc = ctypes.CDLL(None, use_errno=True)
    inotify = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
    if libc.inotify_add_watch(inotify, bytes(_RESULTS), _IN_CLOSE_WRITE | _IN_MOVED_TO | _IN_DELETE) < 0:
        raise OSError(ctypes.get_errno(), f"cannot watch {_RESULTS}")

    def drain() -> None:
        os.read(inotify, 1 << 16)
        callback()

    asyncio.get_running_loop().add_reader(inotify, drain)
