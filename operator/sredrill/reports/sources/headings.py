"""Which of a sheet's columns is which."""

from collections.abc import Mapping, Sequence

REQUIRED = ("agent", "scenario", "passed")
_GROUPS = ("suite", "category", "vector", "difficulty")
COLUMNS = (*REQUIRED, "repeat", "run", "variant", *_GROUPS, "track", "replayed")
OWN = "judgedby"
"""Marks a sheet as sredrill's own export."""

_EXPORTED = (OWN, "madeof", "reason", "first", "unsafe", "agentversion", "agentdigest", "askedforfindings")
_SREGYM = {"scenario": "problem_id", "passed": "diagnosis.success", "repeat": "attempt"}


def _folded(heading: str) -> str:
    return " ".join(heading.split()).casefold().strip("#*?: ")


def _is_sregym(headings: Sequence[str]) -> bool:
    return _SREGYM["scenario"] in headings and _SREGYM["passed"] in headings


def names_of(cells: Sequence[str], columns: Mapping[str, str]) -> list[str]:
    """Our name for each heading, or an empty one. `columns` gives the user's heading for some names."""
    headings = [_folded(cell) for cell in cells]
    if OWN in headings:
        return [each if each in COLUMNS + _EXPORTED else "" for each in headings]
    chosen = {name: name for name in COLUMNS if name in headings}
    if _is_sregym(headings):
        chosen = _SREGYM | chosen
    given = {name: _folded(heading) for name, heading in columns.items() if _folded(heading) in headings}
    names = {heading: name for name, heading in chosen.items() if name not in given}
    names |= {heading: name for name, heading in given.items() if heading}
    return [names.get(each, "") for each in headings]


def lacking(cells: Sequence[str], columns: Mapping[str, str]) -> list[str]:
    """The columns that keep these cells from being the header."""
    headings, names = [_folded(cell) for cell in cells], names_of(cells, columns)
    all_known = all(name for name, heading in zip(names, headings, strict=True) if heading)
    # With a column that we do not know, one name for the whole file could pool several agents.
    one_agent = all_known or _is_sregym(headings) or columns.get("agent") == ""
    lacks = [name for name in REQUIRED if name not in names and not (name == "agent" and one_agent)]
    if all_known or OWN in headings:
        return lacks  # The mapping is for another of the sources.
    mistyped = [name for name, heading in columns.items() if heading and _folded(heading) not in headings]
    return list(dict.fromkeys([*lacks, *mistyped]))
