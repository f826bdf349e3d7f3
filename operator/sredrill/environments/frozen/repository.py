"""The reads that the gateway makes of Gitea, answered by git from the frozen repository."""

import asyncio
import re
import zlib
from functools import lru_cache

import httpx

from sredrill.api.base import Values
from sredrill.api.grant import Repository
from sredrill.environments.frozen.git import Git, GitError, GitStopped
from sredrill.environments.frozen.model import Source
from sredrill.gateway import limits

_NAME = "owner/source"
_REVISION = re.compile(r"\w[-\w./]*")
_FORMAT = "--format=%H%x00%an%x00%ae%x00%cI%x00%B"


def access(url: str) -> Repository:
    owner, name = _NAME.split("/")
    return Repository(url=url, owner=owner, name=name, token="none")


def _revision(text: str) -> str:
    if not _REVISION.fullmatch(text):
        raise GitError(f"{text!r} names no commit")
    return f"{text}^{{commit}}"


class GitServer:
    def __init__(self, git: Git, source: Source) -> None:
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

    def forget(self) -> None:
        self._run.cache_clear()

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
