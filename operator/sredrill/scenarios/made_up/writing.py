"""What a scenario may write beside a manifest, and how placeholders and patches are read."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field
from pydantic.alias_generators import to_camel

from sredrill.api.base import Data, Values
from sredrill.api.quantity import quantity
from sredrill.scenarios.findings import Location, RenderError

MAX_OBJECTS = 5000
"""Events, and all that is made for a manifest, count too."""
MAX_BYTES = 16 * 1024 * 1024

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_PART = r"([0-9]{1,4}(?:\.[0-9]{1,3})?)([dhms])"
_TIME = re.compile(r"<now\b([^<>]{0,40})>")
_PLACEHOLDER = re.compile(r"<(n|item|pod|node|ip)>")
_REPLACED = ("state", "lastState")
"""A container is in one state, so a patch cannot add to it."""


def span(text: str) -> timedelta:
    if not re.fullmatch(rf"(?:{_PART}){{1,4}}", text):
        raise ValueError(f"{text!r} is not a length of time such as 45s, 1h30m or 9d")
    return timedelta(seconds=sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_PART, text)))


def _is_span(text: str) -> str:
    span(text)
    return text


def _is_quantity(given: str | float) -> str:
    quantity(given)
    return str(given)


Age = Annotated[str, AfterValidator(_is_span)]
Quantity = Annotated[str | float, AfterValidator(_is_quantity)]


class Usage(Data):
    cpu: Quantity
    memory: Quantity


class Event(Data):
    reason: str
    message: str
    type: Literal["Normal", "Warning"] = "Normal"
    source: str = ""
    age: Age = "1m"
    """When it was last seen."""
    count: int = Field(default=1, ge=1)
    since: Age | None = None
    """When it was first seen."""


class Story(Data):
    """Logs and usage are the first container's, or are given by container."""

    age: Age | None = None
    events: list[Event] = Field(default=[], max_length=50)
    logs: str | dict[str, str] | None = None
    previous_logs: str | dict[str, str] | None = None
    usage: Usage | dict[str, Usage] | None = None


class Pods(Story):
    """Some of a workload's pods."""

    count: int | None = Field(default=None, ge=0, le=MAX_OBJECTS)
    nodes: list[str] | None = None
    """Taken in turn. With an empty list the pods are not scheduled."""
    revision: int | None = Field(default=None, ge=1)
    metadata: Values = {}
    status: Values = {}


class Revision(Data):
    age: Age
    cause: str = ""
    template: Values = {}
    """How it differs from the manifest's."""


class Extras(Story):
    pods: list[Pods] | None = Field(default=None, max_length=50)
    revisions: list[Revision] = Field(default=[], max_length=10)
    """Oldest first. The last is the manifest's own."""


EXTRAS = {to_camel(name) for name in Extras.model_fields}


def stamp(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _time(offset: str, now: datetime) -> str:
    if offset and offset[0] not in "+-":
        raise ValueError(f"<now{offset}> is not a time such as <now>, <now-5m> or <now+2d>")
    time = now if not offset else now + span(offset[1:]) * (1 if offset[0] == "+" else -1)
    return f"{stamp(time)[:-1]}.{time.microsecond // 1000:03}Z" if "." in offset else stamp(time)


def filled(value: Any, names: Mapping[str, str], now: datetime | None = None, at: Location = ()) -> Any:
    """A copy with these placeholders replaced, and with times too if `now` is given."""
    if isinstance(value, str):
        text = _PLACEHOLDER.sub(lambda match: names.get(match[1], match[0]), value)
        try:
            return _TIME.sub(lambda match: _time(match[1], now), text) if now else text
        except ValueError as error:
            raise RenderError(at, f"{error}.") from None
    if isinstance(value, list):
        return [filled(item, names, now, (*at, index)) for index, item in enumerate(value)]
    if isinstance(value, dict):
        return {filled(key, names): filled(item, names, now, (*at, key)) for key, item in value.items()}
    return value


def patched(base: Any, patch: Any) -> Any:
    """As kubectl patches: lists of named or typed items merge, others are replaced, null removes."""
    if isinstance(base, dict) and isinstance(patch, dict):
        changed = {key: it if key in _REPLACED else patched(base.get(key), it) for key, it in patch.items()}
        return {key: item for key, item in (base | changed).items() if item is not None}
    if isinstance(base, list) and isinstance(patch, list) and patch:
        for key in ("name", "type"):
            if all(isinstance(item, dict) and key in item for item in base + patch):
                changes = {item[key]: None if item.get("$patch") == "delete" else item for item in patch}
                return list(patched({item[key]: item for item in base}, changes).values())
    return patch
