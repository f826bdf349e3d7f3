from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from sredrill.incident import trials


class AnotherAttempt(Exception):
    pass


@pytest.fixture(autouse=True)
def nothing_to_tidy(monkeypatch):
    monkeypatch.setattr(trials, "_settle", AsyncMock())


def planned(reason, attempt, repairing=False):
    services = SimpleNamespace(await_gateway=AsyncMock(side_effect=AnotherAttempt))
    record = AsyncMock(return_value=SimpleNamespace(reason=reason, trial=None))
    context = SimpleNamespace(services=services, repairing=repairing, record=record)
    return context, SimpleNamespace(attempt=attempt)


@pytest.mark.parametrize("reason", ["AgentDisrupted", "GatewayDown", "BackendDown"])
async def test_only_a_trial_that_we_cut_short_runs_again_and_not_for_ever(reason):
    with pytest.raises(AnotherAttempt):
        await trials._fill(*planned(reason, attempt=1))
    for context, settled in (
        planned(reason, attempt=3),
        planned("Crashed", attempt=1),
        planned(reason, 1, repairing=True),
    ):
        await trials._fill(context, settled)
        context.services.await_gateway.assert_not_awaited()
