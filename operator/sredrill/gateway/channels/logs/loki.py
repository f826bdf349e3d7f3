"""Loki: one tenant an incident, and no time outside it."""

import re
from dataclasses import replace
from datetime import datetime
from decimal import Decimal

from sredrill.gateway import clock, harness_words
from sredrill.gateway.exchange import Call, Params, Refusal, Reply, json_reply
from sredrill.gateway.sessions import Session
from sredrill.gateway.telemetry import failure, pattern_of, without_series

_ENDPOINTS = {
    "query": "query limit direction",
    "query_range": "query limit direction step interval",
    "labels": "query",
    "label/NAME/values": "query",
    "series": "match[]",
    "index/stats": "query",
    "index/volume": "query limit targetLabels aggregateBy",
    "patterns": "query step",
    "status/buildinfo": "",
}
SECOND = 10**9
_DURATION = re.compile(r"([0-9]{1,9}(ms|[smhdwy]))+")
# Every stage but a line filter can rename labels or rewrite lines.
_MAKES_TEXT = re.compile(r"\|(?![=~>])|label_replace|absent|\\[xu0-7]", re.IGNORECASE)


def nanoseconds(text: str) -> int:
    try:
        if re.fullmatch(r"\d{1,19}", text):
            return int(text) * (SECOND if len(text) <= 10 else 1)
        if re.fullmatch(r"\d{1,12}\.\d{0,20}", text):
            return int(Decimal(text) * SECOND)
        moment = datetime.fromisoformat(text)
        if moment.tzinfo:
            # Log lines are paged by their exact time, which is finer than a datetime.
            fraction = re.search(r"\.\d+", text)
            whole = int(moment.replace(microsecond=0).timestamp()) * SECOND
            return whole + (int(Decimal(fraction[0]) * SECOND) if fraction else 0)
    except (ValueError, OverflowError):
        pass
    raise Refusal(400, "Give times as RFC 3339, Unix seconds or Unix nanoseconds.")


def _clamped(session: Session, times: dict[str, str], *, instant: bool) -> Params:
    """The times asked for, moved into the sandbox's life."""
    first, last = nanoseconds(session.backends.since.isoformat()), nanoseconds(session.now().isoformat())
    given = {name: nanoseconds(text) for name, text in times.items() if text and name != "since"}
    late = [(name, f"{time / SECOND:.3f}") for name, time in given.items() if time > last + SECOND]
    given |= {name: nanoseconds(text) for name, text in clock.placed(session, late)}

    def within(name: str, default: int) -> int:
        return min(last, max(first, given.get(name, default)))

    if instant:
        return [("time", str(within("time", last)))]
    span = times.get("since") or "1h"
    if not _DURATION.fullmatch(span):
        raise Refusal(400, "Give `since` as a duration, such as 15m.")
    end = within("end", last)
    return [("start", str(within("start", end - int(clock.seconds(span) * SECOND)))), ("end", str(end))]


async def read(session: Session, call: Call) -> Reply:
    backends = session.backends
    if backends.loki is None:
        return Reply(b"There is no Loki here. Read logs from Kubernetes, or with get_logs.\n", 404)
    # Most clients add /loki/api/v1 to their base URL; a few add only /api/v1.
    path = call.path.removeprefix("/loki")
    endpoint = pattern_of(path).removeprefix("/api/v1/")
    if endpoint not in _ENDPOINTS or call.method not in ("GET", "POST"):
        raise Refusal(403, f"Only these can be read under /loki/api/v1/: {', '.join(_ENDPOINTS)}.")
    times = dict(call.only("start end since time"))
    params = call.only(_ENDPOINTS[endpoint])
    params += _clamped(session, times, instant=endpoint == "query")
    found = await session.fetch(
        backends.loki, f"/loki{path}", params, headers={"x-scope-orgid": backends.namespace}
    )
    if not found.ok:
        return failure(found, params)
    document = found.json()
    if isinstance(document.get("data"), dict) and document["data"].get("resultType") == "streams":
        for stream in document["data"]["result"]:
            stream["values"] = [entry for entry in stream["values"] if not harness_words.find_in(entry)]
        document["data"]["result"] = [stream for stream in document["data"]["result"] if stream["values"]]
    makes_text = any(_MAKES_TEXT.search(value) for key, value in params if key == "query")
    return replace(json_reply(without_series(document, "")), echo=makes_text)
