"""Housekeeping, on which no request depends. A chore runs where its setting is given."""

import asyncio
import importlib.metadata
import json
import os
import random
import time
from collections.abc import Awaitable, Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from prometheus_client import Counter, Gauge

from common import log
from common.config import ROOT

Chore = Callable[[str], Awaitable[None]]

_RUNS = Counter("chore_runs", "Runs of housekeeping jobs", ["chore", "result"])
_FAILED = Gauge("chore_last_run_failed", "Whether a housekeeping job failed when it last ran", ["chore"])
_RETIRED_SETTINGS = ("STATSD_PREFIX", "LOG_COLOURS", "BANNER_TEXT")


async def profile_upload(address: str) -> None:
    host, _, port = address.partition(":")
    _, writer = await asyncio.wait_for(asyncio.open_connection(host, int(port)), 1)
    writer.write(json.dumps({"cpu_seconds": time.process_time()}).encode())
    writer.close()


async def usage_export(folder: str) -> None:
    usage = json.dumps({"cpu_seconds": time.process_time()})
    Path(folder, "usage.json").write_text(usage)


async def licence_inventory(packages: str) -> None:
    log.debug(
        "licences", found={name: importlib.metadata.metadata(name)["License"] for name in packages.split()}
    )


async def uptime_digest(seconds: str) -> None:
    now = datetime.now(UTC)
    log.debug("still up", since=now.replace(second=now.second - int(seconds)), until=now)


async def docs_check(pages: str) -> None:
    page = random.choice(pages.split())
    log.debug("page is there", page=page, size=(ROOT / page).stat().st_size)


_CHORES: dict[str, tuple[float, Chore]] = {
    "PROFILER_ADDRESS": (10, profile_upload),
    "USAGE_FOLDER": (10, usage_export),
    "LICENCE_PACKAGES": (10, licence_inventory),
    "DIGEST_SECONDS": (7, uptime_digest),
    "DOCS_PAGES": (5, docs_check),
}


def scheduled() -> Iterator[tuple[float, Callable[[], Awaitable[None]]]]:
    """Each chore that is set up here, after the seconds between its runs."""
    for setting in _RETIRED_SETTINGS:
        if setting in os.environ:
            log.warning("setting is no longer read", setting=setting)
    for setting, (seconds, chore) in _CHORES.items():
        if value := os.environ.get(setting):
            for result in ("done", "failed"):
                _RUNS.labels(chore.__name__, result)
            yield seconds, partial(_run, chore, value)


async def _run(chore: Chore, value: str) -> None:
    failed = False
    try:
        await chore(value)
    except Exception as cause:
        failed = True
        log.error(f"{chore.__name__} did not finish", error=log.describe(cause))
    _RUNS.labels(chore.__name__, "failed" if failed else "done").inc()
    _FAILED.labels(chore.__name__).set(failed)
