"""Prometheus's read API. A sandbox's own needs only its settings hidden; a team's also its past."""

import re
from dataclasses import replace
from typing import Any

from sredrill.gateway.channels.metrics import window
from sredrill.gateway.exchange import Call, Refusal, Reply, json_reply
from sredrill.gateway.sessions import Session
from sredrill.gateway.telemetry import failure, fetch, pattern_of, without_series

_SELECTION = "match[] start end limit"
_PROMETHEUS = {
    "/api/v1/query": "query time limit lookback_delta",
    "/api/v1/query_range": "query start end step limit lookback_delta",
    "/api/v1/query_exemplars": "query start end",
    "/api/v1/series": _SELECTION,
    "/api/v1/labels": _SELECTION,
    "/api/v1/label/NAME/values": _SELECTION,
    "/api/v1/metadata": "metric limit limit_per_metric",
    "/api/v1/rules": "type rule_name[] rule_group[] match[] exclude_alerts",
    "/api/v1/alerts": "",
    "/api/v1/targets": "",
    "/api/v1/status/buildinfo": "",
    "/-/healthy": "",
    "/-/ready": "",
}
_POSTED = ("query", "query_range", "query_exemplars", "series", "labels")
_TARGET = ("labels", "scrapePool", "scrapeUrl", "health", "lastError", "lastScrape", "lastScrapeDuration")
# Functions that make labels, a bare string, and escapes that spell what the request does not show.
_MAKES_TEXT = re.compile(r"(?i)label_replace|label_join|count_values|absent|^[\s(]*[\"'`#]|\\[xu0-7]")


def wording(status: int, message: str) -> Reply:
    kind = "bad_data" if status == 400 else "unavailable"
    return json_reply({"status": "error", "errorType": kind, "error": message}, status)


async def read(session: Session, call: Call) -> Reply:
    endpoint = call.path.rpartition("/")[2]
    allowed = _PROMETHEUS.get(pattern_of(call.path))
    if allowed is None or not (call.method == "GET" or (call.method == "POST" and endpoint in _POSTED)):
        raise Refusal(403, "Only queries, series, labels, metadata, rules, alerts and targets can be read.")
    params = call.only(allowed)
    if shared := session.backends.shared:
        params = window.within(endpoint, params, session.backends.since, session.now())
    if endpoint == "query" and not dict(params).get("time"):
        params = [each for each in params if each[0] != "time"]
        params.append(("time", str(session.now().timestamp())))
    found = await fetch(
        session, session.backends.prometheus, call, params, shared.prometheus_headers if shared else {}
    )
    if not found.ok or call.path.startswith("/-/"):
        return failure(found, params)
    document = found.json()
    if shared:
        window.prometheus_document(endpoint, document, shared)
    if endpoint == "targets":  # Discovered labels repeat every annotation of the pod.
        active: list[Any] = [
            {key: target[key] for key in _TARGET if key in target} | {"discoveredLabels": {}}
            for target in document["data"]["activeTargets"]
        ]
        document["data"] = {"activeTargets": active, "droppedTargets": []}
    query = " ".join(value for key, value in params if key == "query")
    makes_text = bool(_MAKES_TEXT.search(query))
    shown = without_series(document, query if makes_text else "")
    return replace(json_reply(shown), echo=makes_text or "warnings" in shown or "infos" in shown)
