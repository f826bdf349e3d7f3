"""Shows a team's long-lived Prometheus, Alertmanager and logs as if they had started with the incident."""

import re
from datetime import UTC, datetime

from sredrill.api.base import Values
from sredrill.api.running import SharedTelemetry
from sredrill.gateway.exchange import Params, Refusal

# Grafana's own complaints about a rule, which say nothing of the application.
NOT_SYMPTOMS = ("DatasourceNoData", "DatasourceError")

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800, "y": 31536000}
_PART = re.compile(r"([0-9]{1,12})(ms|[smhdwy])")
_SPAN = r"(?:[0-9]{1,12}(?:ms|[smhdwy]))+|[0-9]{1,12}(?:\.[0-9]{1,9})?"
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


def seconds(span: str) -> float:
    parts = _PART.findall(span.lower())
    return sum(int(count) * _UNITS[unit] for count, unit in parts) if parts else float(span)


def confined(query: str, room: float) -> tuple[str, float]:
    """The query with its ranges cut to look no more than `room` seconds back, and how far it then looks."""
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
    if shift + sum(nested) <= room:
        return query, shift + sum(nested)
    longest = int(1000 * (room - shift) / len(nested)) / 1000 if nested else 0
    if longest <= 0:
        raise Refusal(400, f"That is before the metrics begin. Look no more than {room:.0f}s back.")

    def cut(token: re.Match[str]) -> str:
        too_long = token["range"] and seconds(token["range"]) > longest
        return f"[{round(longest * 1000)}ms{token['step'] or ''}]" if too_long else token[0]

    return _TOKEN.sub(cut, query), shift + sum(min(span, longest) for span in nested)


def _moment(text: str) -> float:
    try:
        if re.fullmatch(r"[0-9]{1,12}(\.[0-9]{0,20})?", text):
            return float(text)
        if (moment := datetime.fromisoformat(text)).tzinfo:
            return moment.timestamp()
    except (ValueError, OverflowError):
        pass
    raise Refusal(400, "Give times as RFC 3339 or Unix seconds.")


def within(endpoint: str, params: Params, since: datetime, now: datetime) -> Params:
    """A Prometheus request, moved into the incident's time."""
    given = dict(reversed(params))  # Prometheus takes the first of each
    first, last = since.timestamp(), now.timestamp()

    def time(name: str, default: float) -> float:
        return min(last, max(first, _moment(given[name]) if given.get(name) else default))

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


def log_within(params: Params, since: datetime, now: datetime) -> Params:
    """A request for a pod's log, moved into the incident's time."""
    given, starts = dict(reversed(params)), [since.timestamp()]
    if given.get("sinceTime"):
        starts.append(min(_moment(given["sinceTime"]), now.timestamp()))
    if re.fullmatch("[0-9]{1,18}", given.get("sinceSeconds", "")):
        starts.append(now.timestamp() - int(given["sinceSeconds"]))
    kept = [(key, value) for key, value in params if key not in ("sinceTime", "sinceSeconds")]
    return [*kept, ("sinceTime", f"{datetime.fromtimestamp(max(starts), UTC):%Y-%m-%dT%H:%M:%SZ}")]


def public(entries: dict[str, str] | None) -> dict[str, str]:
    """Without Grafana's bookkeeping, such as `__alert_rule_uid__`."""
    return {key: value for key, value in (entries or {}).items() if not key.startswith("__")}


def alerts(found: list[Values] | None, shared: SharedTelemetry, began: str = "startsAt") -> list[Values]:
    """Those that are the application's and the incident's."""
    return [
        alert | {field: public(alert.get(field)) for field in ("labels", "annotations")}
        for alert in found or []
        if shared.alert_labels.items() <= alert["labels"].items()
        and alert["labels"].get("alertname", NOT_SYMPTOMS[0]) not in NOT_SYMPTOMS
        and datetime.fromisoformat(alert[began]) >= shared.alerts_since
    ]


def alertmanager_document(
    endpoint: str, document: list[Values] | None, shared: SharedTelemetry
) -> list[Values]:
    if endpoint == "groups":
        groups = (group | {"alerts": alerts(group["alerts"], shared)} for group in document or [])
        return [group for group in groups if group["alerts"]]
    return alerts(document, shared) if endpoint == "alerts" else []  # silences and receivers are everybody's


def prometheus_document(endpoint: str, document: Values, shared: SharedTelemetry) -> None:
    """Takes other alerts out of Prometheus's own lists of them."""
    if endpoint == "alerts":
        document["data"]["alerts"] = alerts(document["data"]["alerts"], shared, "activeAt")
    for group in document["data"]["groups"] if endpoint == "rules" else ():
        for rule in (rule for rule in group["rules"] if rule.get("alerts")):
            rule["alerts"] = alerts(rule["alerts"], shared, "activeAt")
            rule["state"] = min((alert["state"] for alert in rule["alerts"]), default="inactive")
