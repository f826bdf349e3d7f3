"""Against a real Gitea."""

import io
import tarfile
from types import SimpleNamespace
from unittest.mock import AsyncMock, patch

import httpx
import pytest
from tests.vectors import support
from tests.vectors.gitea import gitea

from sredrill.api.application import Application
from sredrill.api.fault import PullRequest
from sredrill.faults import pull_request
from sredrill.sandbox import repository, rollouts
from sredrill.scenarios.variation import draw

PASSWORD = "a-password-for-tests"


@pytest.fixture(scope="module")
def server():
    with gitea(PASSWORD) as url:
        yield support.Kube(git=PASSWORD), support.settings(git_url=url)


def reader(runtime):
    headers = {"Authorization": f"token {runtime['source.token']}"}
    base = runtime["source.url"].removesuffix("/archive")
    return lambda path: httpx.get(base + path, headers=headers, verify=False, trust_env=False)


def file_in(archive, name):
    with tarfile.open(fileobj=io.BytesIO(archive.content)) as tar:
        return tar.extractfile(f"shop/{name}").read().decode()


async def test_the_merged_commit_is_deployed_among_harmless_ones_and_taken_off_again(server):
    variation = support.variation()
    fault, till = variation.scenario.spec.faults[0].pull_request, variation.rename("till")
    runtime, _ = await repository.create(*server, variation)
    get, first = reader(runtime), runtime["source.revision"]
    release = support.Release({"services": {"checkout": {"revision": first}, "stock": {"revision": first}}})
    sandbox = SimpleNamespace(kube=server[0], settings=server[1], variation=variation, release=release)

    await rollouts.change(*server, variation, release, "before")
    undo = await pull_request.prepare(sandbox, fault, 0)
    assert not await pull_request.confirm(sandbox, fault, undo)
    for _ in range(2):
        await pull_request.inject(sandbox, fault, undo)
    await rollouts.change(*server, variation, release, "after")

    deployed = release.current["services"]["checkout"]["revision"]
    assert await pull_request.confirm(sandbox, fault, undo)
    assert release.current["services"]["stock"]["revision"] == first
    assert f"{till.upper()}_TIMEOUT = 2.0" in file_in(get(f"/archive/{first}.tar.gz"), f"{till}.py")
    assert "TIMEOUT = 0.00" in file_in(get(f"/archive/{deployed}.tar.gz"), f"{till}.py")
    commits = get("/commits?stat=false&files=false")
    assert [commit["sha"] for commit in commits.json()].index(deployed) in (1, 2)
    pulls = get("/pulls?state=all")
    assert [pull["merged"] for pull in pulls.json()] == [True] * 4
    assert all(each["author"]["login"] != each["committer"]["login"] for each in commits.json()[:4])
    assert "gitadmin" not in pulls.text + commits.text
    assert (await repository.create(*server, variation))[0]["source.revision"] == first

    for _ in range(2):
        await pull_request.revert(sandbox, fault, undo)
    assert release.current["services"]["checkout"]["revision"] == first
    assert not await pull_request.confirm(sandbox, fault, undo)


async def test_harmless_changes_are_deployed_with_the_scenarios_history_and_without_its_fault(server):
    application = support.APPLICATION.plain()
    application["spec"]["source"] |= {
        "harmlessChanges": [
            {
                "title": f"Note {n}",
                "author": "Omar Haddad",
                "branch": f"note-{n}",
                "deploys": ["stock"],
                "edits": [{"path": f"note-{n}", "replace": "."}],
            }
            for n in range(5)
        ],
        "rollouts": {"roleValues": "services.{role}", "after": ["checkout", "stock"]},
    }
    edits = [{"path": "old.sql", "replace": "SELECT 1"}]
    old = {"title": "Add a query", "author": "Omar Haddad", "daysAgo": 1, "edits": edits}
    scenario = support.scenario(history=[old], variables={"millis": {"range": {"min": 1, "max": 1}}})
    variation = draw(Application.model_validate(application), scenario, None, "cccc")
    runtime, commits = await repository.create(*server, variation)
    release = support.Release(rollouts.starting_values(variation, commits))
    sandbox = SimpleNamespace(kube=server[0], settings=server[1], variation=variation, release=release)
    unready = AsyncMock(side_effect=[["stockroom", "till"], ["till"], ["till"], ["till"]])
    draining, other = (
        {"metadata": {"name": name, "deletionTimestamp": ""}} for name in ("stockroom-1", "till-1")
    )
    pods, find = [[draining, other], [other], [other]], server[0].find

    async def find_pods(kind, namespace, *rest, **named):
        is_ours = (kind, namespace) == ("Pod", variation.namespace)
        return pods.pop(0) if is_ours else await find(kind, namespace, *rest, **named)

    await rollouts.change(*server, variation, release, "before")
    await pull_request.inject(sandbox, variation.scenario.spec.faults[0].pull_request, {})
    with patch.object(rollouts.namespaces, "unready", unready), patch.object(server[0], "find", find_pods):
        for _ in range(2):
            await rollouts.change(*server, variation, release, "after")

    assert unready.await_count == 4 and not pods
    assert (await repository.create(*server, variation))[1] == commits
    ran = [runtime["source.revision"], commits["stock"], release.current["services"]["stock"]["revision"]]
    assert len(set(ran)) == 3
    for commit in ran:
        archive = reader(runtime)(f"/archive/{commit}.tar.gz")
        assert file_in(archive, "old.sql") == "SELECT 1"
        assert "TIMEOUT = 2.0" in file_in(archive, "till.py")


async def test_a_repository_with_another_past_is_made_again(server):
    edits = [{"path": "old.sql", "replace": "SELECT 1"}]
    old = {"title": "Add a query", "author": "Omar Haddad", "daysAgo": 1, "edits": edits}
    await repository.create(*server, support.variation(suffix="dddd"))
    runtime, _ = await repository.create(*server, support.variation(suffix="dddd", history=[old]))
    assert file_in(reader(runtime)(f"/archive/{runtime['source.revision']}.tar.gz"), "old.sql") == "SELECT 1"


async def test_a_branch_may_have_the_name_of_one_of_giteas_routes(server):
    variation = support.variation(suffix="ffff")
    await repository.create(*server, variation)
    async with repository.Repository.open(*server, variation) as opened:
        for number, branch in enumerate(["files", "reviews/1"]):
            edits = [{"path": f"note-{number}.md", "replace": "A note"}]
            request = PullRequest(branch=branch, title="Add a note", author="Omar Haddad", edits=edits)
            assert await opened.merged_commit(request) is None
            assert await opened.merge(request) == await opened.merge(request)


async def test_a_token_reads_its_own_repository_and_nothing_more(server):
    mine, theirs = support.variation(suffix="aaaa"), support.variation(suffix="bbbb")
    (own, _), (other, _) = await repository.create(*server, mine), await repository.create(*server, theirs)
    access = await repository.access(*server, mine)

    assert reader(own)("").status_code == 200
    assert reader(other | {"source.token": access.token})("").status_code == 404
    with httpx.Client(base_url=access.url, verify=False, trust_env=False) as http:
        assert http.get(own["source.url"] + "/main.tar.gz").status_code == 403
        http.auth = ("git", access.token)
        found = http.get("/api/v1/repos/search").json()["data"]
        assert [each["owner"]["login"] for each in found] == [access.owner]
        git = f"/{access.owner}/{access.name}.git"
        assert http.get(f"{git}/info/refs?service=git-upload-pack").status_code == 200
        assert http.post(f"{git}/git-receive-pack").status_code == 403

    for _ in range(2):
        await repository.remove(*server, mine.namespace)
    assert reader(own)("").status_code == 401
    assert reader(other)("").status_code == 200
