"""The attempts that `run_trial` makes, whoever calls it."""

from unittest.mock import AsyncMock, Mock

import pytest
from tests.results import factory

from sredrill.agents import investigation
from sredrill.agents.conversation import Investigation
from sredrill.api.agent import Agent
from sredrill.api.evalrun import EvalRunSpec, Variant
from sredrill.api.incident import IncidentSpec
from sredrill.api.record import Check, Unscored, Usage
from sredrill.environments.made_up import MadeUp
from sredrill.errors import Unmeasurable
from sredrill.store.records import Store
from sredrill.trial import evidence
from sredrill.trial.engine import run_trial
from sredrill.trial.planned import PlannedTrial
from sredrill.trial.recorder import Recorder

AGENT = Agent(metadata={"name": "a"}, spec={"command": {"image": "agent", "argv": ["answer"]}})
ANSWERED = Investigation("", factory.response(usage=Usage(cost_usd=1)))


def hindered(reason):
    return Investigation("", ANSWERED.response, unscored=Unscored(reason=reason, message=""))


class Trial:
    def __init__(self, folder, monkeypatch):
        self.page = AsyncMock()
        monkeypatch.setattr(investigation, "investigate", self.page)
        monkeypatch.setattr(investigation, "abandon", AsyncMock())
        self.host = AsyncMock(checkpoints=None, trouble=Mock(return_value=None))
        self.environment = MadeUp(factory.scenario("one"), factory.START)
        self.environment.open_for_repair = self.environment.backends
        self.recorder = Recorder(factory.run(), Store(folder))

    def planned(self, agent=None):
        incident = IncidentSpec(run_id=self.recorder.run.id, scenario="one", repeat=1, agent=agent)
        return PlannedTrial(incident, AGENT, Variant(name="default"))

    async def run(self, *found, agent=None):
        self.page.side_effect = found
        return await run_trial(self.planned(agent), self.environment, self.host, self.recorder)


@pytest.fixture
def trial(tmp_path, monkeypatch):
    return Trial(tmp_path, monkeypatch)


@pytest.mark.parametrize("reason", ["AgentDisrupted", "GatewayDown", "BackendDown"])
async def test_a_trial_that_we_hindered_runs_again_but_not_for_ever(trial, reason):
    assert (await trial.run(*[hindered(reason)] * 4)).attempt == trial.page.await_count == 3
    assert await trial.recorder.spent_usd() == 3


@pytest.mark.parametrize(
    ("found", "agent"),
    [(Investigation("", factory.response("", ending="crashed")), None), (hindered("BackendDown"), "a")],
)
async def test_a_crash_and_a_repair_get_one_attempt(trial, found, agent):
    assert (await trial.run(found, ANSWERED, agent=agent)).attempt == 1


async def test_a_trial_on_a_busy_machine_runs_again_once_it_has_calmed_down(trial):
    steps = Mock(calm_down=AsyncMock(), check=AsyncMock())
    steps.check.side_effect = [None, Unmeasurable("MachineBusy", ""), None, None]
    trial.environment.calm_down, trial.environment.check = steps.calm_down, steps.check
    recorded = await trial.run(ANSWERED, ANSWERED)
    assert (recorded.attempt, recorded.unscored) == (2, None)
    assert [call[0] for call in steps.mock_calls] == ["calm_down", "check", "check"] * 2


async def test_a_second_call_pays_for_nothing(trial):
    first = await trial.run(ANSWERED)
    assert (await trial.run(ANSWERED), await trial.recorder.spent_usd()) == (first, 1)
    assert trial.page.await_count == 1


async def test_an_incident_that_is_made_anew_keeps_the_answers_on_record(trial):
    first = await trial.run(hindered("BackendDown"), ANSWERED)
    trial.recorder = Recorder(trial.recorder.run, trial.recorder.store)
    assert (await trial.run(), await trial.recorder.spent_usd()) == (first, 2)
    assert trial.recorder.latest(trial.planned()).id == first.id


def test_a_pattern_that_is_not_valid_is_the_scenarios_fault():
    check = Check(name="evidence: a tool shows (", held=False, detail="That is no regular expression: (.")
    with pytest.raises(Unmeasurable) as raised:
        evidence.require([check])
    assert raised.value.reason == "InvalidScenario"


@pytest.mark.parametrize(("progress", "attempt"), [("running", 1), ("finished", 1), ("lost", 2)])
async def test_an_attempt_that_was_begun_is_picked_up_unless_it_is_lost(trial, progress, attempt):
    trial.host.progress.return_value = progress
    await trial.recorder.begin(trial.planned())
    assert (await trial.run(ANSWERED)).attempt == attempt
    assert (trial.page.await_args.kwargs["backends"] is None) == (attempt == 1)


async def test_no_attempt_begins_once_the_budget_is_spent(trial):
    run = factory.run(spec=EvalRunSpec(scenarios=["one"], agents=["a"], max_cost_usd=1))
    trial.recorder = Recorder(run, trial.recorder.store)
    with pytest.raises(Unmeasurable, match="maxCostUsd is 1"):
        await trial.run(hindered("BackendDown"), ANSWERED)
    assert trial.page.await_count == 1


async def test_an_answer_is_kept_unscored_if_the_key_stopped_being_true(trial):
    trial.environment.check = AsyncMock(side_effect=[None, Unmeasurable("FaultEnded", "It came off")])
    recorded = await trial.run(ANSWERED)
    assert (recorded.unscored.reason, recorded.response) == ("FaultEnded", ANSWERED.response)
