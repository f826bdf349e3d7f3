"""Turns a user's file into text, or refuses it with the line where it cannot be read."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from sredrill.errors import UserError
from sredrill.scenarios.parsing import ParseError

_NOT_WESTERN = re.compile(
    r"[\0\ufffd\u0192\xff]|[^\0-\x7f\xa0]{3}|\b[\xc0-\xfe]{2}\b|[a-z][\xc0-\xd6\xd8-\xdeŠŒŽŸ\u201a\u201e]"
    r"|[a-zš][\xa1-\xa9\xac\xaf\xb1\xb3\xb6\xb9\xbc-\xbf€†‡‰“”][a-z\xe0-\xfe]"
)
"""A rare byte, three accents in a row, a word of only accents, or a capital or sign inside a word."""
_ALPHABETS = ("àâæçéèêëîïôùûü", "äëïöüßéè", "áàçéèíìïñóòúùü", "áàâãçéêíóôõúü", "åäæéöøü", "áæðéíóöúýþ")
"""The accented letters that Western European languages use together."""


def read_bytes(path: Path, mebibytes: int) -> bytes:
    """`-` is standard input."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
            content = file.read((mebibytes << 20) + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > mebibytes << 20:
        raise ParseError(1, f"The file is over {mebibytes} MiB. Shorten or split it.")
    return content


@contextmanager
def errors_in(path: Path | str) -> Iterator[None]:
    """Turns a ParseError into a UserError that names the file and the line."""
    try:
        yield
    except ParseError as error:
        raise UserError(f"{path}:{error.line}: {error}") from None


def decode(content: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte-order mark."""
    try:
        return _plain_lines(content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ParseError(
            line, f"This is not {error.encoding.upper()} text. Save the file as UTF-8."
        ) from None


def _plain_lines(text: str) -> str:
    # Files that were joined together have a byte-order mark each.
    return re.sub("(?m)^\ufeff+", "", re.sub("\r\r?\n|\r", "\n", text)).rstrip("\x1a")


def decode_unicode_or_western(content: bytes) -> str:
    """Also takes Windows-1252, which is Excel's plain "CSV"."""
    try:
        text = decode(content).rstrip("\0")
    except ParseError:
        text = _plain_lines(content.decode("cp1252", errors="replace"))
        if not content.decode(errors="ignore").isascii() or not _is_western(text):
            raise
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ParseError(line, "This is not text. Save the file as UTF-8.")
    return text


def _is_western(text: str) -> bool:
    """Nearly any bytes read as Windows-1252. Detection libraries guess wrongly on so few accents."""
    accents = (re.sub("[^\xdf-\xf6\xf8-\xfe]", "", word) for word in set(re.findall(r"\w+", text.lower())))
    return not _NOT_WESTERN.search(text) and all(
        any(set(letters) <= set(alphabet) for alphabet in _ALPHABETS) for letters in set(accents)
    )
