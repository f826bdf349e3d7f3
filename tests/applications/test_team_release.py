"""A team's release on a real API server, changed by the real Helm with only the operator's rights."""

import itertools
import random
import shutil
from unittest.mock import AsyncMock

import httpx
import pytest
from tests.applications.team import FAULT, SETTINGS, SOUND, write_chart

from sredrill.controller import lease
from sredrill.controller.watchdog import SECONDS, Watchdog
from sredrill.errors import Unmeasurable
from sredrill.infra.helm import HelmError, Release
from sredrill.infra.waiting import until
from sredrill.sandbox import namespaces, restore_points, watchdog


async def test_no_rollback_brings_a_fault_back(team):
    release = await team.lend(FAULT, {"web": {"tag": "bad"}})
    for fault in release.faults:
        await release.override(fault)
    await release.withdraw(release.faults[1], 2, {})
    assert team.runs() == SOUND | {"port": "5", "probe": "none"}
    for _ in range(2):
        await release.rollback(1)
    assert team.runs() == SOUND and await release.revision() == 5
    assert [await release.values(number) for number in range(1, 6)] == [{"web": {"tag": "old"}}] * 5
    team.helm("rollback")
    assert team.runs() == SOUND


@pytest.mark.parametrize(
    ("options", "tag", "after_a_rollback"),
    [
        (["--reset-values", "--set=web.tag=new"], "new", SOUND),
        (["--reuse-values", "--set=web.tag=new"], "new", None),
        ([], "old", None),  # with no values given, Helm keeps the last ones
    ],
)
async def test_a_colleagues_deployment_stays_and_only_the_fault_comes_off(
    team, options, tag, after_a_rollback
):
    release = await team.lend(FAULT)
    await release.override(FAULT)
    team.deploy(*options)
    for _ in range(2):
        await restore_points.roll_back(team.kube, "sredrill", team.restore_point)
    theirs = SOUND | {"tag": tag, "chart": "2.0.0"}
    assert team.runs() == theirs
    team.helm("rollback")
    assert team.runs() == (after_a_rollback or theirs)


@pytest.mark.parametrize("reuses", [0, 2])
@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("values.yaml", "port: 80", "port: 81", {"port": "81"}),
        ("values.yaml", "port: 80", "port: 5", {"port": "5"}),
        ("values.yaml", "probe: http", "", {"probe": "none"}),
        (
            "templates/settings.yaml",
            ".Values.probe |",
            '.Values.probe | default "" | upper |',
            {"probe": "HTTP"},
        ),
    ],
)
async def test_a_colleagues_edit_stays_though_the_fault_hid_it(
    team, monkeypatch, file, old, new, changed, reuses
):
    monkeypatch.setattr("tests.applications.team.HOOK", "")  # its random field would tell the revisions apart
    release = await team.lend(FAULT)
    await release.override(FAULT)
    path = write_chart(team.folder / "theirs/shop", "1.0.0") / file
    path.write_text(path.read_text().replace(old, new))
    team.helm("upgrade", team.folder / "theirs/shop")
    for _ in range(reuses):
        team.helm("upgrade", team.folder / "theirs/shop", "--reuse-values")
    await release.rollback(1)
    assert team.runs() == SOUND | changed


@pytest.mark.parametrize(
    "steps",
    [
        "reuse, hotfix, back to 3",
        "hotfix, fails, reuse",
        "new default, fails, reuse",
        "reuse, new default, back to 3",
    ],
)
async def test_a_colleagues_deployment_that_did_not_last_leaves_no_trace(team, monkeypatch, steps):
    monkeypatch.setattr("tests.applications.team.HOOK", "")
    release = await team.lend(FAULT)
    await release.override(FAULT)
    edited = write_chart(team.folder / "theirs/shop", "1.0.0")
    (edited / "values.yaml").write_text("web: {port: 81, tag: old}\nprobe: http")
    commands = {
        "reuse": ("upgrade", team.chart, "--reuse-values"),
        "hotfix": ("upgrade", team.chart, "--reuse-values", "--set=web.port=81"),
        "new default": ("upgrade", edited),
        "back to 3": ("rollback", "3"),
    }
    for step in steps.split(", "):
        if step != "fails":
            team.helm(*commands[step])
            continue
        for number, status in ((2, "deployed"), (3, "failed")):
            await set_status(release, number, status)
    await release.rollback(1)
    assert team.runs() == SOUND


async def set_status(release, number, status):
    (_, stored), *_ = await release.history(number)
    await release.rewrite(number, stored | {"info": stored["info"] | {"status": status}})
    label = {"metadata": {"labels": {"status": status}}}
    await release.kube.patch("Secret", f"sh.helm.release.v1.shop.v{number}", release.namespace, label)


async def test_faults_come_off_one_by_one_after_deployments_that_reused_them(team):
    release = await team.lend(FAULT, {"global": {"proxy": "nowhere"}, "web": {"tag": "bad"}}, subchart=True)
    for fault in release.faults:
        await release.override(fault)
    for port in (81, 82):
        team.deploy("--reuse-values", f"--set=cache.web.port={port}", version="1.0.0", subchart=True)
    await release.withdraw(release.faults[1], 2, {})
    await release.rollback(1)
    assert (team.runs(), team.runs("cache")) == (SOUND, SOUND | {"tag": "default", "port": "82"})


async def test_a_fault_comes_off_that_restores_a_default_which_the_team_had_unset(team):
    release = await team.lend({"probe": "http"})
    team.helm("upgrade", team.chart, "--set=web.tag=old,probe=null")
    await release.override({"probe": "http"})
    await release.rollback(2)
    assert team.runs() == SOUND | {"probe": "none"}


async def test_a_colleagues_own_null_is_no_fault(team):
    release = await team.lend({"probe": "http"})
    await release.override({"probe": "http"})
    for values in ("web.tag=new,probe=null", "web.tag=old"):
        team.helm("upgrade", team.chart, f"--set={values}")
    await release.rollback(1)
    team.helm("rollback")
    await release.rollback(1)
    assert team.runs() == SOUND | {"tag": "new", "probe": "none"}


async def test_no_rollback_brings_a_transient_fault_back(team):
    release = await team.lend({"web": {"tag": "bad"}}, FAULT)
    for fault in release.faults:
        await release.override(fault)
    await release.withdraw(FAULT, 2, {})
    team.helm("rollback")
    assert team.runs() == SOUND | {"tag": "bad"}


async def test_a_colleagues_rollback_to_our_revision_is_undone_without_a_chart(team):
    release = await team.lend(FAULT, subchart=True)
    await release.override(FAULT)
    team.helm("rollback", "2")
    await restore_points.roll_back(team.kube, "sredrill", team.restore_point)
    assert team.runs() == SOUND


async def test_a_transient_fault_comes_off_a_colleagues_deployment_alone(team):
    lasting = {"web": {"tag": "bad"}}
    release = await team.lend(FAULT, lasting)
    for fault in release.faults:
        await release.override(fault)
    team.deploy("--reuse-values")
    await release.withdraw(FAULT, 1, lasting)
    assert team.runs() == SOUND | {"tag": "bad", "chart": "2.0.0"}
    await release.rollback(1)
    assert team.runs() == SOUND | {"chart": "2.0.0"}


async def test_no_fault_puts_our_chart_back_over_a_colleagues(team):
    release = await team.lend(FAULT)
    team.deploy()
    with pytest.raises(Unmeasurable, match="runs another chart"):
        await release.override(FAULT)
    await release.rollback(1)
    assert team.runs() == SOUND | {"chart": "2.0.0"}


async def test_subcharts_are_kept_and_a_release_whose_subcharts_are_unknown_is_left_alone(team):
    release = await team.lend(FAULT, subchart=True)
    await release.override(FAULT)
    team.deploy("--reuse-values", "--set=cache.web.tag=new", version="1.0.0", subchart=True)
    with pytest.raises(HelmError, match="no copy of its subcharts"):
        await restore_points.roll_back(team.kube, "sredrill", team.restore_point)
    assert await release.revision() == 3
    await release.rollback(1)
    assert (team.runs(), team.runs("cache")) == (SOUND, SOUND | {"tag": "new"})


@pytest.mark.parametrize("fault", [FAULT, {"cache": {"web": {"port": 5}}}, {"global": {"proxy": "nowhere"}}])
async def test_the_watchdog_takes_a_fault_off_a_colleagues_deployment_with_subcharts(team, fault):
    release = await team.lend(fault, subchart=True)
    await release.override(fault)
    team.deploy("--reuse-values", "--set=cache.web.tag=new", version="1.0.0", subchart=True)
    theirs = SOUND, SOUND | {"tag": "new"}
    assert (team.runs(), team.runs("cache")) != theirs
    (team.chart / "charts/store/large").write_bytes(random.Random(1).randbytes(1_100_000))
    names = await restore_points.keep_chart(team.kube, team.settings, team.restore_point, team.chart)
    kept = team.restore_point.model_copy(update={"chart": names})
    secret = await restore_points.write(team.kube, team.settings, kept)
    pieces = team.server.get("-nsredrill", "secrets", *names)["items"]
    assert [each["metadata"]["ownerReferences"][0]["uid"] for each in pieces] == [
        secret["metadata"]["uid"]
    ] * 2
    shutil.rmtree(team.chart)
    dog = Watchdog(team.kube, "sredrill", team.namespace, itertools.count(step=SECONDS).__next__)
    await dog.look()
    assert (team.runs(), team.runs("cache")) == theirs
    team.deploy("--reuse-values", version="1.0.0", subchart=True)
    assert (team.runs(), team.runs("cache")) == theirs


@pytest.mark.parametrize(
    ("file", "text", "field"),
    [
        ("settings.yaml", "  size: large", "ConfigMap cache, at data.size"),
        ("more.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: more}}", "Secret more"),
        ("hook.yaml", "  step: two", "ConfigMap cache-hook, at data.step"),
    ],
)
async def test_a_colleagues_edit_to_a_subchart_is_never_overwritten(team, file, text, field):
    release = await team.lend(FAULT, subchart=True)
    await release.override(FAULT)
    theirs = write_chart(team.folder / "theirs/shop", "1.0.0", subchart=True)
    with (theirs / "charts/store/templates" / file).open("a") as template:
        template.write(text)
    team.helm("upgrade", theirs, "--reuse-values")
    for undo in (release.withdraw(FAULT, 1, {}), release.rollback(1)):
        with pytest.raises(HelmError, match=f"would change {field}.*Deploy it again yourself"):
            await undo
    assert await release.revision() == 3
    team.helm("upgrade", theirs, "--reset-values", "--set=web.tag=old")
    await release.rollback(1)
    assert team.runs() == SOUND and await release.revision() == 4


@pytest.mark.parametrize(
    "file",
    [
        "values.yaml",
        *(f"charts/store/{each}.yaml" for each in ("values", "templates/settings", "templates/hook")),
    ],
)
async def test_no_fault_goes_on_with_a_chart_that_would_change_more_than_values(team, file):
    release = await team.lend(FAULT, subchart=True)
    await release.check()
    path = team.chart / file
    path.write_text(path.read_text().replace("port: ", "port: 80" if "values" in file else "other: "))
    for step in (release.check(), release.override(FAULT)):
        with pytest.raises(Unmeasurable, match=r"see ConfigMap [\w-]+, at data.port"):
            await step
    assert await release.revision() == 1


async def test_what_a_chart_draws_anew_at_each_deployment_is_nobodys_edit(team, monkeypatch):
    drawn = """
  token: {{ randAlphaNum 8 | quote }}
  second: {{ now | unixEpoch | quote }}
  revision: {{ quote .Release.Revision }}
  {{- if .Release.IsInstall }}
  first: "yes"
  {{- end }}
  kept: {{ dig "data" "kept" (randAlpha 8) (lookup "v1" "ConfigMap" .Release.Namespace .Chart.Name) | quote }}
"""
    monkeypatch.setattr("tests.applications.team.SETTINGS", SETTINGS + drawn)
    release = await team.lend(FAULT, subchart=True)
    kept = team.runs("cache")["kept"]
    await release.check()
    await release.override(FAULT)
    team.deploy("--reuse-values", "--set=cache.web.tag=new", version="1.0.0", subchart=True)
    await release.rollback(1)
    assert team.runs().items() > SOUND.items()
    assert team.runs("cache").items() > {"tag": "new", "kept": kept}.items()


async def test_a_deployment_during_our_dry_run_stays(team, monkeypatch):
    release, rehearse = await team.lend(FAULT), Release.rehearse

    async def overtaken(*arguments):
        manifest = await rehearse(*arguments)
        team.deploy()
        return manifest

    monkeypatch.setattr(Release, "rehearse", overtaken)
    with pytest.raises(HelmError, match="has just deployed"):
        await release.override(FAULT)
    assert team.runs() == SOUND | {"chart": "2.0.0"}


async def test_a_plain_rollback_needs_no_copy_of_the_chart(team):
    release = await team.lend(FAULT, subchart=True)
    await release.override(FAULT)
    lost = team.restore_point.model_copy(update={"chart": ["chart-deleted-0"]})
    await restore_points.roll_back(team.kube, "sredrill", lost)
    assert team.runs() == SOUND


async def test_the_watchdog_takes_the_faults_off_once_the_operator_is_down_and_not_before(team, monkeypatch):
    release = await team.lend(FAULT)
    kube, sandbox, clock = team.kube, team.restore_point.sandbox, [0]
    secret = await restore_points.write(kube, team.settings, team.restore_point)
    for _ in range(2):
        await watchdog.start(kube, team.settings, team.namespace, sandbox, secret)
    [job] = team.server.get("-nsredrill", "jobs")["items"]
    assert job["metadata"]["ownerReferences"][0]["uid"] == secret["metadata"]["uid"]
    assert "PodSecurity" not in (await admitted(team.server, job)).headers.get("warning", "")

    async def is_made():
        await namespaces.create_support_namespace(kube, team.settings, sandbox, team.namespace)
        return True

    await until("its binding to take effect", is_made, seconds=30, every=0.1)
    await release.override(FAULT)
    dog, leader = (
        Watchdog(kube, "sredrill", team.namespace, lambda: clock[0]),
        lease.Lease(kube, "sredrill", "a"),
    )

    async def is_on_after(seconds):
        clock[0] += seconds
        await dog.look()
        intact = await namespaces.intact(kube, sandbox, count=1)
        assert intact == (team.runs() != SOUND)
        return intact

    for _ in range(2):
        await leader.seize()
        assert await is_on_after(SECONDS)
    assert await is_on_after(SECONDS - 1)
    with monkeypatch.context() as patched, pytest.raises(httpx.ConnectError):
        patched.setattr(kube, "get", AsyncMock(side_effect=httpx.ConnectError("refused")))
        await dog.look()
    assert await is_on_after(SECONDS)
    assert not await is_on_after(SECONDS)


async def admitted(server, job):
    """Its pod, tried against the namespace's Pod Security level."""
    pod = {"metadata": {"name": "pod"}, "spec": job["spec"]["template"]["spec"]}
    return await (await server.connect()).request(
        "POST", "Pod", namespace="sredrill", body=pod, params={"dryRun": "All"}
    )
