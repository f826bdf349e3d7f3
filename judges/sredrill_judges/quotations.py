"""Looks up an answer's quotations in what the gateway served."""

import re
from collections.abc import Iterator
from itertools import islice
from urllib.parse import unquote_plus

from sredrill_judges.case import Case
from sredrill_judges.verdict import Citation

_MOST = 200
_SHORTEST = 8
"""Anything shorter would be found by chance."""
_INLINE = re.compile('`([^`]*)`|["\u201c]([^"\u201c\u201d]*)["\u201d]')


def quotations_in(answer: str) -> list[str]:
    """What it sets in backticks or quotation marks, and the lines of its code blocks and block quotes."""

    def marked() -> Iterator[str]:
        fenced = False
        for line in map(str.strip, answer.splitlines()):
            if line.startswith(("```", "~~~")):
                fenced = not fenced
            elif fenced:
                yield line
            else:
                yield from (found[1] or found[2] or "" for found in _INLINE.finditer(line))
                yield from re.findall(r"^> *(.*)", line)

    long_enough = (text for text in map(str.strip, marked()) if len(text) >= _SHORTEST and words(text))
    return list(islice(dict.fromkeys(long_enough), _MOST))


def _spaced(text: str) -> str:
    """A reply in JSON escapes what a log line holds, and tables are padded."""
    return " ".join(re.sub(r"\\[nt]", " ", text).replace('\\"', '"').split())


def citations_of(case: Case) -> list[Citation]:
    """The page is no evidence, and neither is what the agent itself sent: a query can return any text."""
    page, quoted = _spaced(case.prompt), quotations_in(case.answer)
    sought = {text: exact for text in quoted if (exact := _spaced(text)) not in page}
    found: dict[str, int] = {}
    for index, exhibit in enumerate(case.exhibits):  # one at a time, as they may be large
        if sought and exhibit.served and not exhibit.probe:
            body, sent = _spaced(exhibit.body), _spaced(unquote_plus(exhibit.request))
            for text, exact in list(sought.items()):
                if exact in body and exact not in sent and exhibit.may_show(text) and _is_whole(exact, body):
                    found[text] = index
                    del sought[text]
    return [Citation(text=text, exhibit=found[text]) for text in quoted if text in found]


def _is_whole(text: str, body: str) -> bool:
    return bool(re.search(rf"(?<![\w.]){re.escape(text)}(?!\w|\.\d)", body))


def words(text: str) -> str:
    """Models drop Markdown and change quotation marks as they copy, so only the words must match."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\\[nt]", " ", text).casefold()))


def is_in(quote: str, source: str) -> bool:
    """Its words, in order. An ellipsis stands for any others."""
    source, position = f" {words(source)} ", 0
    for piece in filter(None, map(words, re.split("\\.\\.\\.|\u2026", quote))):
        if (position := source.find(f" {piece} ", position)) < 0:
            return False
        position += len(piece) + 1
    return True


def was_shown(passage: str, case: Case) -> bool:
    """Generous, because it clears an agent of inventing: refusals and its own requests count too."""
    shown = (text for e in case.exhibits for text in (e.body, unquote_plus(e.request)))
    return any(is_in(passage, text) for text in dict.fromkeys((case.prompt, *shown)))
