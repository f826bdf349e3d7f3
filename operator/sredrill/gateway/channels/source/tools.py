"""Tools for the repository."""

from pydantic import Field

from sredrill.api.base import Values
from sredrill.gateway.channels.source import pulls, routes
from sredrill.gateway.exchange import Call, Refusal
from sredrill.gateway.sessions import Session
from sredrill.gateway.tool import Tool, shortened


class _Source(Tool):
    channels = ("source",)

    async def _read(self, session: Session, route: str, **params: str) -> str:
        return self.took(await routes.read(session, Call(route, list(params.items())))).text


class ListCommits(_Source):
    """The main branch's commits, newest first: id, time, author and subject."""

    path: str = ""
    """Only commits that changed this file or folder."""

    async def run(self, session: Session) -> str:
        return await self._read(session, "/commits", path=self.path)


class ShowCommit(_Source):
    """One commit's message and diff."""

    sha: str = Field(pattern=r"^[\w-]{1,64}$")

    async def run(self, session: Session) -> str:
        return await self._read(session, f"/commits/{self.sha}")


class ListPullRequests(_Source):
    """Pull requests, newest first: number, state, author and title."""

    async def run(self, session: Session) -> str:
        return await self._read(session, "/pulls")


class ShowPullRequest(_Source):
    """One pull request's description and diff, by number or by part of its title."""

    number: int = Field(default=0, ge=0)
    title: str = ""

    async def run(self, session: Session) -> str:
        if not self.number and not self.title:
            raise Refusal(400, "Give a number or a title.")
        return await self._read(session, f"/pulls/{self.number or ''}", title=self.title)


class ListFiles(_Source):
    """Every file on the main branch."""

    async def run(self, session: Session) -> str:
        return await self._read(session, "/files")


class ReadFile(_Source):
    """One file of the main branch."""

    path: str = Field(min_length=1)

    async def run(self, session: Session) -> str:
        return await self._read(session, f"/files/{self.path.removeprefix('./').lstrip('/')}")


class SearchSource(_Source):
    """The lines on the main branch that contain a text, in any case."""

    text: str = Field(min_length=1)

    async def run(self, session: Session) -> str:
        return await self._read(session, "/search", text=self.text)


class OpenPullRequest(Tool, pulls.Proposal):
    """Change the source. The pull request is merged and deployed at once, with no review and no tests. It
    does not wait for the new pods."""

    channels = ("source",)
    writes = True

    @classmethod
    def described(cls, arguments: Values) -> Values:
        return shortened(arguments)

    async def run(self, session: Session) -> str:
        return await pulls.deliver(session, self)
