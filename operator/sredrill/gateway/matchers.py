"""Label matchers and regular expressions as Go's programs read them. RE2 also never backtracks."""

from collections.abc import Callable, Mapping
from typing import Any


class BadPattern(ValueError):
    pass


def compiled(pattern: str, *, dot_matches_newline: bool = False) -> Any:
    import re2  # Only a replay needs it.

    options = re2.Options()
    options.log_errors, options.dot_nl = False, dot_matches_newline
    try:
        return re2.compile(pattern, options)
    except (re2.error, UnicodeError):
        raise BadPattern("error parsing regexp") from None


def matcher(name: str, sign: str, value: str) -> Callable[[Mapping[str, str]], bool]:
    """`sign` is =, !=, =~ or !~. A label that is absent counts as empty."""
    fits = compiled(value, dot_matches_newline=True).fullmatch if "~" in sign else value.__eq__
    return lambda labels: bool(fits(labels.get(name, ""))) != sign.startswith("!")
