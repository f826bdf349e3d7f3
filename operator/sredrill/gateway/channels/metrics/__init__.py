"""The `metrics` channel: Prometheus."""

from functools import partial

from sredrill.gateway import telemetry
from sredrill.gateway.channel import ChannelDefinition, Route
from sredrill.gateway.channels.metrics import routes, tools
from sredrill.gateway.recording import Recording


def _recording() -> type[Recording]:
    from sredrill.gateway.channels.metrics.recording import Metrics

    return Metrics


CHANNEL = ChannelDefinition(
    routes={
        "prometheus": Route(
            routes.read, partial(telemetry.request, channel="metrics", wording=routes.wording)
        )
    },
    tools=(tools.ListMetrics, tools.QueryMetrics, tools.QueryMetricsRange),
    recording=_recording,
)
