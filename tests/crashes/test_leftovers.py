"""What a dead operator or a killed Helm leaves, and what the next operator makes of it."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import AsyncMock, Mock

import pytest

from sredrill.agents.assignment import Reply
from sredrill.agents.checkpoints import Checkpoint, Checkpoints, progress_of
from sredrill.api.record import ToolCall
from sredrill.controller.sweep import is_stray
from sredrill.errors import Unmeasurable
from sredrill.gateway.client import GatewayClient
from sredrill.infra import helm

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("made", "operator_started", "expected"),
    [(-60, -1, True), (-5, -1, False), (-60, -90, False)],
    ids=["old", "young", "made beside this operator"],
)
def test_only_an_old_object_from_before_the_start_is_a_stray(made, operator_started, expected):
    metadata = {"creationTimestamp": (NOON + timedelta(minutes=made)).isoformat()}
    assert is_stray(metadata, NOON + timedelta(minutes=operator_started), NOON) is expected


@pytest.mark.parametrize(
    ("conditions", "phases", "expected"),
    [
        ([], [], "running"),
        ([], ["Running"], "running"),
        ([{"type": "Complete"}], ["Succeeded"], "finished"),
        ([{"type": "Failed"}], ["Failed"], "finished"),
        ([{"type": "Failed"}], [], "lost"),
    ],
)
def test_a_job_is_picked_up_unless_its_pod_is_gone(conditions, phases, expected):
    job = {"metadata": {}, "status": {"conditions": conditions}}
    assert progress_of(job, [{"status": {"phase": phase}} for phase in phases]) == expected


@pytest.mark.parametrize(
    ("phase", "reply", "expected"),
    [
        ("Succeeded", None, "finished"),
        ("Running", None, "lost"),
        (None, Reply("Why"), "finished"),
        (None, None, "lost"),
    ],
)
async def test_an_answer_that_outlived_the_gateways_log_is_recorded(monkeypatch, phase, reply, expected):
    gone = AsyncMock(side_effect=Unmeasurable("GatewayDown", "No such grant"))
    monkeypatch.setattr(GatewayClient, "connect", AsyncMock(return_value=Mock(end=gone, submitted=gone)))
    saved = Checkpoint(token="t", started_at=NOON, reply=reply)
    monkeypatch.setattr(Checkpoints, "read", AsyncMock(return_value=saved))
    kube = AsyncMock()
    kube.get.return_value, kube.find.return_value = phase and {"metadata": {}}, [{"status": {"phase": phase}}]
    assert await Checkpoints(kube, Mock()).progress("task") == expected


def test_a_checkpoint_that_is_too_large_for_a_secret_drops_tool_calls():
    calls = [ToolCall(name="read", arguments=random.Random(1).randbytes(1_000_000).hex())]
    assert len(Checkpoint(token="t", started_at=NOON, reply=Reply("Why", tool_calls=calls)).packed()) < 1000


async def release_with(kube, monkeypatch, *revisions):
    """Also returns what Helm would find each time that it is started."""
    for number, (status, content) in enumerate(revisions, 1):
        await kube.deploy(number, status, {"is": content})
    found = []

    async def start_helm(self, verb, *_, **__):
        newest = await self.stored()
        found.append((verb, newest["info"]["status"], newest["config"]["is"]))

    monkeypatch.setattr(helm.Release, "_helm", start_helm)
    return helm.Release(kube, "app", "home", Path()), found


FROM_THE_BAD = [("rollback", "failed", "bad")]


@pytest.mark.parametrize(
    ("revisions", "runs"),
    [
        ([("deployed", "good"), ("pending-upgrade", "bad")], FROM_THE_BAD),
        ([("superseded", "good"), ("pending-upgrade", "bad")], FROM_THE_BAD),
        ([("deployed", "good"), ("failed", "bad"), ("pending-rollback", "good")], FROM_THE_BAD),
        pytest.param(
            [("superseded", "good"), ("superseded", "bad"), ("deployed", "good")], [], id="finished"
        ),
    ],
)
async def test_a_rollback_starts_from_what_a_killed_upgrade_may_have_applied(
    kube, monkeypatch, revisions, runs
):
    release, found = await release_with(kube, monkeypatch, *revisions)
    await release.rollback(1)
    assert found == runs


async def test_old_values_are_applied_again_over_a_killed_upgrade(kube, monkeypatch):
    release, found = await release_with(kube, monkeypatch, ("deployed", "good"), ("pending-upgrade", "bad"))
    await release.override({"is": "good"})
    assert found == [("upgrade", "failed", "bad")]
