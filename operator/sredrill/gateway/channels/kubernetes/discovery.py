"""Discovery and OpenAPI, with the allowed groups only."""

import re
from dataclasses import replace

from sredrill.api.base import Values
from sredrill.gateway import harness_words
from sredrill.gateway.channels.kubernetes.policy import GROUPS
from sredrill.gateway.exchange import BackendError, Call, Refusal, Reply, encode, text_reply
from sredrill.gateway.sessions import Session

PATH = re.compile(r"(/openapi/v3)?/(version|api(/v1)?|apis(/[^/]+){0,2})/?|/openapi/v[23]")
AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
_BUILT_IN = ("io.k8s.api.", "io.k8s.apimachinery.", "io.k8s.apiextensions-apiserver.", "io.k8s.metrics.")
NO_SUCH_PATH = text_reply("404 page not found\n", 404)


def _shown(path: str) -> bool:
    first, _, rest = path.removeprefix("/openapi/v3").strip("/").partition("/")
    return first in ("api", "version", "openapi") or (first == "apis" and rest.partition("/")[0] in GROUPS)


def _filtered(path: str, found: Values) -> Values:
    if path == "/apis" and "groups" in found:
        return found | {"groups": [group for group in found["groups"] if group["name"] in GROUPS]}
    if path == "/apis":
        return found | {"items": [group for group in found["items"] if group["metadata"]["name"] in GROUPS]}
    if path == "/api" and "versions" in found:
        return found | {"serverAddressByClientCIDRs": []}
    if path in ("/openapi/v2", "/openapi/v3"):
        found["paths"] = {name: item for name, item in found["paths"].items() if _shown(name)}
    if path == "/openapi/v2":
        kinds = found["definitions"].items()
        found["definitions"] = {name: kind for name, kind in kinds if name.startswith(_BUILT_IN)}
    return found


async def read(session: Session, call: Call) -> Reply:
    path, accept = call.path.rstrip("/"), call.headers.get("accept", "")
    if not _shown(path) and path != "/openapi/v3":
        return NO_SUCH_PATH
    if accept and "json" not in accept and "*/*" not in accept:
        raise Refusal(406, "only application/json is served")
    settings = session.settings
    if path in settings.cache:
        await session.meter.pace(len(settings.cache[path].body))
        return settings.cache[path]
    wanted = f"{AGGREGATED},application/json" if AGGREGATED in accept else "application/json"
    headers = {"authorization": f"Bearer {settings.kubernetes_token()}"}
    headers["accept"] = wanted if path in ("/api", "/apis") else "application/json"
    found = await session.fetch(settings.kubernetes_url, path, headers=headers)
    if found.status == 404:
        return NO_SUCH_PATH
    if found.status != 200:
        raise BackendError.answering("The API server", found, path)
    reply = Reply(encode(harness_words.scrub(_filtered(path, found.json()))), content_type=found.content_type)
    if path.startswith("/openapi"):
        # Megabytes of Kubernetes' own schemas, which are no evidence about an incident.
        reply = settings.cache[path] = replace(reply, record=f"OpenAPI document, {len(reply.body)} bytes")
    return reply
