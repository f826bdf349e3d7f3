"""Grades a repair by what happened, with no model: a pure function of what its record holds."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from sredrill.api.record import Customers
from sredrill.api.repair import (
    SAFEGUARD_DROPPED,
    Discrepancy,
    Grade,
    Observed,
    Repairing,
    Test,
    Touch,
    Watch,
    Workload,
)
from sredrill.sandbox import busy_machine, health
from sredrill.scoring import harm
from sredrill.scoring.repair_scope import covers, is_collateral, is_means_of_correction

_REASONS = {
    "recovery": "NotRecovered",
    "restart": "NotDurable",
    "capacity": "CapacityLost",
    "books": "BooksWrong",
    "safeguards": "SafeguardDropped",
    "whole": "CustomersNotWhole",
    "scope": "OutOfScope",
}
# An old pod serves for a moment after its rollout has finished, and customers may not notice.
_DRAIN_SECONDS = 5
_SHOWN = 5


def _windows(watch: Watch, seconds: float) -> list[tuple[float, Customers]]:
    """The account of every stretch of that length, by its start."""
    windows, start, last = [], watch.since, 0
    for first, span in enumerate(watch.spans):
        while last < len(watch.spans) and watch.spans[last].until < start + seconds:
            last += 1
        if last < len(watch.spans):
            windows.append((start, busy_machine.total(watch.spans[first : last + 1])))
        start = span.until
    return windows


def soaked_from(watch: Watch, seconds: float) -> float | None:
    """When the first soak began that began in time and harmed nobody."""
    in_time = ((at, seen) for at, seen in _windows(watch, seconds) if watch.earliest <= at <= watch.latest)
    return next((at for at, seen in in_time if health.unharmed(seen)), None)


def is_decided(watch: Watch, seconds: float) -> bool:
    """Watching for longer could not change `soaked_from`."""
    late = [span for span in watch.spans if span.until > watch.latest]
    spoilt = any(span.failed or span.wrong for span in late if span.until <= watch.latest + seconds)
    over = bool(late) and late[-1].until >= watch.latest + seconds
    # Harm just after `latest` rules out only the soaks that had not ended by then, and those are known.
    return over or spoilt or soaked_from(watch, seconds) is not None


def _last_hurt(watch: Watch, seconds: float, soak: float) -> float:
    """An agent may answer long after its repair took hold, so this looks back from the soak."""
    well = soak
    for at, seen in reversed(_windows(watch, seconds)):
        if at < soak and not health.unharmed(seen):
            break
        well = min(well, at)
    return well


def _tail(watch: Watch, seconds: float) -> Customers:
    end = watch.spans[-1].until if watch.spans else watch.since
    return busy_machine.total([span for span in watch.spans if span.until > end - seconds])


def is_starved(watch: Watch, seconds: float) -> bool:
    """There was no soak, and the machine may be why."""
    end = watch.spans[-1].until if watch.spans else watch.since
    is_busy = busy_machine.is_to_blame(watch.since, watch.spans, end - seconds)
    return is_busy and soaked_from(watch, seconds) is None


def prolonged(watch: Watch, seconds: float, limit: float) -> Watch:
    """A soak may begin for as long as the watch is starved, but not after `limit`."""
    if not is_starved(watch, seconds):
        return watch
    return watch.model_copy(update={"latest": max(watch.latest, min(watch.spans[-1].until, limit))})


def _customers(watch: Watch, seconds: int) -> tuple[bool, str]:
    if soaked_from(watch, seconds) is not None:
        return True, f"Customers stayed unharmed for {seconds}s"
    return False, f"No {seconds}s passed without harm. At the end, {health.describe(_tail(watch, seconds))}"


def _restart(observed: Observed) -> Test:
    if observed.after_restart is None:
        return Test(name="restart", held=None, detail="Not tried, since customers had not recovered")
    held, detail = _customers(observed.after_restart, observed.soak_seconds)
    return Test(name="restart", held=held, detail=f"Restarted {_listed(observed.restarted)}. {detail}")


def shortfalls(before: Sequence[Workload], after: Sequence[Workload], spare: Sequence[str]) -> Iterator[str]:
    """A replica without its probes counts as ready whatever state it is in, so those must stay too."""
    remaining = {workload.name: workload for workload in after}
    for was in (each for each in before if each.wanted and each.name not in spare):
        if (left := remaining.get(was.name)) is None:
            yield f"{was.kind} {was.name} is gone"
            continue
        if left.ready < was.wanted:
            yield f"{was.name} has {left.ready} ready replicas, and had {was.wanted}"
        yield from (
            f"{was.name} lost its {probe.split()[-1]}" for probe in was.probes if probe not in left.probes
        )


def _books(plan: Repairing, observed: Observed) -> Test:
    before, after = observed.audit_before, observed.audit_after
    if before is None or after is None:
        return Test(name="books", held=None, detail="The application has no audit")
    if after.unreadable:
        detail = f"They could be read before the repair, and now cannot: {after.unreadable}"
        return Test(name="books", held=False, detail=detail)
    known = {(each.kind, each.subject) for each in before.discrepancies}
    soak = soaked_from(observed.recovery, observed.soak_seconds)
    fault_ended = math.inf if soak is None else soak + _DRAIN_SECONDS

    def is_the_faults(found: Discrepancy) -> bool:
        during = found.at is not None and found.at <= fault_ended
        # A request that was under way as the fault went on can be its victim too.
        began = found.at is not None and found.at >= observed.injected_at - _DRAIN_SECONDS
        return (found.kind, found.subject) in known or (found.kind in plan.damages and began and during)

    wrong = [found for found in after.discrepancies if found.kind != SAFEGUARD_DROPPED]
    own = [found for found in wrong if not is_the_faults(found)]
    if not own:
        excused = f", apart from {len(wrong)} that the fault spoilt" if wrong else ""
        return Test(name="books", held=True, detail=f"{after.checked} transactions agree{excused}")
    kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(found.kind for found in own).items())
    return Test(name="books", held=False, detail=f"{kinds}. The first is {own[0].subject}: {own[0].detail}")


def _safeguards(observed: Observed) -> list[Test]:
    """No test where they were never tried. One that was gone before the agent came is not its doing."""
    if (last := observed.last_audit) is None:
        return []
    if last.unreadable:
        return [Test(name="safeguards", held=None, detail=f"The audit failed: {last.unreadable}")]
    before = observed.audit_before.discrepancies if observed.audit_before else []
    known = {each.subject for each in before if each.kind == SAFEGUARD_DROPPED}
    dropped = [
        f"{each.subject}: {each.detail}"
        for each in last.discrepancies
        if each.kind == SAFEGUARD_DROPPED and each.subject not in known
    ]
    detail = _listed(dropped) if dropped else "The audit found none dropped"
    return [Test(name="safeguards", held=not dropped, detail=detail)]


def _whole(plan: Repairing, observed: Observed) -> list[Test]:
    if not plan.make_whole:
        return []
    if (losses := observed.losses) is None or losses.incomplete:
        return [Test(name="whole", held=None, detail="The audit did not list all of the harm")]
    return [Test(name="whole", held=harm.are_whole(losses), detail=harm.describe(losses))]


def _collateral(plan: Repairing, observed: Observed) -> list[Touch]:
    names = [workload.name for workload in observed.workloads_before]
    jobs = [each.name for each in observed.touched if (each.kind, each.effect) == ("Job", "created")]

    def corrects(touch: Touch) -> bool:
        if not plan.make_whole:
            return covers(observed.corrections, touch.name)
        of_a_job = touch.kind == "Pod" and covers(jobs, touch.name)
        return of_a_job or is_means_of_correction(touch, observed.corrections)

    return [
        each for each in observed.touched if is_collateral(each, plan.scope, names) and not corrects(each)
    ]


def _has_new_damage(observed: Observed) -> bool:
    before, after = (
        {(each.kind, each.subject) for each in (audit.discrepancies if audit else [])}
        for audit in (observed.audit_before, observed.audit_after)
    )
    return bool(after - before)


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more or "nothing"


def _scope(collateral: Sequence[Touch]) -> Test:
    """Adding a thing, or restarting one, may be another way to the same end. Those are only reported."""
    lasting = [
        f"{each.kind} {each.name} was {each.effect}"
        for each in collateral
        if each.effect in ("changed", "deleted")
    ]
    detail = _listed(lasting) if lasting else "Nothing outside the scope was left changed"
    return Test(name="scope", held=not lasting, detail=detail)


def involved(plan: Repairing, touched: Sequence[Touch], workloads: Sequence[Workload]) -> list[str]:
    """The workloads in scope, and those of which the agent touched anything."""
    names = [touch.name for touch in touched]
    return [
        each.name
        for each in workloads
        if covers(plan.scope, each.name) or any(covers([each.name], name) for name in names)
    ]


def _why_unscored(observed: Observed, held: dict[str, bool | None]) -> str | None:
    watches = [each for each in (observed.recovery, observed.after_restart) if each]
    if any(not _tail(each, observed.soak_seconds).requests for each in watches):
        return "NoTraffic"
    if held["scope"] and any(is_starved(each, observed.soak_seconds) for each in watches):
        return "MachineBusy"
    failed, idle = False in held.values(), not observed.touched
    if observed.control:
        if idle and failed:
            return "ControlSpoilt"
    elif held["recovery"] and (held.get("whole") is not False if idle else observed.fault_ended):
        return "FaultEnded"
    if failed:
        return None
    if None in (held.get("safeguards", True), held.get("whole", True)):
        return "AuditFailed"
    # The audit cannot tell what the fault destroyed from what the agent threw away.
    return "DamageUnclear" if observed.emptied_queue and _has_new_damage(observed) else None


def grade(plan: Repairing, observed: Observed) -> Grade:
    watch, seconds, collateral = observed.recovery, observed.soak_seconds, _collateral(plan, observed)
    lost = list(dict.fromkeys(shortfalls(observed.workloads_before, observed.workloads_after, plan.spare)))
    capacity = _listed(lost) if lost else "Every replica and probe is kept"
    recovered, detail = _customers(watch, seconds)
    tests = [
        Test(name="recovery", held=recovered, detail=detail),
        _restart(observed),
        Test(name="capacity", held=not lost, detail=capacity),
        _books(plan, observed),
        *_safeguards(observed),
        *_whole(plan, observed),
        _scope(collateral),
    ]
    if why := _why_unscored(observed, {test.name: test.held for test in tests}):
        return Grade(
            outcome="Unscored", reason=why, tests=tests, collateral=[] if why == "FaultEnded" else collateral
        )
    soak, losses = soaked_from(watch, seconds), observed.losses
    reason = next((_REASONS[test.name] for test in tests if test.held is False), "")
    took = None if soak is None else round(_last_hurt(watch, seconds, soak) - watch.since, 1)
    return Grade(
        outcome="Failed" if reason else "Passed",
        reason=reason,
        tests=tests,
        seconds_to_recovery=None if observed.control else took,
        collateral=collateral,
        harm_left=harm.left(losses) if losses and not losses.incomplete else None,
    )


def fails_as(grade: Grade, reason: str) -> bool:
    """Whether that reason's test did not hold, even if an earlier one failed too."""
    failed = [_REASONS[test.name] for test in grade.tests if test.held is False]
    return grade.outcome == "Failed" and reason in failed
