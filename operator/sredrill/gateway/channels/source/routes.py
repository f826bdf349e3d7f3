"""The routes to the repository: git's own protocol, and plain text for everything else."""

import re
from dataclasses import replace

from sredrill.gateway.channel import Request, plain_request
from sredrill.gateway.channels.source import pulls, pushes
from sredrill.gateway.channels.source.repository import Absent, Source, for_writing
from sredrill.gateway.exchange import Call, Refusal, Reply, text_reply
from sredrill.gateway.sessions import Session

_ABSENT = text_reply("Not found in the repository.\n", 404)
_READ_ONLY = "The repository is read-only: you can clone and fetch."
_FETCH = (("GET", "/info/refs", "git-upload-pack"), ("POST", "/git-upload-pack", ""))
_PUSH = (("GET", "/info/refs", "git-receive-pack"), ("POST", "/git-receive-pack", ""))


def request(_: Session, call: Call) -> Request:
    return plain_request("source", call, with_body=False)


async def read(session: Session, call: Call) -> Reply:
    if call.method != "GET":
        if not session.backends.writes:
            raise Refusal(403, "The repository is read-only.")
        if (call.method, call.path.strip("/")) != ("POST", "pulls"):
            raise Refusal(403, "Change the repository by a pull request: POST /source/pulls.")
        return text_reply(await pulls.deliver(session, pulls.parse(call.body)))
    if session.backends.repository is None:
        return _ABSENT
    source = Source(session, session.backends.repository)
    try:
        match call.path.strip("/").split("/"):
            case ["commits"]:
                return text_reply(await source.commits(call.param("path")))
            case ["commits", sha] if re.fullmatch(r"[\w-]{1,64}", sha, re.ASCII):
                return text_reply(await source.commit(sha))
            case ["pulls"] if call.param("title"):
                return text_reply(await source.pull("", call.param("title")))
            case ["pulls"]:
                return text_reply(await source.pulls())
            case ["pulls", number] if re.fullmatch(r"[0-9]{1,9}", number):
                return text_reply(await source.pull(number, ""))
            case ["files"]:
                return text_reply(await source.files())
            case ["files", *path]:
                return text_reply(await source.file("/".join(path)))
            case ["search"] if call.param("text"):
                return text_reply(await source.search(call.param("text")))
    except Absent:
        return _ABSENT
    return text_reply(
        "Read commits, commits/SHA, pulls, pulls/NUMBER, files, files/PATH or search?text=.\n", 404
    )


async def read_git(session: Session, call: Call) -> Reply:
    wanted = (call.method, call.path, call.param("service"))
    if wanted in _PUSH and session.backends.writes:
        source = for_writing(session)
        return await (source.git(call) if call.method == "GET" else pushes.push(session, source, call))
    if wanted not in _FETCH:
        raise Refusal(403, "You can clone, fetch and push." if session.backends.writes else _READ_ONLY)
    if session.backends.repository is None:
        return _ABSENT
    source = Source(session, session.backends.repository)
    reply = await source.git(call)
    if b"PACK\0\0\0" in reply.body or b"\x01PACK" in reply.body or b"packfile\n" in reply.body:
        return replace(reply, record=await source.history())
    return replace(reply, echo=call.method == "POST")  # git repeats a ref that it does not know.
