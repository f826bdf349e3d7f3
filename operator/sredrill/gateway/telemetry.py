"""Prometheus and Alertmanager. A sandbox's own need only their settings hidden; a team's also their past."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from sredrill.gateway import harness_words, window
from sredrill.gateway.exchange import DOWN, BackendError, Call, Params, Refusal, Reply, json_reply, text_reply
from sredrill.gateway.sessions import Session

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
_ALERTMANAGER = ("alerts", "alerts/groups", "silences", "receivers", "status")
_LABEL_VALUES = re.compile(r"/label/[^/]+/values$")
# Functions that make labels, a bare string, and escapes that spell what the request does not show.
_MAKES_TEXT = re.compile(r"(?i)label_replace|label_join|count_values|absent|^[\s(]*[\"'`#]|\\[xu0-7]")


def prometheus_wording(status: int, message: str) -> Reply:
    kind = "bad_data" if status == 400 else "unavailable"
    return json_reply({"status": "error", "errorType": kind, "error": message}, status)


def alertmanager_wording(status: int, message: str) -> Reply:
    return json_reply(message, status)


def pattern_of(path: str) -> str:
    return _LABEL_VALUES.sub("/label/NAME/values", path)


def without_series(found: Any, allowed: str) -> Any:
    """Drops whole series, since one that lost a label could pass for another. `allowed` is echoed text."""
    if isinstance(found.get("data"), dict) and isinstance(found["data"].get("result"), list):
        found["data"].pop("stats", None)
        if harness_words.find_in(found):
            kept = [each for each in found["data"]["result"] if not harness_words.foreign(str(each), allowed)]
            found["data"]["result"] = kept
        return found
    if isinstance(found.get("data"), list):
        return found | {"data": [each for each in found["data"] if not harness_words.find_in(each)]}
    return harness_words.scrub(found)


def failure(found: Reply, params: Params) -> Reply:
    if harness_words.foreign(found.text, str(params)):
        return text_reply("The request could not be served.\n", found.status)
    return Reply(found.body, found.status, found.content_type)


async def _fetch(session: Session, base: str, call: Call, params: Params, headers: dict[str, str]) -> Reply:
    if call.method == "POST":
        form = headers | {"content-type": "application/x-www-form-urlencoded"}
        found = await session.fetch(
            base, call.path, method="POST", headers=form, body=urlencode(params).encode()
        )
    else:
        found = await session.fetch(base, call.path, params, headers=headers)
    if found.status == 401:
        raise BackendError(f"{base} refused our credential", DOWN)
    return found


async def read_metrics(session: Session, call: Call) -> Reply:
    endpoint = call.path.rpartition("/")[2]
    allowed = _PROMETHEUS.get(pattern_of(call.path))
    if allowed is None or not (call.method == "GET" or (call.method == "POST" and endpoint in _POSTED)):
        raise Refusal(403, "Only queries, series, labels, metadata, rules, alerts and targets can be read.")
    params = call.only(allowed)
    if shared := session.backends.shared:
        params = window.within(endpoint, params, session.backends.since, session.now())
    if endpoint == "query" and not dict(params).get("time"):
        params = [
            *(each for each in params if each[0] != "time"),
            ("time", str(session.now().timestamp())),
        ]
    found = await _fetch(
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


async def read_alerts(session: Session, call: Call) -> Reply:
    if call.method != "GET" or call.path not in [f"/api/v2/{name}" for name in _ALERTMANAGER]:
        raise Refusal(403, f"Alertmanager is read-only here: GET /api/v2/ and {', '.join(_ALERTMANAGER)}.")
    params = call.only("active silenced inhibited unprocessed muted filter receiver")
    shared = session.backends.shared
    found = await _fetch(
        session, session.backends.alertmanager, call, params, shared.alertmanager_headers if shared else {}
    )
    if not found.ok:
        return failure(found, params)
    document = found.json()
    if call.path.endswith("status"):
        document["config"] = {"original": ""}
    elif shared:
        document = window.alertmanager_document(call.path.rpartition("/")[2], document, shared)
    return json_reply(harness_words.scrub(document))
