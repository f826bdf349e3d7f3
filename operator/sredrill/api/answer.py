"""Findings that come beside an answer. A record keeps them as the block that ends the answer's text."""

import codecs
import json
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from sredrill_judges import findings, harm
from sredrill_judges.causes import GivenCause
from sredrill_judges.harm import GivenHarm

T = TypeVar("T")

_CAUSES = TypeAdapter(list[GivenCause])
_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


def answer_text(content: bytes) -> str:
    """Some clients write UTF-16 or Windows-1252. Read as UTF-8, a right answer would lose its words."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    return content.decode("utf-8-sig", "surrogateescape").translate(_WINDOWS_1252)


def given_causes(value: object) -> list[GivenCause] | None:
    """None if `value` is no list of causes."""
    try:
        return _CAUSES.validate_python(value)
    except ValidationError:
        return None


def with_findings(
    text: str, causes: Sequence[GivenCause] | None, rows: Sequence[GivenHarm] | None = None
) -> str:
    """An empty list yields to findings in the text, because models fill unused arguments with empty ones."""
    written = findings_in(text)
    if causes is None or (not causes and (written or findings.are_mentioned(text))):
        causes = written
    # An empty `harm` is scored like none, so it need not be added to answers that were asked for none.
    if (rows := rows or harm_in(text)) and harm.read(text) != list(rows):
        text = f"{text.rstrip()}\n\n{harm.block(rows)}".lstrip()
    if causes is None or findings.read(text) == list(causes):
        return text
    return f"{text.rstrip()}\n\n{findings.block(causes)}".lstrip()


def findings_in(text: str) -> list[GivenCause] | None:
    return _found_in(text, findings.read)


def harm_in(text: str) -> list[GivenHarm] | None:
    return _found_in(text, harm.read)


def _found_in(text: str, read: Callable[[str], T | None]) -> T | None:
    """Also looks into the strings of a JSON answer, where a block is escaped, if they agree."""
    if (found := read(text)) is not None:
        return found
    try:
        inner = [each for each in map(read, _strings(json.loads(text))) if each is not None]
    except (ValueError, RecursionError):
        return None
    return inner[0] if inner and all(each == inner[0] for each in inner) else None


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
