"""Tools for the record of changes."""

from pydantic import Field

from sredrill.gateway.channels.changes import routes
from sredrill.gateway.exchange import Call
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Tool


class ListChanges(Tool):
    """Recent changes to Kubernetes objects, newest first: id, time, who, the object and its changed fields.
    It covers workloads, ConfigMaps, Services, policies and quotas, but not Secrets or single pods."""

    channels = ("changes",)
    kind: str = ""
    """Such as deployment or configmap."""
    name: str = ""
    """An object's name, or its beginning."""
    since: str = ""
    """A duration such as 15m, or a time in RFC 3339."""
    limit: int = Field(default=routes.LISTED, ge=1, le=routes.MAX_LISTED)

    async def run(self, session: Session) -> str:
        params = [(name, str(value)) for name, value in self.model_dump().items()]
        return self.took(await routes.read(session, Call("/", params))).text


class ShowChange(Tool):
    """One change as a diff, and the whole object as it was before."""

    channels = ("changes",)
    id: str = Field(min_length=1, pattern="^[^/]+$")
    """From list_changes."""

    async def run(self, session: Session) -> str:
        return self.took(await routes.read(session, Call(f"/{self.id}"))).text
