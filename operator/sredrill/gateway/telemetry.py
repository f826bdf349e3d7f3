"""What the routes to Prometheus, Alertmanager and Loki share."""

import json
import re
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

from sredrill.api.base import Channel
from sredrill.gateway import harness_words
from sredrill.gateway.channel import Request, Wording, plain_request, plainly
from sredrill.gateway.exchange import DOWN, BackendError, Call, Params, Refusal, Reply, text_reply
from sredrill.gateway.sessions import Session

_LABEL_VALUES = re.compile(r"/label/[^/]+/values$")
_PROBES = ("/status/buildinfo", "/-/healthy", "/-/ready", "/api/v2/status")
_START_UP_PATHS = ("/prometheus/api/v1/query", "/loki/api/v1/query_range")
_START_UP_QUERIES = ("up", '{job="test_endpoint"}')
"""HolmesGPT's checks that Prometheus and Loki answer."""


def request(session: Session, call: Call, channel: Channel, wording: Wording = plainly) -> Request:
    starting = call.method == "GET" and not session.requests and call.param("query") in _START_UP_QUERIES
    probe = call.path.endswith(_PROBES) or (starting and call.path.endswith(_START_UP_PATHS))
    return replace(plain_request(channel, call), wording=wording, probe=probe)


def series_text(labels: dict[str, str]) -> str:
    pairs = (
        f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in labels.items() if key != "__name__"
    )
    return f"{labels.get('__name__', '')}{{{', '.join(pairs)}}}"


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


async def fetch(
    session: Session, base: str | None, call: Call, params: Params, headers: dict[str, str]
) -> Reply:
    if not base:
        raise Refusal(404, "There is no such backend here.")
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
