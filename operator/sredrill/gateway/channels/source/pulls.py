"""An agent's pull request: opened, merged and deployed in one go, with nobody to review it."""

import asyncio
import base64
import re
import secrets
from contextlib import suppress
from functools import partial
from time import monotonic

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sredrill.api.base import Values
from sredrill.gateway import changes
from sredrill.gateway.channels.source import deploys, pushes
from sredrill.gateway.channels.source.repository import MAIN, Absent, Source, for_writing
from sredrill.gateway.exchange import BackendError, Refusal, Reply, problems
from sredrill.gateway.sessions import Session

_MERGE_SECONDS = 40
_PATH = re.compile(r"(?!(.*/)?\.(\.|git)?(/|$))[^/\\\0-\x1f]+(/[^/\\\0-\x1f]+)*", re.IGNORECASE)


class Edit(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    path: str = Field(max_length=500)
    find: str = ""
    """Text that occurs exactly once in the file. Leave it out to make a new file."""
    replace: str


class Proposal(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    title: str = Field(min_length=1, max_length=200)
    body: str = Field(default="", max_length=20_000)
    edits: list[Edit] = Field(default=[], max_length=50)
    """Applied in turn to the main branch."""
    branch: str = ""
    """Without edits, a branch that you have pushed."""
    deploy: list[str] = Field(default=[], max_length=100)
    """The Deployments that are to run the merged commit. By default those that the changed files are named
    after, or all if a file is shared."""


def parse(body: bytes) -> Proposal:
    try:
        return Proposal.model_validate_json(body)
    except ValidationError as error:
        raise Refusal(
            400, f"Send JSON with title, branch or edits, and if you like body and deploy. {problems(error)}"
        ) from None


async def deliver(session: Session, proposal: Proposal) -> str:
    source = for_writing(session)
    if not proposal.edits and not proposal.branch:
        raise Refusal(400, "Give edits, or a branch that you have pushed.")
    branch = proposal.branch or f"oncall-{secrets.token_hex(3)}"
    pushes.check_branch(branch)
    deploys.check_names(await deploys.deployable(session, source), proposal.deploy)

    async def merge_and_deploy() -> str:
        number, commit, paths = await changes.alone(
            session, partial(_merge, session, source, proposal, branch)
        )
        with suppress(BackendError, Refusal):  # Built now, rather than for a starting pod.
            await source.api("GET", f"/archive/{commit}.tar.gz")
        workloads = await deploys.deployable(session, source)
        names = proposal.deploy or deploys.touched([each.name for each in workloads], paths)
        lines = [await deploys.deploy(session, each, commit) for each in workloads if each.name in names]
        return "\n".join(
            [f"Merged #{number} as {commit}.", *(lines or ["Nothing runs this repository."]), ""]
        )

    return await asyncio.shield(merge_and_deploy())


async def _merge(
    session: Session, source: Source, proposal: Proposal, branch: str
) -> tuple[int, str, list[str]]:
    """Returns the pull request's number, the merged commit and the files that it changed."""
    if proposal.edits:
        files = await _files(source, proposal.edits)
        commit = {"branch": MAIN, "new_branch": branch, "message": proposal.title, "files": files}
        made = _accepted(
            await source.api("POST", "/contents", body=commit), "commit to a new branch of that name"
        )
        tip = made["commit"]["sha"]
    recorded = len(session.changes)
    try:
        wanted = {"title": proposal.title, "body": proposal.body, "head": branch, "base": MAIN}
        opened = _accepted(
            await source.api("POST", "/pulls", body=wanted), "open a pull request from that branch"
        )
        number = opened["number"]
        merged = await _merged(source, opened)
        try:
            diff = await source.commit(merged)
        except (Absent, BackendError, Refusal):
            diff = f"# The patch of {merged} could not be read.\n"
        pushes.record_diff(session, "merge", "PullRequest", f"#{number}", diff)
        return number, merged, pushes.files_in(diff)
    finally:
        if proposal.edits and len(session.changes) == recorded:  # The branch is there all the same.
            await pushes.record(session, source, branch, tip)


def _accepted(reply: Reply, what: str) -> Values:
    if reply.status == 401 or reply.status >= 500:
        raise BackendError.answering("The git server", reply, what)
    if not reply.ok:
        raise Refusal(409, f"The git server would not {what}. Check the name, or use a new branch.")
    return dict(reply.json())


async def _merged(source: Source, pull: Values) -> str:
    path, deadline = f"/pulls/{pull['number']}", monotonic() + _MERGE_SECONDS
    how = {
        "Do": "squash",
        "MergeTitleField": f"{pull['title']} (#{pull['number']})",
        "MergeMessageField": pull["body"],
    }
    # The git server's first verdict is the only one that tells a conflict from a check under way.
    while pull["mergeable"] and monotonic() < deadline:
        reply = await source.api("POST", f"{path}/merge", body=how)
        if (state := _accepted(await source.api("GET", path), "show the pull request"))["merged"]:
            return str(state["merge_commit_sha"])
        if reply.status != 405:  # "Try again later"
            break
        await asyncio.sleep(0.25)
    await source.api("PATCH", path, body={"state": "closed"})
    raise Refusal(
        409,
        f"Pull request #{pull['number']} was closed unmerged. It must change something, not conflict with "
        f"{MAIN}, and not be titled WIP.",
    )


async def _files(source: Source, edits: list[Edit]) -> list[Values]:
    """As the git server's call for changing files takes them."""
    files: dict[str, Values] = {}
    contents: dict[str, bytes] = {}
    for edit in edits:
        path, find = edit.path.removeprefix("./").lstrip("/"), edit.find.encode(errors="replace")
        if not _PATH.fullmatch(path):
            raise Refusal(400, "A path leads from the repository's root to a file, such as services/web.py.")
        if path not in files:
            files[path] = {"operation": "create", "path": path}
            if found := await source.blob(path):
                files[path] |= {"operation": "update", "sha": found["sha"]}
                contents[path] = base64.b64decode(found["content"])
        if (path in contents) != bool(find):
            raise Refusal(
                400,
                f"There is no file {path}." if find else f"{path} exists. Give `find`, the text to replace.",
            )
        if find and (count := contents[path].count(find)) != 1:
            fix = "Add a neighbouring line to it." if count else "Copy it exactly, indentation included."
            raise Refusal(400, f"`find` must occur once in {path}, but occurs {count} times. {fix}")
        new = edit.replace.encode(errors="replace")
        contents[path] = contents[path].replace(find, new) if find else new
    return [
        files[path] | {"content": base64.b64encode(content).decode()} for path, content in contents.items()
    ]
