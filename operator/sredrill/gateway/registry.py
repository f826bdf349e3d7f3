"""The list of channels. Agents are offered tools in this order."""

from pkgutil import resolve_name

from sredrill.gateway.channels import (
    alerts,
    aws,
    cache,
    changes,
    documents,
    kubernetes,
    logs,
    metrics,
    records,
    source,
    sql,
    traces,
)
from sredrill.gateway.recording import Recording

CHANNELS = (
    alerts.CHANNEL,
    metrics.CHANNEL,
    kubernetes.CHANNEL,
    logs.CHANNEL,
    changes.CHANNEL,
    traces.CHANNEL,
    source.CHANNEL,
    aws.CHANNEL,
    sql.CHANNEL,
    cache.CHANNEL,
    records.CHANNEL,
    documents.CHANNEL,
)
ROUTES = {prefix: route for channel in CHANNELS for prefix, route in channel.routes.items()}


def recordings() -> list[type[Recording]]:
    return [resolve_name(channel.recording) for channel in CHANNELS if channel.recording]
