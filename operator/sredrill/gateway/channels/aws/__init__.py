"""The `aws` channel: the application's queues, secrets and buckets, and their recent changes."""

from sredrill.gateway.channel import ChannelDefinition, Route
from sredrill.gateway.channels.aws import routes, tools
from sredrill.gateway.recording import Recording


def _recording() -> type[Recording]:
    from sredrill.gateway.channels.aws.recording import Cloud

    return Cloud


CHANNEL = ChannelDefinition(
    routes={"aws": Route(routes.read, routes.request)},
    tools=(tools.AwsChange, tools.AwsCall, tools.AwsRecentChanges),
    recording=_recording,
    has_backend=lambda backends: backends.aws is not None,
)
