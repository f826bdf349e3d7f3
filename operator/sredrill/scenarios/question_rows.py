"""Knowledge questions from a CSV or JSON Lines file, one a row, as Scenario manifests."""

import csv
import hashlib
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sredrill.api.base import Values
from sredrill.api.scenario import CATEGORY, DIFFICULTY
from sredrill.scenarios.parsing import Parsed, ParseError, decode, decode_sheet

SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson")

_MAX_ROWS = 1000
_SEPARATORS = (",", ";", "\t", "|")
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
    text = decode_sheet(content) if is_sheet else decode(content)
    text = unicodedata.normalize("NFC", re.sub("[\0\x1a\u200b\u2060\ufeff]", "", text))
    text = re.sub(r"\A\s*```\w*(\n.*\n)```\s*\Z", r"\1", text, flags=re.S)  # as pasted from a chat
    parsed: list[Parsed] = []
    lines: dict[str, int] = {}
    for line, row in _sheet(text) if is_sheet else _json_lines(text):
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


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line that, split by some separator, names the columns. A title may stand above it."""
    for number, line in enumerate(lines[:100], 1):
        for separator in _SEPARATORS:
            headings = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])
            if {"question", "answer"} <= set(map(_column, headings)):
                return number, separator, _columns(number, headings)
    raise ParseError(1, "The file needs a header with the columns question and answer, parted by commas.")


def _sheet(text: str) -> Iterator[_Row]:
    lines = io.StringIO(text).readlines()
    skip, separator, columns = _header(lines)
    # Strict, or a stray quotation mark would swallow the rows after it.
    trimmed = (each.rstrip(" \n") + "\n" if each.rstrip().endswith('"') else each for each in lines[skip:])
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True)
    line = skip + 1
    try:
        for cells in reader:
            filled = [cell for cell in cells if cell.strip(" \t\xa0:-")]
            is_remark = len(cells) == 1 and cells[0].startswith("#")
            if filled and not is_remark and [_column(cell) for cell in cells] != columns:
                if any(cell.strip() for cell in cells[len(columns) :]):
                    message = f"This row has more cells than the header. Quote text that holds {separator!r}."
                    raise ParseError(line, message)
                yield line, dict(zip(columns, cells, strict=False))
            line = skip + reader.line_num + 1
    except csv.Error as error:
        message = 'Close each quotation mark, and write "" for one inside a cell'
        raise ParseError(line, f"This row cannot be read ({error}). {message}.") from None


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
    labels = {CATEGORY: _slug(cell("category")), DIFFICULTY: _slug(cell("difficulty"))}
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
