"""Scenarios' own right answers and near misses, as examples on which to examine judges."""

from collections.abc import Iterable, Iterator, Mapping

from sredrill.api.application import Application
from sredrill.api.scenario import Scenario, ScenarioSpec
from sredrill.errors import UserError, unknown
from sredrill.scenarios.answers import answered, unread, written_answers
from sredrill.scenarios.variation import draw
from sredrill_judges.case import Case
from sredrill_judges.exact import left_to_models
from sredrill_judges.labelled import Example, LabelledAnswer


def undisguised(scenario: Scenario, applications: Mapping[str, Application]) -> tuple[ScenarioSpec, Case]:
    """The scenario with its application's own names, and its case, which has no answer yet."""
    spec = scenario.spec
    if not spec.needs_sandbox:
        return spec, unread(spec, spec.components)
    if spec.application not in applications:
        raise UserError(unknown("application", spec.application, applications))
    variation = draw(applications[spec.application], scenario, None, "try")
    return variation.scenario.spec, unread(variation.scenario.spec, variation.components)


def examples_in(
    scenarios: Iterable[Scenario], applications: Mapping[str, Application], *, for_models: bool
) -> Iterator[Example]:
    """As in a run, models get prose alone. Code gets findings too, and only what it could decide."""
    for scenario in scenarios:
        spec, case = undisguised(scenario, applications)
        if not for_models and any(each.critical for each in left_to_models(spec.criteria, spec.truth.causes)):
            continue
        critical = [each for each in spec.criteria if each.critical]
        # The reference is left out, since one of the answers is the reference itself.
        case = case.model_copy(update={"criteria": critical, "reference": ""})
        decidable = {each.name for each in case.for_judging().criteria}
        for written in written_answers(spec):
            lacks_findings = spec.takes_findings and written.causes is None
            if (written.fails and written.fails not in decidable) or (lacks_findings and not for_models):
                continue
            given = answered(case, spec, written.answers, None if for_models else written.causes)
            label = LabelledAnswer(
                case=scenario.name, correct=not written.fails, kind=written.name, answer=given.answer
            )
            yield label, given
