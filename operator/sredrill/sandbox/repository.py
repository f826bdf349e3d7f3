"""An incident's private repository in Gitea, and the pull requests that merge into it.

Each repository has an owner of its own, so the owner's read-only token sees no other incident. Nothing is
remembered between calls: Gitea is asked what exists.
"""

import base64
import hashlib
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Any, Literal
from urllib.parse import quote

import httpx

from sredrill.api import grant
from sredrill.api.base import SecretKey, Values
from sredrill.api.fault import PullRequest
from sredrill.errors import Unmeasurable
from sredrill.infra.kube import Kube
from sredrill.infra.settings import Settings
from sredrill.infra.waiting import all_or_first_error, until
from sredrill.sandbox import history
from sredrill.sandbox.history import email, login
from sredrill.scenarios.source import application_changes, edited
from sredrill.scenarios.variation import Variation, shuffled

Scope = Literal["read", "write"]
Start = tuple[dict[str, str], dict[str, str]]
"""The `source.*` runtime names, and the commit of each role that starts on a later one."""

_ADMIN = "gitadmin"
_PASSWORD = SecretKey(name="credentials", key="git")
_SECONDS = 90


def _owner(namespace: str) -> str:
    return f"eng-{hashlib.sha256(namespace.encode()).hexdigest()[:10]}"


class _Gitea:
    def __init__(self, http: httpx.AsyncClient, password: str) -> None:
        self._http = http
        self.account = (_ADMIN, password)

    async def call(
        self, method: str, path: str, body: Values | None = None, *, by: str = "", also: tuple[int, ...] = ()
    ) -> httpx.Response:
        """Raises on any error but those in `also`. `by` is the person to act as."""
        headers = {"Sudo": login(by)} if by else {}
        response = await self._http.request(method, path, json=body, headers=headers, auth=self.account)
        if response.is_error and response.status_code not in also:
            raise httpx.HTTPError(
                f"Gitea answered {response.status_code} to {method} {path}: {response.text[:300]}"
            )
        return response

    async def get(self, path: str) -> Any:
        response = await self.call("GET", path, also=(404,))
        return None if response.is_error else response.json()

    async def add_user(self, name: str, full_name: str, visibility: str) -> None:
        if not await self.get(f"/users/{name}"):
            user = {"username": name, "full_name": full_name, "email": email(name), "visibility": visibility}
            await self.call(
                "POST",
                "/admin/users",
                user | {"password": secrets.token_hex(20), "must_change_password": False},
            )


@asynccontextmanager
async def _gitea(kube: Kube, settings: Settings) -> AsyncIterator[_Gitea]:
    password = await kube.secret(_PASSWORD, settings.namespace)
    url = settings.git_url.rstrip("/")
    # Loading the certificate store takes longer than most of these calls.
    verify = url.startswith("https:")
    async with httpx.AsyncClient(
        base_url=f"{url}/api/v1", timeout=60, verify=verify, trust_env=False
    ) as http:
        yield _Gitea(http, password)


class Repository:
    """Open it with `Repository.open`. Every method is safe to repeat."""

    def __init__(self, gitea: _Gitea, settings: Settings, variation: Variation) -> None:
        if variation.spec.source is None:
            raise Unmeasurable("NoSource", "The application has no `source`, so it takes no pull requests")
        self._gitea, self._variation = gitea, variation
        self._url = settings.git_url.rstrip("/")
        self._owner, self._name = _owner(variation.namespace), variation.spec.source.repository
        self._path = f"/repos/{self._owner}/{self._name}"

    @classmethod
    @asynccontextmanager
    async def open(cls, kube: Kube, settings: Settings, variation: Variation) -> AsyncIterator["Repository"]:
        async with _gitea(kube, settings) as gitea:
            yield cls(gitea, settings, variation)

    async def create(self) -> Start:
        async def exists() -> Any:
            await self._gitea.add_user(self._owner, "Engineering", "private")
            if found := await self._gitea.get(self._path):
                return found
            wanted = {"name": self._name, "private": True, "default_branch": "main"}
            return (await self._gitea.call("POST", f"/admin/users/{self._owner}/repos", wanted)).json()

        async def has_commits() -> bool:
            return not (await self._gitea.call("GET", self._path)).json()["empty"]

        found = await until("the git server to make the repository", exists, seconds=_SECONDS)
        revision, by_role = await history.push(
            self._variation,
            datetime.fromisoformat(found["created_at"]),
            f"{self._url}/{self._owner}/{self._name}.git",
            self._gitea.account,
            send=found["empty"],
        )
        commits = {revision, *by_role.values()}
        if not found["empty"] and not all([await self._has(each) for each in commits]):
            # An earlier operator pushed another past, before it was upgraded.
            await self._gitea.call("DELETE", self._path)
            return await self.create()
        await until("the git server to take in the history", has_commits, seconds=_SECONDS, every=0.1)
        await all_or_first_error([self.prepare_archive(each) for each in commits])
        runtime = {
            "source.url": f"{self._url}/api/v1{self._path}/archive",
            "source.revision": revision,
            "source.token": (await self.access()).token,
        }
        return runtime, by_role

    async def _has(self, commit: str) -> bool:
        return bool(await self._gitea.get(f"{self._path}/git/commits/{commit}?stat=false&files=false"))

    async def access(self, scope: Scope = "read") -> grant.Repository:
        wanted = {"name": f"{scope}-{secrets.token_hex(6)}", "scopes": [f"{scope}:repository"]}
        token = (await self._gitea.call("POST", f"/users/{self._owner}/tokens", wanted)).json()["sha1"]
        return grant.Repository(url=self._url, owner=self._owner, name=self._name, token=token)

    async def prepare_archive(self, revision: str) -> None:
        """Gitea builds an archive at the first request, which should not be a starting pod's."""
        await until(
            f"the archive of {revision[:10]}",
            lambda: self._gitea.call("GET", f"{self._path}/archive/{revision}.tar.gz"),
            seconds=_SECONDS,
        )

    async def _pull_request(self, request: PullRequest) -> Any:
        """Not from the list, for each entry of which Gitea runs git several times."""
        # Without its owner, a branch called `files` or `merge` would be taken for another route.
        return await self._gitea.get(f"{self._path}/pulls/main/{self._owner}:{quote(request.branch)}")

    async def merged_commit(self, request: PullRequest) -> str | None:
        found = await self._pull_request(request)
        return found["merge_commit_sha"] if found and found["merged"] else None

    async def _commit(self, request: PullRequest) -> None:
        files: dict[str, Values] = {}
        texts: dict[str, str] = {}
        for edit in request.edits:
            if edit.path not in files:
                found = await self._gitea.get(f"{self._path}/contents/{quote(edit.path)}")
                files[edit.path] = (
                    {"operation": "update", "sha": found["sha"]} if found else {"operation": "create"}
                )
                if found:
                    texts[edit.path] = base64.b64decode(found["content"]).decode()
            texts[edit.path] = edited(edit.path, texts.get(edit.path), edit)
        changes = [
            files[path] | {"path": path, "content": base64.b64encode(text.encode()).decode()}
            for path, text in texts.items()
        ]
        commit = {"branch": "main", "new_branch": request.branch, "message": request.title, "files": changes}
        await self._gitea.call("POST", f"{self._path}/contents", commit, by=request.author)

    def _reviewer(self, request: PullRequest) -> str:
        people = {each.author for each in application_changes(self._variation).history} - {request.author}
        return shuffled(self._variation.seed, request.branch, sorted(people) or [request.author])[0]

    async def merge(self, request: PullRequest) -> str:
        """A branch, a pull request and a merge by a colleague. Returns the merged commit."""
        gitea, reviewer = self._gitea, self._reviewer(request)

        async def opened() -> Any:
            if found := await self._pull_request(request):
                return found
            for person in (request.author, reviewer):
                await gitea.add_user(login(person), person, "limited")
                await gitea.call(
                    "PUT", f"{self._path}/collaborators/{login(person)}", {"permission": "write"}
                )
            if not await gitea.get(f"{self._path}/branches/{quote(request.branch)}"):
                await self._commit(request)
            wanted = {"title": request.title, "body": request.body, "head": request.branch, "base": "main"}
            return (await gitea.call("POST", f"{self._path}/pulls", wanted, by=request.author)).json()

        number = (await until(f"the pull request from {request.branch}", opened, seconds=_SECONDS))["number"]
        how = {
            "Do": "squash",
            "MergeTitleField": f"{request.title} (#{number})",
            "MergeMessageField": request.body,
        }

        async def merged() -> str | None:
            # 405 is "try again later", and also "merged already".
            await gitea.call("POST", f"{self._path}/pulls/{number}/merge", how, by=reviewer, also=(405,))
            return await self.merged_commit(request)

        return await until(f"pull request {number} to merge", merged, seconds=_SECONDS, every=0.25)


async def create(kube: Kube, settings: Settings, variation: Variation) -> Start:
    if variation.spec.source is None:
        return {}, {}
    async with Repository.open(kube, settings, variation) as repository:
        return await repository.create()


async def access(
    kube: Kube, settings: Settings, variation: Variation, scope: Scope = "read"
) -> grant.Repository | None:
    if variation.spec.source is None:
        return None
    async with Repository.open(kube, settings, variation) as repository:
        return await repository.access(scope)


async def remove(kube: Kube, settings: Settings, namespace: str) -> None:
    async with _gitea(kube, settings) as gitea:
        await gitea.call("DELETE", f"/admin/users/{_owner(namespace)}?purge=true", also=(404,))
