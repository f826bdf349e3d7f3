"""The `changes` channel: who changed which Kubernetes object, when, and what it was before."""

from sredrill.gateway.channel import ChannelDefinition, Route, plain_request
from sredrill.gateway.channels.changes import routes, tools

CHANNEL = ChannelDefinition(
    routes={"changes": Route(routes.read, lambda _, call: plain_request("changes", call))},
    tools=(tools.ListChanges, tools.ShowChange),
    recording=f"{__name__}.recording:Archive",
    has_backend=lambda backends: backends.changes is not None,
)
