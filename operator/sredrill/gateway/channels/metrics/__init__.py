"""The `metrics` channel: Prometheus."""

from functools import partial

from sredrill.gateway import telemetry
from sredrill.gateway.channel import ChannelDefinition, Route
from sredrill.gateway.channels.metrics import routes, tools

CHANNEL = ChannelDefinition(
    routes={
        "prometheus": Route(
            routes.read, partial(telemetry.request, channel="metrics", wording=routes.wording)
        )
    },
    tools=(tools.ListMetrics, tools.QueryMetrics, tools.QueryMetricsRange),
    recording=f"{__name__}.recording:Metrics",
)
