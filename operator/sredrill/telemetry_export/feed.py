"""One trial's export: all that there is before the page, and then what is new every few seconds."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial

from sredrill.agents import calls
from sredrill.agents.assignment import Assignment
from sredrill.agents.conversation import Investigation
from sredrill.agents.host import Host
from sredrill.agents.outcome import note, redacted
from sredrill.agents.redaction import Redactor
from sredrill.api.base import Channel
from sredrill.api.bodies import Bodies
from sredrill.api.export import Export
from sredrill.api.grant import Backends
from sredrill.api.record import Flag, IncidentFacts, Unscored
from sredrill.errors import Unmeasurable
from sredrill.infra.waiting import now
from sredrill.telemetry_export.delivery import Delivery
from sredrill.telemetry_export.marking import Marking
from sredrill.telemetry_export.rounds import Rounds
from sredrill.telemetry_export.source import TOO_LARGE

EVERY_SECONDS = 10
FIRST_ROUND_SECONDS = 600
ROUND_SECONDS = 120
"""A store that is further behind than this no longer shows the incident as it is."""
_WITHIN_REACH = ("BackendDown", "Contaminated", TOO_LARGE)
"""An agent that may change the application can bring these about."""


def seconds(export: Export | None) -> int:
    """The most that it adds to a turn."""
    return FIRST_ROUND_SECONDS + export.settle_seconds + ROUND_SECONDS if export else 0


class ExportFeed:
    def __init__(
        self,
        export: Export,
        trial_id: str,
        host: Host,
        facts: IncidentFacts,
        channels: Iterable[Channel],
        backends: Backends | None,
    ) -> None:
        """Without backends, it stands for the export of an operator that has since stopped."""
        self._export, self._id, self._host, self._facts = export, trial_id, host, facts
        self._signals = export.signals & set(channels)
        self._backends = backends
        self._frozen_at = facts.replay.frozen_at if facts.replay else None
        self._rounds: Rounds | None = None
        self._broke: tuple[datetime, Unmeasurable] | None = None

    @cached_property
    def _marking(self) -> Marking:
        """Made when the trial's turn has come, so that the freeze falls on the present."""
        shift = int((now() - self._frozen_at).total_seconds()) if self._frozen_at else 0
        return Marking(self._id, self._facts.namespace, shift)

    def notice(self) -> str:
        return self._marking.notice(self._frozen_at) if self._signals else ""

    @asynccontextmanager
    async def flowing(self, assignment: Assignment) -> AsyncIterator[None]:
        if not (self._signals and self._backends):
            if self._signals:
                lost = Unmeasurable("AgentDisrupted", "The export stopped when the operator restarted.")
                self._broke = now(), lost
            yield
            return
        delivery = Delivery(self._export, self._marking, assignment.names)
        rounds = self._rounds = self._rounds or Rounds(
            self._host, self._facts, self._backends, self._export, self._signals, delivery
        )
        stop = asyncio.Event()
        async with calls.client() as http:
            await rounds.run(http, FIRST_ROUND_SECONDS)
            flow = asyncio.create_task(self._flow(partial(rounds.run, http, ROUND_SECONDS), stop))
            try:
                await asyncio.wait([flow], timeout=self._export.settle_seconds if assignment.turn == 1 else 0)
                if self._broke:
                    raise self._broke[1]
                yield
                stop.set()
                await flow  # A round that is under way may be one that the store is refusing.
            finally:
                flow.cancel()
                await asyncio.wait([flow])

    async def _flow(self, run: Callable[[], Awaitable[None]], stop: asyncio.Event) -> None:
        stands_still = self._backends and self._backends.cluster
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(None if stands_still else EVERY_SECONDS):
                        await stop.wait()
                    return
                await run()
        except Unmeasurable as error:
            self._broke = now(), error

    async def added_to(self, found: Investigation, assignment: Assignment) -> Investigation:
        redactor = Redactor(assignment.secrets.values(), public=found.prompt)
        should_read = self._export.reads_gateway_too or not self._signals
        flags = [each for each in found.flags if each.kind != "NoSuccessfulRead" or should_read]
        log, unscored = found.log, found.unscored
        if self._broke:
            at, error = self._broke
            message = note(str(error), redactor)
            if error.reason in _WITHIN_REACH and any(change.at <= at for change in log.changes):
                flags.append(Flag(kind="ExportStopped", message=f"After the agent's change: {message}"))
            else:
                unscored = unscored or Unscored(reason=error.reason, message=message)
        if rounds := self._rounds:
            sent = await asyncio.to_thread(lambda: redacted(rounds.take_sent().log(), redactor))
            bodies = Bodies((log.bodies.packed | sent.bodies.packed).items())
            log = log.model_copy(update={"reads": log.reads + sent.reads, "bodies": bodies})
            if cut := sorted(rounds.logs.cut):
                message = f"Only the newest lines were exported of the logs of {', '.join(cut[:10])}."
                flags.append(Flag(kind="ExportCut", message=message))
        return replace(found, log=log, unscored=unscored, flags=flags)
