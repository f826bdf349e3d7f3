"""The `records` channel: what an outside party, such as a card network, has on file."""

from sredrill.gateway.channel import ChannelDefinition, Route, plain_request
from sredrill.gateway.channels.records import routes

CHANNEL = ChannelDefinition(
    routes={"records": Route(routes.read, lambda _, call: plain_request("records", call))},
    tools=(routes.GetRecords,),
    recording=f"{__name__}.recording:Records",
    has_backend=lambda backends: backends.records is not None,
)
