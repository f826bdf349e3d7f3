"""Shows a team's long-lived Prometheus as if it had started with the incident."""

import re
from datetime import datetime

from sredrill.api.base import Values
from sredrill.api.running import SharedTelemetry
from sredrill.gateway.channels.alerts import own_alerts
from sredrill.gateway.clock import seconds, unix_time
from sredrill.gateway.exchange import Params, Refusal

_SPAN = r"(?:[0-9]{1,12}(?:ms|[smhdwy]))+|[0-9]{1,12}(?:\.[0-9]{1,9})?"
# Not promql-parser: it gives no positions, and prints a query back without its escapes or milliseconds.
# Strings, comments and names come first, so that nothing inside them is taken for a time.
_TOKEN = re.compile(
    r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|\#[^\r\n]*)"""
    rf"|\[\s*(?P<range>{_SPAN})\s*(?P<step>:\s*(?:(?:{_SPAN})\s*)?)?\]"
    rf"|offset\s+(?P<offset>{_SPAN})(?![\w.])"
    r"|offset(?=\s*(?:=|!=|!~|,|\)))|@\s*(?:start|end)\s*\(\s*\)"
    r"""|(?P<unknown>[\[@"'`]|offset(?![\w:]))"""
    r"|[a-z_:][\w:]*",
    re.IGNORECASE | re.ASCII | re.DOTALL,
)


def confined(query: str, limit: float) -> tuple[str, float]:
    """The query with its ranges cut to look no more than `limit` seconds back, and how far it then looks."""
    tokens = []
    for token in _TOKEN.finditer(query):
        if token["unknown"]:
            raise Refusal(
                400, "Close every quote, write ranges as [5m] and offsets as `offset 1m`, and omit @."
            )
        tokens.append(token)
    offsets = [seconds(token["offset"]) for token in tokens if token["offset"]]
    subqueries = [seconds(token["range"]) for token in tokens if token["step"]]
    plain = max(
        (seconds(token["range"]) for token in tokens if token["range"] and not token["step"]), default=0
    )
    # Subqueries nest, so with them everything may add up.
    shift = sum(offsets) if subqueries else max(offsets, default=0)
    nested = [*subqueries, *([plain] if plain else [])]
    if shift + sum(nested) <= limit:
        return query, shift + sum(nested)
    longest = int(1000 * (limit - shift) / len(nested)) / 1000 if nested else 0
    if longest <= 0:
        raise Refusal(400, f"That is before the metrics begin. Look no more than {limit:.0f}s back.")

    def cut(token: re.Match[str]) -> str:
        too_long = token["range"] and seconds(token["range"]) > longest
        return f"[{round(longest * 1000)}ms{token['step'] or ''}]" if too_long else token[0]

    return _TOKEN.sub(cut, query), shift + sum(min(span, longest) for span in nested)


def within(endpoint: str, params: Params, since: datetime, now: datetime) -> Params:
    """A Prometheus request, moved into the incident's time."""
    given = dict(reversed(params))  # Prometheus takes the first of each
    first, last = since.timestamp(), now.timestamp()

    def time(name: str, default: float) -> float:
        return min(last, max(first, unix_time(given[name]) if given.get(name) else default))

    moved: dict[str, str | float]
    if endpoint == "query":
        at = time("time", last)
        moved = {"query": confined(given.get("query", ""), at - first)[0], "time": at}
    elif endpoint == "query_range":
        end = time("end", last)
        # Half the time for looking back, so that the other half has points.
        query, reach = confined(given.get("query", ""), (end - first) / 2)
        moved = {"query": query, "start": max(time("start", first), first + reach), "end": end}
    elif endpoint in ("series", "labels", "values", "query_exemplars"):
        moved = {"start": time("start", first), "end": time("end", last)}
    else:
        return params
    kept = [(key, value) for key, value in params if key not in (*moved, "lookback_delta")]
    return kept + [(key, value if isinstance(value, str) else f"{value:.3f}") for key, value in moved.items()]


def prometheus_document(endpoint: str, document: Values, shared: SharedTelemetry) -> None:
    """Takes other alerts out of Prometheus's own lists of them."""
    if endpoint == "alerts":
        document["data"]["alerts"] = own_alerts(document["data"]["alerts"], shared, "activeAt")
    for group in document["data"]["groups"] if endpoint == "rules" else ():
        for rule in (rule for rule in group["rules"] if rule.get("alerts")):
            rule["alerts"] = own_alerts(rule["alerts"], shared, "activeAt")
            rule["state"] = min((alert["state"] for alert in rule["alerts"]), default="inactive")
