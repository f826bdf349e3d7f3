"""Keeps what the filter hides in an object that is written back, and out of the errors about it."""

import re
from typing import Any

from sredrill.gateway import harness_words
from sredrill.gateway.changes import by_name

_QUOTED_OBJECT = re.compile(r"\{.*\}|map\[.*\]", re.DOTALL)
_GIVEAWAYS = ("helm.sh", "managedFields", "system:serviceaccount")
_ABSENT: Any = object()


def restored(real: Any, shown: Any, given: Any) -> Any:
    """`given`, which was made from `shown`, with all that `real` has beyond `shown`."""
    if given in (shown, real):
        return real
    if real == shown:
        return given
    if isinstance(real, dict) and (isinstance(given, dict) or given in (_ABSENT, None)):
        return _restored_map(real, *(side if isinstance(side, dict) else {} for side in (shown, given)))
    if isinstance(real, list) and (isinstance(given, list) or given in (_ABSENT, None)):
        return _restored_list(real, *(side if isinstance(side, list) else [] for side in (shown, given)))
    if shown is _ABSENT:
        return real
    if isinstance(real, str) and isinstance(given, str) and "\n" in real:  # It lost lines.
        return "\n".join(_restored_list(real.split("\n"), shown.split("\n"), given.split("\n")))
    return given


def _restored_map(real: dict[str, Any], shown: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    result = dict(given)
    for key, value in real.items():
        kept = restored(value, shown.get(key, _ABSENT), given.get(key, _ABSENT))
        if kept is not _ABSENT:
            result[key] = kept
    return result


def _restored_list(real: list[Any], shown: list[Any], given: list[Any]) -> list[Any]:
    old, seen, new = by_name(real), by_name(shown), by_name(given)
    if old is not None and seen is not None and new is not None:
        result = [
            restored(old[name], seen.get(name, _ABSENT), item) if name in old else item
            for name, item in new.items()
        ]
        lost = [(at, item) for at, (name, item) in enumerate(old.items()) if name not in seen | new]
    else:
        # Without names, a member is known only by how it looked.
        filtered = [
            (at, item, harness_words.scrub([item]))
            for at, item in enumerate(real)
            if harness_words.find_in(item)
        ]
        result = [next((item for _, item, look in filtered if look == [each]), each) for each in given]
        lost = [(at, item) for at, item, look in filtered if not look and item not in result]
    for at, item in lost:
        result.insert(at, item)
    return result


def told(message: str) -> str:
    """The API server quotes the unfiltered object, Secrets too, and compares pods on further lines."""
    message = _QUOTED_OBJECT.sub("...", message)
    if "\n" in message and not message.startswith("Apply failed"):
        message = message.partition("\n")[0]
    if harness_words.find(message) or any(word in message for word in _GIVEAWAYS):
        return "the request could not be served"
    return message
