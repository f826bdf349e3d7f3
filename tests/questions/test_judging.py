import json

import pytest
from pydantic import ValidationError
from typer.testing import CliRunner

from sredrill.api.evalrun import EvalRunSpec
from sredrill.api.panel import JudgePanelSpec
from sredrill.api.scenario import ScenarioSpec
from sredrill.cli import judge
from sredrill.errors import Unmeasurable
from sredrill.scenarios.answers import answered, unread
from sredrill.scenarios.files import builtin_scenarios
from sredrill.trial import plan
from sredrill_judges.briefing import brief
from sredrill_judges.case import Exhibit, Turn
from sredrill_judges.panel import Panel, judge_by_code
from sredrill_judges.rubric import Criterion, Rubric

BUILT_IN = builtin_scenarios()["pending-on-idle-nodes"]
PHRASES = {
    "requests-not-usage": "requests",
    "make-room": "lower",
    "request-defaults-to-limit": "equal to its limit",
    "from-measurements": "measure",
    "shows-how": "kubectl describe",
}
# The same conversation with a user's own phrases, which code can check.
WRITTEN = BUILT_IN.plain()
for criterion in WRITTEN["spec"]["criteria"]:
    criterion["rule"] = {"mustSay": [[PHRASES[criterion["name"]]]]}
SPEC = ScenarioSpec.model_validate(WRITTEN["spec"])


def case(answers, spec=SPEC):
    return answered(unread(spec, {}), spec, answers)


def missed(*answers):
    return [each.name for each in judge_by_code(case(answers)).findings if each.critical and not each.met]


def test_a_criterion_reads_only_the_answer_to_its_turn():
    first, second = SPEC.answers
    assert missed(first, second) == []
    assert missed(f"{first} {second}", "Sure.") == ["request-defaults-to-limit"]
    assert missed("No idea.", f"{first} {second}") == ["requests-not-usage", "make-room"]


def test_a_turn_is_judged_by_what_had_been_asked_and_served_by_then():
    criteria = [
        Criterion(name=f"turn-{n}", dimension="accuracy", text="", turn=n, rule={"mustRead": ["late"]})
        for n in (2, 1)
    ]
    turns = [
        Turn(question="One?", answer="Alpha.", exhibits=0),
        Turn(question="Two?", answer="Beta.", exhibits=1),
    ]
    exhibits = [Exhibit(request="GET /", body="late")]
    observed = {"criteria": criteria, "turns": turns, "exhibits": exhibits, "observed": True}
    whole = case(SPEC.answers).model_copy(update=observed)
    decided = [(each.name, each.met) for each in judge_by_code(whole).findings]
    assert decided == [("turn-2", True), ("turn-1", False)]
    second, first = (brief(part, part.criteria, [], 10_000) for part in whole.parts())
    assert (first.answer, second.answer) == ("Alpha.", "Beta.")
    assert "Two?" not in first.text and "Beta." not in first.text
    assert "Two?" in second.text and "Alpha." in second.text


async def test_advice_has_its_own_rubric_whatever_the_panel_uses_for_incidents():
    bare = case(["It goes by requests, so lower the requests.", SPEC.answers[1]])
    verdict = await Panel(rubric=Rubric(weights={"rootCause": 1})).judge(bare)
    assert (verdict.outcome, verdict.notes) == ("Passed", [])
    assert verdict.score == pytest.approx(0.4 + 0.3 + 0.2)  # it shows no command
    assert (await Panel(advice=Rubric(weights={"codeQuality": 1})).judge(bare)).score == 0


@pytest.mark.parametrize(
    ("advice", "met"),
    [("`kubectl describe nodes --totals`", False), ("`kubectl describe nodes <node>`", None), ("it", None)],
)
def test_code_fails_a_broken_command_and_leaves_the_rest_of_the_criterion_to_a_model(advice, met):
    verdict = judge_by_code(case([f"It goes by requests. Run {advice}.", "No."], BUILT_IN.spec))
    assert {each.name: each.met for each in verdict.findings}["shows-how"] is met


def test_what_only_a_model_can_decide_is_unscored_without_one_and_refused_beforehand():
    assert judge_by_code(case(SPEC.answers, BUILT_IN.spec)).outcome == "Unscored"
    assert "only by a model" in JudgePanelSpec().objection(BUILT_IN.spec)
    assert JudgePanelSpec().objection(BUILT_IN.spec, judging=False) is None
    assert JudgePanelSpec().objection(SPEC) is None
    narrow = JudgePanelSpec(advice_rubric=Rubric(weights={"accuracy": 1}))
    assert "adviceRubric gives no weight" in narrow.objection(SPEC)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"question": {"text": "Why?"}}, "there is no turn 2"),
        ({"report": "It is slow."}, "takes no report"),
        ({"alerts": {"anyOf": ["Down"]}}, "alerts needs a live sandbox"),
        (
            {"truth": {"summary": "s", "answer": "a", "otherAnswers": [{"answer": "", "fails": "x"}]}},
            "critical",
        ),
    ],
)
def test_a_question_that_cannot_be_asked_is_refused(change, message):
    with pytest.raises(ValidationError, match=message):
        ScenarioSpec.model_validate(SPEC.plain() | change)


def test_a_selector_takes_questions_only_when_told_to():
    known = {name: builtin_scenarios()[name].plain() for name in ("memory-limit", "restored-etcd")}

    def selected(**selector):
        return list(plan.select_scenarios(EvalRunSpec(scenario_selector=selector, agents=["a"]), known))

    assert selected() == ["memory-limit"]
    assert selected(include="questions") == ["restored-etcd"]
    assert selected(include="all") == list(known)
    with pytest.raises(Unmeasurable, match="include to questions"):
        selected(matchLabels={"sredrill.dev/category": "internals"})


def test_judge_try_takes_one_answer_for_each_turn(tmp_path):
    (tmp_path / "question.json").write_text(json.dumps(WRITTEN))
    arguments = ["try", "--scenario", str(tmp_path / "question.json"), "-ojson"]
    for number, answer in enumerate(SPEC.answers):
        (tmp_path / str(number)).write_text(answer)
        arguments += ["--answer", str(tmp_path / str(number))]
    assert "once for each turn" in str(CliRunner().invoke(judge.app, arguments[:-2]).exception)
    verdict = json.loads(CliRunner().invoke(judge.app, arguments).stdout)
    assert (verdict["outcome"], verdict["score"]) == ("Passed", 1)
