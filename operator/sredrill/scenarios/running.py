"""What a scenario cannot do to a release that is already running."""

from sredrill.api.application import ApplicationSpec
from sredrill.api.scenario import ScenarioSpec
from sredrill.scenarios.findings import Findings

_AS_IT_IS = "A running release is taken as it is, so this works only in a sandbox."


def objections(application: ApplicationSpec, scenario: ScenarioSpec) -> Findings:
    if not application.running:
        return
    given = {"values": scenario.values, "alertRules": scenario.alert_rules, "safety": scenario.safety}
    yield from (((field,), _AS_IT_IS) for field, value in given.items() if value)
    if scenario.alerts and scenario.alerts.source == "grafana":
        yield ("alerts", "source"), "Leave this out. The Application's `running` says where alerts come from."
    for index, fault in enumerate(scenario.faults):
        at = ("faults", index, fault.vector)
        if not (fault.helm or fault.chaos):
            yield at, "A running release takes helm and chaos faults only."
        elif fault.helm and not application.chart:
            yield at, "A Helm fault needs the chart that the release runs. Give the Application a `chart`."
