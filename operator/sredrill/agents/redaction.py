"""Keeps Secrets' values out of records, in the forms in which programs print them."""

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator
from functools import partial
from urllib.parse import quote, quote_plus

MARK = "[redacted]"
LONG = 12
"""A value this long does not occur by chance. A shorter one is redacted only as a whole word."""
_PIECE = 8
"""What a cut leaves of a value gives little away up to this length."""
_PLACEHOLDERS = re.compile(
    r"(?i).{1,3}|\d{1,5}|none|null|true|false|empty|dummy|unused|default|example|test|local|ollama|admin|root"
    r"|user|guest|postgres|mysql|redis|pass|password|secret|token"
)
"""To blank these everywhere would damage answers, so they are redacted only where they stand as a key."""

_ESCAPE = (
    r"(?:\x1b|\\u001[bB]|\\x1b)\[[\d;]*[a-zA-Z]|\\+(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|[nrt])"
    r"|%(?:25)?[\da-fA-F]{2}|&#?\w{2,6};"
)
_ESCAPES = re.compile(_ESCAPE)
_RUNS = re.compile(rf"{_ESCAPE}|([a-zA-Z0-9]+)")
_NOT_ALPHANUMERIC = bytes(code for code in range(128) if not chr(code).isalnum())
_WORD_STARTS = r"(?:(?<![a-zA-Z0-9])|(?<=\\[nrt])|(?<=%[\da-fA-F]{2})|(?<=[\[;]\dm)|(?<=[\[;]\d\dm))"
_WORD_ENDS = r"(?![a-zA-Z0-9])"
_NAMED_AS_KEY = r"""(?i:(?:pass(?:word|wd)?|pwd|token|secret|api.?key)\\?["']?\s?[=:]\s?\\?["']?|bearer )"""
_BASIC = re.compile(r"(?<=[bB]asic )(?:[a-zA-Z0-9+/]{4})+(?:[a-zA-Z0-9+/]{2}==|[a-zA-Z0-9+/]{3}=)?")


class Redactor:
    def __init__(self, values: Iterable[str], public: str = "", mark: str = MARK) -> None:
        """A short value that is a word of `public`, as a service's name may be, counts as a placeholder."""
        self._mark = mark
        self._values = {value.strip() for value in values} - {""}
        long = {value for value in self._values if len(value) >= LONG}
        short = self._values - long
        common = {each for each in short if _PLACEHOLDERS.fullmatch(each) or _words([each]).search(public)}
        self._long = _longest_first(form for value in long for form in (*_spellings(value), _base64(value)))
        self._short = _longest_first(
            form
            for value in short - common
            for form in (*_spellings(value), _base64(value), _base64(f"{value}\n"))
        )
        self._common = _longest_first(form for value in common for form in _spellings(value))
        self._words = _words(self._short)
        either = _either(self._common)
        self._as_key = re.compile(rf"({_NAMED_AS_KEY})(?:{either}){_WORD_ENDS}|(:)(?:{either})(?=@)")
        forms = (form for value in long for form in (*_spellings(value), *_within_base64(value)))
        self._skeletons = _longest_first(each for each in map(_skeleton, forms) if len(each) >= LONG)

    def text(self, text: str) -> str:
        """Also mends lone surrogates, which JSON admits and no file can hold."""
        return self.blank(text).encode(errors="replace").decode()

    def blank(self, text: str) -> str:
        if "asic " in text:
            text = _BASIC.sub(self._login, text)
        for form in self._long:
            text = text.replace(form, self._mark)
        bare = _skeleton(text)
        if spans := [span for each in self._skeletons if each in bare for span in _spans(each, bare)]:
            text = _cut(text, spans, self._mark)
        # Looking for plain text first is many times faster than these patterns.
        if any(form in text for form in self._short):
            text = self._words.sub(self._mark, text)
        if any(form in text for form in self._common):
            text = self._as_key.sub(rf"\1\2{self._mark}", text)
        return text

    def excerpt(self, text: str) -> str:
        """For a message with pieces cut out of longer text, where a cut may have fallen inside a value."""
        text = self.text(text)
        for form in self._long:
            for size in range(min(len(form), len(text)), _PIECE, -1):
                text = text.replace(form[:size], self._mark).replace(form[-size:], self._mark)
        return text

    def _login(self, found: re.Match[str]) -> str:
        user, _, password = base64.b64decode(found[0]).decode(errors="replace").partition(":")
        return self._mark if self._values & {user.strip(), password.strip()} else found[0]


def _spellings(value: str) -> set[str]:
    quoted = {escape(value) for escape in (quote, partial(quote, safe=""), quote_plus)}
    lowered = {re.sub("%..", lambda code: code[0].lower(), each) for each in quoted}
    in_json = {json.dumps(value, ensure_ascii=only)[1:-1] for only in (True, False)}
    return {value, *quoted, *lowered, *in_json, html.escape(value), value.encode().hex()}


def _base64(value: str) -> str:
    return base64.b64encode(value.encode()).decode().rstrip("=")


def _within_base64(value: str) -> Iterator[str]:
    """Base64 takes three bytes at a time, so inside longer text a value has three encodings."""
    for start in range(3):
        rest = value.encode()[start:]
        yield base64.b64encode(rest[: len(rest) // 3 * 3]).decode()


def _skeleton(text: str) -> str:
    """Only its letters and digits, which wrapping, colouring, quoting and escaping all leave as they are."""
    return _ESCAPES.sub("", text).encode("ascii", "ignore").translate(None, _NOT_ALPHANUMERIC).decode()


def _spans(part: str, whole: str) -> list[tuple[int, int]]:
    return [found.span() for found in re.finditer(part, whole)]


def _cut(text: str, spans: list[tuple[int, int]], mark: str) -> str:
    """`spans` are places in the skeleton of `text`."""
    runs, seen, run = (each for each in _RUNS.finditer(text) if each[1]), 0, range(0)

    def place(index: int) -> int:
        nonlocal seen, run
        while index >= seen + len(run):
            seen, run = seen + len(run), range(*next(runs).span())
        return run[index - seen]

    pieces, done, covered = [], 0, 0
    for start, end in sorted(spans):
        if start >= covered:
            pieces += [text[done : place(start)], mark]
        if end > covered:
            done, covered = place(end - 1) + 1, end
    return "".join([*pieces, text[done:]])


def _longest_first(forms: Iterable[str]) -> list[str]:
    return sorted(set(forms), key=lambda form: (-len(form), form))


def _either(forms: Iterable[str]) -> str:
    return "|".join(map(re.escape, forms)) or "(?!)"


def _words(forms: Iterable[str]) -> re.Pattern[str]:
    return re.compile(f"{_WORD_STARTS}(?:{_either(forms)}){_WORD_ENDS}")
