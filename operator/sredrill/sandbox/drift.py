"""Whether a chart gives what a revision deployed. If not, an upgrade with it changes more than values."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

import yaml

Place = tuple[str | int, ...]


def _leaves(value: object, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, (*place, key))
    elif value not in ("", "null"):
        yield place, str(value)


def _fields(manifest: str) -> dict[Place, str]:
    """Objects go by their kind and their rank in it, since a name may be drawn at random."""
    kinds = defaultdict(list)
    for each in yaml.load_all(manifest, yaml.CBaseLoader):
        if each:
            kinds[each["kind"]].append(each)
    for objects in kinds.values():
        objects.sort(key=lambda each: each.get("metadata", {}).get("name", ""))
    return dict(_leaves(kinds, ()))


def first(deployed: str, renderings: Sequence[str], today: date, *, labels: bool = True) -> str | None:
    """Names a field that differs, but never its value, which may be a secret.

    What the renderings disagree on, or has today's date, is drawn anew at each deployment and does not count.
    Nor do an object's own labels and annotations, without `labels`.
    """
    theirs, ours, *others = map(_fields, (deployed, *renderings))
    stamp = re.compile(today.strftime(r"%Y\D?%m\D?%d"))
    for place in theirs | ours:
        value = ours.get(place)
        is_drawn = any(each.get(place) != value for each in others) or stamp.search(value or "")
        is_label = place[2:4] in (("metadata", "labels"), ("metadata", "annotations"))
        if theirs.get(place) != value and not is_drawn and (labels or not is_label):
            name = (ours | theirs).get((*place[:2], "metadata", "name"))
            return f"{place[0]} {name}, at {'.'.join(map(str, place[2:]))}"[:200]
    return None
