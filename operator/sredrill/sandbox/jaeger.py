"""How an application reaches the Jaeger that `charts/telemetry` gives a scenario with `traces`."""

from functools import reduce

import httpx

from sredrill.api.base import Values
from sredrill.errors import UserError
from sredrill.infra.kube import Kube, Object
from sredrill.infra.waiting import until
from sredrill.sandbox import namespaces, peers
from sredrill.scenarios.variation import Variation

NAME = "jaeger"
_SPANS_PORT = 9411


def query_url(variation: Variation) -> str | None:
    home = namespaces.support_namespace_of(variation.namespace)
    return f"http://{NAME}.{home}.svc:16686" if variation.scenario.spec.traces else None


async def answering(http: httpx.AsyncClient, variation: Variation) -> None:
    """So that no agent is paged into an incident whose traces were never kept."""

    async def answers() -> bool:
        return (await http.get(f"{query_url(variation)}/api/services")).is_success

    if variation.scenario.spec.traces:
        await until("Jaeger to answer", answers, seconds=180)


def egress(support_namespace: str) -> Object:
    """Lets an isolated application send spans, and not read them."""
    pods = peers.pods(support_namespace, {"app.kubernetes.io/name": NAME})
    return {"to": [pods], "ports": [{"port": _SPANS_PORT}]}


async def application_values(kube: Kube, variation: Variation) -> Values:
    """Waits for Jaeger's Service. Agents can read the address, so it is an IP, which names no namespace."""
    if not variation.scenario.spec.traces:
        return {}
    if not (declared := variation.spec.channels.traces):
        raise UserError("The scenario has `traces: true`, but its Application has no `channels.traces`.")

    async def address() -> str | None:
        found = await kube.get("Service", NAME, namespaces.support_namespace_of(variation.namespace))
        return str(found["spec"]["clusterIP"]) if found else None

    ip = await until("Jaeger's address", address, seconds=120, every=0.3)
    host = f"[{ip}]" if ":" in ip else ip
    *outer, last = declared.endpoint_value.split(".")
    innermost: Values = {last: f"http://{host}:{_SPANS_PORT}/api/v2/spans"}
    return reduce(lambda inner, key: {key: inner}, reversed(outer), innermost)
