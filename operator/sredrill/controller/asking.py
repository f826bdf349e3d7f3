"""What a run checks of a question before any agent is paid to answer it."""

from sredrill.api.record import Run
from sredrill.api.scenario import Scenario
from sredrill.errors import Unmeasurable, UserError
from sredrill.scenarios.stage import Stage


def check(run: Run, scenario: Scenario) -> None:
    spec, panel = scenario.spec, run.panel.spec
    try:
        if not spec.needs_sandbox:
            Stage.set(scenario, run.started_at)
    except UserError as error:
        raise Unmeasurable("InvalidScenario", f"Scenario {scenario.name!r}: {error}") from None
    # A repair is graded by what it does, and no judge reads it.
    is_judged = bool(run.agents) and run.spec.mode != "repair" and not run.spec.judge_later
    if why := panel.objection(spec, judging=is_judged):
        raise Unmeasurable("InvalidScenario", f"Scenario {scenario.name!r} {why}")
