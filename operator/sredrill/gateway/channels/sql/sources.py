"""Whether a query's reply can hold anything of the database's, or only what the query itself spells out."""

import re

from sredrill.gateway.channels.sql.statement import Statement, Token

_ABOUT_THE_SESSION = re.compile(r"current_\w+|\w*user|localtime\w*|reg\w+")
# Any other name before a parenthesis may be a function that reads a table, or the server's state.
_READS_NOTHING = re.compile(
    r"select|from|join|lateral|where|on|as|materialized|values|union|all|in|and|or|not|array|row|cast|coalesce"
    r"|chr|concat(_ws)?|format|lower|upper|initcap|reverse|repeat|replace|translate|substr(ing)?|left|right"
    r"|[lr]pad|[lrb]?trim|(en|de)code|convert_from|string_agg|array_to_string|unnest|generate_series"
)
_BEFORE_A_TABLE = ("from", "join", "table", ",")
_PASSED_OVER = ("(", "only", "lateral")
_NO_TABLE = ("select", "values", "with", "table", *_PASSED_OVER)
_DEFINITION = re.compile(r"(?:\( [^()]* \) )?as (?:not )?(?:materialized )?\(")
_LONGEST_HEAD = 200
"""In tokens, of a WITH query's list of columns."""


def reads_nothing(statement: Statement) -> bool:
    """True only where that is sure: a name that stands where a table could counts as one."""
    if statement.is_show or any(map(_ABOUT_THE_SESSION.fullmatch, statement.names)):
        return False
    tokens = statement.tokens
    words = ["'" if each.kind == "text" else each.spelling.lower() for each in tokens]
    # For each open parenthesis: whether a FROM list is under way, and the WITH query that it holds.
    in_from, defining = [False], [""]
    own: set[str] = set()
    expected, upcoming = False, ""
    for at, (token, word) in enumerate(zip(tokens, words, strict=True)):
        before = words[at - 1] if at else ""
        is_called = words[at + 1 : at + 2] == ["("]
        if expected and token.name and word not in _NO_TABLE and not is_called and token.name not in own:
            return False
        if word == "(":
            is_body = before in ("as", "materialized")
            in_from.append(expected)
            defining.append(upcoming if is_body else "")
        elif word == ")":
            in_from.pop()
            own.add(defining.pop())  # Only now, since inside it the name may still be a table's.
        elif word == "from" or (word in ("select", "values", "with") and before == "("):
            in_from[-1] = word == "from"
        elif _defines(token, words, at):
            upcoming = token.name
        elif token.name and is_called and before not in (")", "as") and not _READS_NOTHING.fullmatch(word):
            return False
        begins = word in _BEFORE_A_TABLE and (word != "," or in_from[-1])
        expected = begins or (expected and word in _PASSED_OVER)
    return True


def _defines(token: Token, words: list[str], at: int) -> bool:
    follows = at > 0 and words[at - 1] in ("with", "recursive", ",")
    return bool(follows and token.name and _DEFINITION.match(" ".join(words[at + 1 : at + _LONGEST_HEAD])))
