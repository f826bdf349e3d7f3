"""YAML or JSON text as plain data, with the line of every value.

It is built from the parser's events, so that depth and aliases are bounded before they cost anything.
Scalars are read as kubectl reads them: dates and times stay text. `ruamel.yaml` reads them otherwise, and
is ten times slower.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from sredrill.scenarios.findings import Location

_MAX_DEPTH = 64
_MAX_WEIGHT = 20_000_000
"""Roughly the characters of a file, once its aliases are expanded."""
_NODE_WEIGHT = 50

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {
    spelling: value
    for value, words in {True: "true yes on", False: "false no off", None: "null ~"}.items()
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_NOT_NUMBERS = ("NaN", "Infinity", "-Infinity", ".nan", ".NaN", ".inf", "-.inf")
_INTEGER = re.compile(r"[-+]?(0x[0-9a-fA-F]{1,16}|0o?[0-7]{1,22}|0|[1-9][0-9_]{0,24})")
_FLOAT = re.compile(r"[-+]?([0-9]{1,30}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_SPECIAL = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_ESCAPE = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\.", re.IGNORECASE)
_HINTS = {
    r"^ *\t": "Indent with spaces, not tabs.",
    r"^```": "Remove the ``` lines around the text.",
    r"^\s*(//|/\*)": "Remove the // or /* comment. JSON has none, and YAML's begin with #.",
    r"^ *\xa0|[-:]\xa0": "Replace the no-break space with an ordinary one.",
    r"(\[|(?<!\$)\{).*(?<!\")\$\{": 'Inside [] or {}, quote each reference: "${role.name}".',
    r"^[-\s]*\w+: [^\"'\[{].*: ": "Quote text that holds a colon and a space.",
}


class ParseError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass(frozen=True)
class Parsed:
    data: Any
    lines: dict[Location, int]

    def line(self, location: Location) -> int:
        """Of the value, or else of the nearest thing around it."""
        while location not in self.lines:
            location = location[:-1]
        return self.lines[location]


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.style or event.tag == "tag:yaml.org,2002:str":
        return text
    if text in _NOT_NUMBERS:
        raise ParseError(_line(event), f"Kubernetes cannot store the number {text}. Is it text? Quote it.")
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(re.sub("^([-+]?)0(?=[0-7])", r"\g<1>0o", text.replace("_", "")), 0)
    return float(text) if _FLOAT.fullmatch(text) else text


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


class _Builder:
    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self._events = events
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._lines: dict[Location, int] = {}
        self._weight = 0
        self._deepest = 0

    def documents(self) -> Iterator[Parsed]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._lines, self._anchors = {}, {}
                yield Parsed(self._node(next(self._events), ()), self._lines)

    def _grow(self, event: yaml.Event, weight: int, depth: int) -> None:
        self._weight += weight
        self._deepest = max(self._deepest, depth)
        if depth > _MAX_DEPTH:
            raise ParseError(_line(event), f"Values are nested more than {_MAX_DEPTH} deep.")
        if self._weight > _MAX_WEIGHT:
            raise ParseError(_line(event), "The file holds too many values, counting what aliases repeat.")

    def _node(self, event: Any, at: Location) -> Any:
        self._lines.setdefault(at, _line(event))
        value: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise ParseError(
                    _line(event), f"No anchor &{event.anchor} comes before this. Is it text? Quote it."
                )
            value, weight, height = self._anchors[event.anchor]
            self._grow(event, weight, len(at) + height)
            return value
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise ParseError(_line(event), f"The tag {event.tag} is not supported. Is it text? Quote it.")
        before, deepest, self._deepest = self._weight, self._deepest, 0
        self._grow(event, _NODE_WEIGHT + len(getattr(event, "value", "")), len(at))
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._node(item, (*at, index)) for index, item in enumerate(self._members())]
        else:
            value = self._mapping(at)
        if event.anchor:
            self._anchors[event.anchor] = value, self._weight - before, self._deepest - len(at)
        self._deepest = max(deepest, self._deepest)
        return value

    def _members(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, at: Location) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for event in self._members():
            if not isinstance(event, yaml.ScalarEvent):
                raise ParseError(_line(event), "A key must be text. Quote a value that begins with a brace.")
            key = event.value
            if key in own:
                raise ParseError(_line(event), f"{key!r} was already set on line {self._lines[*at, key]}.")
            self._lines[*at, key] = _line(event)
            self._grow(event, len(key), len(at))
            own[key] = self._node(next(self._events), (*at, key))
        merged = own.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise ParseError(self._lines[*at, "<<"], "Only mappings can be merged with <<.")
            own = other | own
        return own


def _json_as_yaml(text: str) -> str:
    """YAML takes JSON but for tabs, surrogate pairs and a few characters. Each value is a document."""
    decoder, blank = json.JSONDecoder(), re.compile(r"\s*")
    values: list[str] = []
    position = 0
    try:
        while (start := blank.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            _, end = decoder.raw_decode(text, start)
            gap = text[position:start]
            values.append(
                (gap if "\n" in gap or not values else "\n").rstrip(" \t") + "--- " + text[start:end]
            )
            position = end
    except (ValueError, RecursionError):
        return text
    joined = _SPECIAL.sub(lambda match: f"\\u{ord(match[0]):04x}", "".join(values).replace("\t", " "))
    return _ESCAPE.sub(lambda match: json.loads(f'"{match[0]}"') if len(match[0]) > 2 else match[0], joined)


def _hint(lines: list[str]) -> str:
    """The parser often stops a line or two after the mistake."""
    hints = (
        hint for line in reversed(lines) for pattern, hint in _HINTS.items() if re.search(pattern, line[:500])
    )
    return f" {next(hints, '')}".rstrip()


def parse(text: str) -> list[Parsed]:
    """Leaves out empty documents."""
    if text.lstrip().startswith(("{", "[")):
        text = _json_as_yaml(text)
    try:
        documents = _Builder(iter(yaml.parse(text, _LOADER))).documents()
        return [document for document in documents if document.data is not None]
    except yaml.MarkedYAMLError as error:
        index = error.problem_mark.line if error.problem_mark else 0
        start = error.context_mark.line if error.context_mark else index
        context = f" ({error.context} from line {start + 1})" if start != index else ""
        hint = _hint(text.split("\n")[max(0, index - 2) : index + 1])
        raise ParseError(index + 1, f"Not valid YAML or JSON: {error.problem}{context}.{hint}") from None
    except yaml.reader.ReaderError:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        raise ParseError(line, "There is a control character here. Remove it.") from None
