"""Alertmanager's reads, from the alerts as they stood. A real one would let them expire."""

import json
import re
from collections.abc import Callable

import httpx

from sredrill.api.base import Values
from sredrill.environments.frozen.model import Alerts

_MATCHER = re.compile(r'\s*\{?\s*(\w+)\s*(=~|!~|!=|=)\s*(?:("(?:[^"\\]|\\.)*")|([^"]*?))\s*\}?\s*')
# Python's engine backtracks where Go's does not, and one pattern could stall every trial.
_REPEATS = re.compile(r"[*+?{]")
_REPEATED_GROUP = re.compile(r"\)[*+{]")
_MAX_REPEATS = 4


def _pattern(text: str) -> re.Pattern[str]:
    costly = len(text) > 1000 or _REPEATED_GROUP.search(text) or text.count("(") > _MAX_REPEATS
    if costly or any(len(_REPEATS.findall(part)) > _MAX_REPEATS for part in _alternatives(text)):
        raise ValueError(f"the pattern {text[:100]!r} is too complex")
    return re.compile(text)


def _alternatives(text: str) -> list[str]:
    return [text] if "(" in text else text.split("|")


def _matcher(text: str) -> Callable[[Values], bool]:
    found = _MATCHER.fullmatch(text) if len(text) < 1100 else None
    if not found:
        raise ValueError(f"bad matcher format: {text}")
    name, operator, quoted, bare = found.groups()
    value = (
        json.loads(re.sub(r'\\(["\\n])|\\', lambda m: m[0] if m[1] else "\\\\", quoted)) if quoted else bare
    )
    pattern = _pattern(value) if "~" in operator else re.compile(re.escape(value))
    return lambda labels: bool(pattern.fullmatch(labels.get(name, ""))) != operator.startswith("!")


def _chosen(alerts: list[Values], params: httpx.QueryParams) -> list[Values]:
    matchers = [_matcher(text) for text in params.get_list("filter")]
    receiver = _pattern(params.get("receiver") or ".*")

    def is_shown(alert: Values) -> bool:
        status = alert["status"]
        states = {
            "active": status["state"] == "active",
            "unprocessed": status["state"] == "unprocessed",
            "silenced": status.get("silencedBy"),
            "inhibited": status.get("inhibitedBy"),
        }
        return (
            not any(held and params.get(name, "").lower() in ("false", "0") for name, held in states.items())
            and all(matches(alert["labels"]) for matches in matchers)
            and any(receiver.fullmatch(each["name"]) for each in alert["receivers"])
        )

    return list(filter(is_shown, alerts))


def answer(saved: Alerts, request: httpx.Request) -> httpx.Response:
    endpoint, params = request.url.path.rpartition("/")[2], request.url.params
    try:
        if endpoint == "alerts":
            return httpx.Response(200, json=_chosen(saved.alerts, params))
        if endpoint == "groups":
            groups = [group | {"alerts": _chosen(group["alerts"], params)} for group in saved.groups]
            return httpx.Response(200, json=[group for group in groups if group["alerts"]])
    except (ValueError, re.error) as error:
        return httpx.Response(400, json=str(error))
    others = {"silences": saved.silences, "receivers": saved.receivers, "status": saved.status}
    return httpx.Response(200, json=others[endpoint])
