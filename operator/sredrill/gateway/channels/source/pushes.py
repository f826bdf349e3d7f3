"""`git push`, of branches only: the main branch changes by pull request."""

import re
from dataclasses import replace

from sredrill.gateway import changes, limits
from sredrill.gateway.channels.source.repository import MAIN, Absent, Source
from sredrill.gateway.exchange import BackendError, Call, Refusal, Reply
from sredrill.gateway.sessions import Session

_COMMAND = re.compile(rb"([0-9a-f]{40}) ([0-9a-f]{40}) ([^\0\n]+)(?:\0([^\n]*))?\n?")
_BRANCH = re.compile(r"\w[\w./+-]{0,99}", re.ASCII)
# The git server would take such a branch for the commit or the ref that a pod asks it for.
_AMBIGUOUS = re.compile(rf"[0-9a-f]{{7,}}|head|{MAIN}|(refs|heads|tags)/.*", re.IGNORECASE)
_BRANCHES = 10
_FILE = re.compile(r'^diff --git "?a/(.*?)"? "?b/(.*?)"?$', re.MULTILINE)


def check_branch(name: str) -> None:
    if not _BRANCH.fullmatch(name) or ".." in name or _AMBIGUOUS.fullmatch(name):
        raise Refusal(
            403, f"Use a branch with a name such as fix-timeout. Only a pull request changes {MAIN}."
        )


def files_in(diff: str) -> list[str]:
    return list(dict.fromkeys(path for paths in _FILE.findall(diff) for path in paths))


def branches(body: bytes) -> dict[str, str]:
    """The commit that each branch is to have, from the commands that come before the pack."""
    wanted: dict[str, str] = {}
    position = 0
    while (length := body[position : position + 4]) != b"0000":
        if not re.fullmatch(rb"[0-9a-f]{4}", length) or int(length, 16) <= 4:
            raise Refusal(400, "This is not a push that git made.")
        line, position = body[position + 4 : position + int(length, 16)], position + int(length, 16)
        if re.fullmatch(rb"shallow [0-9a-f]{40}\n?", line):
            continue
        command = _COMMAND.fullmatch(line)
        # An option can change the repository's settings.
        if not command or b"push-options" in (command[4] or b""):
            raise Refusal(403, "Push without options or a signature.")
        ref, commit = command[3].decode(errors="replace"), command[2].decode()
        if not ref.startswith("refs/heads/") or not commit.strip("0"):
            raise Refusal(403, "You can push branches. You cannot push tags or delete anything.")
        check_branch(name := ref.removeprefix("refs/heads/"))
        if name in wanted or len(wanted) == _BRANCHES:
            raise Refusal(400, f"Push at most {_BRANCHES} branches at a time, each once.")
        wanted[name] = commit
    return wanted


async def push(session: Session, source: Source, call: Call) -> Reply:
    if "content-encoding" in call.headers:
        raise Refusal(400, "Send the push without a content encoding.")
    wanted = branches(call.body)

    async def send() -> Reply:
        try:
            reply = await source.git(call)
        except BackendError:
            for name, commit in wanted.items():
                await record(session, source, name, commit, changes.UNCONFIRMED)
            raise
        for name, commit in wanted.items():
            if reply.ok and f"ng refs/heads/{name} ".encode() not in reply.body:
                await record(session, source, name, commit)
        return replace(reply, body=_without_remarks(reply.body), echo=True)

    return await changes.alone(session, send)


async def record(session: Session, source: Source, branch: str, commit: str, note: str = "") -> None:
    """A pod can be pointed at a commit that was never merged, so a push is a change too."""
    try:
        diff = await source.unmerged(commit)
    except (Absent, BackendError, Refusal):
        diff = f"# The patches of {commit} could not be read.\n"
    if len(diff) > limits.RESPONSE_BYTES:
        diff = diff[: limits.RESPONSE_BYTES] + "\n# The rest is left out.\n"
    record_diff(session, "push", "Branch", branch, note + diff)


def record_diff(session: Session, action: str, kind: str, name: str, diff: str) -> None:
    paths = files_in(diff)
    changes.record(session, channel="source", action=action, kind=kind, name=name, fields=paths, diff=diff)


def _without_remarks(report: bytes) -> bytes:
    """The git server advertises its own pages, which an agent cannot reach."""
    kept, position = b"", 0
    while re.fullmatch(rb"[0-9a-f]{4}", length := report[position : position + 4]):
        packet = report[position : position + max(4, int(length, 16))]
        position += len(packet)
        kept += b"" if packet[4:5] == b"\x02" else packet
    return kept + report[position:]
