"""The `alerts` channel: Alertmanager."""

import json
import re
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Self

import httpx

from sredrill.api.base import Values
from sredrill.api.running import SharedTelemetry
from sredrill.gateway import harness_words, matchers, telemetry
from sredrill.gateway.channel import ChannelDefinition, Route
from sredrill.gateway.exchange import Call, Refusal, Reply, json_reply
from sredrill.gateway.recording import Capture, Recording, Replay
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Tool

# Grafana's own complaints about a rule, which say nothing of the application.
NOT_SYMPTOMS = ("DatasourceNoData", "DatasourceError")
_ENDPOINTS = ("alerts", "alerts/groups", "silences", "receivers", "status")
_MATCHER = re.compile(r'\s*\{?\s*(\w+)\s*(=~|!~|!=|=)\s*(?:("(?:[^"\\]|\\.)*")|([^"]*?))\s*\}?\s*')


def _wording(status: int, message: str) -> Reply:
    return json_reply(message, status)


async def read(session: Session, call: Call) -> Reply:
    if call.method != "GET" or call.path not in [f"/api/v2/{name}" for name in _ENDPOINTS]:
        raise Refusal(403, f"Alertmanager is read-only here: GET /api/v2/ and {', '.join(_ENDPOINTS)}.")
    params = call.only("active silenced inhibited unprocessed muted filter receiver")
    shared = session.backends.shared
    found = await telemetry.fetch(
        session, session.backends.alertmanager, call, params, shared.alertmanager_headers if shared else {}
    )
    if not found.ok:
        return telemetry.failure(found, params)
    document = found.json()
    if call.path.endswith("status"):
        document["config"] = {"original": ""}
    elif shared:
        document = _own_part(call.path.rpartition("/")[2], document, shared)
    return json_reply(harness_words.scrub(document))


def public(entries: dict[str, str] | None) -> dict[str, str]:
    """Without Grafana's bookkeeping, such as `__alert_rule_uid__`."""
    return {key: value for key, value in (entries or {}).items() if not key.startswith("__")}


def own_alerts(found: list[Values] | None, shared: SharedTelemetry, began: str = "startsAt") -> list[Values]:
    """Those that are the application's and the incident's."""
    return [
        alert | {field: public(alert.get(field)) for field in ("labels", "annotations")}
        for alert in found or []
        if shared.alert_labels.items() <= alert["labels"].items()
        and alert["labels"].get("alertname", NOT_SYMPTOMS[0]) not in NOT_SYMPTOMS
        and datetime.fromisoformat(alert[began]) >= shared.alerts_since
    ]


def _own_part(endpoint: str, document: list[Values] | None, shared: SharedTelemetry) -> list[Values]:
    if endpoint == "groups":
        groups = (group | {"alerts": own_alerts(group["alerts"], shared)} for group in document or [])
        return [group for group in groups if group["alerts"]]
    # Silences and receivers are everybody's.
    return own_alerts(document, shared) if endpoint == "alerts" else []


class ListAlerts(Tool):
    """The alerts that are firing now."""

    channels = ("alerts",)

    async def run(self, session: Session) -> str:
        lines = []
        for alert in self.took(await read(session, Call("/api/v2/alerts"))).json():
            labels = alert["labels"]
            lines.append(
                f"{labels.pop('alertname', '')}{telemetry.series_text(labels)} since {alert['startsAt']}"
            )
            lines += [f"  {key}: {text}" for key, text in alert["annotations"].items()]
        return "\n".join(lines) or "No alerts are firing."


class Alerts(Recording):
    """The alerts as they stood. A real Alertmanager would let them expire."""

    name = "alertmanager"
    required = True

    alerts: list[Values]
    groups: list[Values]
    silences: list[Values]
    receivers: list[Values]
    status: Values

    @classmethod
    async def capture(cls, capture: Capture) -> Self:
        found = {}
        for path in _ENDPOINTS:
            reply = await read(capture.session, Call(f"/api/v2/{path}"))
            found[path.rpartition("/")[2]] = reply.required("Alertmanager", path)
        return capture.hider.model(cls(**found))

    async def replay(self, replay: Replay) -> Values:
        return {"alertmanager": replay.serve(self.answer)}

    def answer(self, request: httpx.Request) -> httpx.Response:
        endpoint, params = request.url.path.rpartition("/")[2], request.url.params
        try:
            if endpoint == "alerts":
                return httpx.Response(200, json=_chosen(self.alerts, params))
            if endpoint == "groups":
                groups = [group | {"alerts": _chosen(group["alerts"], params)} for group in self.groups]
                return httpx.Response(200, json=[group for group in groups if group["alerts"]])
        except ValueError as error:
            return httpx.Response(400, json=str(error))
        others = {"silences": self.silences, "receivers": self.receivers, "status": self.status}
        return httpx.Response(200, json=others[endpoint])


def _matcher(text: str) -> Callable[[Values], bool]:
    found = _MATCHER.fullmatch(text) if len(text) < 1100 else None
    if not found:
        raise ValueError(f"bad matcher format: {text}")
    name, operator, quoted, bare = found.groups()
    value = (
        json.loads(re.sub(r'\\(["\\n])|\\', lambda m: m[0] if m[1] else "\\\\", quoted)) if quoted else bare
    )
    return matchers.matcher(name, operator, value)


def _chosen(alerts: list[Values], params: httpx.QueryParams) -> list[Values]:
    filters = [_matcher(text) for text in params.get_list("filter")]
    receiver = matchers.compiled(params.get("receiver") or ".*")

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
            and all(matches(alert["labels"]) for matches in filters)
            and any(receiver.fullmatch(each["name"]) for each in alert["receivers"])
        )

    return list(filter(is_shown, alerts))


CHANNEL = ChannelDefinition(
    routes={"alertmanager": Route(read, partial(telemetry.request, channel="alerts", wording=_wording))},
    tools=(ListAlerts,),
    recording=f"{__name__}:Alerts",
)
