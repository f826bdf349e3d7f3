"""The commands that an agent may give. None changes the server, or takes longer as it holds more keys.

What is sent is the widest form of a command, and the agent's options are applied to the reply once it has
been filtered. A pattern then cannot probe for hidden text, and a freeze can save the one reply.
"""

import fnmatch
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sredrill.gateway.channels.cache.wire import Value
from sredrill.gateway.exchange import Refusal

ON_THE_SERVER = {
    "PING": ("PING",),
    "INFO": ("INFO", "everything"),
    "DBSIZE": ("DBSIZE",),
    "ROLE": ("ROLE",),
    "SLOWLOG GET": ("SLOWLOG", "GET", "1000"),
    "SLOWLOG LEN": ("SLOWLOG", "GET", "1000"),
    "CLIENT LIST": ("CLIENT", "LIST"),
    "CONFIG GET": ("CONFIG", "GET", "*"),
    "MEMORY STATS": ("MEMORY", "STATS"),
    "LATENCY LATEST": ("LATENCY", "LATEST"),
}
"""What is sent for each."""
ON_A_KEY: dict[str, Value] = {
    **{"TYPE": "none", "TTL": -2, "PTTL": -2},
    **dict.fromkeys(("GET", "MEMORY USAGE", "OBJECT ENCODING"), None),
    **dict.fromkeys(("EXISTS", "STRLEN", "HLEN", "LLEN", "SCARD", "ZCARD", "XLEN"), 0),
}
"""What each answers for a key that does not exist."""
MOST_KEYS = 1000
USAGE = (
    "PING, INFO [section], DBSIZE, ROLE, SLOWLOG GET [count], SLOWLOG LEN, CLIENT LIST, CONFIG GET pattern, "
    "MEMORY STATS, LATENCY LATEST, SCAN cursor [MATCH pattern] [COUNT count], "
    f"and with one key {', '.join(ON_A_KEY)}"
)

_NOT_BY_DEFAULT = ("commandstats", "latencystats")
_LONGEST_PATTERN = 200
_WRITES = re.compile(
    r"(P?SET(EX|NX|RANGE|BIT)?|MSET(NX)?|GET(SET|DEL|EX)|DEL|UNLINK|FLUSH(ALL|DB)|P?EXPIRE(AT)?|PERSIST"
    r"|RENAME(NX)?|MOVE|COPY|RESTORE|MIGRATE|SWAPDB|APPEND|(INCR|DECR)(BY)?|H(SET|MSET|DEL|INCRBY)"
    r"|B?[LR](PUSH|POP)|L(SET|REM|TRIM)|[SZ](ADD|REM)|SPOP|X(ADD|DEL|TRIM)|PUBLISH|SHUTDOWN|(BG)?SAVE"
    r"|BGREWRITEAOF|REPLICAOF|SLAVEOF|FAILOVER|CONFIG (SET|REWRITE|RESETSTAT)|CLIENT (KILL|PAUSE|UNPAUSE)"
    r"|(SLOWLOG|LATENCY) RESET|MEMORY PURGE|ACL (SET|DEL)USER|(SCRIPT|FUNCTION) FLUSH)( |$)"
)


@dataclass(frozen=True)
class Command:
    sent: tuple[str, ...]
    """A value of `ON_THE_SERVER`, a name in `ON_A_KEY` and a key, or SCAN with a cursor and a count."""
    narrow: Callable[[Value], Value] = lambda value: value


def _split(words: Sequence[str]) -> list[str]:
    """Models also give a whole command as one word."""
    return words[0].split() if len(words) == 1 else list(words)


def would_write(words: Sequence[str]) -> bool:
    """For the record of a refused attempt. What is allowed does not depend on it."""
    return bool(_WRITES.match(" ".join(_split(words)[:2]).upper()))


def parse(given: Sequence[str]) -> Command:
    words = [word.encode(errors="replace").decode() for word in _split(given)]
    length = 2 if " ".join(words[:2]).upper() in ON_THE_SERVER | ON_A_KEY else 1
    name, rest = " ".join(words[:length]).upper(), words[length:]
    match name, rest:
        case "INFO", sections:
            return Command(ON_THE_SERVER[name], lambda text: _sections(text, sections))
        case "SLOWLOG GET", [] | [_]:
            most = None if rest == ["-1"] else _number(rest[0]) if rest else 10
            return Command(ON_THE_SERVER[name], lambda entries: entries[:most])
        case "SLOWLOG LEN", []:
            return Command(ON_THE_SERVER[name], len)
        case "CONFIG GET", [_, *_] if len(rest) <= 20:
            globs = [_glob(pattern.lower()) for pattern in rest]
            return Command(
                ON_THE_SERVER[name], lambda pairs: [p for p in pairs if any(glob(p[0]) for glob in globs)]
            )
        case "SCAN", [cursor, *options] if len(options) % 2 == 0:
            return _scan(cursor, dict(zip(map(str.upper, options[::2]), options[1::2], strict=True)))
        case _, [key] if name in ON_A_KEY:
            return Command((name, key))
        case _, [] if name in ON_THE_SERVER and name != "CONFIG GET":
            return Command(ON_THE_SERVER[name])
    is_known = name in (*ON_THE_SERVER, *ON_A_KEY, "SCAN")
    raise Refusal(400 if is_known else 403, f"The cache is read-only here, and takes only: {USAGE}.")


def _scan(cursor: str, options: dict[str, str]) -> Command:
    count = _number(options.pop("COUNT", "100"))
    matches = _glob(options.pop("MATCH", "*"))
    if options or count < 1:
        raise Refusal(400, "SCAN takes a cursor, and then only MATCH, and a COUNT of at least 1.")
    return Command(
        ("SCAN", str(_number(cursor)), "COUNT", str(min(count, MOST_KEYS))),
        lambda found: [found[0], list(filter(matches, found[1]))],
    )


def _number(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,19}", text):
        raise Refusal(400, "A cursor or a count must be a whole number.")
    return int(text)


def _glob(pattern: str) -> Callable[[str], object]:
    if len(pattern) > _LONGEST_PATTERN:
        raise Refusal(400, f"A pattern may have at most {_LONGEST_PATTERN} characters.")
    # The server negates with ^ and escapes with a backslash, where Python has ! and brackets.
    python = re.sub(r"\\([*?\[])|\\(.)|\[\^", lambda m: f"[{m[1]}]" if m[1] else m[2] or "[!", pattern)
    return re.compile(fnmatch.translate(python)).match


def _sections(text: str, names: Sequence[str]) -> str:
    wanted = {name.lower() for name in names} or {"default"}

    def is_wanted(section: str) -> bool:
        name = section.partition("\n")[0].removeprefix("# ").lower()
        by_default = "default" in wanted and name not in _NOT_BY_DEFAULT
        return by_default or bool(wanted & {name, "all", "everything"})

    return "\n\n".join(filter(is_wanted, text.split("\n\n")))
