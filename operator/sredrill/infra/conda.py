"""Packages from conda-forge, installed with no conda present."""

import asyncio
import os
import re
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sredrill.errors import UserError
from sredrill.infra import machine
from sredrill.infra.cache import cache_dir, locked
from sredrill.infra.downloads import without_password

if TYPE_CHECKING:
    from rattler import Gateway


def install(
    specs: Sequence[str], prefix: Path, *, runs_at: str | None = None, without: Collection[str] = ()
) -> None:
    """Installs into `prefix`. `runs_at` is where an image will hold it; `without` drops dependencies."""
    here = machine.current()
    # In a thread, because the caller's may already run an event loop.
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(asyncio.run, _install(specs, here, prefix, runs_at, without)).result()
        except Exception as error:  # rattler's errors share no base class
            raise _explained(error, ", ".join(specs), here) from None


def _explained(error: Exception, wanted: str, here: str) -> UserError:
    from rattler.exceptions import GatewayError, SolverError

    channel = without_password(_channel())
    cause = re.sub(r"://[^/\s]*@", "://", str(error).strip())
    if isinstance(error, SolverError):
        return machine.NoBuild(f"No build of {wanted} from {channel} runs on this machine ({here}): {cause}")
    fix = "Check the network and the free disk space, then try again."
    if isinstance(error, GatewayError):
        fix = "Its index could not be read. Check the network, or set SREDRILL_CONDA_CHANNEL to a mirror."
    return UserError(f"Cannot fetch {wanted} from {channel}: {cause}\n{fix}")


def _channel() -> str:
    """conda-forge, or the URL of a mirror of it."""
    return os.environ.get("SREDRILL_CONDA_CHANNEL") or "conda-forge"


@cache
def _index(folder: Path) -> "Gateway":
    """Kept, because each new one takes a second to read the index."""
    import rattler

    return rattler.Gateway(cache_dir=folder)


async def _install(
    specs: Sequence[str], here: str, prefix: Path, runs_at: str | None, without: Collection[str]
) -> None:
    import rattler

    folder = cache_dir() / "conda"
    with locked(folder / "index.lock"):  # or every concurrent caller downloads the index
        records = await rattler.solve(
            [_channel()],
            specs,
            platforms=[rattler.Subdir(here), "noarch"],
            gateway=_index(folder / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
    await rattler.install(
        [record for record in records if record.name.normalized not in without],
        prefix,
        cache_dir=folder / "packages",
        alternative_target_prefix=runs_at,
        execute_link_scripts=False,
        show_progress=False,
    )
