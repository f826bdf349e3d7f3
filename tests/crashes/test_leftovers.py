"""What a dead operator or a killed Helm leaves, and what the next operator makes of it."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from sredrill.agents.assignment import Reply
from sredrill.agents.checkpoints import Checkpoint, progress_of
from sredrill.api.record import ToolCall
from sredrill.controller.sweep import is_stray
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


def test_a_receipt_that_is_too_large_for_a_secret_drops_tool_calls():
    calls = [ToolCall(name="read", arguments=random.Random(1).randbytes(1_000_000).hex())]
    assert len(Checkpoint(token="t", started_at=NOON, reply=Reply("Why", tool_calls=calls)).packed()) < 1000


async def release_with(kube, monkeypatch, *revisions):
    """Also returns what Helm would find each time that it is started."""
    for number, (status, manifest) in enumerate(revisions, 1):
        stored = {"info": {"status": status}, "manifest": manifest, "config": {"is": manifest}}
        labels = {"owner": "helm", "name": "app", "version": str(number), "status": status}
        metadata = {"name": f"v{number}", "labels": labels}
        await kube.apply({"kind": "Secret", "metadata": metadata, "data": {"release": helm._encoded(stored)}})
    found = []

    async def start_helm(self, verb, *_, **__):
        newest = await self.stored()
        found.append((verb, newest["info"]["status"], newest["manifest"]))

    monkeypatch.setattr(helm.Release, "_helm", start_helm)
    return helm.Release(kube, "app", "home", Path()), found


@pytest.mark.parametrize(
    "revisions",
    [
        [("deployed", "good"), ("pending-upgrade", "bad")],
        [("superseded", "good"), ("pending-upgrade", "bad")],
        [("deployed", "good"), ("failed", "bad"), ("pending-rollback", "good")],
    ],
)
async def test_a_rollback_starts_from_what_the_killed_upgrade_may_have_applied(kube, monkeypatch, revisions):
    release, found = await release_with(kube, monkeypatch, *revisions)
    await release.rollback(1)
    assert found == [("rollback", "failed", "bad")]


async def test_old_values_are_applied_again_over_a_killed_upgrade(kube, monkeypatch):
    release, found = await release_with(kube, monkeypatch, ("deployed", "good"), ("pending-upgrade", "bad"))
    await release.override({"is": "good"})
    assert found == [("upgrade", "failed", "bad")]


async def test_a_rollback_that_finished_is_not_repeated(kube, monkeypatch):
    history = ("superseded", "good"), ("superseded", "bad"), ("deployed", "good")
    release, found = await release_with(kube, monkeypatch, *history)
    await release.rollback(1)
    assert found == []
