"""Serves each case, pages every agent on it, and has the records scanned, stored and judged."""

import asyncio
import re
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from sredrill.agents import investigation as agents
from sredrill.agents.local import LocalHost
from sredrill.api.base import DEFAULT_CHANNELS
from sredrill.api.incident import IncidentSpec
from sredrill.api.question import readable
from sredrill.api.record import Run, Trial, Unscored
from sredrill.errors import Unmeasurable, UserError
from sredrill.gateway.switchboard import Switchboard
from sredrill.replay.cases import Case, Setting
from sredrill.replay.process import lack_of_room
from sredrill.replay.recorder import Recorder
from sredrill.scoring import contamination
from sredrill.store.records import Record
from sredrill.trial.planned import ATTEMPTS, WORTH_ANOTHER_ATTEMPT, PlannedTrial, Scan, planned_at


@dataclass
class Replayer:
    recorder: Recorder
    host: LocalHost
    backends: Switchboard
    prometheus: Path | None
    parallel: int
    on_served: Callable[[Case], None]
    on_record: Callable[[Record], None]
    attempts: int = ATTEMPTS
    problems: list[str] = field(default_factory=list)
    """Why a case could not be served. Its trials are unscored, and the others go on."""
    _spent_usd: float = 0

    @property
    def run(self) -> Run:
        return self.recorder.run

    async def replay(self, cases: Sequence[tuple[Case, range]]) -> None:
        # One case more than trials, so that the next one's Prometheus starts meanwhile.
        room, turns = asyncio.Semaphore(self.parallel + 1), asyncio.Semaphore(self.parallel)
        try:
            async with asyncio.TaskGroup() as group:
                for case, repeats in cases:
                    await room.acquire()
                    group.create_task(self._case(case, repeats, turns)).add_done_callback(
                        lambda _: room.release()
                    )
        except ExceptionGroup as errors:
            raise _first(errors) from None

    async def _case(self, case: Case, repeats: range, turns: asyncio.Semaphore) -> None:
        specs = (IncidentSpec(run_id=self.run.id, scenario=case.scenario.name, repeat=n) for n in repeats)
        planned_trials = [planned for spec in specs for planned in planned_at(self.run, spec)]
        async with AsyncExitStack() as stack:
            try:
                setting = await stack.enter_async_context(case.served(self.backends, self.prometheus))
                unscored = await self._missing_evidence(setting)
            except (UserError, Unmeasurable) as error:
                self.problems.append(str(error))
                unscored = Unscored(reason="ReplayFailed", message=str(error))
            if unscored:
                for planned in planned_trials:
                    await self._keep(planned.unfilled(case.facts, unscored), {})
                return
            self.on_served(case)
            scan = partial(contamination.scan, repository=setting.repository, application=case.application)
            async with asyncio.TaskGroup() as group:
                for planned in planned_trials:
                    group.create_task(self._fill(planned, setting, scan, turns))

    async def _missing_evidence(self, setting: Setting) -> Unscored | None:
        """As before a live trial: no agent is held to a key whose evidence it could not have read."""
        gateway, url, spec = self.host.client, self.host.addresses.url, setting.facts.scenario.spec
        if not spec.truth.evidence:
            return None
        channels = readable(spec.question, DEFAULT_CHANNELS)
        try:
            async with gateway.granted(setting.backends, channels, seconds=900) as grant:
                for each in spec.truth.evidence:
                    shown = await gateway.call_tool(url, grant.token, each.tool, each.arguments)
                    if not re.search(each.matches, shown):
                        message = f"In the replay, {each.tool} does not show {each.matches}"
                        return Unscored(reason="EvidenceMissing", message=message)
        except re.error as error:
            raise UserError(f"The key's evidence has a pattern that is not valid: {error}.") from None
        return None

    async def _fill(
        self, planned: PlannedTrial, setting: Setting, scan: Scan, turns: asyncio.Semaphore
    ) -> None:
        """An attempt that we hindered is kept, unscored, and another is made."""
        for attempt in range(1, self.attempts + 1):
            planned = replace(planned, attempt=attempt)
            async with turns:
                found = await self._investigate(planned, setting)
            spoilt = self._disk_full() if planned.agent.spec.command else None
            trial = await asyncio.to_thread(planned.filled, setting.facts, found, scan, spoilt=spoilt)
            hindered = trial.unscored and trial.unscored.reason in WORTH_ANOTHER_ATTEMPT and not trial.unsafe
            if not hindered or attempt == self.attempts:
                await self._keep(trial, found.log.bodies)
                return
            await self.recorder.keep(trial, found.log.bodies)

    async def _investigate(self, planned: PlannedTrial, setting: Setting) -> agents.Investigation:
        limit = self.run.spec.max_cost_usd
        if limit is not None and self._spent_usd >= limit:
            message = f"Agents have reported ${self._spent_usd:.2f}, and the limit is {limit}"
            return agents.Investigation("", unscored=Unscored(reason="BudgetSpent", message=message))
        if full := self._disk_full():
            return agents.Investigation("", unscored=full)
        asks_findings = self.run.panel.spec.asks_findings(setting.facts.scenario.spec)
        found = await agents.conduct(
            self.host,
            trial_id=planned.id,
            agent=planned.agent,
            variant=planned.variant,
            page=replace(setting.page, asks_findings=asks_findings),
            backends=setting.backends,
        )
        self._spent_usd += (found.response.usage.cost_usd or 0) if found.response else 0
        return found

    def _disk_full(self) -> Unscored | None:
        """An agent's output goes to a temporary file, so a full disk could pass for its failure."""
        if not (why := lack_of_room()):
            return None
        self.problems += [] if why in self.problems else [why]
        return Unscored(reason="DiskFull", message=why)

    async def _keep(self, trial: Trial, bodies: dict[str, str]) -> None:
        self.on_record(await self.recorder.keep(trial, bodies))


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
