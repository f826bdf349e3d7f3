"""The `logs` channel: Loki, pods that are gone, and a tool. The Kubernetes API serves other pods' logs."""

from functools import partial

from sredrill.gateway import telemetry
from sredrill.gateway.channel import ChannelDefinition, Route, plain_request
from sredrill.gateway.channels.logs import gone, loki, tools

CHANNEL = ChannelDefinition(
    routes={
        "loki": Route(loki.read, partial(telemetry.request, channel="logs")),
        "logs": Route(gone.read, lambda _, call: plain_request("logs", call)),
    },
    tools=(tools.GetLogs,),
    recording=f"{__name__}.recording:Logs",
)
