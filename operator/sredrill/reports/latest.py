"""Reports that the operator builds when somebody asks to see them."""

import asyncio
import json
import os
import shutil
import sys
import time
from pathlib import Path

from sredrill.api.storage import S3Access
from sredrill.errors import UserError
from sredrill.reports.nightly.history import Historian
from sredrill.store.records import Store

RUNS = {"latest": 1, "recent": 30}
"""How many runs each report holds."""
_FRESH_SECONDS = 30
_BUILD_SECONDS = 600


class Reports:
    def __init__(self, store: Store, historian: Historian, folder: Path) -> None:
        self._store, self._historian, self.folder = store, historian, folder
        self._built_at: dict[str, float] = {}
        self._building = asyncio.Lock()

    def _newest(self, count: int) -> list[str]:
        found = []
        for run in self._historian.runs():
            if self._store.trial_ids(run.id):
                found.append(f"{self._store.location}/runs/{run.id}")
            if len(found) == count:
                break
        return found

    async def refresh(self, name: str) -> None:
        async with self._building:
            if name in self._built_at and time.monotonic() - self._built_at[name] < _FRESH_SECONDS:
                return
            sources = await asyncio.to_thread(self._newest, RUNS[name])
            if not sources:
                raise UserError("There is no report yet, because no run has recorded a trial.")
            await self._build(sources, self.folder / name)
            self._built_at[name] = time.monotonic()

    async def _build(self, sources: list[str], to: Path) -> None:
        """In a process of its own: it would stall the operator's steps, and keep SciPy in its memory."""
        await asyncio.to_thread(shutil.rmtree, to, ignore_errors=True)
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", __name__, str(to), json.dumps(sources)),
            env=os.environ | _environment(self._store.access),
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            async with asyncio.timeout(_BUILD_SECONDS):
                said, _ = await process.communicate()
        except TimeoutError:
            raise UserError(f"The report took over {_BUILD_SECONDS}s. Use `sredrill report`.") from None
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        if process.returncode:
            raise UserError(said.decode().strip() or "The report broke. The operator's log says why.")


def _environment(access: S3Access | None) -> dict[str, str]:
    if access is None:
        return {}
    found = {"AWS_ENDPOINT_URL": access.endpoint, "AWS_REGION": access.region}
    if access.keys:
        names = "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"
        files = [Path(access.keys, name) for name in names]
        found |= {file.name: file.read_text().strip() for file in files if file.is_file()}
        if (authority := Path(access.keys, "ca.crt")).is_file():
            found["AWS_CA_BUNDLE"] = str(authority)
    return {name: value for name, value in found.items() if value}


if __name__ == "__main__":
    from sredrill.reports.formats import write_report

    os.nice(10)
    try:
        write_report(json.loads(sys.argv[2]), Path(sys.argv[1]))
    except UserError as error:
        print(error)
        sys.exit(2)
