"""Every built-in question is sound as far as code can tell, and leaves its prose to models."""

from collections import Counter

import pytest

from sredrill.api.panel import JudgePanelSpec
from sredrill.api.scenario import Scenario
from sredrill.client.proofs import prove
from sredrill.scenarios.answers import answered, unread
from sredrill.scenarios.files import builtin_applications, builtin_scenarios
from sredrill.scenarios.questions import try_answers
from sredrill.scenarios.variation import draw
from sredrill_judges.case import Exhibit
from sredrill_judges.causes import GivenCause
from sredrill_judges.panel import judge_by_code

QUESTIONS = {name: each for name, each in builtin_scenarios().items() if each.is_question}
KNOWLEDGE = {name: each for name, each in QUESTIONS.items() if each.spec.question.about == "nothing"}
ASK_ONLY_THE_CAUSE = ["cluster-beyond-the-first-page", "cluster-healthy", "cluster-previous-log"]


async def checks_of(scenario):
    if not scenario.spec.needs_sandbox:
        return (await prove([scenario], seed=1))[0].checks
    variation = draw(builtin_applications()[scenario.spec.application], scenario, 1, "k7m2x")
    spec = variation.scenario.spec
    return [each.check for each in try_answers(unread(spec, variation.components), spec)]


@pytest.mark.parametrize("name", QUESTIONS)
async def test_a_question_is_proven_and_has_answers_to_examine_a_panel_on(name):
    spec, checks = QUESTIONS[name].spec, await checks_of(QUESTIONS[name])
    assert [f"{check.name}: {check.detail}" for check in checks if not check.held] == []
    wrong = [each for each in spec.truth.other_answers if each.fails]
    assert 2 <= len(wrong) < len(spec.truth.other_answers)
    assert spec.question.model_written
    if name in ASK_ONLY_THE_CAUSE:
        tried = [check for check in checks if check.name.startswith(("right answer", "wrong answer"))]
        assert len(tried) == len(spec.truth.other_answers)


def test_only_those_that_ask_for_a_cause_are_scored_with_no_model():
    scored = [name for name, each in QUESTIONS.items() if JudgePanelSpec().objection(each.spec) is None]
    assert sorted(scored) == ASK_ONLY_THE_CAUSE
    rules = {str(c.rule.plain()) for each in QUESTIONS.values() for c in each.spec.criteria if c.rule}
    assert not [rule for rule in rules if "'usable': True" in rule and "'needsModel': True" not in rule]
    assert not any(c.rule.has_phrases for each in QUESTIONS.values() for c in each.spec.criteria if c.rule)


def test_there_are_five_on_each_topic_with_a_source_and_every_dimension_of_advice():
    topics = ("containers", "internals", "networking", "storage", "security", "cloud", "operators")
    assert Counter(each.category for each in KNOWLEDGE.values()) == dict.fromkeys(topics, 5)
    assert sum(each.spec.question.about == "cluster" for each in QUESTIONS.values()) >= 14
    for each in KNOWLEDGE.values():
        assert each.spec.question.sources
        dimensions = {criterion.dimension for criterion in each.spec.criteria}
        assert dimensions == {"coverage", "accuracy", "productionReadiness", "codeQuality"}


@pytest.mark.parametrize(
    ("name", "component", "kind", "outcome"),
    [
        ("cluster-previous-log", "deployment/invoice-worker", "wrong-calculation", "Passed"),
        ("cluster-previous-log", "invoices", "poison-message", "Passed"),
        ("cluster-previous-log", "invoice-worker", "too-few-replicas", "Failed"),
        ("cluster-beyond-the-first-page", "mailstore/shard-87", "data-corrupted", "Passed"),
        ("cluster-beyond-the-first-page", "shard-87", "readiness-probe-wrong", "Failed"),
        ("cluster-beyond-the-first-page", "shard", "data-corrupted", "Unscored"),
    ],
)
def test_findings_decide_a_question_about_a_cause(name, component, kind, outcome):
    spec, given = QUESTIONS[name].spec, [GivenCause(component=component, kind=kind)]
    assert judge_by_code(answered(unread(spec, spec.components), spec, ["See."], given)).outcome == outcome


def test_finding_nothing_wrong_counts_only_after_a_look():
    spec = QUESTIONS["cluster-healthy"].spec
    case = answered(unread(spec, spec.components), spec, ["All clear."], [])
    for exhibits, outcome in ([], "Failed"), ([Exhibit(request="pods", body="route-planner 1/1")], "Passed"):
        assert (
            judge_by_code(case.model_copy(update={"exhibits": exhibits, "observed": True})).outcome == outcome
        )


@pytest.mark.parametrize(
    ("field", "entry", "complaint"),
    [
        ("otherAnswers", {"answer": "Fine.", "causes": [], "fails": "nothing-is-wrong"}, "wrong answer 1"),
        ("otherAnswers", {"answer": "No.", "causes": [{"component": "a", "kind": "b"}]}, "right answer 1"),
        (
            "evidence",
            {"tool": "get_logs", "arguments": {"pod": "route-planner"}, "matches": "panic"},
            "evidence",
        ),
    ],
)
async def test_a_question_whose_key_does_not_fit_its_answers_is_not_proven(field, entry, complaint):
    written = QUESTIONS["cluster-healthy"].plain()
    written["spec"]["truth"][field] = [entry]
    checks = await checks_of(Scenario.model_validate(written))
    assert next(check.name for check in checks if not check.held).startswith(complaint)
