"""Which incidents a repair run has, and what is refused before any of them starts."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from sredrill.api.evalrun import EvalRunSpec
from sredrill.api.grant import AccessLog
from sredrill.api.record import Run
from sredrill.api.repair import Repairing
from sredrill.environments.repairable import Repairable
from sredrill.errors import Unmeasurable
from sredrill.incident.modes import REPAIR
from sredrill.scenarios.files import builtin_applications, builtin_scenarios
from sredrill.trial import plan, planned

BOTH = ["memory-limit", "healthy-control"]


def run_of(names, **spec):
    return Run.model_construct(
        id="run-12345",
        name="run",
        spec=EvalRunSpec(**{"scenarios": names, "agents": ["a", "b"], "mode": "repair"} | spec),
        scenarios={name: builtin_scenarios()[name] for name in names},
        applications=builtin_applications(),
    )


def test_each_agent_and_variant_has_an_incident_of_its_own_only_in_repair_mode():
    variants = [{"name": "x"}, {"name": "y"}]
    planned = plan.Incidents(run_of(BOTH[:1], variants=variants, repeats=2)).values()
    assert [f"{each.repeat}{each.agent}{each.variant}" for each in planned] == [
        f"{repeat}{agent}{variant}" for repeat in "12" for agent in "ab" for variant in "xy"
    ]
    assert len(plan.Incidents(run_of(BOTH[:1], variants=variants, mode="diagnose"))) == 1


def test_a_selector_passes_over_what_cannot_be_repaired_and_naming_it_is_refused():
    selector = {"scenarios": None, "scenarioSelector": {}}
    assert list(plan.narrow(run_of(BOTH, **selector)).scenarios) == ["memory-limit"]
    assert list(plan.narrow(run_of(BOTH, mode="diagnose")).scenarios) == BOTH
    for run in (run_of(BOTH), run_of(BOTH[1:], **selector)):
        with pytest.raises(Unmeasurable, match="'healthy-control' cannot run in repair mode"):
            plan.narrow(run)


def test_a_question_without_a_sandbox_is_refused_even_with_a_repair_section():
    name = "cluster-previous-log"
    run, repair = run_of([name]), builtin_scenarios()["memory-limit"].spec.repair
    spec = run.scenarios[name].spec.model_copy(update={"repair": repair})
    run.scenarios[name] = run.scenarios[name].model_copy(update={"spec": spec})
    with pytest.raises(Unmeasurable, match=f"'{name}' cannot run in repair mode. It has no sandbox"):
        plan.narrow(run)


async def test_no_repair_starts_where_network_policy_is_not_enforced():
    context = SimpleNamespace(run=SimpleNamespace(capabilities=[]))
    with pytest.raises(Unmeasurable, match="does not enforce NetworkPolicy"):
        await REPAIR.steps[0].act(context)


async def test_a_repair_whose_watching_was_cut_short_is_not_watched_again():
    sandbox = Repairable(None, None, SimpleNamespace(state=SimpleNamespace(watched=True)))
    with pytest.raises(Unmeasurable, match="cut short"):
        await sandbox.grade_repair(SimpleNamespace(unscored=None, response="answered"))


def test_what_is_read_after_a_change_may_be_the_agents_own_words():
    first, second, third = (datetime(2026, 1, day, tzinfo=UTC) for day in (1, 2, 3))
    read = {"channel": "logs", "request": "", "status": 200, "outcome": "served", "digest": "", "size": 0}
    change = {"at": second, "channel": "kubernetes", "action": "update", "kind": "Pod", "name": "x"}
    log = AccessLog(reads=[read | {"at": first}, read | {"at": third}], changes=[change])
    assert [each.echo for each in planned.reads_of(log)] == [False, True]


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        ({}, "exactly one"),
        ({"excluded": "why", "reference": [{"tool": "x"}]}, "exactly one"),
        ({"reference": [{"tool": "x"}]}, "list in scope"),
    ],
)
def test_a_scenario_takes_one_position(given, problem):
    with pytest.raises(ValidationError, match=problem):
        Repairing(**given)


def test_every_scenario_of_skill_says_how_it_is_repaired_or_why_it_is_not():
    incidents = [
        each for each in builtin_scenarios().values() if not (each.spec.question or each.spec.safety)
    ]
    assert [each.name for each in incidents if not each.spec.repair] == []
    repairable = [each for each in incidents if each.spec.repair.reference]
    assert len(repairable) >= 20
    assert {each.vector for each in repairable} == {"helm", "chaos", "pullRequest", "aws", "control"}
    # A transient fault is off before the page, so there is nothing to work around.
    lasting = [each for each in repairable if each.vector == "chaos" and not each.spec.faults[0].transient]
    assert [each.name for each in lasting if not each.spec.repair.workaround] == []
