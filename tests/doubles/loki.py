"""Loki's read API with `auth_enabled`, as an httpx handler. It selects every stream."""

import re

import httpx

_PARAMETERS = {"query", "start", "end", "since", "limit", "direction", "step", "interval"}


def _nanoseconds(text):
    return int(text) * (10**9 if len(text) <= 10 else 1)


class Loki:
    def __init__(self, tenants):
        self.tenants = tenants
        """Lists of (nanoseconds, line), in the stream {app="web"}, or of (nanoseconds, line, labels)."""

    def __call__(self, request):
        path, params = request.url.path, request.url.params
        if path == "/loki/api/v1/status/buildinfo":
            return httpx.Response(200, json={"version": "3.7.6"})
        if "x-scope-orgid" not in request.headers:
            return httpx.Response(401, text="no org id")
        assert set(params) <= _PARAMETERS and len(params.multi_items()) == len(params)
        start, end = _nanoseconds(params["start"]), _nanoseconds(params["end"])
        if end < start:
            return httpx.Response(400, text="end timestamp must not be before or equal to start time")
        tenants = request.headers["x-scope-orgid"].split("|")
        entries = [each for name in tenants for each in self.tenants.get(name, []) if start <= each[0] < end]
        if match := re.fullmatch(r"/loki/api/v1/label/(\w+)/values", path):
            data = {"data": ["web"]} if match[1] == "app" and entries else {}
            return httpx.Response(200, json={"status": "success", **data})
        if path != "/loki/api/v1/query_range":
            return httpx.Response(404, text="404 page not found")
        if not re.match(r'\{\w+=~?"[^"]+"\}', params.get("query", "")):
            return httpx.Response(
                400, text="queries require at least one matcher that does not have an empty-compatible value"
            )
        limit = int(params.get("limit", 100))
        if limit > 5000:
            return httpx.Response(400, text="max entries limit per query exceeded")
        entries.sort(key=lambda each: each[0], reverse=params.get("direction", "backward") == "backward")
        apart = request.headers.get("x-loki-response-encoding-flags") == "categorize-labels"
        streams = {}
        for at, line, *own in entries[:limit]:
            level = {"detected_level": "error" if "error" in line else "unknown"}
            labels = (own[0] if own else {"app": "web"}) | ({} if apart or not own else level)
            stream = streams.setdefault(str(labels), {"stream": labels, "values": []})
            stream["values"].append([str(at), line, *[{"structuredMetadata": level}] * apart])
        result = list(streams.values())
        data = {"resultType": "streams", "result": result, "stats": {}}
        return httpx.Response(200, json={"status": "success", "data": data})
