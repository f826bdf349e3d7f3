"""Splits a CSV file into rows, however a spreadsheet saved it or a person typed it.

Sheets of questions and sheets of outcomes are both read here. What a column means is up to the caller.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sredrill.scenarios.decoding import decode_unicode_or_western
from sredrill.scenarios.parsing import ParseError

STRAY_QUOTE = 'This row has a stray quotation mark. Close each one, and write "" for one inside a cell.'

_QUOTED_LINE = re.compile(r'\s*("(?:[^"]|"")*")?\s*')
_EMPTY_OR_RULE = re.compile(r"[\s:-]*(```\s*)?")


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]
    separator: str
    source: list[str]
    """The lines of the file that it spans."""

    def check_width(self, columns: int) -> None:
        if any(cell.strip() for cell in self.cells[columns:]):
            advice = f"Quote text that holds {self.separator!r}."
            raise ParseError(self.line, f"This row has more cells than the header. {advice}")


def decode_sheet(content: bytes) -> str:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise ParseError(1, "This is a workbook or an archive. Save it as CSV, or unpack it.")
    return decode_unicode_or_western(content)


def tidied(text: str) -> str:
    """Without invisible characters, or the fence around what was pasted from a chat. No line moves."""
    text = unicodedata.normalize("NFC", re.sub("[\0\x1a\u200b\u2060\ufeff]", "", text))
    return re.sub(r"\A(\s*)```\w*(\n.*\n)```\s*\Z", r"\1\2", text, flags=re.S)


def read(text: str, is_header: Callable[[Row], bool], *, strict: bool) -> Iterator[Row]:
    """The header, then each row that holds anything. Yields nothing if none of 100 lines is a header.

    Unless `strict`, a cell such as `"5 inch" disk` is read without its quotation marks and not refused.
    """
    lines = io.StringIO(tidied(text)).readlines()
    # A spreadsheet that did not split the lines saves each as one quoted cell.
    if all(map(_QUOTED_LINE.fullmatch, lines)):
        lines = [line.strip()[1:-1].replace('""', '"') + "\n" for line in lines]
    candidates = (
        Row(number, next(csv.reader([line[:100_000]], delimiter=each, skipinitialspace=True)), each, [line])
        for number, line in enumerate(lines[:100], 1)
        for each in ",;\t| "
    )
    if header := next(filter(is_header, candidates), None):
        yield header
        yield from _below(header, lines, strict)


def _below(header: Row, lines: list[str], strict: bool) -> Iterator[Row]:
    trimmed = (re.sub(r'" +$', '"', line) for line in lines[header.line :])
    reader = csv.reader(trimmed, delimiter=header.separator, skipinitialspace=True, strict=strict)
    headings, start = _words(header.cells), header.line
    try:
        for cells in reader:
            end = header.line + reader.line_num
            if not all(map(_EMPTY_OR_RULE.fullmatch, cells)) and _words(cells) != headings:
                yield Row(start + 1, cells, header.separator, lines[start:end])
            start = end
    except csv.Error:
        raise ParseError(start + 1, STRAY_QUOTE) from None


def _words(cells: list[str]) -> list[str]:
    return " ".join(cells).casefold().split()
