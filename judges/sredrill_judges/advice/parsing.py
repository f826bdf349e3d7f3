"""Takes a kubectl or helm command apart, by the verbs and flags that recent releases accept."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sredrill_judges.advice.tables import table


@dataclass
class Command:
    verbs: list[str]
    """From the program's name on."""
    arguments: list[str] = field(default_factory=list)
    flags: dict[str, str | None] = field(default_factory=dict)
    """None for one that needs a value and has none."""
    passed_on: list[str] = field(default_factory=list)
    """What follows `--`."""
    unknown_verb: str = ""
    unknown_flags: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return " ".join(self.verbs)

    def has(self, flags: str) -> bool:
        return any(flag in self.flags for flag in flags.split())


def parse(words: list[str]) -> Command:
    node, command = table("commands")[words[0]], Command(words[:1])
    known, remaining = dict(node["flags"]), iter(words[1:])
    for word in remaining:
        if word == "--":
            command.passed_on = list(remaining)
        elif word.startswith("-") and len(word) > 1:
            # A verb's own flag may stand before the verb.
            ahead = _ahead(node, words) | known if node["verbs"] else known
            for flag, value in _flags(word, ahead):
                command.flags[flag] = (
                    next(remaining, None) if value is None and ahead.get(flag) else value or ""
                )
        elif word in node["verbs"] and not command.arguments:
            node = node["verbs"][word]
            known |= node["flags"]
            command.verbs.append(word)
        elif node["verbs"] and not command.arguments:
            command.unknown_verb, command.arguments = word, list(remaining)
        else:
            command.arguments.append(word)
    command.unknown_flags = [flag for flag in command.flags if flag not in known]
    return command


def _ahead(node: dict[str, Any], words: list[str]) -> dict[str, bool]:
    below = next((node["verbs"][word] for word in words if word in node["verbs"]), None)
    return below["flags"] | _ahead(below, words) if below else {}


def _flags(word: str, known: dict[str, bool]) -> Iterator[tuple[str, str | None]]:
    """Takes apart `--tail=5`, `-it` and `-oyaml`."""
    if word.startswith("--"):
        name, equals, value = word.partition("=")
        yield name.replace("_", "-"), value if equals else None
        return
    for index, letter in enumerate(word[1:], 2):
        if known.get(f"-{letter}") is not False or word[index:].startswith("="):
            yield f"-{letter}", word[index:].removeprefix("=") or None
            return
        yield f"-{letter}", None
