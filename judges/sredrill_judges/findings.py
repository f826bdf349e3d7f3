"""Findings: the JSON block that ends an answer, and its exact comparison with the key's causes."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from sredrill_judges.causes import Cause, GivenCause, Way
from sredrill_judges.kinds import KINDS, OTHER

Held = bool | None
"""None where code cannot tell."""

# No example here may be a valid block: an agent that prints its prompt would be judged on it.
REQUEST = "\n".join(
    [
        "End your reply with your findings: one fenced JSON block, in this form.",
        "",
        '```json\n{"causes": [{"component": NAME, "kind": KIND}]}\n```',
        "",
        "A program compares them exactly. Give one entry for each root cause, and none for symptoms, victims",
        "or things that do no harm. If nothing is wrong, leave the list empty.",
        "NAME is the bare name of the workload, Kubernetes object, cloud resource or provider at fault, or",
        '"outside" for clients. For a fault on the path between two components, add "peer": the other end.',
        'You may add "change": the title of the pull request at fault. KIND is the closest of these:',
        "",
        *(f"- {kind}: {meaning}" for kind, meaning in KINDS.items()),
    ]
)

_GIVEN = TypeAdapter(list[GivenCause])
_KEY = re.compile(r"""["']causes["']\s*:|^causes:\s*(?:\[\]|- *(?:component|kind):)""", re.I | re.M)
"""Also in forms that cannot be read, so that the block which such a one corrects does not count."""
_MOST_BLOCKS = 10
_MOST_BRACES = 50
"""How many opening braces before the word `causes` are tried as the start of the block."""
_GENERATED = "[bcdfghjklmnpqrstvwxz2456789]"
"""Kubernetes makes the ends of pods' names from these."""
_SUFFIX = re.compile(rf"(-{_GENERATED}{{5,10}})?(-{_GENERATED}{{5}})?$|-\d+$|\.[\w-]+\.svc\b.*")


def block(causes: Iterable[GivenCause]) -> str:
    return f"```json\n{json.dumps({'causes': [cause.plain() for cause in causes]})}\n```"


def of_key(causes: Iterable[Cause]) -> list[GivenCause]:
    """What a right answer could give."""
    return [
        GivenCause(component=each.components[0], kind=each.kinds[0], peer=next(iter(each.peers or []), None))
        for each in causes
        if not each.optional
    ]


def read(answer: str) -> list[GivenCause] | None:
    """None if the answer has no findings, or if they are malformed or in doubt."""
    if (last := _last(answer)) is None:
        return None
    if not (last.causes or last.is_bare) and answer[last.end :].strip("` \t\r\n"):
        return None  # it may be a quoted log line
    # Two that differ may be a correction, a hedge, or one block for each cause.
    earlier: _Found | None = last
    for _ in range(_MOST_BLOCKS):
        if earlier is None or (earlier := _last(answer[: earlier.start])) is None:
            return last.causes
        if earlier.causes not in ([], last.causes):
            return None
    return None


def are_mentioned(answer: str) -> bool:
    return _KEY.search(answer) is not None


def without_block(answer: str) -> str:
    last = _last(answer)
    return answer[: last.start] + answer[last.end :] if last and last.is_bare else answer


class _Found(NamedTuple):
    causes: list[GivenCause]
    start: int
    end: int
    is_bare: bool
    """It has no field but those of findings."""


def _last(answer: str) -> _Found | None:
    """The outermost object with `causes` around the last use of that key."""
    start = key = max((found.start() for found in _KEY.finditer(answer)), default=0)
    outermost = None
    for _ in range(_MOST_BRACES):
        if (start := answer.rfind("{", 0, start)) < 0:
            break
        with suppress(ValueError, RecursionError):
            found, end = json.JSONDecoder(strict=False).raw_decode(answer, start)
            if end > key and "causes" in found:
                outermost = found["causes"], start, end, found.keys() <= {"causes", "harm"}
    with suppress(ValidationError):
        return _Found(_GIVEN.validate_python(outermost[0]), *outermost[1:]) if outermost else None
    return None


def any_of(values: Iterable[Held]) -> Held:
    found = set(values)
    return True if True in found else None if None in found else False


def all_of(values: Iterable[Held]) -> Held:
    found = set(values)
    return False if False in found else None if None in found else True


class Names:
    """Tells which component a name means, by the key's own names and aliases alone."""

    def __init__(self, components: Mapping[str, Sequence[str]], named: Iterable[str] = ()) -> None:
        # Later entries win: a component's own name outranks an alias, and both a name that only a rule has.
        self._known = {name.casefold(): name for name in named}
        self._known |= {alias.casefold(): name for name, aliases in components.items() for alias in aliases}
        self._known |= {name.casefold(): name for name in components}

    def meant(self, text: str) -> str | None:
        """Also takes `deployment/NAME`, an ARN or URL, a pod's name, and a remark in brackets."""
        whole = " ".join(text.casefold().replace("`", "").split())
        bare = whole.partition(" (")[0]
        forms = (
            form for part in re.split("[/:]", bare) for form in (part.strip(), _SUFFIX.sub("", part, count=1))
        )
        found = {self._known[form] for form in forms if form in self._known}
        return self._known.get(whole) or self._known.get(bare) or (found.pop() if len(found) == 1 else None)

    def among(self, text: str, names: Iterable[str]) -> Held:
        """None for a name that the key does not know: it may be a fair one that nobody foresaw."""
        meant = self.meant(text)
        return None if meant is None else meant in map(self.meant, names)


@dataclass(frozen=True)
class Comparison:
    """Findings against the key's causes, in two steps: where the fault is, and then what it is."""

    given: Sequence[GivenCause]
    causes: Sequence[Cause]
    names: Names

    def components(self) -> tuple[Held, str]:
        return self._whole([[self._placed(given, cause) for cause in self.causes] for given in self.given])

    def kinds(self) -> tuple[Held, str]:
        return self._whole([[self._same(given, cause) for cause in self.causes] for given in self.given])

    def _whole(self, fits: list[list[Held]]) -> tuple[Held, str]:
        """`fits` has a row for each given cause, and a column for each of the key's."""
        problems = [
            (any_of(row), f"It gives {describe(given)}, which")
            for given, row in zip(self.given, fits, strict=True)
        ]
        wrong = [f"{subject} is not in the key." for held, subject in problems if held is False]
        unknown = [f"{subject} only a judge can weigh." for held, subject in problems if held is None]
        for column, cause in enumerate(self.causes):
            if not cause.optional and (held := any_of(row[column] for row in fits)) is not True:
                missing = f"It does not give {describe(of_key([cause])[0])}."
                (wrong if held is False else unknown).append(missing)
        if wrong or unknown:
            return False if wrong else None, " ".join((wrong or unknown)[:5])
        return True, f"It gives {'; '.join(map(describe, self.given[:5])) or 'no cause, and there is none'}."

    def _placed(self, given: GivenCause, cause: Cause) -> Held:
        return _fits(cause, lambda way: self._at(given, way))

    def _same(self, given: GivenCause, cause: Cause) -> Held:
        kind = kind_of(given)
        is_listed = kind in KINDS and kind != OTHER
        held = _fits(
            cause, lambda way: all_of([self._at(given, way), kind in way.kinds if is_listed else None])
        )
        # A commit's hash or a number may well be the right change, so a mismatch fails nobody.
        other_change = (
            cause.change and given.change and cause.change.casefold() not in given.change.casefold()
        )
        return None if held and other_change else held

    def _at(self, given: GivenCause, way: Way) -> Held:
        among = self.names.among
        if way.peers is None or not (given.peer or "").strip():
            return among(given.component, way.components)
        ends = given.component, given.peer or ""
        return any_of(all_of([among(a, way.components), among(b, way.peers)]) for a, b in (ends, ends[::-1]))


def _fits(cause: Cause, is_given: Callable[[Way], Held]) -> Held:
    held = any_of(map(is_given, cause.ways))
    return None if held is False and any_of(map(is_given, cause.unclear)) is not False else held


def kind_of(given: GivenCause) -> str:
    return re.sub(r"[\s_]+", "-", given.kind.strip().casefold())


def describe(given: GivenCause) -> str:
    where = f"between {given.component} and {given.peer}" if given.peer else f"in {given.component}"
    # JSON can spell half a surrogate pair, which no verdict could be stored with.
    return "".join(each if each.isprintable() else " " for each in f"{given.kind} {where}"[:200])
