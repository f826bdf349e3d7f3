"""Which sandboxes get an archive, and what it is told to keep."""

from unittest.mock import AsyncMock, Mock

import pytest
import yaml

from sredrill.api.application import ApplicationSpec
from sredrill.api.channels import Channels
from sredrill.infra.assets import asset
from sredrill.sandbox import archive

RUNNING = yaml.safe_load(asset("examples/shortener-running.yaml").read_text())["spec"]
MADE = "2026-03-02T00:00:00Z"


async def applied(channels, **existing):
    found = {"Namespace": {"metadata": {"creationTimestamp": MADE}}} | existing
    kube = AsyncMock(get=AsyncMock(side_effect=lambda kind, *_: found.get(kind)))
    await archive.start(kube, Mock(), AsyncMock(), channels, "staging", "ext-k3x9")
    return {call.args[0]["kind"]: call.args[0] for call in kube.apply.call_args_list}


async def test_nothing_of_a_running_release_is_kept_unasked():
    channels = ApplicationSpec.model_validate(RUNNING).channels
    assert await applied(channels) == archive.backends(channels, "ext-k3x9") == {}


@pytest.mark.parametrize(
    ("asked", "kept", "backend"), [("changes", "changes", "changes"), ("gonePodLogs", "logs", "gone_pods")]
)
async def test_only_what_it_asks_for_is_kept_and_only_from_the_incidents_start(asked, kept, backend):
    channels = ApplicationSpec.model_validate(RUNNING | {"channels": {asked: True}}).channels
    [container] = (await applied(channels))["Pod"]["spec"]["containers"]
    assert container["command"][3:] == ["staging", MADE, kept]
    assert list(archive.backends(channels, "ext-k3x9")) == [backend]


async def test_a_repeated_start_leaves_the_pod_and_its_past_alone():
    assert "Pod" not in await applied(Channels(changes=True), Pod={"kind": "Pod"})
