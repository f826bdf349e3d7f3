"""Several faults in one Helm release. tests/live/test_gateway.py has them with the real Helm."""

from itertools import product
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest
from tests.results import factory

from sredrill.api.fault import Fault
from sredrill.api.incident_state import IncidentState
from sredrill.faults import injector
from sredrill.incident.steps.faults import lift_transient, revert
from sredrill.infra.helm import Release
from sredrill.infra.values import merged

BASE = {"web": {"replicas": 2, "revision": "old"}, "probe": None}
REQUEST = {"title": "Faster", "author": "Ada", "branch": "fast", "edits": [{"path": "a", "replace": "b"}]}
CHANGES = {
    "a surge": ({"helm": {"values": {"surge": {"on": True}, "probe": {"path": "/"}}}}, None),
    "no replicas": ({"helm": {"values": {"web": {"replicas": 0}}}}, None),
    "many replicas": ({"helm": {"values": {"web": {"replicas": 9}, "surge": {"rate": 3}}}}, None),
    "a commit": ({"pullRequest": REQUEST | {"deploys": ["web"]}}, {"web": {"revision": "new"}}),
}


class Revisions(Release):
    """Helm's history, in memory."""

    def __init__(self):
        super().__init__(None, "app", "shop", Path())
        object.__setattr__(self, "history", [BASE])

    async def install(self, values):
        self.history.append(values)

    async def rollback(self, revision):
        self.history.append(self.history[revision - 1])

    async def revision(self):
        return len(self.history)

    async def values(self, revision=None):
        return self.history[(revision or 0) - 1]

    async def _is_settled(self):
        return True


def effect(name):
    fault, deployed = CHANGES[name]
    return deployed or fault["helm"]["values"]


async def injected(names, transient):
    release, source = Revisions(), SimpleNamespace(revision_value="{role}.revision")
    sandbox = AsyncMock(release=release, variation=SimpleNamespace(spec=SimpleNamespace(source=source)))
    sandbox.running_release = None
    faults = [Fault(**CHANGES[name][0], transient=name in transient) for name in names]
    undo = []
    for index, (name, fault) in enumerate(zip(names, faults, strict=True)):
        vector, details = injector(fault)
        undo.append(await vector.prepare(sandbox, details, index))
        await release.override(effect(name))
    context = Mock(live=Mock(scenario=Mock(faults=faults)), sandbox=sandbox)
    context.state = IncidentState(opened_at=factory.START, undo=undo)

    async def save(**fields):
        context.state = context.state.model_copy(update=fields)

    context.save = save
    return context, release


@pytest.mark.parametrize(
    ("first", "second"), [pair for pair in product(CHANGES, CHANGES) if len(set(pair)) > 1]
)
@pytest.mark.parametrize("restarts", [False, True])
async def test_a_transient_fault_comes_off_alone_and_never_comes_back(first, second, restarts):
    context, release = await injected([first, second], transient=[first])
    await lift_transient(context)
    if restarts:  # before the state was saved
        await context.save(lifted=[])
        await lift_transient(context)
    assert await release.values() == merged(BASE, effect(second))
    lifted_at = len(release.history)
    await revert(context)
    assert release.history[lifted_at:] == [BASE]


async def test_transient_faults_between_lasting_ones():
    context, release = await injected(list(CHANGES), transient=["a surge", "many replicas"])
    await lift_transient(context)
    assert await release.values() == BASE | {"web": {"replicas": 0, "revision": "new"}}
    await revert(context)
    assert await release.values() == BASE


async def test_lifting_a_transient_fault_leaves_a_harmless_rollout_in_place():
    context, release = await injected(["a surge"], transient=["a surge"])
    await release.override({"worker": {"revision": "next"}})
    await lift_transient(context)
    assert await release.values() == BASE | {"worker": {"revision": "next"}}


async def test_all_come_off_if_the_alert_never_fired():
    context, release = await injected(list(CHANGES), transient=["no replicas"])
    await revert(context)
    assert await release.values() == BASE
