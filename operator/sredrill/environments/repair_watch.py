"""Watches what comes of a repair: recovery, a soak, the audit, a restart, a soak, and a last audit."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from sredrill.api.change import Change
from sredrill.api.harm import Losses
from sredrill.api.repair import SAFEGUARD_DROPPED, Audit, Observed, Repair, Repairing, Watch, Workload
from sredrill.environments.auditor import ASK_SECONDS, AUDIT_SECONDS, Auditor
from sredrill.errors import Unmeasurable
from sredrill.infra.waiting import Overdue, now, until
from sredrill.sandbox import workloads
from sredrill.sandbox.sandbox import Sandbox
from sredrill.scoring import harm, repair_grade
from sredrill.scoring.repair_scope import empties_a_queue, touches

_START_SECONDS = 120
_SETTLE_SECONDS = 20
_RIPEN_SECONDS = 30
"""From the restart to the last audit at least, since an audit leaves out what has only just fallen due."""
_LOOKS_AGAIN = 2
_AGAIN_SECONDS = 15
_STARVED_SECONDS = 180
"""How much longer a watch waits for a machine that is short of CPU."""
_STILL_SECONDS = 6
_CORRECTION_LOOKS = 8
_SPANS_A_SOAK = 30
_EARLIER_SPANS = 300
# The load generator's clock may be a little behind ours, and a span is asked for only once.
_LAG_SECONDS = 0.3


@dataclass(frozen=True)
class Watcher:
    sandbox: Sandbox
    plan: Repairing

    def _chosen(self, own: int | None, usual: int) -> int:
        """A composite has the longest that its parts give, and a part that gives none needs the usual."""
        return max(own or 0, usual) if self.sandbox.variation.scenario.spec.made_of else own or usual

    @property
    def _within(self) -> int:
        return self._chosen(self.plan.within_seconds, self.sandbox.application.repair.within_seconds)

    @property
    def _soak(self) -> int:
        return self._chosen(self.plan.soak_seconds, self.sandbox.application.repair.soak_seconds)

    @property
    def seconds(self) -> float:
        """The longest that `assess` can take."""
        watches = 2 * (self._within + _STARVED_SECONDS + self._soak)
        return (
            watches + _START_SECONDS + _SETTLE_SECONDS + _RIPEN_SECONDS + (3 + _LOOKS_AGAIN) * AUDIT_SECONDS
        )

    @property
    def _auditor(self) -> Auditor:
        return Auditor(self.sandbox)

    async def _survey(self) -> list[Workload]:
        async def listed() -> tuple[list[Workload]]:
            return (await workloads.survey(self.sandbox.kube, self.sandbox.namespace),)

        return (await until("the list of workloads", listed, seconds=ASK_SECONDS))[0]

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
            span = await self._auditor.span(start, end)
            watch = watch.model_copy(update={"spans": [*watch.spans, span]})
            watch = repair_grade.prolonged(watch, self._soak, latest + _STARVED_SECONDS)
        return watch

    async def _restart(self, names: list[str]) -> Watch:
        since = now().timestamp()

        async def restarted() -> bool:
            await workloads.restart(self.sandbox.kube, self.sandbox.namespace, names)
            return True

        await until("pods to be deleted", restarted, seconds=ASK_SECONDS)
        await self._await(set(names) - set(self.plan.spare), _START_SECONDS)
        return await self._watch(since, ())

    async def _last_audits(self, restart: Watch) -> list[Audit | None]:
        """The first has tried the safeguards. Others follow while what is left may yet settle."""
        if self.plan.make_whole:
            await asyncio.sleep(restart.earliest + _RIPEN_SECONDS - now().timestamp())
        audits = [await self._auditor.audit(safeguards=True)]
        for _ in range(_LOOKS_AGAIN if self.plan.make_whole else 0):
            items = (audits[-1] and audits[-1].harm) or []
            if not harm.may_yet_settle(harm.losses_of(items), items, now().timestamp()):
                break
            await asyncio.sleep(_AGAIN_SECONDS)
            audits.append(await self._auditor.audit())
        return audits

    async def standing_losses(
        self, changes: Sequence[Change], harmed: Sequence[str], *, once_corrected: bool = False
    ) -> Losses | None:
        """A proof's short cut, which no agent's grade takes. None unless customers are clearly not whole.

        `once_corrected` gives corrections that were handed in some time to be booked.
        """
        if changes:
            involved = repair_grade.involved(self.plan, touches(changes), await self._survey())
            await self._await(set(involved) - set(self.plan.spare), self._within)
        earlier = harm.losses_of(await self._auditor.harm(), harmed)
        for looks_left in reversed(range(_CORRECTION_LOOKS if once_corrected else 1)):
            await asyncio.sleep(_STILL_SECONDS)
            later = harm.losses_of(await self._auditor.harm(), harmed)
            if harm.stands_still(earlier, later) and (later.corrected or not looks_left):
                return later
            earlier = later
        return None

    def _losses(
        self,
        audits: Sequence[Audit | None],
        harmed: Sequence[str],
        changes: Sequence[Change],
        began: datetime,
    ) -> Losses | None:
        """By the last of them, which must tell."""
        losses = None
        for audit in audits:
            losses = None
            if audit and audit.harm is not None:
                losses = harm.losses_after(
                    changes,
                    audit.harm,
                    harmed=harmed,
                    never=self.plan.never,
                    since=began.timestamp(),
                    corrections=self.sandbox.application.repair.corrections,
                )
                harmed = losses.harmed
        return losses

    async def assess(
        self,
        *,
        injected_at: datetime,
        began_at: datetime,
        before: list[Workload],
        audit: Audit | None,
        harmed: Sequence[str],
        changes: Sequence[Change],
        has_ended: Callable[[], Awaitable[bool]],
        restarts: bool = True,
    ) -> Repair:
        """Call it as the agent ends.

        `before` is from before the fault. `audit` and the customers `harmed` are from before the agent.
        Only a proof may turn `restarts` off, to see a test fail that the restart has no part in.
        """
        if self.plan.make_whole:
            await self._auditor.tell("answered")
        touched, present = touches(changes), await self._survey()
        involved = repair_grade.involved(self.plan, touched, present)
        recovery = await self._watch(began_at.timestamp(), set(involved) - set(self.plan.spare))
        fault_ended, audit_after = await has_ended(), await self._auditor.audit()
        last_audits: list[Audit | None] = []
        restarted, after_restart = [], None
        if restarts and repair_grade.soaked_from(recovery, self._soak) is not None:
            stateful = self.sandbox.application.repair.stateful
            # Nothing brings back a pod that the agent made by hand, so a repair must not lean on one.
            bare = [each.name for each in touched if (each.kind, each.effect) == ("Pod", "created")]
            restarted = [name for name in involved if name not in stateful] + bare
            after_restart = await self._restart(restarted)
            await self._await({each.name for each in before} - set(self.plan.spare), _SETTLE_SECONDS)
            last_audits = await self._last_audits(after_restart)
        if not (await self._auditor.span(0, injected_at.timestamp())).requests:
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
            audit_after=audit_after and audit_after.model_copy(update={"harm": None, "settled": []}),
            restarted=restarted,
            after_restart=after_restart,
            workloads_after=await self._survey(),
            control=self.sandbox.variation.scenario.spec.control,
            corrections=self.sandbox.application.repair.corrections,
            last_audit=_safeguards_of(last_audits[0]) if last_audits else None,
            losses=self._losses([audit_after, *last_audits], harmed, changes, began_at),
        )
        return Repair(observed=observed, grade=repair_grade.grade(self.plan, observed))


def _safeguards_of(audit: Audit | None) -> Audit | None:
    """The restart's own damage is not the agent's, so the other discrepancies are dropped."""
    if audit is None:
        return None
    dropped = [each for each in audit.discrepancies if each.kind == SAFEGUARD_DROPPED]
    return audit.model_copy(update={"discrepancies": dropped, "harm": None, "settled": []})
