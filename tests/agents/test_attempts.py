from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from sredrill.controller import trials


class AnotherAttempt(Exception):
    pass


@pytest.fixture(autouse=True)
def nothing_to_tidy(monkeypatch):
    monkeypatch.setattr(trials, "_settle", AsyncMock())


def seat(reason, attempt, repairing=False):
    context = SimpleNamespace(await_gateway=AsyncMock(side_effect=AnotherAttempt))
    record = AsyncMock(return_value=SimpleNamespace(reason=reason, trial=None))
    drill = SimpleNamespace(context=context, repairing=repairing, record=record)
    return drill, SimpleNamespace(attempt=attempt)


@pytest.mark.parametrize("reason", ["AgentDisrupted", "GatewayDown", "BackendDown"])
async def test_only_a_trial_that_we_cut_short_runs_again_and_not_for_ever(reason):
    with pytest.raises(AnotherAttempt):
        await trials._fill(*seat(reason, attempt=1))
    for drill, settled in (
        seat(reason, attempt=3),
        seat("Crashed", attempt=1),
        seat(reason, 1, repairing=True),
    ):
        await trials._fill(drill, settled)
        drill.context.await_gateway.assert_not_awaited()
