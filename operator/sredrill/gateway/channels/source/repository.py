"""The incident's repository on the git server."""

import asyncio
import base64
import io
import tarfile
from typing import Any

from sredrill.api.base import Values
from sredrill.api.grant import Repository
from sredrill.gateway import changes, limits
from sredrill.gateway.channels.source.git import patches
from sredrill.gateway.exchange import JSON, BackendError, Call, Params, Refusal, Reply, encode, text_reply
from sredrill.gateway.sessions import Session

MAIN = "main"
_PAGE = 50
_PAGES = 10
_MATCHES = 200
_LEAN = [("stat", "false"), ("verification", "false"), ("files", "false")]


class Absent(Exception):
    pass


class Source:
    def __init__(self, session: Session, repository: Repository) -> None:
        self._session, self._repository = session, repository

    async def api(self, method: str, path: str, params: Params | None = None, body: Any = None) -> Reply:
        repository = self._repository
        return await self._session.fetch(
            repository.url,
            f"/api/v1/repos/{repository.owner}/{repository.name}{path}",
            params,
            method=method,
            headers={"authorization": f"token {repository.token}", "content-type": JSON},
            body=b"" if body is None else encode(body),
        )

    async def git(self, call: Call) -> Reply:
        """One request of git's own protocol."""
        repository = self._repository
        passed = ("content-type", "content-encoding", "git-protocol")
        headers = {name: call.headers[name] for name in passed if name in call.headers}
        login = base64.b64encode(f"{repository.owner}:{repository.token}".encode()).decode()
        found = await self._session.fetch(
            repository.url,
            f"/{repository.owner}/{repository.name}.git{call.path}",
            [("service", call.param("service"))] if call.method == "GET" else None,
            method=call.method,
            headers=headers | {"authorization": f"Basic {login}"},
            body=call.body,
        )
        if found.status == 400:
            return text_reply("The git server could not serve this request.\n", 400)
        if found.status != 200:
            raise BackendError.answering("The git server", found, call.path)
        return Reply(found.body, content_type=found.content_type, headers={"cache-control": "no-cache"})

    async def _get(self, path: str, params: Params | None = None) -> Reply:
        found = await self.api("GET", path, params)
        if found.status in (400, 404, 422):
            raise Absent
        if found.status != 200:
            raise BackendError.answering("The git server", found, path)
        return found

    async def _all(self, path: str, params: Params) -> list[Any]:
        items: list[Any] = []
        for page in range(1, _PAGES + 1):
            items += (await self._get(path, [*params, ("limit", str(_PAGE)), ("page", str(page))])).json()
            if len(items) < page * _PAGE:
                break
        return items

    async def _commits(self, *params: tuple[str, str]) -> list[Any]:
        return await self._all("/commits", [*params, *_LEAN])

    async def commits(self, path: str) -> str:
        return "".join(
            f"{each['sha'][:10]}  {each['commit']['committer']['date']}  {each['commit']['author']['name']}  "
            f"{each['commit']['message'].partition(chr(10))[0]}\n"
            for each in await self._commits(*([("path", path)] if path else []))
        )

    async def commit(self, sha: str) -> str:
        return await self._patch((await self._get(f"/git/commits/{sha}", _LEAN)).json())

    async def _patch(self, found: Values) -> str:
        commit, diff = found["commit"], await self._get(f"/git/commits/{found['sha']}.diff")
        return (
            f"commit {found['sha']}\nAuthor: {commit['author']['name']} <{commit['author']['email']}>\n"
            f"Date:   {commit['committer']['date']}\n\n{commit['message'].strip()}\n\n{diff.text}"
        )

    async def has_commit(self, sha: str) -> bool:
        try:
            return bool((await self._get(f"/git/commits/{sha}", _LEAN)).json()["sha"].startswith(sha))
        except Absent:
            return False

    async def blob(self, path: str) -> Values | None:
        """A file of the main branch, with its `sha` and its `content` in base64."""
        try:
            found = (await self._get(f"/contents/{path}")).json()
        except Absent:
            return None
        if not isinstance(found, dict) or found.get("content") is None:
            raise Refusal(400, f"{path} is not a file that can be edited.")
        return found

    async def unmerged(self, commit: str) -> str:
        """The patches that lead from the main branch to this commit, oldest first."""
        commits = await self._commits(("sha", commit), ("not", MAIN))
        return "\n".join(await asyncio.gather(*map(self._patch, reversed(commits))))

    async def history(self) -> str:
        """All that a clone holds, as `git log --all --patch` would show it."""
        branches = {each["name"]: each["commit"]["id"] for each in await self._all("/branches", [])}
        # One pack, because asking for each commit's diff takes seconds for a few months of them.
        tips = sorted(set(branches.values()))
        wants = "".join(f"{len(tip) + 10:04x}want {tip}\n" for tip in tips) + "00000009done\n"
        headers = {"content-type": "application/x-git-upload-pack-request"}
        found = await self.git(Call("/git-upload-pack", [], "POST", headers, wants.encode()))
        text = await asyncio.to_thread(patches, found.body.removeprefix(b"0008NAK\n"), tips)
        return "\n".join([*(f"branch {name} {tip}" for name, tip in branches.items()), text])

    async def pulls(self) -> str:
        pulls = sorted(await self._all("/pulls", [("state", "all")]), key=lambda each: -each["number"])
        return "".join(f"{_headline(each)}\n" for each in pulls)

    async def pull(self, number: str, title: str) -> str:
        if not number:
            pulls = await self._all("/pulls", [("state", "all")])
            numbers = [each["number"] for each in pulls if title.lower() in each["title"].lower()]
            if not numbers:
                raise Absent
            number = str(max(numbers))
        found, diff = (await self._get(f"/pulls/{number}")).json(), await self._get(f"/pulls/{number}.diff")
        return (
            f"{_headline(found)}\nBranch: {found['head']['label']}\n"
            f"Merge commit: {found['merge_commit_sha'] or 'none'}\n\n{found['body']}\n\n{diff.text}"
        )

    async def _files(self) -> dict[str, str]:
        branch = (await self._get("")).json()["default_branch"]
        packed = io.BytesIO((await self._get(f"/archive/{branch}.tar.gz")).body)
        with tarfile.open(fileobj=packed, mode="r:gz") as archive:
            files = {}
            for member in archive:
                if member.offset_data + member.size > limits.UNPACKED_BYTES:
                    raise Refusal(
                        413, f"The files are larger than {limits.UNPACKED_BYTES // limits.MIB} MiB in all."
                    )
                if member.isfile() and (file := archive.extractfile(member)):
                    files[member.name.partition("/")[2]] = file.read().decode(errors="replace")
            return files

    async def files(self) -> str:
        return "".join(f"{path}\n" for path in sorted(await self._files()))

    async def file(self, path: str) -> str:
        return (await self._get(f"/raw/{path}")).text

    async def search(self, text: str) -> str:
        matches = [
            f"{path}:{number}: {line.strip()[:300]}\n"
            for path, content in sorted((await self._files()).items())
            for number, line in enumerate(content.split("\n"), 1)
            if text.lower() in line.lower()
        ]
        more = f"[{len(matches) - _MATCHES} more matches]\n" if len(matches) > _MATCHES else ""
        return "".join(matches[:_MATCHES]) + more


def _headline(pull: Values) -> str:
    state = f"merged {pull['merged_at']}" if pull["merged"] else pull["state"]
    return (
        f"#{pull['number']}  {state}  {pull['user']['full_name'] or pull['user']['login']}  {pull['title']}"
    )


def for_writing(session: Session) -> Source:
    token = changes.access(session).repository_token
    if session.backends.repository is None:
        raise Refusal(404, "This application has no repository.")
    return Source(session, session.backends.repository.model_copy(update={"token": token}))
