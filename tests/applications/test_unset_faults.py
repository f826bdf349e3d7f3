"""Which nulls in Helm's records stand for a fault, and which are a colleague's own."""

import pytest
from tests.applications.team import SETTINGS, SOUND, Team

from sredrill.infra.helm import HelmError
from sredrill.sandbox import restore_points

PORT, PROBE = {"web": {"port": 5}}, {"probe": "bad"}


async def unset_and_go_back(team, fault, unset, *, subchart=False):
    release = await team.lend(fault, subchart=subchart)
    await release.override(fault)
    team.helm("upgrade", team.chart, "--reset-then-reuse-values", "--set=web.tag=new")
    team.helm("upgrade", team.chart, "--reset-then-reuse-values", f"--set={unset}")
    team.helm("rollback", "3")
    return release


async def test_a_fault_comes_off_that_renders_as_a_null_does(team):
    release = await unset_and_go_back(team, {"probe": ""}, "probe=null")
    await release.rollback(1)
    assert team.runs() == SOUND | {"tag": "new"}


@pytest.mark.parametrize(
    "template",
    [
        SETTINGS.replace(".Values.web.port", '(required "a port" .Values.web.port)'),
        '{{ if .Capabilities.APIVersions.Has "v1/ConfigMap" }}' + SETTINGS + "{{ end }}",
    ],
    ids=["needs the value", "needs the cluster"],
)
async def test_a_fault_comes_off_a_chart_that_is_hard_to_render(team, monkeypatch, template):
    monkeypatch.setattr("tests.applications.team.SETTINGS", template)
    release = await unset_and_go_back(team, PORT, "web.port=null")
    await release.rollback(1)
    assert team.runs() == SOUND | {"tag": "new"}


@pytest.mark.parametrize("goes_back", [False, True])
async def test_a_null_stays_that_a_colleague_gave_again_themselves(team, goes_back):
    release = await team.lend(PORT)
    await release.override(PORT)
    team.helm("upgrade", team.chart, "--reuse-values", "--set=web.port=null")
    if goes_back:
        team.helm("rollback", "2")
    team.helm("upgrade", team.chart, "--reset-values", "--set=web.tag=new,web.port=null")
    await release.rollback(1)
    assert team.runs() == SOUND | {"tag": "new", "port": ""}


async def test_a_second_unset_that_reuses_values_leaves_the_records_of_an_inherited_null(team):
    """So nothing can tell the two apart, and in both the key gets its earlier value."""
    records = []
    for each, again in ((team, []), (Team(team.server, team.folder / "twin"), ["--set=web.port=null"])):
        release = await each.lend(PORT)
        await release.override(PORT)
        each.helm("upgrade", each.chart, "--reuse-values", "--set=web.port=null")
        each.helm("rollback", "2")
        each.helm("upgrade", each.chart, "--reuse-values", *again)
        stored = [record for _, record in await release.history(1)]
        records.append([(one["config"], one["chart"]["values"], one["manifest"]) for one in stored])
        await release.rollback(1)
        assert each.runs() == SOUND
    assert len(records[0]) == 5
    assert records[0] == records[1]


async def test_a_null_from_before_the_fault_needs_no_copy_of_the_chart(team):
    release = await team.lend(PORT, subchart=True)
    team.helm("upgrade", team.chart, "--set=web.tag=old,web.port=null")
    await release.override(PORT)
    await restore_points.roll_back(team.kube, "sredrill", team.restore_point)
    assert team.runs() == SOUND | {"port": ""}


async def test_a_release_is_not_called_sound_when_a_value_of_the_teams_was_overwritten_too(team):
    release = await unset_and_go_back(team, PORT, "web.port=null,web.tag=null")
    with pytest.raises(HelmError, match=r"Revision 5 holds the fault.*Deploy it again yourself"):
        await release.rollback(1)
    assert await release.revision() == 5


async def test_a_release_is_not_called_sound_when_it_cannot_be_rendered(team):
    await unset_and_go_back(team, PORT, "web.port=null", subchart=True)
    with pytest.raises(HelmError, match="no copy of its subcharts"):
        await restore_points.roll_back(team.kube, "sredrill", team.restore_point)


async def test_a_null_that_a_colleague_deployed_stays_when_they_go_back_to_it(team):
    release = await team.lend(PORT)
    await release.override(PORT)
    for values in ("web.tag=new,web.port=null", "web.tag=newer"):
        team.helm("upgrade", team.chart, f"--set={values}")
    team.helm("rollback", "3")
    await release.rollback(1)
    assert team.runs() == SOUND | {"tag": "new", "port": ""}


async def test_a_null_stays_that_a_colleague_gave_after_the_fault_was_lifted(team):
    release = await team.lend(PORT, PROBE)
    for fault in release.faults:
        await release.override(fault)
    await release.withdraw(PORT, 1, PROBE)
    team.helm("upgrade", team.chart, "--reuse-values", "--set=web.port=null")
    await release.rollback(1)
    assert team.runs() == SOUND | {"port": ""}


async def test_a_null_stays_that_a_colleague_gave_between_two_faults(team):
    release = await team.lend(PROBE, PORT)
    await release.override(PROBE)
    team.helm("upgrade", team.chart, "--reset-values", "--set=web.tag=old,probe=null")
    await release.override(PORT)
    team.helm("upgrade", team.chart, "--reuse-values", "--set=web.tag=new")
    await release.rollback(1)
    assert team.runs() == SOUND | {"tag": "new", "probe": "none"}


async def test_a_null_that_nobody_unset_needs_no_copy_of_the_chart(team):
    release = await team.lend(PORT, subchart=True)
    await release.override(PORT)
    for values in ("web.tag=new,web.port=null", "web.tag=newer,web.port=82"):
        team.deploy(f"--set={values}", subchart=True)
    team.helm("rollback", "3")
    await restore_points.roll_back(team.kube, "sredrill", team.restore_point)
    assert team.runs() == SOUND | {"tag": "new", "port": "", "chart": "2.0.0"}


async def test_an_inherited_null_gives_way_to_the_value_that_its_fault_replaced(team):
    release = await team.lend(PROBE, PORT)
    await release.override(PROBE)
    team.helm("upgrade", team.chart, "--reuse-values", "--set=web.port=82")
    await release.override(PORT)
    team.helm("upgrade", team.chart, "--reuse-values", "--set=web.port=null")
    team.helm("rollback", "4")
    team.helm("upgrade", team.chart, "--reuse-values")
    await release.rollback(1)
    assert team.runs() == SOUND | {"port": "82"}
