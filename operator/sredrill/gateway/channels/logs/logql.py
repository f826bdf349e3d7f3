"""The part of LogQL that a replay answers. Whatever else may be valid raises `Unsupported`.

{a="x", b=~"y"} |= "x" or "y" != "x" |~ "x" !~ "x" | json | a="x" and b>=500
sum by (a) (count_over_time(LOG QUERY [5m]))    and `rate`, with or without `sum` or `by`
"""

import json
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from sredrill.gateway import clock, matchers

Labels = dict[str, str]
_Test = Callable[[Labels], bool]
_Stage = Callable[[str, Labels], bool]
"""Says whether a line is kept, and may add to its labels."""

_STRING = r'"(?:[^"\\\n]|\\.)*"|`[^`]*`'
_NAME = r"[a-zA-Z_]\w*"
_NUMBER = r"-?\d{1,15}(?:\.\d+)?"
_RANGE = r"\[((?:[1-9]\d{0,8}(?:ms|[smhdw]))+)\]"
# Before a line filter, as in `| logfmt != "x"`, such a stage looks like a label.
_BARE_STAGES = ("json", "logfmt", "unpack", "decolorize")
_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
_NOT_JSON = {
    "__error__": "JSONParserErr",
    "__error_details__": "Value looks like object, but can't find closing '}' symbol",
}


class Unsupported(Exception):
    """We cannot tell what Loki would have answered."""


class Invalid(Exception):
    """Loki would have answered 400."""


@dataclass
class Query:
    selector: list[_Test] = field(default_factory=list)
    stages: list[_Stage] = field(default_factory=list)
    function: str = ""
    """Empty for a query that gives lines."""
    seconds: float = 0
    sum_by: list[str] | None = None

    def selects(self, labels: Labels) -> bool:
        return all(test(labels) for test in self.selector)

    def keeps(self, line: str, labels: Labels) -> bool:
        return all(stage(line, labels) for stage in self.stages)


def parse(text: str) -> Query:
    bare = re.sub(_STRING, "", text)
    if not re.search("[#'/]", bare):  # A comment may hold anything.
        unclosed = re.search('["`]', bare) or any(
            bare.count(a) != bare.count(b) for a, b in ("{}", "()", "[]")
        )
        if unclosed or not re.search(r"[{\d]", bare):
            raise Invalid("parse error : syntax error")
    try:
        return _Parser(text).query()
    except matchers.BadPattern as error:
        raise Invalid(f"parse error : {error}") from None


class _Parser:
    def __init__(self, text: str) -> None:
        self._rest, self._query = text, Query()

    def _take(self, pattern: str) -> str:
        """The pattern's group, or else all that it matched. Empty if the text does not go on so."""
        self._rest = self._rest.lstrip(" \t\r\n")
        if not (found := re.match(pattern, self._rest, re.ASCII)):
            return ""
        self._rest = self._rest[found.end() :]
        return found[found.lastindex or 0]

    def _need(self, pattern: str) -> str:
        if not (found := self._take(pattern)):
            raise Unsupported
        return found

    def _string(self) -> str:
        text = self._need(_STRING)
        if text[0] == "`":
            return text[1:-1]
        escapes = set(re.findall(r"\\(.)", text))
        if escapes - set('\\"bfnrtavxuU01234567'):
            raise Invalid("parse error : invalid char escape")
        if escapes - set('\\"bfnrt'):
            raise Unsupported
        return str(json.loads(text, strict=False))

    def query(self) -> Query:
        if self._take(r"sum\b"):
            before = self._grouping()
            self._need(r"\(")
            self._counted(self._need(r"(count_over_time|rate)\s*\("))
            self._need(r"\)")
            self._query.sum_by = before or self._grouping()
        elif function := self._take(r"(count_over_time|rate)\s*\("):
            self._counted(function)
        else:
            self._selector()
            self._pipeline()
        if self._rest.strip():
            raise Unsupported
        return self._query

    def _grouping(self) -> list[str]:
        return re.findall(_NAME, self._take(rf"by\s*\((\s*{_NAME}(?:\s*,\s*{_NAME})*)\s*\)"))

    def _counted(self, function: str) -> None:
        self._selector()
        span = self._take(_RANGE)
        self._pipeline()
        self._query.function, self._query.seconds = function, clock.seconds(span or self._need(_RANGE))
        self._need(r"\)")

    def _selector(self) -> None:
        self._need(r"\{")
        tests = self._query.selector
        while not self._take(r"\}"):
            if tests:
                self._need(",")
            tests.append(matchers.matcher(self._need(_NAME), self._need("=~|!~|!=|="), self._string()))
        if self._query.selects({}):
            raise Invalid(
                "parse error : queries require at least one regexp or equality matcher that does not have an "
                'empty-compatible value. For instance, app=~".*" does not meet this requirement, but '
                'app=~".+" will'
            )

    def _pipeline(self) -> None:
        stages = self._query.stages
        while sign := self._take(r"\|=|\|~|!=|!~|\|"):
            if sign != "|":
                stages.append(self._line_filter(sign))
            elif _json not in stages and self._take(r"json\b"):
                stages.append(_json)
            else:
                stages.append(self._label_filter())

    def _line_filter(self, sign: str) -> _Stage:
        texts = [self._string()]
        while self._take(r"or\b"):
            texts.append(self._string())
        if len(texts) > 1 and not all(texts):
            raise Unsupported
        if "~" in sign:
            patterns = [matchers.compiled(_checked(text)) for text in texts]
            return lambda line, _: any(each.search(line) for each in patterns) == (sign[0] == "|")
        return lambda line, _: any(text in line for text in texts) == (sign[0] == "|")

    def _label_filter(self) -> _Stage:
        tests, joints = [self._comparison()], set()
        while joint := self._take(r"and\b|or\b|,"):
            joints.add(any if joint == "or" else all)
            tests.append(self._comparison())
        if len(joints) > 1:
            raise Unsupported
        join = joints.pop() if joints else all
        return lambda _, labels: join(test(labels) for test in tests)

    def _comparison(self) -> _Test:
        name, sign = self._need(_NAME), self._need("|".join(["=~", "!~", *_COMPARISONS]))
        if name.lower() in _BARE_STAGES:
            raise Unsupported
        if (
            sign in _COMPARISONS
            and not name.startswith("__")
            and (number := self._take(_NUMBER + r"(?![\w.])"))
        ):
            return lambda labels: name in labels and _COMPARISONS[sign](_number(labels[name]), float(number))
        text = self._string()
        if sign in ("=", "!="):
            return matchers.matcher(name, sign, text)
        if "~" not in sign:
            raise Unsupported
        pattern = matchers.compiled(_checked(text))

        def test(labels: Labels) -> bool:
            value = labels.get(name, "")
            whole = bool(pattern.fullmatch(value))
            # Loki turns some such patterns into a search for a substring.
            if not whole and re.search(r"[|(+]|\.\*", text) and pattern.search(value):
                raise Unsupported
            return whole == (sign == "=~")

        return test


def _checked(pattern: str) -> str:
    """Loki simplifies `a.*(bc|de)` to `abc|ade`."""
    if re.search(r"[^()|]\.\*\??\(.*\|", pattern):
        raise Unsupported
    return pattern


def _number(text: str) -> float:
    if not re.fullmatch(rf"{_NUMBER}(e[-+]?\d\d?)?", text, re.ASCII):
        raise Unsupported  # Loki keeps the line, with an error in Go's words.
    return float(text)


def _json(line: str, labels: Labels) -> bool:
    if not line.lstrip(" \t\r\n").startswith("{"):
        labels |= _NOT_JSON
        return True
    try:
        pairs = json.loads(line, object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=int)
        found = list(_flattened(pairs, ""))
    except (ValueError, RecursionError):
        raise Unsupported from None  # Loki's parser takes part of a broken line.
    own = set(labels)
    for name, value in found:
        labels.setdefault(f"{name}_extracted" if name in own else name, value)
    return True


def _flattened(pairs: tuple[tuple[str, object], ...], prefix: str) -> Iterator[tuple[str, str]]:
    """Without arrays and nulls."""
    for key, value in pairs:
        name = prefix + re.sub(r"\W", "_", key.strip(), flags=re.ASCII)
        if name == prefix:
            raise Unsupported
        name = f"_{name}" if name[0].isdigit() else name
        if isinstance(value, tuple):
            yield from _flattened(value, f"{name}_")
        elif isinstance(value, str | bool):
            yield name, value.replace("\ufffd", " ") if isinstance(value, str) else json.dumps(value)
