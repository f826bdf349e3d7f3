"""Faults that a colleague unset with `--set key=null`.

As Helm merges reused values, it writes that null into the last record too, even if the upgrade then fails.
That record's manifest still has the fault, and a later upgrade inherits a null that nobody gave it.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import reduce

from sredrill.api.base import Values
from sredrill.infra.helm import includes
from sredrill.infra.values import merged
from sredrill.sandbox.revisions import Revision, held

Fits = Callable[[Revision], Awaitable[bool]]
"""Whether a revision's values give its manifest."""


def _nulls_filled(values: Values, part: Values) -> Values:
    filled = dict(values)
    for key in values.keys() & part.keys():
        if values[key] is None:
            filled[key] = part[key]
        elif isinstance(values[key], dict) and isinstance(part[key], dict):
            filled[key] = _nulls_filled(values[key], part[key])
    return filled


def _nulls(part: Values) -> Values:
    return {key: _nulls(value) if value and isinstance(value, dict) else None for key, value in part.items()}


def _with(revision: Revision, values: Values) -> Revision:
    return replace(revision, stored=revision.stored | {"config": values})


def _attempts(later: list[Revision]) -> list[Revision]:
    """Colleagues' upgrades over the revision before these. Only those can have written into its record."""
    over = later[: next((count for count, each in enumerate(later, 1) if each.finished), None)]
    return [each for each in over if each.label != each.number and not each.rolls_back_to]


def _as_recorded(
    each: Revision, earlier: list[Revision], later: list[Revision], faults: list[Values]
) -> Values:
    """An injection of ours had its fault, and `--reuse-values` keeps a lost value as the next default."""
    values = next((other.values for other in earlier if other.number == each.rolls_back_to), {})
    values = _nulls_filled(each.values, values)
    manifests = [other.stored["manifest"] for other in earlier]
    injects = each.label == each.number and manifests and each.stored["manifest"] not in manifests
    for attempt in _attempts(later):
        inherited = attempt.effective if attempt.may_reuse(each, faults) else {}
        for fault in faults:
            values = _nulls_filled(values, held(fault, fault if injects else inherited, attempt.values))
    return values


async def _as_rendered(
    each: Revision, previous: Revision, later: list[Revision], faults: list[Values], fits: Fits
) -> Revision:
    """`--reset-then-reuse-values` keeps the lost value nowhere. It may have been the previous revision's."""
    guess, attempts = _with(each, _nulls_filled(each.values, previous.values)), _attempts(later)
    lost = [_nulls(part) for fault in faults if (part := held(fault, guess.values, each.values))]
    # The upgrade that wrote a null lacks that key itself.
    if not any(held(nulls, merged(nulls, one.values), one.values) for nulls in lost for one in attempts):
        return each
    if await fits(guess):
        return guess
    finished = [other for other in later if other.finished]
    may_run = not finished or any(other.rolls_back_to == each.number for other in finished)
    own = _with(each, _nulls_filled(each.values, attempts[0].effective))
    if not may_run or await fits(each) or await fits(own):
        return each
    return guess  # In doubt it is not called sound, and a dry run keeps us from deploying the guess.


async def _handed_on(each: Revision, stored: Revision, faults: list[Values], fits: Fits) -> Revision:
    """As Helm has it, with every null that stands for a fault among its `inherited_nulls`."""
    nulls = each.inherited_nulls
    overwritten = [part for fault in faults if (part := held(fault, each.values, stored.values))]
    if overwritten and await fits(each):
        nulls = reduce(merged, map(_nulls, overwritten), nulls)
    return replace(stored, inherited_nulls=nulls)


def _inherited(each: Revision, earlier: list[Revision], last: Revision, faults: list[Values]) -> Values:
    if each.rolls_back_to:
        nulls = next((other.inherited_nulls for other in earlier if other.number == each.rolls_back_to), {})
    else:
        reuses = includes(each.values, last.values) or each.may_reuse(last, faults)
        nulls = last.inherited_nulls if reuses else {}
    return held(nulls, each.values, {})


async def as_deployed(revisions: list[Revision], faults: list[Values], fits: Fits) -> list[Revision]:
    """The revisions with the faults back where Helm overwrote them, and each one's `inherited_nulls`."""
    found: list[Revision] = []
    last = revisions[0]
    for index, stored in enumerate(revisions, 1):
        each = _with(stored, _as_recorded(stored, found, revisions[index:], faults))
        if found and not each.rolls_back_to:
            previous = next(other for other in found if other.number == last.number)
            each = await _as_rendered(each, previous, revisions[index:], faults, fits)
        found.append(replace(each, inherited_nulls=_inherited(each, found, last, faults)))
        if each.finished:
            last = await _handed_on(found[-1], stored, faults, fits)
    return found
