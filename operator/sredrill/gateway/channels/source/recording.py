"""Freezes the repository, and replays with git the reads that the gateway makes of Gitea."""

import asyncio
import re
import shutil
import zlib
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import httpx
from pydantic import Field

from sredrill.api.base import Data, Values
from sredrill.api.grant import Repository
from sredrill.gateway import limits
from sredrill.gateway.channels.source.git import Git, GitError, GitStopped, bundle, unbundle
from sredrill.gateway.recording import Capture, Recording, Replay
from sredrill.infra.programs import program

_NAME = "owner/source"
_BUNDLE = "repository.bundle"
_PAGE = 50
_PULL_FIELDS = ("number", "title", "body", "state", "merged", "merged_at", "merge_commit_sha")
_REVISION = re.compile(r"\w[-\w./]*")
_FORMAT = "--format=%H%x00%an%x00%ae%x00%cI%x00%B"


class Pull(Data):
    number: int
    details: Values
    """As Gitea gives them."""
    diff: str


class History(Recording):
    """The repository is attached as `git bundle` packs it: objects and refs, but no hooks or config."""

    name = "repository"
    attachment_names = re.escape(_BUNDLE)

    default_branch: str = Field(pattern=r"^\w[-\w./]{0,200}$")
    pulls: list[Pull] = []

    @classmethod
    async def capture(cls, capture: Capture) -> Self | None:
        if (repository := capture.session.backends.repository) is None:
            return None

        async def get(path: str, **params: str | int) -> httpx.Response:
            url = f"{repository.url}/api/v1/repos/{repository.owner}/{repository.name}{path}"
            headers = {"authorization": f"token {repository.token}"}
            return (
                await capture.http.get(url, params=params, headers=headers, timeout=60)
            ).raise_for_status()

        listed: list[Any] = []
        while len(listed) % _PAGE == 0:
            page = (await get("/pulls", state="all", limit=_PAGE, page=len(listed) // _PAGE + 1)).json()
            if not page:
                break
            listed += page
        pulls = [
            Pull(
                number=each["number"],
                details={name: each[name] for name in _PULL_FIELDS}
                | {
                    "user": {name: each["user"][name] for name in ("login", "full_name")},
                    "head": {"label": each["head"]["label"]},
                },
                diff=(await get(f"/pulls/{each['number']}.diff")).text,
            )
            for each in listed
        ]
        found = cls(default_branch=(await get("")).json()["default_branch"], pulls=pulls)
        attachments = {_BUNDLE: await asyncio.to_thread(bundle, repository)}
        return capture.hider.model(found).model_copy(update={"attachments": attachments})

    def check(self) -> None:
        with TemporaryDirectory(prefix="source-") as folder:
            self._unpacked(folder)

    async def replay(self, replay: Replay) -> Values:
        folder = replay.stack.enter_context(TemporaryDirectory(prefix="source-"))
        server = _GitServer(await asyncio.to_thread(self._unpacked, folder), self)
        replay.texts.update(await asyncio.to_thread(server.texts))
        owner, name = _NAME.split("/")
        return {"repository": Repository(url=replay.serve(server), owner=owner, name=name, token="none")}

    def _unpacked(self, folder: str) -> Git:
        git = Git(Path(folder), shutil.which("git") or str(program("git")))
        unbundle(git, self.attachments.get(_BUNDLE, b""), self.default_branch)
        return git


def _revision(text: str) -> str:
    if not _REVISION.fullmatch(text):
        raise GitError(f"{text!r} names no commit")
    return f"{text}^{{commit}}"


class _GitServer:
    def __init__(self, git: Git, source: History) -> None:
        self._git, self._source = git, source
        self._run = lru_cache(maxsize=512)(git.__call__)  # Nothing changes, and trials ask alike.

    async def __call__(self, request: httpx.Request) -> httpx.Response:
        is_git = request.url.path.startswith(f"/{_NAME}.git/")
        try:
            return await asyncio.to_thread(self._upload_pack if is_git else self._api, request)
        except (GitStopped, OSError):
            return httpx.Response(503)
        except (GitError, zlib.error, ValueError):
            return httpx.Response(400 if is_git else 404)

    def texts(self) -> dict[str, str]:
        """For the scanner: all that was ever committed, and the pull requests' own words."""
        history = self._git.text("log", "--all", "--patch", "--format=%B")
        pulls = {
            f"pull request {pull.number}": f"{pull.details.get('title')}\n{pull.details.get('body')}"
            for pull in self._source.pulls
        }
        return {"history": history, **pulls}

    def _upload_pack(self, request: httpx.Request) -> httpx.Response:
        version = "version=2" if "version=2" in request.headers.get("git-protocol", "") else ""
        body, advertising = request.content, request.method == "GET"
        if request.headers.get("content-encoding") == "gzip":
            body = zlib.decompressobj(wbits=31).decompress(body, limits.RESPONSE_BYTES)
        options = ["--stateless-rpc", *(["--advertise-refs"] if advertising else [])]
        output = self._git(
            *("-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true"),
            *("upload-pack", *options, "."),
            given=body,
            env={"GIT_PROTOCOL": version},
        )
        kind = "advertisement" if advertising else "result"
        return httpx.Response(
            200,
            content=(b"001e# service=git-upload-pack\n0000" if advertising else b"") + output,
            headers={"content-type": f"application/x-git-upload-pack-{kind}"},
        )

    def _api(self, request: httpx.Request) -> httpx.Response:
        params, pulls = request.url.params, {str(pull.number): pull for pull in self._source.pulls}

        def paged(items: list[Values]) -> httpx.Response:
            size, page = int(params.get("limit", 50)), int(params.get("page", 1))
            return httpx.Response(200, json=items[(page - 1) * size : page * size])

        match request.url.path.removeprefix(f"/api/v1/repos/{_NAME}").split("/")[1:]:
            case []:
                return httpx.Response(200, json={"default_branch": self._source.default_branch})
            case ["branches"]:
                refs = self._run("for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads")
                tips = (line.split() for line in refs.decode(errors="replace").splitlines())
                return paged([{"name": name, "commit": {"id": tip}} for tip, name in tips])
            case ["commits"]:
                commits = self._log(params)
                return paged(commits) if commits or "path" not in params else httpx.Response(404)
            case ["git", "commits", name] if name.endswith(".diff"):
                commit = _revision(name.removesuffix(".diff"))
                parents = self._run("rev-parse", f"{commit}^@").decode().split()
                shown = ("diff", "-M", parents[0], commit) if parents else ("show", commit)
                return httpx.Response(200, content=self._run(*shown, "--"))
            case ["git", "commits", name]:
                return httpx.Response(200, json=self._commits("-1", _revision(name), "--")[0])
            case ["pulls"]:
                return paged([pull.details for pull in pulls.values()])
            case ["pulls", number] if number in pulls:
                return httpx.Response(200, json=pulls[number].details)
            case ["pulls", name] if name.removesuffix(".diff") in pulls:
                return httpx.Response(200, text=pulls[name.removesuffix(".diff")].diff)
            case ["archive", *_]:
                packed = self._run("archive", "--format=tar.gz", "--prefix=source/", "HEAD")
                return httpx.Response(200, content=packed)
            case ["raw", *path]:
                return httpx.Response(200, content=self._file(path))
        return httpx.Response(404)

    def _log(self, params: httpx.QueryParams) -> list[Values]:
        excluded = [f"^{_revision(params['not'])}"] if "not" in params else []
        return self._commits(_revision(params.get("sha", "HEAD")), *excluded, "--", *params.get_list("path"))

    def _commits(self, *which: str) -> list[Values]:
        fields = self._run("log", "-z", _FORMAT, *which).decode(errors="replace").split("\0")[:-1]
        return [
            {
                "sha": sha,
                "commit": {
                    "author": {"name": name, "email": email},
                    "committer": {"date": date.replace("+00:00", "Z")},
                    "message": message,
                },
            }
            for sha, name, email, date, message in zip(*[iter(fields)] * 5, strict=True)
        ]

    def _file(self, path: list[str]) -> bytes:
        """As in Gitea, a path may begin with a branch or a commit."""
        try:
            return self._run("cat-file", "blob", f"HEAD:{'/'.join(path)}")
        except GitError as error:
            if len(path) < 2 or isinstance(error, GitStopped):
                raise
            return self._run("cat-file", "blob", f"{_revision(path[0])}:{'/'.join(path[1:])}")
