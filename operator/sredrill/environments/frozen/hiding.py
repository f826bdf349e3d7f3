"""Keeps credentials and Secrets' values out of a frozen incident, wherever an application printed them."""

import json
import re
import secrets as random
from collections.abc import Iterable, Iterator
from typing import TypeVar

from sredrill.agents.parsers import decode
from sredrill.agents.redaction import LONG, Redactor
from sredrill.api.base import Data

_Model = TypeVar("_Model", bound=Data)
_CREDENTIAL = re.compile(r"(?i)pass|pw|secret|token|key|pin|auth|cred|code|salt")
_SETTING = re.compile(r"[a-zA-Z_-]+|[\d.]+[a-zA-Z]{0,2}")
_BARE_LINE = re.compile(rf"(?m)^[ \t]*([\w+/-]{{{LONG},}}=*)\s*?$")
_ASSIGNMENT = re.compile(r"""(?m)([\w.-]{1,100})["']?[ \t]*[:=][ \t]*["']?(.+?)["']?[,;]?\s*?$""")
_SWITCHES = ("true", "false", "yes", "no", "on", "off", "enabled", "disabled", "none", "null")
_IN_URL = re.compile(r"://[^\s:/@]*:([^\s/@]+)@")


def private_values(value: object, name: str | None = None) -> Iterator[str]:
    """The strings in a Secret's data, but for short settings such as `sslmode: require`.

    To blank such a word or number everywhere would change the incident.
    """
    if isinstance(value, dict):
        for key, item in value.items():
            yield from private_values(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from private_values(item, name)
    elif isinstance(value, str):
        text = value.strip()
        if name is None or _CREDENTIAL.search(name) or len(text) >= LONG or not _SETTING.fullmatch(text):
            yield text


def _private_lines(text: str) -> list[str]:
    """The credentials in a value of several lines, such as a private key or a configuration file."""
    assigned = [value for name, value in _ASSIGNMENT.findall(text) if _CREDENTIAL.search(name)]
    # `auth: enabled` is a setting, whatever its name.
    assigned = [value for value in assigned if value.lower() not in _SWITCHES and value.strip("{[|>= ")]
    return [*_BARE_LINE.findall(text), *assigned, *_IN_URL.findall(text)]


class Hider:
    def __init__(self, secrets: Iterable[str], names: Iterable[str] = ()) -> None:
        """A value that is part of one of the objects' `names`, as a Service's host is, is no secret."""
        self._public = "\n".join(names)
        values = {each for secret in secrets for each in private_values([secret, decode(secret)])}
        # A log keeps each line apart, with its time, so a value of several is never found whole.
        values |= {line for each in values if "\n" in each for line in _private_lines(each)}
        self._values = [each for each in values if len(each) < LONG or each not in self._public]
        self._redactor = Redactor(self._values, self._public)
        # A short word may also be the name of one of our fields.
        self._in_names = Redactor(each for each in self._values if len(each) >= LONG or not each.isalpha())

    def model(self, model: _Model) -> _Model:
        return self._through(self._redactor, model)

    def key(self, model: _Model) -> _Model:
        """Each value becomes one that nobody could say: a key may fail an answer for holding it."""
        return self._through(Redactor(self._values, self._public, f"withheld{random.token_hex(8)}"), model)

    def content(self, content: bytes) -> bytes:
        return self._redactor.blank(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def finds(self, content: bytes) -> bool:
        return self.content(content) != content

    def _through(self, redactor: Redactor, model: _Model) -> _Model:
        """String by string, so that no match can span the JSON between two."""

        def hidden(value: object) -> object:
            if isinstance(value, dict):
                return {self._in_names.text(key): hidden(item) for key, item in value.items()}
            if isinstance(value, list):
                return [hidden(item) for item in value]
            return redactor.text(value) if isinstance(value, str) else value

        return type(model).model_validate_json(json.dumps(hidden(json.loads(model.model_dump_json()))))
