"""The `cache` channel: diagnostics on the sandbox's Valkey or Redis."""

from sredrill.gateway.channel import ChannelDefinition, Route
from sredrill.gateway.channels.cache import routes

CHANNEL = ChannelDefinition(
    routes={"cache": Route(routes.read, routes.request)},
    tools=(routes.QueryCache,),
    recording=f"{__name__}.recording:Cache",
    has_backend=lambda backends: backends.cache is not None,
)
