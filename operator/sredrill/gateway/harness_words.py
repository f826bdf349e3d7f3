"""The words that give the harness away. The gateway filters by them, and the scanner looks for them.

Only names that no ordinary application uses belong here: "chaos", "helm" and "load" alone do not.
"""

import re
from typing import Any

from sredrill.gateway.exchange import encode_quickly

_STEMS = (
    *("sredrill", "chaos", "helm.release", "sh/release", "kopf.", "/pause", "stress-ng", "memstress"),
    *(f"load{joint}gen" for joint in ("", "-", "_", " ")),
)
_WORD_START = r"(?:(?<![a-z])|(?<=\\[nrt]))"  # In JSON, a line break ends in a letter.
_TRACE = re.compile(
    r"sredrill"
    r"|chaos[-_ ]?mesh|chaos[-_](?:daemon|controller|dashboard|dns)|\.chaos\.bak"
    rf"|{_WORD_START}(?:pod)?(?:pod|network|stress|dns|http|io|time)chaos"
    r"|google-containers/pause|stress-ng|memstress"
    r"|sh\.helm\.release|helm\.sh/release\.v|kopf\.zalando"
    rf"|{_WORD_START}load[-_ ]?gen(?:erator)?(?![a-z])"
)


def find(text: str) -> list[str]:
    """Each trace once, in lower case."""
    lower = text.lower()
    # Substring searches are many times faster than the pattern, and nearly all text is clean.
    if not any(stem in lower for stem in _STEMS):
        return []
    return list(dict.fromkeys(_TRACE.findall(lower)))


def find_in(value: Any) -> list[str]:
    return find(encode_quickly(value).decode())


def foreign(text: str, asked: str) -> bool:
    """Whether there is a trace beyond those in the request. To censor an echo would confirm a guess."""
    return bool(set(find(text)) - set(find(asked)))


def without_lines(text: str) -> str:
    """A line with a trace goes whole, because the words around the trace tell as much as it does."""
    if not find(text):
        return text
    return "".join(line for line in re.split(r"(?<=\n)", text) if not find(line))


def scrub(value: Any) -> Any:
    """JSON data without the keys, strings and lines that hold a trace. Clean data comes back as it is."""
    if not find_in(value):
        return value
    if isinstance(value, dict):
        return {key: scrub(item) for key, item in value.items() if not find(key) and not _lost(item)}
    if isinstance(value, list):
        return [scrub(item) for item in value if not _lost(item) and not _named_for_harness(item)]
    return without_lines(value)


def _lost(value: Any) -> bool:
    return isinstance(value, str) and bool(value) and not without_lines(value)


def _named_for_harness(value: Any) -> bool:
    """Such as a variable, an owner reference or an AWS tag: what is left without the name still tells."""
    return isinstance(value, dict) and bool(
        find_in([value.get(key) for key in ("name", "key", "Key", "kind")])
    )
