"""Times and durations in requests.

A frozen incident's time stands still, but an agent may work out times from its machine's clock. Nothing was
recorded after the freeze, so a later time is taken to be of that clock, and is moved back.
"""

import re
from datetime import UTC, datetime

from sredrill.gateway.exchange import Params, Refusal
from sredrill.gateway.sessions import Session

_STARTS = ("start", "sinceTime", "StartTime")
_ENDS = ("time", "end", "EndTime")
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800, "y": 31536000}
_PART = re.compile(r"([0-9]{1,12})(ms|[smhdwy])")


def seconds(span: str) -> float:
    parts = _PART.findall(span.lower())
    return sum(int(count) * _UNITS[unit] for count, unit in parts) if parts else float(span)


def unix_time(text: str) -> float:
    try:
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]{0,20})?", text):
            return float(text)
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.timestamp()
    except (ValueError, OverflowError):
        pass
    raise Refusal(400, "Give times as RFC 3339 or Unix seconds.")


def _seconds(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            return None
    return moment.timestamp() if moment.tzinfo else None


def with_times_placed(params: Params, frozen_at: float, now: float) -> Params:
    """Both are Unix times. What is no time stays, for the backend to refuse in its own words."""
    given = {name: _seconds(text) for name, text in reversed(params) if name in _STARTS + _ENDS}
    late = {name: time for name, time in given.items() if time and frozen_at < time < float("inf")}
    moved = {}
    for name, time in late.items():
        # A span that begins in the incident and ends a little after it was not of the machine's clock.
        own_clock = late.keys() & set(_STARTS) or time - frozen_at > now - time
        moved[name] = min(frozen_at, time - (now - frozen_at)) if own_clock else frozen_at

    def written(name: str) -> str:
        time = moved[name]
        return datetime.fromtimestamp(time, UTC).isoformat() if name == "sinceTime" else f"{time:.3f}"

    return [(name, written(name) if name in moved else text) for name, text in params]


def placed(session: Session, params: Params) -> Params:
    """In a live incident, they stay as they are."""
    cluster = session.backends.cluster
    if cluster is None:
        return params
    return with_times_placed(params, cluster.at.timestamp(), session.settings.now().timestamp())
