"""The step of a proof that shows doing nothing and each mistake to fail, and the reference repair to work."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sredrill.api.call import Call
from sredrill.api.change import Change
from sredrill.api.grant import Backends
from sredrill.api.record import Check
from sredrill.api.repair import IDLE_FAILS, REFERENCE_PASSES, REFUND_ALL, Grade, Mistake, Repairing
from sredrill.environments.repairable import Repairable
from sredrill.errors import Unmeasurable
from sredrill.incident.context import IncidentContext
from sredrill.infra.waiting import now
from sredrill.scoring import harm, repair_grade
from sredrill.scoring.repair_scope import still_in_effect
from sredrill.trial import calls

_NOT_WHOLE = "CustomersNotWhole"
_KNOWN_BEFORE_THE_RESTART = ("NotRecovered", "BooksWrong", "OutOfScope")


def seconds(context: IncidentContext) -> float:
    """Enough for a proof, which may watch once for doing nothing, each mistake and the reference."""
    live = context.environment
    if not isinstance(live, Repairable):
        return 5
    plan = live.watcher.plan
    tries = [plan.reference or [], *(each.calls + each.undo for each in plan.mistakes)]
    return (1 + len(tries)) * live.watcher.seconds + sum(map(calls.seconds, tries))


async def restart_again(context: IncidentContext) -> None:
    """A pod that the reference restarted took up the fault's values, which the revert has since replaced."""
    live = context.live
    plan = live.scenario.repair
    restarts = [call for call in (plan and plan.reference) or [] if call.tool == "restart_workload"]
    if restarts and isinstance(live, Repairable) and context.state.written_to:
        await calls.make(context.services.host, await live.write_access(), restarts, {})


def _findings(grade: Grade) -> str:
    failed = " ".join(f"{test.name}: {test.detail}." for test in grade.tests if test.held is False)
    return failed if grade.outcome == "Failed" else f"{grade.reason} {failed}".strip()


@dataclass
class _Prover:
    context: IncidentContext
    live: Repairable
    plan: Repairing
    backends: Backends | None = None
    """One for all tries, since digests of changes can be compared only under one."""
    earlier: list[Change] = field(default_factory=list)
    """What mistakes and their undoing have changed."""

    async def note(self, name: str, held: bool, detail: str) -> None:
        """At once, so that the proof has it even if a later call breaks."""
        check = Check(name=name, held=held, detail=detail)
        await self.context.save(checks=[*self.context.state.checks, check])

    async def make(self, what: str, steps: Sequence[Call], given: Mapping[str, str]) -> calls.Made:
        await self.context.services.host.ready()
        self.backends = self.backends or await self.live.write_access()
        try:
            return await calls.make(self.context.services.host, self.backends, steps, given)
        except Unmeasurable as error:
            raise Unmeasurable(error.reason, f"In {what}: {error}") from None

    async def grade(self, began: datetime, changes: Sequence[Change], *, restarts: bool = True) -> Grade:
        return (
            await self.live.assess(began, still_in_effect(self.earlier, changes), restarts=restarts)
        ).grade

    async def idle(self) -> bool:
        if self.plan.make_whole and (losses := await self.live.standing_losses([])):
            held, detail = True, harm.describe(losses)
        else:
            grade = await self.grade(now(), [])
            held, detail = grade.reason in ("NotRecovered", _NOT_WHOLE), _findings(grade)
        await self.note(IDLE_FAILS, held, detail)
        return held

    async def mistake(self, mistake: Mistake) -> None:
        began, made = now(), await self.make(mistake.name, mistake.calls, {})
        held, detail = await self._fails(mistake, began, made.changes)
        last = "" if held else f" Its last reply: {calls.excerpt(made.last_reply)}"
        await self.note(mistake.check, held, detail + last)
        self.earlier += made.changes
        if self.plan.make_whole:
            await self.live.auditor.tell("rewind")
        if mistake.undo:
            self.earlier += (await self.make(f"undoing {mistake.name}", mistake.undo, made.found)).changes
        await self.live.audit()  # so that the next try is not blamed for this one's damage

    async def _fails(self, mistake: Mistake, began: datetime, changes: Sequence[Change]) -> tuple[bool, str]:
        if mistake.fails == _NOT_WHOLE:
            refunds = mistake.name == REFUND_ALL
            losses = await self.live.standing_losses(changes, once_corrected=refunds)
            if losses and refunds and not losses.corrected:
                return False, "It corrected nobody, so it shows no more than doing nothing does."
            if losses:
                return True, harm.describe(losses)
        grade = await self.grade(began, changes, restarts=mistake.fails not in _KNOWN_BEFORE_THE_RESTART)
        return repair_grade.fails_as(grade, mistake.fails), _findings(grade) or "No test failed."

    async def reference(self, steps: Sequence[Call]) -> None:
        began, made = now(), await self.make("the reference repair", steps, {})
        grade = await self.grade(began, made.changes)
        if passed := grade.outcome == "Passed":
            took = grade.seconds_to_recovery
            detail = "Customers stayed unharmed" if took is None else f"Customers recovered after {took}s"
        else:
            detail = f"{_findings(grade)} Its last reply: {calls.excerpt(made.last_reply)}"
        await self.note(REFERENCE_PASSES, passed, detail)
        strays = ", ".join(f"{touch.kind} {touch.name}" for touch in grade.collateral)
        await self.note("the reference repair touches nothing else", not strays, strays)


async def prove(context: IncidentContext) -> str:
    live = context.live
    plan = live.scenario.repair
    if not (isinstance(live, Repairable) and plan and plan.reference):
        return "There is no repair to prove"
    if context.state.written_to:
        raise Unmeasurable("Interrupted", "The reference repair was cut short. Verify the scenario again")
    await live.audit()
    prover = _Prover(context, live, plan)
    if live.scenario.control or await prover.idle():
        for mistake in plan.mistakes:
            await prover.mistake(mistake)
        await prover.reference(plan.reference)
    return "Doing nothing and the reference repair are graded"
