"""The `aws` channel: the application's queues, secrets and buckets, and their recent changes."""

from sredrill.gateway.channel import ChannelDefinition, Route
from sredrill.gateway.channels.aws import routes, tools

CHANNEL = ChannelDefinition(
    routes={"aws": Route(routes.read, routes.request)},
    tools=(tools.AwsChange, tools.AwsCall, tools.AwsRecentChanges),
    recording=f"{__name__}.recording:Cloud",
    has_backend=lambda backends: backends.aws is not None,
)
