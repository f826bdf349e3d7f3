"""What is recorded and refused. Real git against real Gitea is in tests/live."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pytest
from tests.gateway.support import REPOSITORY, TOKEN, Gateway

from sredrill.gateway import limits
from sredrill.gateway.channels.source.git import Git

PACK = b"000dpackfile\n0100\x01PACK\0\0\0\x02\xff"


@cache
def packed(text="the patch of"):
    """The tips of two branches, and git's own pack of them."""
    commits = "".join(
        f"commit refs/heads/{name}\ncommitter Ada <ada@corp.example> 1 +0000\ndata <<E\nChange {name}\nE\n"
        f"M 644 inline notes\ndata <<E\n{text} {name}\nE\n"
        for name in ("merged", "open")
    )
    with TemporaryDirectory() as folder:
        git = Git(Path(folder))
        git("init", "--quiet", "--bare")
        git("fast-import", "--quiet", given=commits.encode())
        tips = {name: git.text("rev-parse", name).strip() for name in ("merged", "open")}
        return tips, git("pack-objects", "--all", "--stdout")


def gitea(request, text="the patch of"):
    path = request.url.path.removeprefix("/api/v1/repos/eng/shop")
    if path == "/eng/shop.git/git-upload-pack":
        return httpx.Response(
            200, content=b"0008NAK\n" + packed(text)[1] if b"want" in request.content else PACK
        )
    if path == "/branches":
        tips = packed(text)[0].items()
        return httpx.Response(200, json=[{"name": name, "commit": {"id": tip}} for name, tip in tips])
    return httpx.Response(404, json={"url": "http://git.test/api/swagger"})


@pytest.fixture
def gateway(tmp_path):
    return Gateway(tmp_path, gitea, repository=REPOSITORY)


async def test_a_clone_is_recorded_as_the_patches_of_every_branch(gateway):
    assert (await gateway.http.post("/source.git/git-upload-pack", auth=("git", TOKEN))).content == PACK
    [text] = gateway.recorded
    assert "Change merged" in text and "+the patch of open" in text
    assert not gateway.reads[0].echo


async def test_a_history_that_is_too_large_to_record_is_refused(gateway, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100)
    assert (await gateway.http.post("/source.git/git-upload-pack", auth=("git", TOKEN))).status_code == 413


async def test_git_is_asked_for_a_password_and_cannot_push(gateway):
    anonymous = await gateway.http.get("/source.git/info/refs", headers={"authorization": ""})
    assert anonymous.headers["www-authenticate"].startswith("Basic")
    assert (await gateway.http.get("/source.git/info/refs?service=git-receive-pack")).status_code == 403
    assert (await gateway.http.post("/source.git/git-receive-pack")).status_code == 403
    assert "dot segments" in await gateway.tool("read_file", path="../../other/raw/a")
    assert [read.outcome for read in gateway.reads] == ["refused"] * 3 and not gateway.asked


async def test_the_git_servers_errors_are_not_passed_on(gateway):
    assert await gateway.tool("read_file", path="absent.py") == "Not found in the repository."
