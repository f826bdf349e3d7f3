"""The phrase check: whether an answer holds the words that a user wrote. It understands nothing."""

import re
from collections.abc import Iterator
from itertools import product

from sredrill_judges.findings import without_block
from sredrill_judges.rubric import Rule


def _plain(text: str) -> str:
    """Without case, emphasis, quotation marks or line breaks."""
    return " ".join(re.sub('[*`"\u201c\u201d]', "", text).casefold().split())


def _holds(answer: str, phrase: str) -> bool:
    """From the start of a word, so that `hang` finds "hangs" but not "change", and `80` not "8080"."""
    plain = _plain(phrase)
    before, after = r"(?<![^\W_])" * plain[0].isalnum(), r"(?!\d)" * plain[-1].isdigit()
    return re.search(before + re.escape(plain) + after, answer) is not None


def _opens_with(answer: str, phrase: str) -> bool:
    lines = (re.sub(r"^(?:[-#>_ ]|\d{1,2}[.)] )+", "", _plain(line)) for line in answer.splitlines())
    starts = list(filter(None, lines))
    opening = re.compile(rf"{re.escape(_plain(phrase))}(?!-?[^\W_])")
    return any(map(opening.match, starts if ":" in phrase else starts[:1]))


def check_phrases(rule: Rule, answer: str) -> Iterator[tuple[bool, str]]:
    plain = _plain(answer)
    # Findings advise nothing, though a kind such as `network-partition` holds the words of a remedy.
    prose = _plain(without_block(answer)) if rule.advises else ""
    for text, group in [*product([plain], rule.must_say), *product([prose], rule.advises)]:
        found = next((phrase for phrase in group if _holds(text, phrase)), None)
        yield bool(found), f"It has the words {found!r}." if found else f"It has none of {group}, as written."
    for phrase in rule.must_not_say:
        said = _holds(plain, phrase)
        yield not said, f"It {'has' if said else 'does not have'} the words {phrase!r}."
    for phrase in rule.must_not_open_with:
        opens = _opens_with(answer, phrase)
        yield not opens, f"It {'opens' if opens else 'does not open'} with {phrase!r}."
    for pattern in rule.must_match:
        matches = re.search(pattern, answer, re.IGNORECASE) is not None
        yield matches, f"It {'matches' if matches else 'does not match'} {pattern!r}."
