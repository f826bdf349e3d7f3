"""The read API that Jaeger's own pages use."""

import re
from dataclasses import replace
from typing import Any

from sredrill.api.base import Values
from sredrill.gateway import clock, harness_words, telemetry
from sredrill.gateway.channels.traces.search import SECOND, Search, newest_first, number, service_of
from sredrill.gateway.exchange import NOT_FROZEN, BackendError, Call, Params, Refusal, Reply, json_reply
from sredrill.gateway.sessions import Session

NO_TRACE = "trace not found"
_MAX_IDS = 20
_STEP = 120 * SECOND
_STEPS = 30
_DAY_MILLISECONDS = 86_400_000
_SERVED = "services, services/NAME/operations, operations, traces, traces/ID and dependencies"


class _Unanswered(Exception):
    def __init__(self, reply: Reply) -> None:
        self.reply = reply


def envelope(data: list[Any] | None, errors: list[Values] | None = None) -> Values:
    return {"data": data, "total": len(data or []), "limit": 0, "offset": 0, "errors": errors}


def wording(status: int, message: str) -> Reply:
    return json_reply(envelope(None, [{"code": status, "msg": message}]), status)


async def read(session: Session, call: Call) -> Reply:
    try:
        return json_reply(await _document(session, call))
    except _Unanswered as error:
        return error.reply


async def _document(session: Session, call: Call) -> Values:
    match call.method, call.path.split("/")[1:]:
        case "GET", ["api", "services"]:
            names = await _get(session, "services")
            return envelope(sorted(name for name in names if not harness_words.find(name)))
        case "GET", ["api", "services", service, "operations"]:
            return envelope(sorted({each["name"] for each in await _operations(session, service)}))
        case "GET", ["api", "operations"]:
            found = await _operations(session, call.param("service"))
            return envelope([each for each in found if call.param("spanKind") in ("", each["spanKind"])])
        case "GET", ["api", "traces"] if call.param("traceID"):
            return await _several(session, [text for _, text in call.only("traceID")])
        case "GET", ["api", "traces"]:
            return envelope(await _search(session, search_of(session, call.params)))
        case "GET", ["api", "traces", id]:
            if trace := await _trace(session, id):
                return envelope([trace])
            raise _Unanswered(wording(404, NO_TRACE))
        case "GET", ["api", "dependencies"]:
            return envelope(await _dependencies(session, dict(reversed(call.params))))
    raise Refusal(403, f"Jaeger is read-only here: GET /api/ and {_SERVED}.")


def search_of(session: Session, params: Params) -> Search:
    now = round(session.now().timestamp() * SECOND)
    search = Search.parse(params, now)
    times = {"start": search.start, "end": search.end}
    placed = clock.placed(session, [(name, f"{time / SECOND:.6f}") for name, time in times.items()])
    start, end = (round(float(text) * SECOND) for _, text in placed)
    return replace(search, start=start, end=min(end, now))


def shown(trace: Values) -> Values | None:
    """Without whatever holds a word of the harness. None if no span is left."""
    if not harness_words.find_in(trace):
        return trace

    def clean(items: list[Any] | None) -> list[Any]:
        return [item for item in items or [] if not harness_words.find_in(item)]

    spans = [
        span | {part: clean(span[part]) for part in ("tags", "logs", "warnings")}
        for span in trace["spans"]
        if not harness_words.find_in([span["operationName"], service_of(trace, span)])
    ]
    used = {span["processID"]: trace["processes"][span["processID"]] for span in spans}
    processes = {id: process | {"tags": clean(process["tags"])} for id, process in used.items()}
    return trace | {"spans": spans, "processes": processes, "warnings": None} if spans else None


async def _get(session: Session, path: str, params: Params | None = None) -> list[Any]:
    found = await telemetry.fetch(session, session.backends.jaeger, Call(f"/api/{path}"), params or [], {})
    if found.status == NOT_FROZEN:
        raise _Unanswered(wording(NOT_FROZEN, "Traces from so long ago are not available."))
    if found.status == 404 and path.startswith("traces/"):
        return []
    if not found.ok:
        raise BackendError.answering("Jaeger", found, path)
    return found.json()["data"] or []


async def _operations(session: Session, service: str) -> list[Values]:
    if not service:
        raise Refusal(400, "Give a service.")
    found = await _get(session, "operations", [("service", service)])
    kept = (each for each in found if not harness_words.find_in([service, each]))
    return sorted(kept, key=lambda each: (each["name"], each["spanKind"]))


async def _trace(session: Session, id: str) -> Values | None:
    if not re.fullmatch(r"[0-9a-fA-F]{1,32}", id):
        raise Refusal(400, "A trace's id is up to 32 hexadecimal digits.")
    found = await _get(session, f"traces/{id}")
    return shown(found[0]) if found else None


async def _several(session: Session, ids: list[str]) -> Values:
    if len(ids) > _MAX_IDS:
        raise Refusal(400, f"Ask for at most {_MAX_IDS} traces by id.")
    found = {id: await _trace(session, id) for id in ids}
    missing = [{"msg": NO_TRACE, "traceID": id} for id, trace in found.items() if not trace]
    return envelope([trace for trace in found.values() if trace], missing or None)


async def _search(session: Session, search: Search) -> list[Values]:
    """Goes back two minutes at a time.

    Jaeger copies every match before it applies the limit, so wide searches could use up its memory.
    """
    began = round(session.backends.since.timestamp() * SECOND)
    found: dict[str, Values] = {}
    end, steps = search.end, 0
    while end >= search.start and len(found) < search.limit:
        steps += 1
        is_last = end - _STEP < began or steps == _STEPS
        start = search.start if is_last else max(search.start, end - _STEP)
        for trace in await _get(session, "traces", replace(search, start=start, end=end).params()):
            # A match on something hidden would confirm a guess.
            if (kept := shown(trace)) and search.spans_in(kept):
                found[kept["traceID"]] = kept
        end = start - 1
    return newest_first(list(found.values()))[: search.limit]


async def _dependencies(session: Session, given: dict[str, str]) -> list[Values]:
    now = round(session.now().timestamp() * 1000)
    ((_, placed),) = clock.placed(session, [("end", f"{number(given, 'endTs', now) / 1000:.3f}")])
    end = min(round(float(placed) * 1000), now)
    lookback = min(number(given, "lookback", _DAY_MILLISECONDS), end)
    found = await _get(session, "dependencies", [("endTs", str(end)), ("lookback", str(lookback))])
    kept = (each for each in found if not harness_words.find_in(each))
    return sorted(kept, key=lambda each: (each["parent"], each["child"]))
