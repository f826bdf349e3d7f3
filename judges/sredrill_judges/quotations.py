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
    reads = [
        (index, _spaced(exhibit.body), _spaced(unquote_plus(exhibit.request)))
        for index, exhibit in enumerate(case.exhibits)
        if exhibit.served and not exhibit.probe
    ]
    page, citations = _spaced(case.prompt), []
    for text in quotations_in(case.answer):
        exact = _spaced(text)
        whole = re.compile(rf"(?<![\w.]){re.escape(exact)}(?!\w|\.\d)")
        holders = (i for i, body, sent in reads if exact in body and exact not in sent and whole.search(body))
        if exact not in page and (index := next(holders, None)) is not None:
            citations.append(Citation(text=text, exhibit=index))
    return citations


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
    return any(is_in(passage, text) for text in (case.prompt, *shown))
