"""The `logs` channel: Loki, and a tool for pods' logs. The Kubernetes API serves those too."""

from functools import partial

from sredrill.gateway import telemetry
from sredrill.gateway.channel import ChannelDefinition, Route
from sredrill.gateway.channels.logs import loki, tools

CHANNEL = ChannelDefinition(
    routes={"loki": Route(loki.read, partial(telemetry.request, channel="logs"))},
    tools=(tools.GetLogs,),
    recording=f"{__name__}.recording:Logs",
)
