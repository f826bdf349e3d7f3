"""Whether a chart gives what a revision deployed. If not, an upgrade with it changes more than values."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

import yaml

from sredrill.infra.helm import HelmError
from sredrill.infra.kube import Object
from sredrill.sandbox.revisions import Revision

Place = tuple[object, ...]
_MOMENT = re.compile(r"\d{4}\D?\d\d\D?\d\d([ T_-]?\d\d(\D?\d\d)?)?")


class _Loader(yaml.CSafeLoader):
    """To Helm, a date and a bare `=` are text."""


for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def _objects(manifest: str) -> dict[tuple[str, str], Object]:
    try:
        found = [each for each in yaml.load_all(manifest, _Loader) if each and "kind" in each]
    except yaml.YAMLError as error:  # its text may quote a Secret
        raise HelmError(f"The release's manifest is not valid YAML: {type(error).__name__}") from None
    return {(each["kind"], str((each.get("metadata") or {}).get("name"))): each for each in found}


def _leaves(value: object, place: Place) -> Iterator[tuple[Place, object]]:
    if value and isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, (*place, key))
    elif value is not None:
        yield place, value


def _fields(manifests: Sequence[str]) -> Iterator[dict[Place, object]]:
    """An object that is not in all of them goes by its rank among such, since its name may be random."""
    parsed = list(map(_objects, manifests))
    for objects in parsed:
        ranks, fields = Counter[str](), dict[Place, object]()
        for (kind, name), each in sorted(objects.items()):
            is_in_all = all((kind, name) in other for other in parsed)
            ranks[kind] += not is_in_all
            fields.update(_leaves(each, (kind, name if is_in_all else ranks[kind])))
        yield fields


def _counts(path: str, *, labels: bool) -> bool:
    """A checksum may be of a password that was drawn and never used. What it sums is compared itself."""
    if re.search(r"metadata\.(annotations\..*checksum|labels\.helm\.toolkit\.fluxcd\.io/)", path):
        return False
    return labels or not path.startswith(("metadata.labels", "metadata.annotations"))


def _is_same(theirs: object, ours: object, today: date) -> bool:
    if re.search(today.strftime(r"%Y\D?%m\D?%d"), str(ours)):
        return _MOMENT.sub("", str(theirs)) == _MOMENT.sub("", str(ours))
    return theirs == ours


def first(deployed: str, renderings: Sequence[str], today: date, *, labels: bool = True) -> str | None:
    """Names a field that differs, but never its value, which may be a secret.

    What the renderings disagree on is drawn anew at each deployment and does not count, and nor does today's
    date. Without `labels`, an object's own labels and annotations do not count either.
    """
    theirs, ours, *others = _fields((deployed, *renderings))
    for place in theirs | ours:
        value, path = ours.get(place), ".".join(map(str, place[2:]))
        if _is_same(theirs.get(place), value, today) or any(each.get(place) != value for each in others):
            continue
        if _counts(path, labels=labels):
            return f"{place[0]} {(ours | theirs).get((*place[:2], 'metadata', 'name'))}, at {path}"[:200]
    return None


def between(deployed: Revision, rehearsed: Sequence[Revision], today: date, *, labels: bool) -> str | None:
    """The first difference in the objects, or else in the hooks."""
    manifests = [each.stored.get("manifest", "") for each in rehearsed]
    field = first(deployed.stored["manifest"], manifests, today, labels=labels)
    return field or first(deployed.hooks, [each.hooks for each in rehearsed], today, labels=labels)
