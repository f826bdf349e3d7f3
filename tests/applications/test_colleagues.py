"""Whatever colleagues deploy, a release ends as its twin does, which had their deployments and no fault."""

import json
import random
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from tests.applications.team import Team, write_chart

from sredrill.api.fault import Fault
from sredrill.faults import helm
from sredrill.faults.stacked import take_off
from sredrill.infra.commands import CommandError
from sredrill.infra.helm import HelmError
from sredrill.sandbox import restore_points

FAULTS = {"port": {"web": {"port": 5}}, "probe": {"probe": "bad"}, "no probe": {"probe": None}}
UNSET = "--set=web.port=null"
UPGRADES = {
    "reuse": ["--reuse-values"],
    "new tag": ["--reuse-values", "--set=web.tag=new"],
    "fix port": ["--reuse-values", "--set=web.port=82"],
    "fix probe": ["--reuse-values", "--set=probe=tcp"],
    "unset port": ["--reuse-values", UNSET],
    "merge and unset": ["--reset-then-reuse-values", UNSET],
    "fail": ["--reuse-values", "--set=web.tag=1"],  # a ConfigMap holds no numbers
    "fail to unset": ["--reuse-values", "--set=web.tag=1", UNSET],
    "reset": ["--reset-values", "--set=web.tag=reset"],
    "keep": [],
    "merge": ["--reset-then-reuse-values"],
}


class Twins:
    def __init__(self, team):
        self.team, self.twin = team, Team(team.server, team.folder / "twin")
        self.twin_of, self.twins_newest, self.twin_runs, self.default = {1: 1}, 1, 1, 80

    async def match_revisions(self, release):
        for number in range(1, await release.revision() + 1):
            self.twin_of.setdefault(number, self.twin_runs)

    def deploy(self, step):
        *_, number = step.split()
        if step.startswith("default"):  # in the chart that they deploy next
            self.default = int(number)
            return
        chart = write_chart(self.team.folder / "theirs/shop", "1.0.0")
        (chart / "values.yaml").write_text(f"web: {{port: {self.default}, tag: default}}\nprobe: http")
        for each in (self.team, self.twin):
            if step.startswith("back to"):
                each.helm("rollback", str(self.twin_of[int(number)] if each is self.twin else number))
                continue
            values = json.loads(each.server.helm("get", "values", "shop", f"-n{each.namespace}", "-ojson"))
            # A colleague unsets only what they see.
            options = [one for one in UPGRADES[step] if one != UNSET or "port" in values["web"]]
            with pytest.raises(CommandError, match="expected string") if "fail" in step else nullcontext():
                each.helm("upgrade", chart, *options)
        self.twins_newest += 1
        self.twin_runs = self.twin_runs if "fail" in step else self.twins_newest


async def play(team, names, steps, *, by_watchdog=False):
    """`~` marks a transient fault, which the step `alert` lifts. The step `next` holds the last one back."""
    faults = [Fault(helm={"values": FAULTS[name.strip("~")]}, transient="~" in name) for name in names]
    twins, release = Twins(team), await team.lend(*(each.helm.values for each in faults))
    twins.twin.helm("install", team.chart, "--create-namespace", "--set=web.tag=old")
    sandbox, undo, lifted = SimpleNamespace(release=release, running_release=team.namespace), [], set()

    async def inject():
        fault = faults[len(undo)].helm
        undo.append(await helm.prepare(sandbox, fault, len(undo)))
        await helm.inject(sandbox, fault, undo[-1])

    async def lift(*, alone):
        for index in reversed(range(len(faults))):
            if index not in lifted and (faults[index].transient or not alone):
                await take_off(sandbox, faults, undo, index, alone=alone)
                lifted.add(index)

    for step in ["next"] * (len(faults) - steps.count("next")) + steps:
        await twins.match_revisions(release)
        if step == "next":
            await inject()
        elif step == "alert":
            await lift(alone=True)
        else:
            twins.deploy(step)
    if not by_watchdog:
        await lift(alone=False)
    for _ in range(2):
        await restore_points.roll_back(team.kube, "sredrill", team.restore_point)
        assert team.runs() == twins.twin.runs()


@pytest.fixture(autouse=True)
def no_hook(monkeypatch):
    """Its random field would tell revisions apart."""
    monkeypatch.setattr("tests.applications.team.HOOK", "")


@pytest.mark.parametrize(
    ("faults", "steps"),
    [
        ("port, probe", "new tag, fix probe"),
        ("port, probe", "default 81, keep, fix probe"),
        ("port, ~probe", "new tag, fix probe, alert"),
        ("port, no probe", "reuse, default 81, merge, reuse"),
        ("port", "unset port"),
        ("port", "unset port, back to 2"),
        ("port", "keep, unset port, back to 3"),
        ("port", "fail to unset"),
        ("port", "fail to unset, reuse"),
        ("port", "unset port, back to 2, keep"),
        ("port", "fix port, back to 2, fail to unset, reuse"),
        ("~probe, port", "reset, back to 3, alert"),
        ("port, ~probe", "reset, back to 3, alert"),
        ("port", "merge and unset, back to 2"),
        ("port", "new tag, merge and unset, back to 3"),
        ("port", "fix port, unset port, back to 3"),
        ("port, ~probe", "new tag, unset port, back to 4, alert"),
        ("~port, probe", "fail to unset, merge, alert"),
        ("port", "fail to unset, default 5, merge, reuse"),
        ("port, probe", "unset port, reuse"),
        ("port, probe", "fix probe, next, new tag"),
        ("port, ~probe", "fix probe, next, reuse, alert"),
    ],
)
async def test_only_the_faults_come_off(team, faults, steps):
    await play(team, faults.split(", "), steps.split(", "))


async def test_a_release_is_left_alone_once_helm_has_overwritten_a_colleagues_own_value(team):
    with pytest.raises(HelmError, match=r"at data\.port\. Deploy it again yourself"):
        await play(team, ["probe"], ["fix port", "fail to unset"])
    assert team.runs()["port"] == "82"


def drawn(seed):
    """A rare seed draws a history like that one, which ends in its refusal."""
    chance, steps = random.Random(seed), []
    names = chance.sample(["port", chance.choice(["probe", "no probe"])], chance.randint(1, 2))
    finished = list(range(1, len(names) + 2))
    for number in range(len(names) + 2, len(names) + 2 + chance.randint(2, 5)):
        if chance.random() < 0.3:
            steps.append(f"default {chance.choice([81, 5])}")
        steps.append(chance.choice([*UPGRADES, f"back to {chance.choice(finished)}"]))
        finished += [number] * ("fail" not in steps[-1])
    steps.insert(chance.randint(0, len(steps)), "alert")
    return ["~" * (chance.random() < 0.3) + name for name in names], steps


@pytest.mark.parametrize("seed", range(6))
async def test_only_the_faults_come_off_whatever_was_deployed(team, seed):
    await play(team, *drawn(seed), by_watchdog=seed % 2)
