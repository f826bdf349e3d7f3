"""Label selectors, applied after filtering. The API server would also match the labels that are hidden."""

import re
from collections.abc import Callable, Mapping

from sredrill.gateway.exchange import Refusal

Labels = Mapping[str, str]
Selector = Callable[[Labels], bool]

_TERM = re.compile(
    r"\s*+(?:!\s*+(?P<absent>[\w./-]++)|(?P<key>[\w./-]++)\s*+"
    r"(?:(?P<sign>==?|!=)\s*+(?P<value>[\w.-]*+)|(?P<word>in|notin)\s*+\((?P<values>[\w.,\s-]*+)\))?)"
    r"\s*+(?:,(?=.)|\Z)",
    re.ASCII,
)


def parse(text: str) -> Selector:
    text = text.strip()
    terms: list[Selector] = []
    position = 0
    while position < len(text):
        match = _TERM.match(text, position)
        if not match:
            raise Refusal(
                400, "unable to parse the label selector: write it like app=web,tier in (a,b),!canary"
            )
        terms.append(_term(match))
        position = match.end()
    return lambda labels: all(term(labels) for term in terms)


def _term(match: re.Match[str]) -> Selector:
    key, operator = match["key"] or match["absent"], match["sign"] or match["word"]
    if not operator:
        return lambda labels: (key in labels) != bool(match["absent"])
    values = {value.strip() for value in (match["value"] or match["values"] or "").split(",")}
    return lambda labels: (labels.get(key) in values) != (operator in ("!=", "notin"))
