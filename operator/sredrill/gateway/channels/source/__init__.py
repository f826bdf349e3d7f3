"""The `source` channel: the application's repository and its pull requests."""

from sredrill.gateway.channel import ChannelDefinition, Route
from sredrill.gateway.channels.source import routes, tools

CHANNEL = ChannelDefinition(
    routes={
        "source.git": Route(routes.read_git, routes.request),
        "source": Route(routes.read, routes.request),
    },
    tools=(
        *(tools.ListCommits, tools.ShowCommit, tools.ListPullRequests, tools.ShowPullRequest),
        *(tools.ListFiles, tools.ReadFile, tools.SearchSource, tools.OpenPullRequest),
    ),
    recording=f"{__name__}.recording:History",
    has_backend=lambda backends: backends.repository is not None,
)
