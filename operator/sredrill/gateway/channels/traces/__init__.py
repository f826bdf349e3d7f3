"""The `traces` channel: Jaeger."""

from functools import partial

from sredrill.gateway import telemetry
from sredrill.gateway.channel import ChannelDefinition, Route
from sredrill.gateway.channels.traces import routes, tools

CHANNEL = ChannelDefinition(
    routes={
        "jaeger": Route(routes.read, partial(telemetry.request, channel="traces", wording=routes.wording))
    },
    tools=(tools.FindTraces, tools.GetTrace),
    recording=f"{__name__}.recording:Traces",
    has_backend=lambda backends: backends.jaeger is not None,
)
