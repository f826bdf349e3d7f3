"""A team's Helm history during an incident: which revisions are ours, which hold a fault, and what to do.

A colleague may deploy at any time, and `--reuse-values` copies a fault into their revision: into its values,
and into its chart's defaults too.
"""

import base64
import re
from dataclasses import dataclass, field
from functools import cached_property

from sredrill.api.base import GROUP, Values
from sredrill.infra.helm import HelmError, without
from sredrill.infra.values import merged

LABEL = f"{GROUP}/revision"
"""On our upgrades, with their own number, because Helm hands labels on to later revisions."""
_ABSENT = object()


def held(fault: Values, values: Values, before: Values, absent: object = _ABSENT) -> Values:
    """The part of a fault that `values` has and `before` had not. A missing key counts as `absent`."""
    found: Values = {}
    for key, value in fault.items():
        now, was = values.get(key, absent), before.get(key, absent)
        if value and isinstance(value, dict) and isinstance(now, dict):
            if inner := held(value, now, was if isinstance(was, dict) else {}, absent):
                found[key] = inner
        elif now == value != was:
            found[key] = value
    return found


def _defaults_without(fault: Values, defaults: Values, before: Values) -> Values:
    """Among the defaults, a null shows as a missing key, and each subchart has a copy of the globals."""
    left = without(defaults, held(fault, defaults, before, None), before)
    for key, inner in left.items():
        if "global" in fault and key != "global" and isinstance(inner, dict) and "global" in inner:
            was = before[key] if isinstance(before.get(key), dict) else {}
            left[key] = _defaults_without({"global": fault["global"]}, inner, was)
    return left


def _includes(values: Values, part: Values) -> bool:
    """Nulls and globals are left out, since Helm rewrites those as it merges."""
    return all(
        _includes(inner if isinstance(inner := values.get(key), dict) else {}, value)
        if isinstance(value, dict)
        else values.get(key) == value
        for key, value in part.items()
        if value is not None and key != "global"
    )


@dataclass(frozen=True)
class Revision:
    number: int
    stored: Values
    """Helm's own record."""
    label: int = 0
    inherited_nulls: Values = field(default_factory=dict)
    """Those that Helm handed on to it in a fault's place. They come off as the fault would."""

    @property
    def status(self) -> str:
        return str(self.stored["info"]["status"])

    @property
    def values(self) -> Values:
        return self.stored.get("config") or {}

    @property
    def defaults(self) -> Values:
        return self.stored["chart"].get("values") or {}

    @property
    def effective(self) -> Values:
        return merged(self.defaults, self.values)

    @property
    def rolls_back_to(self) -> int | None:
        """Only Helm's description tells a rollback from an upgrade that a fault makes look the same."""
        found = re.fullmatch(r"Rollback to (\d+)", self.stored["info"].get("description", ""))
        return int(found[1]) if found else None

    @property
    def is_pending(self) -> bool:
        return self.status.startswith("pending")

    @property
    def finished(self) -> bool:
        return self.status in ("deployed", "superseded")

    @property
    def files(self) -> dict[str, bytes]:
        chart = self.stored["chart"]
        return {
            each["name"]: base64.b64decode(each["data"] or "")
            for each in (*(chart.get("templates") or []), *(chart.get("files") or []))
        }

    @property
    def hooks(self) -> str:
        """Those that Helm may yet run from this record. Their order and last newline vary with Helm."""
        later = [
            f"---\n{each['manifest'].strip()}\n"
            for each in self.stored.get("hooks") or []
            if not all(event.endswith(("install", "upgrade")) for event in each.get("events") or [])
        ]
        return "".join(sorted(later))

    def is_copy_of(self, other: "Revision") -> bool:
        """The manifest alone would not do: a fault may hide what a colleague changed in the chart."""
        mine, theirs = (
            [each.values, each.defaults, each.files, each.hooks, each.stored["manifest"]]
            + [each.stored["chart"].get(part) for part in ("metadata", "schema", "lock")]
            for each in (self, other)
        )
        return mine == theirs

    def may_reuse(self, other: "Revision", faults: list[Values]) -> bool:
        """`--reuse-values` makes all of the other's values this one's defaults. In doubt, it did."""
        subcharts = self.stored["chart"]["metadata"].get("dependencies") or []
        if any(each.get("import-values") for each in subcharts):  # which may overwrite any of them
            return True
        expected = other.effective
        for fault in faults:  # we may have taken these out of either record since
            expected = without(expected, fault, {})
        return _includes(self.defaults, expected)

    def nulls_for(self, fault: Values) -> Values:
        """Those of its inherited nulls that stand for this fault."""
        nulls = self.inherited_nulls
        return held(nulls, nulls, before=without(nulls, fault, {}))

    def holds(self, faults: list[Values], before: "Revision") -> bool:
        return any(held(fault, self.values, before.values) for fault in faults)


@dataclass(frozen=True)
class History:
    revisions: list[Revision]
    """Oldest first, from the one that ran before the faults."""
    faults: list[Values]
    """Those to take off."""
    every_fault: list[Values]
    """All of the incident's, with those that stay on or have come off."""

    def is_ours(self, revision: Revision) -> bool:
        """We made it, or it is a rollback to one that we made."""
        return any(each.number == revision.label and each.is_copy_of(revision) for each in self.revisions[1:])

    def is_faulty(self, revision: Revision) -> bool:
        if revision.holds([*self.faults, revision.inherited_nulls], self.before):
            return True
        # Unsetting a reused value leaves it among the defaults.
        reused = self._reused_by(revision)
        may_inherit = reused is not None and self.is_faulty(reused)
        return may_inherit and self.without_faults(revision).effective != revision.effective

    @cached_property
    def before(self) -> Revision:
        """The team's last before the faults, since they may have deployed just then."""
        found = self.revisions[0]
        for each in self.revisions[1:]:
            if self.is_ours(each) or each.holds(self.faults, found):
                break
            found = each if each.finished else found
        return found

    @property
    def deployed(self) -> Revision:
        return next((each for each in reversed(self.revisions) if each.finished), self.revisions[0])

    @property
    def theirs(self) -> Revision:
        """The team's revision on which the deployed one is based."""
        last = self.deployed.number
        for each in reversed(self.revisions):
            if each.finished and each.number <= last:
                if not self.is_ours(each):
                    return each
                last = each.label  # a rollback to ours undid whatever they deployed in between
        return self.revisions[0]

    def _reused_by(self, revision: Revision) -> Revision | None:
        """The one whose values may have become its defaults. A rollback has those of the one it copies."""
        earlier = [each for each in self.revisions if self.before.number <= each.number < revision.number]
        if copied := revision.rolls_back_to:
            return next((self._reused_by(each) for each in earlier if each.number == copied), None)
        is_ours = self.is_ours(revision)
        found = [each for each in earlier if is_ours or revision.may_reuse(each, self.every_fault)]
        return max(found, key=lambda each: (each.finished, each.number), default=None)

    def _under(self, fault: Values, revision: Revision) -> Values:
        """The team's values as that fault went on, since they may deploy between two faults."""
        theirs = self.before
        for each in self.revisions:
            if self.before.number < each.number <= revision.number:
                if each.holds([fault], self.before):
                    return self.without_faults(theirs).values
                theirs = each if each.finished and not self.is_ours(each) else theirs
        return self.before.values

    def without_faults(self, revision: Revision) -> Revision:
        values, defaults = revision.values, revision.defaults
        # Defaults that were not reused are their chart's own, even one that equals a fault.
        reused = self._reused_by(revision)
        own = self.without_faults(reused).defaults if reused else defaults
        parts = [(fault, fault) for fault in self.faults]
        parts += [(nulls, fault) for fault in self.every_fault if (nulls := revision.nulls_for(fault))]
        for part, fault in parts:
            values = without(values, held(part, values, self.before.values), self._under(fault, revision))
            defaults = _defaults_without(part, defaults, own)
        chart = revision.stored["chart"] | {"values": defaults}
        return Revision(revision.number, revision.stored | {"config": values, "chart": chart})

    def needs_undoing(self) -> bool:
        """Raises while somebody's deployment is under way over a fault, which it may keep or bring back."""
        newest = self.revisions[-1]
        is_on = self.is_faulty(newest) or self.is_faulty(self.deployed)
        # A rollback of ours is a copy of their revision, and so may be an upgrade of theirs.
        rolls_back = newest.status != "pending-upgrade" and newest.is_copy_of(self.theirs)
        is_cut_short = not newest.finished and (self.is_ours(newest) or rolls_back)
        if is_on and newest.is_pending and not is_cut_short:
            raise HelmError("Somebody's deployment of the release has not finished, and the fault may return")
        return is_on or is_cut_short

    def replacements(self) -> list[tuple[Revision, Revision]]:
        """Each earlier revision that holds a fault, newest first, with the sound one to put in its place."""
        sound = [each for each in self.revisions if each.finished and not self.is_faulty(each)]
        found = []
        for each in filter(self.is_faulty, reversed(self.revisions[:-1])):
            made = each.label if self.is_ours(each) else each.number
            earlier = [other for other in sound if other.number < made][-1:]
            later = [other for other in sound if other.number > each.number][:1]
            if each == self.theirs and later:  # their work, deployed again without the fault
                found.append((each, later[0]))
            # Any other of theirs stays as it is, unless a rollback that names no revision would go to it.
            elif earlier and (self.is_ours(each) or each == self.revisions[-2]):
                found.append((each, earlier[0]))
        return found
