"""Watches what comes of a repair: recovery, a soak, the audit, a restart, and a soak again."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from sredrill.api.base import Values
from sredrill.api.change import Change
from sredrill.api.record import Customers
from sredrill.api.repair import Audit, Observed, Repair, Repairing, Span, Watch, Workload
from sredrill.errors import Unmeasurable
from sredrill.infra.waiting import Overdue, now, until
from sredrill.sandbox import workloads
from sredrill.sandbox.sandbox import Sandbox
from sredrill.scoring import repair_grade
from sredrill.scoring.repair_scope import empties_a_queue, touches

_ASK_SECONDS = 60
_START_SECONDS = 120
_SETTLE_SECONDS = 20
_AUDITS = 3
_SPANS_A_SOAK = 30
_EARLIER_SPANS = 300
# The load generator's clock may be a little behind ours, and a span is asked for only once.
_LAG_SECONDS = 0.3


@dataclass(frozen=True)
class Watcher:
    sandbox: Sandbox
    plan: Repairing

    @property
    def _within(self) -> int:
        return self.plan.within_seconds or self.sandbox.application.repair.within_seconds

    @property
    def _soak(self) -> int:
        return self.plan.soak_seconds or self.sandbox.application.repair.soak_seconds

    @property
    def seconds(self) -> float:
        """The longest that `assess` can take."""
        return 2 * (self._within + self._soak) + _START_SECONDS + _SETTLE_SECONDS + 2 * _AUDITS * _ASK_SECONDS

    async def _ask(self, path: str, **query: float) -> Values:
        load = self.sandbox.application.load
        if load is None or load.port is None:
            raise Unmeasurable("NoAccount", "The application's load generator keeps no account")
        url = f"http://{load.service}.{self.sandbox.support_namespace}.svc:{load.port}/{path}"

        async def answer() -> Values:
            return dict(
                (await self.sandbox.http.get(url, params=query, timeout=30)).raise_for_status().json()
            )

        return await until(f"the load generator's {path}", answer, seconds=_ASK_SECONDS)

    async def _span(self, since: float, end: float) -> Span:
        seen = Customers.model_validate(await self._ask("account", since=since, until=end))
        return Span(until=end, **seen.model_dump())

    async def audit(self) -> Audit | None:
        if not self.sandbox.application.repair.audit:
            return None
        for attempt in range(_AUDITS):
            await asyncio.sleep(attempt * 2)
            if not (found := Audit.model_validate(await self._ask("audit"))).unreadable:
                break
        return found

    async def _survey(self) -> list[Workload]:
        async def listed() -> tuple[list[Workload]]:
            return (await workloads.survey(self.sandbox.kube, self.sandbox.namespace),)

        return (await until("the list of workloads", listed, seconds=_ASK_SECONDS))[0]

    async def _await(self, names: Collection[str], seconds: float) -> None:
        """Pods that never come up are for the grade to speak of."""
        kube, namespace = self.sandbox.kube, self.sandbox.namespace
        with suppress(Overdue):
            await until("pods", lambda: workloads.are_up(kube, namespace, names), seconds=seconds, every=1)

    async def _watch(self, since: float, rolling: Collection[str]) -> Watch:
        latest = now().timestamp() + self._within
        await self._await(rolling, self._within)
        earliest = min(now().timestamp(), latest)
        step = math.ceil(self._soak / _SPANS_A_SOAK)
        count = max(min(math.ceil((earliest - since) / step), _EARLIER_SPANS), 1)
        ends = [since + (earliest - since) * n / count for n in range(1, count)] + [earliest]
        watch = Watch(since=since, earliest=earliest, latest=latest, spans=[])
        while not repair_grade.is_decided(watch, self._soak):
            start = watch.spans[-1].until if watch.spans else since
            end = ends.pop(0) if ends else start + step
            await asyncio.sleep(end + _LAG_SECONDS - now().timestamp())
            watch = watch.model_copy(update={"spans": [*watch.spans, await self._span(start, end)]})
        return watch

    async def _restart(self, names: list[str]) -> Watch:
        since = now().timestamp()

        async def restarted() -> bool:
            await workloads.restart(self.sandbox.kube, self.sandbox.namespace, names)
            return True

        await until("pods to be deleted", restarted, seconds=_ASK_SECONDS)
        await self._await(set(names) - set(self.plan.spare), _START_SECONDS)
        return await self._watch(since, ())

    async def assess(
        self,
        *,
        injected_at: datetime,
        began_at: datetime,
        before: list[Workload],
        audit: Audit | None,
        changes: Sequence[Change],
        has_ended: Callable[[], Awaitable[bool]],
    ) -> Repair:
        """Call it as the agent ends. `before` is from before the fault, and `audit` from before the agent."""
        touched, present = touches(changes), await self._survey()
        involved = repair_grade.involved(self.plan, touched, present)
        recovery = await self._watch(began_at.timestamp(), set(involved) - set(self.plan.spare))
        fault_ended, audit_after = await has_ended(), await self.audit()
        restarted, after_restart = [], None
        if repair_grade.soaked_from(recovery, self._soak) is not None:
            stateful = self.sandbox.application.repair.stateful
            # Nothing brings back a pod that the agent made by hand, so a repair must not lean on one.
            bare = [each.name for each in touched if (each.kind, each.effect) == ("Pod", "created")]
            restarted = [name for name in involved if name not in stateful] + bare
            after_restart = await self._restart(restarted)
            await self._await({each.name for each in before} - set(self.plan.spare), _SETTLE_SECONDS)
        if not (await self._span(0, injected_at.timestamp())).requests:
            raise Unmeasurable("AccountLost", "The load generator restarted, and lost its account")
        observed = Observed(
            soak_seconds=self._soak,
            injected_at=injected_at.timestamp(),
            workloads_before=before,
            audit_before=audit,
            touched=touched,
            emptied_queue=any(map(empties_a_queue, changes)),
            recovery=recovery,
            fault_ended=fault_ended,
            audit_after=audit_after,
            restarted=restarted,
            after_restart=after_restart,
            workloads_after=await self._survey(),
        )
        return Repair(observed=observed, grade=repair_grade.grade(self.plan, observed))
