"""What is recorded and refused. Real git against real Gitea is in tests/live."""

import httpx
import pytest
from tests.gateway.support import REPOSITORY, TOKEN, Gateway

PACK = b"000dpackfile\n0100\x01PACK\0\0\0\x02\xff"


def commit(sha):
    person = {"name": "Priya", "email": "priya@corp.example", "date": "2026-03-01T10:00:00Z"}
    return {"sha": sha, "commit": {"author": person, "committer": person, "message": f"Change {sha}\n"}}


def gitea(request):
    path = request.url.path.removeprefix("/api/v1/repos/eng/shop")
    if path == "/eng/shop.git/git-upload-pack":
        return httpx.Response(200, content=PACK)
    if path == "/branches":
        return httpx.Response(200, json=[{"name": sha, "commit": {"id": sha}} for sha in ("merged", "open")])
    if path == "/commits":
        return httpx.Response(200, json=[commit(request.url.params.get("sha", "merged"))])
    if path.endswith(".diff"):
        return httpx.Response(200, text=f"+the patch of {path}\n")
    return httpx.Response(404, json={"url": "http://git.test/api/swagger"})


@pytest.fixture
def gateway(tmp_path):
    return Gateway(tmp_path, gitea, repository=REPOSITORY)


async def test_a_clone_is_recorded_as_the_patches_of_every_branch(gateway):
    assert (await gateway.http.post("/source.git/git-upload-pack", auth=("git", TOKEN))).content == PACK
    [text] = gateway.recorded
    assert "Change merged" in text and "+the patch of /git/commits/open.diff" in text
    assert not gateway.reads[0].echo


async def test_git_is_asked_for_a_password_and_cannot_push(gateway):
    anonymous = await gateway.http.get("/source.git/info/refs", headers={"authorization": ""})
    assert anonymous.headers["www-authenticate"].startswith("Basic")
    assert (await gateway.http.get("/source.git/info/refs?service=git-receive-pack")).status_code == 403
    assert (await gateway.http.post("/source.git/git-receive-pack")).status_code == 403
    assert "dot segments" in await gateway.tool("read_file", path="../../other/raw/a")
    assert [read.outcome for read in gateway.reads] == ["refused"] * 3 and not gateway.asked


async def test_the_git_servers_errors_are_not_passed_on(gateway):
    assert await gateway.tool("read_file", path="absent.py") == "Not found in the repository."
