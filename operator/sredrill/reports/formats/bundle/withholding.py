"""Takes names, canaries and addresses out of the text that a bundle keeps."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, get_args

from sredrill.api.application import Application
from sredrill.api.evalrun import EvalRunSpec
from sredrill.api.panel import JudgePanel
from sredrill.api.record import WITHHELD_HOST, Trial
from sredrill.infra.assets import asset
from sredrill.reports.sources.result import Result, Track
from sredrill.store.records import Adjudication
from sredrill_judges.verdict import Verdict

WITHHELD = "withheld"
"""Also valid as the name of a resource."""
_NO_CANARY = "withheld-from-this-copy"
"""Also valid as a canary."""

_URL = r"\b[a-z][a-z0-9+]*://"
_HOST = re.compile(rf"{_URL}(?:[^\s/@\"']*@)?(\[[\da-f:.]+\]|[-\w.]*\w)", re.IGNORECASE)
_ADDRESS = re.compile(rf"{_URL}[^\s\"'<>]*[\w/]|(?<![\w.])\d{{1,3}}(?:\.\d{{1,3}}){{3}}\b", re.IGNORECASE)
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|\[::1\]")
# Much of what was served is JSON, in which a word may follow an escape.
_STARTS, _ENDS = r"(?:(?<![a-z0-9])|(?<=\\[nrt]))", r"(?![a-z0-9])"
_DISTINCTIVE = 6
"""A name this long is also found inside other words, as in GlobexError."""


@cache
def _common_text() -> str:
    """What any record may hold, whoever took part: the built-in scenarios' words, and the records' own."""
    models = (Trial, Verdict, Adjudication, EvalRunSpec, JudgePanel, Application)
    files = [*asset("scenarios").rglob("*.yaml"), asset("fixtures-app/application.yaml")]
    texts = [json.dumps(model.model_json_schema()) for model in models]
    texts += [*Result.__struct_encode_fields__, *get_args(Track), WITHHELD_HOST, _NO_CANARY]
    return "\n".join([*texts, *(file.read_text("utf-8") for file in files)]).lower()


def _word(name: str) -> str:
    return f"{_STARTS}{re.escape(name)}{_ENDS}"


def distinctive(names: Iterable[str], beside: Iterable[str] = ()) -> frozenset[str]:
    """Without those that are ordinary words, such as `runbook`: to blank one would garble the evidence."""
    texts = (_common_text(), "\n".join(beside).lower())
    return frozenset(
        name
        for name in map(str.lower, names)
        if len(name) > 2
        and not name.isdigit()
        and not any(name in text and re.search(_word(name), text) for text in texts)
    )


def strings_in(document: object) -> Iterator[str]:
    if isinstance(document, str):
        yield document
    elif isinstance(document, dict | list):
        for each in document.values() if isinstance(document, dict) else document:
            yield from strings_in(each)


def hosts_in(document: object) -> set[str]:
    """Of its URLs. Everyone's own machine is no secret."""
    hosts = {host.lower() for text in strings_in(document) for host in _HOST.findall(text)}
    return {host for host in hosts if not _LOOPBACK.fullmatch(host)}


def without_addresses(message: str) -> str:
    """An error also gives addresses that no definition has, such as the one that a name led to."""

    def hidden(found: re.Match[str]) -> str:
        return (
            WITHHELD_HOST if hosts_in(found[0] if "://" in found[0] else f"http://{found[0]}") else found[0]
        )

    return _ADDRESS.sub(hidden, message)


def mentions(text: str, names: Iterable[str]) -> bool:
    return any(re.search(_word(name), text, re.IGNORECASE) for name in names)


def _name(name: str) -> str:
    spelt = "[-_. ]?".join(map(re.escape, re.split("[-_. ]", name)))
    is_rare = len(name) >= _DISTINCTIVE and re.search("[g-z]", name) and name not in _common_text()
    return spelt if is_rare else f"{_STARTS}{spelt}{_ENDS}"


def _host(host: str) -> str:
    starts = r"(?:(?<![-\w.])|(?<=\\[nrt]))" if "." in host else "(?:(?<=//)|(?<=@))"
    return rf"{starts}{re.escape(host)}(?![-\w]|\.\w)"


def _piece(value: str) -> str:
    """To look for first, which is many times faster than a pattern."""
    return max(re.split("[-_. ]", value.lower()), key=len)


@dataclass(frozen=True)
class Withheld:
    hosts: frozenset[str] = frozenset()
    canaries: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()

    def __or__(self, other: "Withheld") -> "Withheld":
        return Withheld(self.hosts | other.hosts, self.canaries | other.canaries, self.names | other.names)

    def found_in(self, texts: Iterable[str]) -> "Withheld":
        """Only the hosts and names that are there."""
        text = "\n".join(texts).lower()

        def found(values: frozenset[str], pattern: Callable[[str], str]) -> frozenset[str]:
            return frozenset(
                each for each in values if _piece(each) in text and re.search(pattern(each), text)
            )

        return Withheld(hosts=found(self.hosts, _host), names=found(self.names, _name))

    @cached_property
    def _rules(self) -> list[tuple[str, re.Pattern[str], str]]:
        kinds: list[tuple[frozenset[str], Callable[[str], str], str]] = [
            (self.canaries, re.escape, _NO_CANARY),
            (self.hosts, _host, WITHHELD_HOST),
            (self.names, _name, WITHHELD),
        ]
        return [
            (_piece(each), re.compile(pattern(each), re.IGNORECASE), mark)
            for values, pattern, mark in kinds
            for each in sorted(values, key=lambda each: (-len(each), each))
        ]

    def _may_be_in(self, text: str) -> Iterator[tuple[re.Pattern[str], str]]:
        lowered = text.lower()
        return ((pattern, mark) for piece, pattern, mark in self._rules if piece in lowered)

    def text(self, text: str) -> str:
        for pattern, mark in self._may_be_in(text):
            text = pattern.sub(mark, text)
        return text

    def document(self, document: Any) -> Any:
        """Of JSON, in keys as in values."""
        rules = list(self._may_be_in(json.dumps(document, ensure_ascii=False)))

        def cleaned(value: Any) -> Any:
            if isinstance(value, dict):
                return {cleaned(key): cleaned(item) for key, item in value.items()}
            if isinstance(value, list):
                return [cleaned(item) for item in value]
            for pattern, mark in rules if isinstance(value, str) else ():
                value = pattern.sub(mark, value)
            return value

        return cleaned(document) if rules else document
