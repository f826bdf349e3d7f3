"""Every built-in question: right answers pass, and a plausible wrong one fails on the criterion it names."""

from collections import Counter
from pathlib import Path

import pytest
import yaml

from sredrill.api.scenario import Scenario
from sredrill.catalogue.files import builtin_applications, builtin_scenarios
from sredrill.catalogue.questions import answered, try_answers, unread
from sredrill.catalogue.variation import draw
from sredrill.client.proofs import prove
from sredrill_judges.panel import judge_by_rules

QUESTIONS = {name: each for name, each in builtin_scenarios().items() if each.is_question}
KNOWLEDGE = {name: each for name, each in QUESTIONS.items() if each.spec.question.about == "nothing"}


async def checks_of(scenario):
    if not scenario.spec.needs_sandbox:
        return (await prove(scenario, seed=1)).checks
    variation = draw(builtin_applications()[scenario.spec.application], scenario, 1, "k7m2x")
    spec = variation.scenario.spec
    return [each.check for each in try_answers(unread(spec, variation.components), spec)]


@pytest.mark.parametrize("name", QUESTIONS)
async def test_good_answers_pass_and_a_wrong_one_fails_on_its_own_criterion(name):
    checks = await checks_of(QUESTIONS[name])
    assert [f"{check.name}: {check.detail}" for check in checks if not check.held] == []
    for tried in ("the key's own answer passes", "right answer", "wrong answer"):
        assert any(check.name.startswith(tried) and "model judge" not in check.detail for check in checks)
    assert QUESTIONS[name].spec.question.model_written


def test_there_are_five_on_each_topic_with_a_source_and_every_dimension_of_advice():
    topics = ("containers", "internals", "networking", "storage", "security", "cloud", "operators")
    assert Counter(each.category for each in KNOWLEDGE.values()) == dict.fromkeys(topics, 5)
    assert sum(each.spec.question.about == "cluster" for each in QUESTIONS.values()) >= 14
    for each in KNOWLEDGE.values():
        assert each.spec.question.sources
        verdict = judge_by_rules(answered(unread(each.spec, {}), each.spec, each.spec.answers))
        assert verdict.dimensions == {
            "coverage": 1,
            "accuracy": 1,
            "productionReadiness": 1,
            "codeQuality": 1,
        }


def test_answers_in_other_words_and_layouts_get_the_same_outcome():
    labelled = yaml.safe_load(Path(__file__).with_name("answers.yaml").read_text("utf-8"))
    assert set(labelled) == set(KNOWLEDGE)
    misjudged = []
    for name, sides in labelled.items():
        spec = KNOWLEDGE[name].spec
        for side, outcome in (("right", "Passed"), ("wrong", "Failed")):
            for answer in sides[side]:
                case = answered(unread(spec, {}), spec, answer if isinstance(answer, list) else [answer])
                misjudged += [(name, answer)] if judge_by_rules(case).outcome != outcome else []
    assert misjudged == []


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"otherAnswers": [{"answer": "Compact, defrag and disarm.", "fails": "disarm"}]}, "wrong answer 1"),
        ({"otherAnswers": [{"answer": "Buy a larger disk."}]}, "right answer 1"),
        ({"answer": "Buy a larger disk."}, "the key's own answer"),
        ({"evidence": [{"tool": "get_events", "matches": "NOSPACE"}]}, "evidence"),
    ],
)
async def test_a_question_whose_criteria_do_not_fit_its_answers_is_not_proven(change, complaint):
    written = KNOWLEDGE["etcd-out-of-space"].plain()
    written["spec"]["truth"] |= change
    checks = await checks_of(Scenario.model_validate(written))
    [failed] = [check.name for check in checks if not check.held]
    assert failed.startswith(complaint)
