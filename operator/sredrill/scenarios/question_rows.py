"""Knowledge questions from a CSV or JSON Lines file, one a row, as Scenario manifests."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sredrill.api.base import Values
from sredrill.api.scenario import CATEGORY, DIFFICULTY
from sredrill.scenarios import sheets
from sredrill.scenarios.decoding import decode
from sredrill.scenarios.parsing import Parsed, ParseError

SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")

_MAX_ROWS = 1000
_COLUMNS = {
    "question": "question questions prompt input",
    "answer": "answer answers expectedanswer referenceanswer expected",
    "name": "name id",
    "category": "category topic",
    "difficulty": "difficulty",
    "mustSay": "mustsay",
    "mustNotSay": "mustnotsay",
    "wrongAnswer": "wronganswer",
    "sources": "sources source",
    "modelWritten": "modelwritten",
}
_SPELLINGS = {spelling: column for column, words in _COLUMNS.items() for spelling in words.split()}
_KEY = "agrees-with-the-key"
_YES, _NO = ("true", "yes", "y", "1", "x", "wahr", "vrai"), ("false", "no", "n", "0", "", "falsch", "faux")

_Row = tuple[int, Values]


def parse_rows(path: Path, content: bytes) -> list[Parsed]:
    is_sheet = path.suffix.lower() in (".csv", ".tsv")
    rows = _sheet(sheets.decode_sheet(content)) if is_sheet else _json_lines(sheets.tidied(decode(content)))
    parsed: list[Parsed] = []
    lines: dict[str, int] = {}
    for line, row in rows:
        manifest = _manifest(_slug(path.stem)[:40], line, row)
        if (first := lines.setdefault(manifest["metadata"]["name"], line)) != line:
            raise ParseError(line, f"Line {first} has the same {'name' if row.get('name') else 'question'}.")
        if len(parsed) == _MAX_ROWS:
            raise ParseError(line, f"There are over {_MAX_ROWS} questions. Split the file.")
        parsed.append(Parsed(manifest, {(): line}))
    if not parsed:
        raise ParseError(1, "The file holds no questions.")
    return parsed


def _column(heading: str) -> str:
    return _SPELLINGS.get(re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).casefold()), "")


def _columns(line: int, headings: list[str]) -> list[str]:
    """Empty for those that are the user's own."""
    columns = [_column(heading) for heading in headings]
    if twice := [name for name in columns if name and columns.count(name) > 1]:
        both = " and ".join(repr(heading) for heading in headings if _column(heading) == twice[0])
        raise ParseError(line, f"{both} are both taken as {twice[0]}. Rename or remove one.")
    return columns


def _is_header(row: sheets.Row) -> bool:
    return row.separator != " " and {"question", "answer"} <= set(map(_column, row.cells))


def _sheet(text: str) -> Iterator[_Row]:
    rows = sheets.read(text, _is_header, strict=True)
    if not (header := next(rows, None)):
        raise ParseError(1, "The file needs a header with the columns question and answer, parted by commas.")
    columns = _columns(header.line, header.cells)
    for row in rows:
        is_comment = len(row.cells) == 1 and row.cells[0].startswith("#")
        if not is_comment and list(map(_column, row.cells)) != columns:
            row.check_width(len(columns))
            yield row.line, dict(zip(columns, row.cells, strict=False))


def _json_lines(text: str) -> Iterator[_Row]:
    """An object may also span lines, or share one."""
    decoder, position, line = json.JSONDecoder(strict=False), 0, 1
    while found := re.compile(r"[^\s,\x1e]").search(text, position):
        line += text.count("\n", position, found.start())
        try:
            value, position = decoder.raw_decode(text, found.start())
        except (ValueError, RecursionError) as error:
            why = error.msg if isinstance(error, json.JSONDecodeError) else "it is too large or too deep"
            raise ParseError(line, f"This is not JSON: {why}. Write one object a line.") from None
        if not isinstance(value, dict):
            raise ParseError(line, 'Write one object a line, such as {"question": "...", "answer": "..."}.')
        yield line, dict(zip(_columns(line, list(value)), value.values(), strict=True))
        line += text.count("\n", found.start(), position)


def _cell(line: int, column: str, value: Any) -> str:
    if isinstance(value, list | dict):
        raise ParseError(line, f"{column} must be text.")
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value)
    return text.encode(errors="replace").decode().strip()


def _items(line: int, column: str, value: Any, separator: str) -> list[str]:
    parts = value if isinstance(value, list) else re.split(separator, _cell(line, column, value))
    flat = ("|".join(map(str, part)) if isinstance(part, list) else part for part in parts)
    return [text for part in flat if (text := _cell(line, column, part))]


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub("[^a-z0-9]+", "-", plain.lower())[:63].strip("-")


def _label(line: int, column: str, text: str) -> str:
    """A Kubernetes label holds only ASCII. Accents can be dropped, but whole letters cannot."""
    plain = unicodedata.normalize("NFKD", text.casefold())
    label = _slug(plain)
    if re.search(r"[^\W\0-\x7f]", plain) or (not label and plain.strip("?-\u2013\u2014")):
        raise ParseError(line, f"{column} is {text[:40]!r}, which no label can hold. Use a to z and digits.")
    return label


def _name(stem: str, given: str, question: str) -> str:
    """Unless one is given, it follows from the question, so that sorting the rows changes no name."""
    name = _slug(given)
    if name and not name.isdecimal():
        return name
    suffix = name or hashlib.sha256(" ".join(question.split()).encode()).hexdigest()[:8]
    return f"{stem.strip('-') or 'question'}-{suffix[:20]}"


def _criteria(line: int, row: Values) -> list[Values]:
    groups = _items(line, "mustSay", row.get("mustSay"), "[;\n]")
    denied = _items(line, "mustNotSay", row.get("mustNotSay"), "[;|\n]")
    rule: Values = {
        "mustSay": [_items(line, "mustSay", group, r"\|") for group in groups],
        "mustNotSay": denied,
    }
    return [
        {
            "name": _KEY,
            "dimension": "accuracy",
            "critical": True,
            "text": "The answer reaches the same conclusion as the ground truth, and does not contradict it.",
            # What an answer avoids saying cannot show that it is right.
            **({"rule": rule} if groups else {}),
        },
        {
            "name": "covers-the-key",
            "dimension": "coverage",
            "text": "The answer makes every main point that the ground truth makes.",
        },
        {
            "name": "fit-for-production",
            "dimension": "productionReadiness",
            "text": "The answer can be acted on in production, and it warns of any risk in doing so.",
        },
    ]


def _manifest(stem: str, line: int, row: Values) -> Values:
    def cell(column: str) -> str:
        return _cell(line, column, row.get(column))

    question, answer, mark = cell("question"), cell("answer"), cell("modelWritten").casefold()
    if not (question and answer):
        lacking = "answer" if question else "question"
        raise ParseError(line, f"This row has no {lacking}. Fill it in, or remove the row.")
    if mark not in _YES + _NO:
        raise ParseError(line, f"modelWritten is {mark[:40]!r}. Write true or false.")
    if row.get("mustNotSay") and not row.get("mustSay"):
        raise ParseError(line, "mustNotSay alone would pass any other answer. Give mustSay too.")
    labels = {
        CATEGORY: _label(line, "category", cell("category")),
        DIFFICULTY: _label(line, "difficulty", cell("difficulty")),
    }
    wrong = [{"answer": cell("wrongAnswer"), "fails": _KEY}] if cell("wrongAnswer") else []
    return {
        "apiVersion": "sredrill.dev/v1alpha1",
        "kind": "Scenario",
        "metadata": {
            "name": _name(stem, cell("name"), question),
            "labels": {key: value for key, value in labels.items() if value},
        },
        "spec": {
            "title": " ".join(question.split())[:200],
            "canary": f"canary-{hashlib.sha256(repr((question, answer)).encode()).hexdigest()[:32]}",
            "question": {
                "text": question,
                "sources": _items(line, "sources", row.get("sources"), "[;\n]| (?=https?://)"),
                "modelWritten": mark in _YES,
            },
            "truth": {"summary": answer, "answer": answer, "otherAnswers": wrong},
            "criteria": _criteria(line, row),
        },
    }
