"""The run's loop, with real incidents whose steps are stand-ins."""

import asyncio

import pytest
from tests.doubles.controller import SANDBOXES, Operator
from tests.doubles.providers import ProviderServer, votes
from tests.results import factory

from sredrill.api.panel import JudgePanel
from sredrill.controller import incident, run
from sredrill.incident import pending_writes
from sredrill.incident.admission import Claim
from sredrill.infra.waiting import until
from sredrill.trial import plan

WORKING = SANDBOXES + 1


@pytest.fixture
def operator(operator, monkeypatch):
    monkeypatch.setattr(run, "_LOOK_AGAIN_SECONDS", 3600)  # only the watch can move a run on
    return operator


async def reach(check):
    async def holds():
        return check()

    await until("the run", holds, seconds=30, every=0.002)
    for _ in range(50):  # so that whatever would come next shows too
        await asyncio.sleep(0)


def steps(operator):
    return [each.status.step for each in operator.incidents]


async def control(operator, **spec):
    await operator.kube.patch("EvalRun", "large", "default", {"spec": spec})


async def test_an_incident_costs_the_same_in_a_longer_run_and_the_status_does_not_grow(tmp_path, monkeypatch):
    made, spec = [], plan.IncidentSpec
    monkeypatch.setattr(plan, "IncidentSpec", lambda **fields: made.append(1) or spec(**fields))
    costs, sizes = [], []
    for trials in (10, 40):
        made.clear()
        async with Operator.started(tmp_path / str(trials)) as operator:
            await operator.apply(trials)
            await operator.drive()
            status, calls = operator.status, operator.kube.calls
            assert (status.of("Succeeded"), status.incidents) == ("True", f"{trials}/{trials}")
            assert (status.trials.passed, status.spent_usd) == (trials, trials / 100)
            assert (calls["apply", "Incident"], calls["list", "Incident"]) == (trials, 0)
            assert calls["get", "EvalRun"] <= 5 * trials
            costs.append((calls.total() / trials, len(made) / trials))
            sizes.append(operator.largest_status)
    assert costs[1] == pytest.approx(costs[0], rel=0.1)
    assert sizes[1] <= sizes[0] + 10 < 2000


@pytest.mark.parametrize(("pending", "held_at", "most"), [(False, "Judged", 3), (True, "Stored", 1)])
async def test_slow_judges_let_a_few_more_incidents_start_and_a_full_store_none(
    operator, monkeypatch, pending, held_at, most
):
    monkeypatch.setattr(pending_writes, "has_pending", lambda *_: pending)
    operator.gates[held_at] = gate = asyncio.Event()
    await operator.apply(14)
    task = operator.drive()
    await reach(lambda: steps(operator).count(held_at) >= most * WORKING)
    assert steps(operator) == [held_at] * most * WORKING
    gate.set()
    await task
    assert operator.status.trials.passed == 14


@pytest.mark.parametrize(("standing_token", "admitted", "made"), [(False, 8, 9), (True, WORKING, WORKING)])
async def test_a_run_grows_to_the_limit_unless_an_agent_takes_one_trial_at_a_time(
    tmp_path, standing_token, admitted, made
):
    hosted = {"a2a": {"url": "http://vendor.test/"}, "gatewayToken": {"name": "vendor", "key": "token"}}
    async with Operator.started(tmp_path, limit=8) as operator:
        operator.gates["Provisioned"] = gate = asyncio.Event()
        await operator.apply(12, agent=hosted if standing_token else None)
        task = operator.drive()
        await reach(
            lambda: len(operator.incidents) >= made and steps(operator).count("Provisioned") >= admitted
        )
        assert (steps(operator).count("Provisioned"), len(operator.incidents)) == (admitted, made)
        gate.set()
        await task


async def test_a_suspended_run_empties_its_queue_and_makes_the_same_incidents_again(operator):
    operator.gates["Provisioned"] = gate = asyncio.Event()
    await operator.apply(6)
    task = operator.drive()
    await reach(lambda: steps(operator).count("Provisioned") == SANDBOXES)
    assert len(operator.incidents) == WORKING
    await control(operator, suspend=True)
    await reach(lambda: len(operator.incidents) == SANDBOXES)
    gate.set()
    await reach(lambda: operator.status.condition("Succeeded").reason == "Suspended")
    assert steps(operator) == ["Done"] * SANDBOXES
    await control(operator, suspend=False)
    await task
    assert sorted(each.spec.repeat for each in operator.incidents) == [1, 2, 3, 4, 5, 6]


async def test_a_restarted_run_counts_each_incident_once_and_makes_a_deleted_one_anew(operator):
    operator.gates["Judged"] = gate = asyncio.Event()
    await operator.apply(5)
    task = operator.drive()
    await reach(lambda: steps(operator) == ["Judged"] * 5)
    task.cancel()
    await asyncio.wait([task])
    task = operator.drive()
    await reach(lambda: operator.services.progress_by_run)
    await operator.kube.delete("Incident", operator.incidents[1].name)
    gate.set()
    await task
    assert (operator.status.trials.passed, operator.status.spent_usd) == (5, 0.05)
    assert operator.kube.calls["apply", "Incident"] == 6


async def test_a_run_ends_even_if_the_watch_misses_everything(operator, monkeypatch):
    monkeypatch.setattr(run, "_LOOK_AGAIN_SECONDS", 0.01)
    operator.deaf, operator.gates["Judged"] = True, (gate := asyncio.Event())
    await operator.apply(5)
    task = operator.drive()
    await reach(lambda: "Judged" in steps(operator))
    await operator.kube.delete("Incident", operator.incidents[0].name)
    gate.set()
    await task
    assert operator.status.incidents == "5/5"


async def test_no_incident_gets_past_a_spent_budget_while_others_are_judged(operator):
    operator.gates["Judged"] = asyncio.Event()
    await operator.apply(10, max_cost_usd=0.01)
    task = operator.drive()
    await reach(lambda: steps(operator) == ["Judged"] * 10)
    refused = [each.status.condition("Admitted").reason for each in operator.incidents[SANDBOXES:]]
    assert refused == ["BudgetSpent"] * (10 - SANDBOXES)
    task.cancel()


async def test_only_incidents_that_may_have_left_something_are_looked_over(operator):
    await operator.apply(2)
    await operator.drive()
    await reach(lambda: all(len(each.metadata.labels) == 2 for each in operator.incidents))
    assert await operator.kube.find("Incident", labels=incident.UNCLEARED) == []
    assert await operator.kube.find("Secret") == []


async def test_judges_of_all_incidents_draw_on_one_budget_and_the_status_says_what_they_spent(operator):
    operator.real.add("Judged")
    operator.gates["Judged"] = asyncio.Event()
    with ProviderServer(lambda request: votes(request, True), key=None) as server:
        judge = server.config("openai-compatible", prices={"qwen3-32b": {"input": 0, "output": 40_000}})
        await operator.apply(
            4, panel=JudgePanel(metadata={"name": "p"}, spec={"judges": [judge]}), max_cost_usd=2
        )
        task = operator.drive()
        await reach(lambda: steps(operator) == ["Judged"] * 4)
        for repeat in 1, 2, 3, 4:
            answered = {"agent": "a", "of": factory.scenario("fault-0"), "run_id": operator.status.run_id}
            factory.add(operator.services.store, None, repeat=repeat, **answered)
        operator.gates["Judged"].set()
        await task
    status = operator.status
    assert (len(server.requests), status.judging_usd, status.trials.passed, status.trials.waiting) == (
        2,
        2,
        2,
        2,
    )
    assert status.spent_usd == pytest.approx(2, abs=0.04)  # each stand-in for an agent spends a cent
    assert "budget ran out" in status.condition("NeedsJudge").message


async def test_an_incident_that_a_busy_spell_holds_back_says_so(operator):
    wanted = "Waiting for a busy spell on the machine to pass, as number 1 in the queue"
    with operator.services.admission.paused():
        await operator.apply(1)
        task = operator.drive()
        await reach(lambda: [each.status.message for each in operator.incidents] == [wanted])
    await task
    assert operator.status.condition("Accepted").message.startswith("1 incident, 1 agent, seed ")


async def test_a_queued_incident_says_its_place_in_the_queue(operator):
    async def says(place):
        wanted = f"Waiting for a free sandbox, as number {place} in the queue"
        while [each.status.message for each in operator.incidents] != [wanted]:
            await asyncio.sleep(0.01)

    admission = operator.services.admission
    admission.hold("alone")
    ahead = asyncio.create_task(admission.enter("ahead", Claim()))
    await operator.apply(1)
    driving = operator.drive()
    await says(2)
    ahead.cancel()
    await says(1)
    writes = operator.kube.calls["patch", "Incident"]
    admission.hold("alone")
    await asyncio.sleep(0.05)
    assert operator.kube.calls["patch", "Incident"] == writes
    admission.leave("alone")
    await driving
    assert operator.status.trials.passed == 1
