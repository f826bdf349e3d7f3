"""Runs git with none of the user's settings, and carries a repository as a bundle."""

import base64
import os
import posixpath
import re
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sredrill.api.grant import Repository
from sredrill.gateway import limits
from sredrill.gateway.exchange import BackendError, Refusal
from sredrill.gateway.recording import MAX_BYTES, damaged, tampered, too_large

_SECONDS = 60
_PATCH = "--format=commit %H%nAuthor: %an <%ae>%nDate:   %cI%n%n%B"
_REF = re.compile(r"([0-9a-f]{40}) (refs/(?:heads|tags|pull)/\S+)")
_LINK = re.compile(rb":\d+ 120000 \w+ (\w+) \w+\0([^\0]+)\0")


class GitError(BackendError):
    pass


class GitStopped(GitError):
    """It was killed or ran out of time, which says nothing about the repository."""


@dataclass(frozen=True)
class Git:
    folder: Path
    """A bare repository."""
    program: str = "git"

    def __call__(self, *arguments: str, given: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        clean = {
            "PATH": os.environ.get("PATH", os.defpath),
            "GIT_DIR": str(self.folder),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_LITERAL_PATHSPECS": "1",
        }
        try:
            done = subprocess.run(
                [self.program, *arguments],
                input=given,
                capture_output=True,
                cwd=self.folder,
                env=clean | dict(env or {}),
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise GitStopped(f"git {arguments[0]} took over {_SECONDS}s") from None
        if done.returncode < 0:
            raise GitStopped(f"git {arguments[0]} was killed by signal {-done.returncode}")
        if done.returncode:
            raise GitError(" ".join((done.stderr or done.stdout).decode(errors="replace").split())[:300])
        return done.stdout

    def text(self, *arguments: str) -> str:
        return self(*arguments).decode(errors="replace")


def bundle(repository: Repository) -> bytes:
    login = base64.b64encode(f"{repository.owner}:{repository.token}".encode()).decode()
    signed_in = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "http.extraHeader",
        "GIT_CONFIG_VALUE_0": f"Authorization: Basic {login}",
    }
    url = f"{repository.url}/{repository.owner}/{repository.name}.git"
    with tempfile.TemporaryDirectory() as folder:
        git = Git(Path(folder))
        git("init", "--quiet", "--bare", "--template=")
        # Its upkeep would detach, and a container's first process does not reap such children.
        git("fetch", "--quiet", "--no-auto-gc", url, "refs/*:refs/*", env=signed_in)
        return git("bundle", "create", "--quiet", "-", "--all")


def _size(git: Git) -> int:
    return sum(map(int, git("cat-file", "--batch-all-objects", "--batch-check=%(objectsize)").split()))


def _fetched_git() -> str:
    """For a replay on a machine that has none. The gateway's pod has, and is spared the import."""
    from sredrill.infra.programs import program

    return str(program("git"))


def patches(pack: bytes, tips: list[str]) -> str:
    """Every commit that leads to `tips`, with its diff."""
    with tempfile.TemporaryDirectory() as folder:
        git = Git(Path(folder), shutil.which("git") or _fetched_git())
        git("init", "--quiet", "--bare", "--template=")
        git("index-pack", "--stdin", given=pack)
        if _size(git) > limits.UNPACKED_BYTES:
            raise Refusal(
                413, f"The history is larger than {limits.UNPACKED_BYTES // limits.MIB} MiB in all."
            )
        return git.text("log", "--patch", "--diff-merges=first-parent", _PATCH, *tips, "--")


def unbundle(git: Git, content: bytes, default_branch: str) -> None:
    """Fills a new repository, whose config is git's default and which has no hooks."""
    if not content.startswith(b"# v2 git bundle\n"):
        raise damaged("its repository is not a git bundle")
    packed = git.folder / "incoming.bundle"
    packed.write_bytes(content)
    try:
        git("init", "--quiet", "--bare", "--template=")
        refs = _REF.findall(git.text("bundle", "unbundle", str(packed)))
        if _size(git) > MAX_BYTES:
            raise too_large("its repository")
        git("update-ref", "--stdin", given="".join(f"create {name} {tip}\n" for tip, name in refs).encode())
        git("symbolic-ref", "HEAD", f"refs/heads/{default_branch}")
        git("fsck", "--strict", "--no-dangling")
        git("rev-parse", "--verify", "HEAD")
        _check_links(git)
    except GitError as error:
        if re.search("hasDotdot|fullPathname", str(error)):
            raise tampered("a path in its repository leads outside its folder") from None
        if re.search("hasDotgit|gitmodules", str(error)):
            raise tampered("its repository would write git's own hooks or config when cloned") from None
        raise damaged(f"git cannot read its repository ({error})") from None
    finally:
        packed.unlink()


def _check_links(git: Git) -> None:
    """An agent's clone would make them real, on the user's machine."""
    changes = git("log", "--all", "--raw", "--root", "-m", "-z", "--no-abbrev", "--no-renames", "--format=")
    links = {
        (path.decode(errors="replace"), git.text("cat-file", "blob", blob.decode()))
        for blob, path in set(_LINK.findall(changes))
    }
    for path, target in sorted(links):
        reached = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        # After a name, `..` may climb out of wherever another link led.
        climbs_later = re.search(r"(^|/)(?!\.\.?/)[^/]+/+(\./+)*\.\.(/|$)", target)
        if climbs_later or reached.split("/")[0].lower() in ("", "..", ".git"):
            raise tampered(f"the link {path[:200]!r} in its repository leads outside its folder")
