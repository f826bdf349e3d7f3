"""What is kept from a reply: credentials, the gateway's own commands, and traces of the harness."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sredrill.gateway import harness_words
from sredrill.gateway.channels.cache.wire import Value, error_in

CLIENT_NAME = "diagnostics"
"""Of every connection that the gateway makes, for whichever agent."""
HIDDEN = "[redacted]"

_ALIAS = re.compile(r"hidden-[0-9a-f]{16}")
_SECRET_SETTING = re.compile(r"pass$|password|auth$|secret|token")
_SECRET_FIELD = re.compile(
    r"""(?i)((?:passw(?:or)?d|secret|token|api_?key)(?:_hash)?["']?\s{0,3}[:=]\s{0,3})"""
    r"""("(?:[^"\\]|\\.)*"?|'[^']*'?|[^\s&,;}]+)"""
)
_OPTION = re.compile(r"(?i)[EP]X(AT)?|[NX]X|GET|KEEPTTL")
# Counts of the commands that only diagnostics use would tell what other agents are looking at.
_UNSHOWN_INFO = re.compile(
    r"(executable|config_file):|(cmdstat|latency_percentiles_usec)_(hello|info|dbsize|role|scan|type|p?ttl"
    r"|strlen|getrange|[hlx]len|[sz]card|client\|(list|no-touch)|config\|get|(slowlog|memory|latency|object)\|\w+):"
)


def printable(text: str) -> str:
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def key_name(key: str, secret_keys: Sequence[str]) -> str:
    """What an agent knows a key by. One that holds a token gets an alias, which is its own alias too."""
    prefix = next((each for each in secret_keys if key.startswith(each)), None)
    if prefix is None or _ALIAS.fullmatch(key, len(prefix)):
        return printable(key)
    return f"{prefix}hidden-{hashlib.sha256(key.encode(errors='surrogateescape')).hexdigest()[:16]}"


@dataclass(frozen=True)
class Filter:
    secret_keys: Sequence[str]
    password: str

    def reply(self, sent: Sequence[str], value: Value) -> Value:
        if error := error_in(value):
            # The server quotes the arguments of a command that it does not know.
            return {"error": self._clean(error.partition(", with args")[0]) or "ERR"}
        match sent[0]:
            case "INFO":
                lines = value.replace("\r\n", "\n").strip().split("\n")
                value = "\n".join(line for line in lines if not _UNSHOWN_INFO.match(line))
            case "CLIENT":
                value = "\n".join(line for line in value.splitlines() if f" name={CLIENT_NAME} " not in line)
            case "SLOWLOG":
                value = [
                    [*entry[:3], self._arguments(entry[3]), *entry[4:]]
                    for entry in value
                    if entry[5] != CLIENT_NAME and not harness_words.find(str(entry))
                ]
            case "CONFIG":
                value = [
                    [name, HIDDEN if setting and _SECRET_SETTING.search(name) else setting]
                    for name, setting in sorted(zip(value[::2], value[1::2], strict=True))
                    if not harness_words.find(setting)
                ]
            case "SCAN":
                names = (key_name(key, self.secret_keys) for key in value[1])
                value = [value[0], [name for name in names if not harness_words.find(name)]]
            case "GET" if value is not None:
                value = HIDDEN if self._is_secret(sent[1]) else _without_fields(value)
        return self._clean(value)

    def _is_secret(self, key: str) -> bool:
        return key.startswith(tuple(self.secret_keys))

    def _arguments(self, words: list[str]) -> list[str]:
        """Of a command on a secret key, only keys, options and the times that follow those are shown."""
        if not any(map(self._is_secret, words)):
            return list(map(_without_fields, words))

        def shown(before: str, word: str) -> str:
            if self._is_secret(word):
                return key_name(word, self.secret_keys)
            is_time = word.isdigit() and _OPTION.fullmatch(before)
            return word if is_time or _OPTION.fullmatch(word) else HIDDEN

        return [words[0], *map(shown, words, words[1:])]

    def _clean(self, value: Value) -> Value:
        if isinstance(value, list):
            return list(map(self._clean, value))
        if not isinstance(value, str):
            return None if isinstance(value, dict) else value
        # A shorter password may well be an ordinary word.
        text = value.replace(self.password, HIDDEN) if len(self.password) >= 8 else value
        return harness_words.without_lines(printable(text))


def _without_fields(text: str) -> str:
    return _SECRET_FIELD.sub(rf'\1"{HIDDEN}"', text)
