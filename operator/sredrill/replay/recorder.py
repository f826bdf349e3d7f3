"""Stores and judges a local run's trials."""

import asyncio
import fcntl
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from sredrill.api.record import Run, Trial
from sredrill.replay import UNFINISHED
from sredrill.scoring.judging import judge_trial
from sredrill.store.records import Record, Store
from sredrill_judges.panel import Panel


class Recorder:
    def __init__(
        self, run: Run, results: Path, panel: Panel, on_stored: Callable[[Trial], None] = lambda _: None
    ) -> None:
        self.run, self.folder = run, results / "runs" / run.id
        self._store, self._panel = Store(results), panel
        self._on_stored = on_stored
        self._held = ExitStack()
        self._has_begun = False
        self._unjudged = 0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        with self._held:
            if not self._unjudged:
                (self.folder / UNFINISHED).unlink(missing_ok=True)

    def begin(self) -> None:
        """Writes `run.json`, which holds the answer keys. Otherwise that waits for the first trial."""
        if not self._has_begun:
            self._store.write_run(self.run)
            # Locked before it has its name, so that nobody takes this run for one that was cut short.
            mark = self.folder / f"{UNFINISHED}.new"
            fcntl.flock(self._held.enter_context(mark.open("a")), fcntl.LOCK_EX)
            mark.rename(self.folder / UNFINISHED)
            self._has_begun = True

    async def keep(self, trial: Trial, bodies: dict[str, str]) -> Record:
        self.begin()
        self._unjudged += 1
        await asyncio.to_thread(self._store.write_trial, trial, bodies)
        self._on_stored(trial)
        verdict = await judge_trial(self._store, trial, self._panel)
        self._unjudged -= 1
        return Record(trial, [verdict] if verdict else [])
