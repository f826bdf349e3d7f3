"""Kubernetes' label selectors."""

from collections.abc import Mapping

from sredrill.api.base import Values
from sredrill.errors import unknown

_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")


def labels_match(selector: Values, labels: Mapping[str, str]) -> bool:
    """An empty selector matches everything. Raises ValueError for a term that means nothing."""
    # A list, so that a bad term is noticed whatever the others say.
    terms = [_holds(term, labels.get(term["key"])) for term in selector.get("matchExpressions", [])]
    return all(terms) and selector.get("matchLabels", {}).items() <= labels.items()


def _holds(term: Values, value: str | None) -> bool:
    operator: str = term["operator"]
    values: list[str] = term.get("values", [])
    if operator not in _OPERATORS:
        raise ValueError(unknown("operator", operator, _OPERATORS))
    if operator in ("In", "NotIn"):
        return (value in values) == (operator == "In")
    if operator in ("Exists", "DoesNotExist"):
        return (value is not None) == (operator == "Exists")
    if len(values) != 1 or not _is_whole(values[0]):
        raise ValueError(f"the operator {operator} needs one value, a whole number")
    if value is None or not _is_whole(value):
        return False
    return int(value) > int(values[0]) if operator == "Gt" else int(value) < int(values[0])


def _is_whole(text: str) -> bool:
    return text.removeprefix("-").isdecimal()
