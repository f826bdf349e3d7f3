"""Who may have a sandbox now: first come, first served, within the limit and the cluster's capacity."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Literal

from sredrill.infra.settings import ASSURED_SANDBOXES
from sredrill.sandbox.capacity import Capacity
from sredrill.sandbox.usage import Usage

_LOOK_AGAIN_SECONDS = 5
_CLEARING_SECONDS = 180
"""The pods of a sandbox that has left still take room for a while."""
# A pod's start costs about a second of CPU, however little it requests.
_STARTING_PODS_PER_CORE = 12
# What a pod of the busiest built-in sandboxes uses once it has started, whatever it requests.
_RESTING_POD = Capacity(20, 56 * 2**20)
# The rest is for starts, for faults that burn CPU, and for agents that have yet to run.
_CPU_SHARE, _MEMORY_SHARE = 0.6, 0.75

Phase = Literal["starting", "in use", "shown", "leaving"]


@dataclass(frozen=True)
class Claim:
    """What an incident takes while it lasts."""

    exclusive: bool = False
    lock: str | None = None
    """Incidents with the same lock take turns, as on an application that is already running."""
    needs: Capacity = field(default_factory=Capacity)
    namespaces: tuple[str, ...] = ()
    """Where its pods will be."""
    phase: Phase = "in use"


HasCapacity = Callable[[list[Claim]], Awaitable[bool]]
"""Whether one more fits beside the claims that are held."""


def next_up(waiting: Mapping[str, Claim], holding: Mapping[str, Claim], limit: int) -> str | None:
    """Only an incident that waits for a lock is overtaken, so large and exclusive ones get their turn."""
    locked = {claim.lock for claim in holding.values()} - {None}
    first = next((name for name, claim in waiting.items() if claim.lock not in locked), None)
    if first is None or any(claim.exclusive for claim in holding.values()):
        return None
    if waiting[first].exclusive:
        return None if holding else first
    return first if _at_work(holding.values()) < limit else None


def _at_work(held: Iterable[Claim]) -> int:
    return sum(claim.phase != "leaving" for claim in held)


def is_assured(held: list[Claim]) -> bool:
    """Whether one more may start however busy the nodes are, so that a run always gets on."""
    return _at_work(held) < ASSURED_SANDBOXES


def has_spare(needs: Capacity, held: list[Claim], usage: Usage) -> bool:
    """Whether the nodes would stay calm with one more. Those that are starting do not show in full yet."""
    coming = [needs, *(claim.needs for claim in held if claim.phase == "starting")]
    used = sum((each | _RESTING_POD * each.pods for each in coming), usage.used)
    return (
        used.millicores < _CPU_SHARE * usage.total.millicores
        and used.memory < _MEMORY_SHARE * usage.total.memory
    )


def may_start(needs: Capacity, held: list[Claim], capacity: Capacity) -> bool:
    """Sandboxes that start together are ready no sooner in all, and they starve those that are in use."""
    starting = sum(claim.needs.pods for claim in held if claim.phase == "starting")
    return not starting or starting + needs.pods <= _STARTING_PODS_PER_CORE * capacity.millicores / 1000


class Admission:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        # By incident, in order of arrival.
        self._holding: dict[str, Claim] = {}
        self._waiting: dict[str, Claim] = {}
        self._pauses = 0
        self._changed = asyncio.Event()
        self._changed_at = monotonic()

    def hold(self, incident: str, claim: Claim | None = None) -> None:
        """For a sandbox that exists already, as after a restart. Until its claim is known, nobody enters."""
        self._holding[incident] = claim or Claim(exclusive=True)
        self._wake()

    async def enter(
        self,
        incident: str,
        claim: Claim,
        has_capacity: HasCapacity | None = None,
        tell_place: Callable[[int], Awaitable[None]] | None = None,
    ) -> None:
        """While it has to wait, `tell_place` is given its place in the queue, from 1, at each look."""
        if incident in self._holding:
            return None
        if not self._waiting:
            self._changed_at = monotonic()
        self._waiting[incident] = claim
        try:
            while True:
                changed = self._changed
                if self._is_next(incident):
                    fits = has_capacity is None or await has_capacity(list(self._holding.values()))
                    if fits and self._is_next(incident):
                        return self.hold(incident, claim)
                if tell_place:
                    await tell_place(list(self._waiting).index(incident) + 1)
                # Other people's pods come and go without a word to us.
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(_LOOK_AGAIN_SECONDS):
                        await changed.wait()
        finally:
            del self._waiting[incident]
            self._wake()

    def mark(self, incident: str, phase: Phase) -> None:
        if claim := self._holding.get(incident):
            self.hold(incident, replace(claim, phase=phase))

    def leave(self, incident: str) -> None:
        self._holding.pop(incident, None)
        self._wake()

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Nobody enters meanwhile, since on a small node each start slows the sandboxes that are in use."""
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            self._wake()

    @property
    def is_paused(self) -> bool:
        return bool(self._pauses)

    def is_in_the_way(self) -> bool:
        """Whether an incident waits that cannot start until a sandbox that is only shown has gone."""
        if any(claim.exclusive for claim in self._waiting.values()):
            return True
        if not self._waiting or any(claim.phase != "shown" for claim in self._holding.values()):
            return False
        # If there is a place for it and it still waits, the cluster has no room.
        return len(self._holding) >= self._limit or monotonic() - self._changed_at > _CLEARING_SECONDS

    def _is_next(self, incident: str) -> bool:
        return not self.is_paused and next_up(self._waiting, self._holding, self._limit) == incident

    def _wake(self) -> None:
        self._changed_at = monotonic()
        self._changed.set()
        self._changed = asyncio.Event()
