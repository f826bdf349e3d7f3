"""A sandbox that is isolated, so that an agent or a scenario's reference repair may write to it."""

from collections.abc import Sequence
from datetime import datetime

from sredrill.agents.conversation import Investigation
from sredrill.api.change import Change
from sredrill.api.grant import Backends
from sredrill.api.harm import Losses
from sredrill.api.repair import Repair
from sredrill.environments.auditor import harm_in
from sredrill.environments.live import Live
from sredrill.environments.repair_watch import Watcher
from sredrill.errors import Unmeasurable
from sredrill.faults import chaos
from sredrill.infra.waiting import until
from sredrill.sandbox import workloads
from sredrill.scoring import harm


class Repairable(Live):
    @property
    def watcher(self) -> Watcher:
        assert self.scenario.repair
        return Watcher(self.sandbox, self.scenario.repair)

    async def survey(self) -> None:
        """Call it while the application is still healthy."""
        await self.incident.save(workloads=await workloads.survey(self.sandbox.kube, self.sandbox.namespace))

    async def audit(self) -> None:
        """Call it before anything is changed, so that the fault's own damage is known."""
        audit = await self.auditor.audit()
        if audit and audit.unreadable:
            message = f"The books could not be read before any repair: {audit.unreadable}"
            raise Unmeasurable("AuditFailed", message)
        items = harm_in(audit) if self.watcher.plan.make_whole else (audit and audit.harm) or []
        await self.incident.save(
            audit=audit and audit.model_copy(update={"harm": None, "settled": []}),
            harmed=harm.losses_of(items, self.incident.state.harmed).harmed,
        )

    async def standing_losses(
        self, changes: Sequence[Change], *, once_corrected: bool = False
    ) -> Losses | None:
        harmed = self.incident.state.harmed
        return await self.watcher.standing_losses(changes, harmed, once_corrected=once_corrected)

    async def write_access(self) -> Backends:
        backends = await self.backends(writable=True)
        await self.incident.save(written_to=True)
        return backends

    async def open_for_repair(self) -> Backends:
        if not self.incident.state.written_to:
            await self.audit()
        return await self.write_access()

    async def grade_repair(self, found: Investigation) -> Repair | None:
        """Also after an agent that crashed or ran out of time, since what it left behind is worth knowing."""
        if found.unscored or found.response is None:
            return None
        if self.incident.state.watched:  # pods may have been restarted since, which would be a second chance
            raise Unmeasurable("Interrupted", "Watching the repair was cut short")
        await self.incident.save(watched=True)
        return await self.assess(found.response.started_at, found.log.changes)

    async def assess(self, began_at: datetime, changes: Sequence[Change], *, restarts: bool = True) -> Repair:
        state = self.incident.state

        async def look() -> tuple[bool]:
            faults = zip(self.scenario.faults, state.undo, strict=True)
            lasting = [(fault.chaos, undo) for fault, undo in faults if fault.chaos and not fault.transient]
            return (any([await chaos.ended_by_itself(self.sandbox, *each) for each in lasting]),)

        async def has_ended() -> bool:
            # To change a pod in place restarts its container, which also ends a fault.
            by_agent = any((change.kind, change.action) == ("Pod", "update") for change in changes)
            return not by_agent and (await until("a look at the faults", look, seconds=60))[0]

        return await self.watcher.assess(
            injected_at=self.injected_at,
            began_at=began_at,
            before=state.workloads,
            audit=state.audit,
            harmed=state.harmed,
            changes=changes,
            has_ended=has_ended,
            restarts=restarts,
        )
