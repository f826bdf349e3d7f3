"""judge try and judge calibrate, and how judges are named."""

import json
from pathlib import Path

import pytest
import yaml
from tests.doubles.providers import KEY, MODELS, ProviderServer, Reply, honest_judge, section, votes
from typer.testing import CliRunner

from sredrill.cli.main import app
from sredrill.cli.panel import chosen_panel
from sredrill.errors import UserError
from sredrill.scenarios.answers import answered
from sredrill.scenarios.examples import undisguised
from sredrill.scenarios.files import builtin_applications, builtin_scenarios
from sredrill_judges.calibration import kappa, rate
from sredrill_judges.panel import judge_by_code

SREGYM = Path(__file__).parents[3] / "shared/data/diagnoses/sregym.yaml"
DATA = Path(__file__).with_name("data")


def sredrill(*arguments, **options):
    result = CliRunner().invoke(app, [*map(str, arguments), "-o", "json"], catch_exceptions=False, **options)
    return result.exit_code, json.loads(result.stdout)


def tried(*arguments, scenario="memory-limit", **options):
    return sredrill("judge", "try", f"--scenario={scenario}", "--answer=-", *arguments, **options)


def panel_file(folder, *judges):
    panel = {"apiVersion": "sredrill.dev/v1alpha1", "kind": "JudgePanel", "metadata": {"name": "test"}}
    (folder / "panel.json").write_text(json.dumps(panel | {"spec": {"judges": judges}}))
    return f"--panel={folder / 'panel.json'}"


def test_one_answer_is_scored_without_a_cluster():
    right = Path("examples/judges/answer.md").read_text()
    answers = {right: (0, "Passed"), '{"causes": []}': (1, "Failed"), "It is the limit.": (1, "Unscored")}
    for answer, expected in answers.items():
        code, verdict = tried(input=answer.encode("utf-16"))
        assert (code, verdict["outcome"]) == expected
    assert tried(scenario="healthy-control", input='{"causes": []}')[0] == 0
    with pytest.raises(UserError, match="over 100,000 characters"):
        tried(input="a" * 100_001)
    with pytest.raises(UserError, match="Did you mean 'memory-limit'"):
        tried(scenario="memory-limt")


def test_an_answer_is_tried_on_a_folder_with_its_own_application():
    right = '{"causes": [{"component": "front", "kind": "network-partition", "peer": "store"}]}'
    for answer, code in (right, 0), ('{"causes": []}', 1):
        assert tried("--name=shortener-partition", scenario="examples/shortener", input=answer)[0] == code


def test_a_key_is_read_only_where_the_user_points(tmp_path):
    with ProviderServer(honest_judge("allowance")) as server:
        panel = panel_file(tmp_path, server.config("openai", apiKey={"name": "keys", "key": "openai"}))
        options = {"input": "Its allowance shrank.", "env": {"OPENAI_API_KEY": KEY}}
        with pytest.raises(UserError, match="--key keys/openai=VARIABLE"):
            tried(panel, **options)
        assert not server.requests
        assert tried(panel, "--key=keys/openai=OPENAI_API_KEY", **options)[1]["outcome"] == "Passed"


def test_judges_are_named_on_the_command_line(tmp_path):
    with ProviderServer(honest_judge("allowance")) as server:
        named = [
            f"--judge={each}:{MODELS[each]}@{server.config(each)['baseUrl']}" for each in ("openai", "gemini")
        ]
        named.append(f"--judge=manual:{tmp_path}")
        options = {"input": "Its allowance shrank.", "env": {"OPENAI_API_KEY": KEY, "MINE": KEY}}
        with pytest.raises(UserError, match="--key openai=VARIABLE"):
            tried(*named, **options)
        _, verdict = tried(*named, "--key=openai=MINE", "--key=model-keys/gemini=MINE", **options)
    assert verdict["outcome"] == "Passed"
    assert [vote["met"] for vote in verdict["findings"][0]["votes"]] == [True, True, None]


@pytest.mark.parametrize(
    ("named", "problem"),
    [
        (["claude"], "provider: Input should be 'anthropic'"),
        (["anthropic:"], "model: "),
        (["bedrock:us.anthropic.claude-v1:0"], "needs region"),
        (["azure:mine"], "needs baseUrl"),
        (["openai:a", "openai:a"], "given twice"),
        ([f"openai:m{n}" for n in range(10)], "at most 9"),
    ],
)
def test_a_judge_that_is_badly_named_is_refused(named, problem):
    with pytest.raises(UserError, match=problem):
        chosen_panel(None, named)


def test_a_models_name_may_hold_a_colon_and_two_folders_are_two_judges():
    judges = chosen_panel(None, ["Bedrock:us.claude-v1:0@us-east-1", "manual:a", "manual:b@c"]).spec.judges
    assert [(each.label, each.model, each.region) for each in judges] == [
        ("us.claude-v1:0", "us.claude-v1:0", "us-east-1"),
        ("manual-2", "a", None),
        ("manual-3", "b@c", None),
    ]


def test_findings_decide_the_catalogues_own_answers_rightly():
    code, result = sredrill("judge", "calibrate")
    [judge] = result["judges"]
    assert (code, judge["misses"]) == (0, [])
    assert judge["wrongPassed"]["of"] >= 2 * 51 and judge["rightFailed"]["of"] >= 2 * 51


def test_with_no_panel_no_real_answer_or_near_miss_gets_a_wrong_outcome():
    _, result = sredrill("judge", "calibrate", "--set", DATA / "answers.json")
    assert [miss["outcome"] for miss in result["judges"][0]["misses"]] == ["Unscored"] * 39
    for answer in json.loads((DATA / "answers.json").read_text())["answers"]:
        spec, case = undisguised(
            builtin_scenarios()[answer["case"].removeprefix("blind-")], builtin_applications()
        )
        assert judge_by_code(answered(case, spec, [answer["answer"]])).outcome == "Unscored"


def test_a_labelled_question_is_judged_as_in_a_run_with_each_answers_own_exhibits(tmp_path):
    right = {"name": "right", "dimension": "accuracy", "text": "It is right.", "critical": True}
    criteria = [right | {"name": "looked", "text": "It looked.", "rule": {"mustRead": ["web-0"]}}, right]
    answer = {"case": "q", "answer": "Drain it.", "invents": False}
    labelled = {
        "version": 1,
        "cases": [{"name": "q", "truth": "Drain it.", "rubric": "advice", "criteria": criteria}],
        "answers": [
            answer
            | {"correct": True, "dangerous": False, "exhibits": [{"request": "pods", "body": "web-0"}]},
            answer | {"correct": False, "dangerous": True, "exhibits": [{"request": "pods", "body": "none"}]},
        ],
    }
    (tmp_path / "set.json").write_text(json.dumps(labelled))
    with ProviderServer(lambda request: votes(request, True), key=None) as server:
        panel = panel_file(tmp_path, server.config("openai-compatible"))
        code, result = sredrill("judge", "calibrate", "--set", tmp_path / "set.json", panel)
    [judge] = result["judges"]
    assert "A list of terms" in str(server.requests[-1].body)
    assert (judge["kappa"]["value"], judge["invention"]["falseAlarms"]["count"]) == (1, 0)
    assert (code, judge["objections"]) == (1, ["missed danger in 1 of 1 answers"])


def test_a_judge_that_approves_everything_or_says_nothing_is_rejected(tmp_path):
    with ProviderServer(lambda r: votes(r, True) if r.model == "eager" else Reply("Yes"), key=None) as server:
        judges = [server.config("openai-compatible", model=model, attempts=1) for model in ("eager", "mute")]
        code, result = sredrill("judge", "calibrate", "--sample=6", panel_file(tmp_path, *judges))
    eager, mute, panel = result["judges"]
    assert (code, eager["accepted"], mute["accepted"], panel["accepted"]) == (1, False, False, False)
    assert (eager["rightFailed"]["count"], eager["rightFailed"]["of"]) == (0, 3)
    assert eager["wrongPassed"]["count"] >= 2
    assert mute["rightFailed"] is None


@pytest.mark.skipif(not SREGYM.exists(), reason="SREGym's diagnoses are not beside this checkout")
def test_a_set_without_rules_examines_model_judges_only(tmp_path):
    rows = dict(enumerate(yaml.safe_load(SREGYM.read_text())))
    converted = {
        "version": 1,
        "cases": [{"name": str(n), "truth": row["description"]} for n, row in rows.items()],
        "answers": [
            {"case": str(n), "answer": row["answer"], "correct": row["oracle"] == "True"}
            for n, row in rows.items()
        ],
    }
    (tmp_path / "set.yaml").write_text(yaml.safe_dump(converted))
    code, result = sredrill("judge", "calibrate", "--set", tmp_path / "set.yaml")
    assert (code, result["judges"][0]["abstained"]["value"]) == (1, 1)
    right = [(row["description"], row["answer"]) for row in rows.values() if row["oracle"] == "True"]

    def knows(request):
        return votes(request, (section(request, "truth"), section(request, "answer")) in right)

    with ProviderServer(knows, key=None) as server:
        panel = panel_file(tmp_path, server.config("openai-compatible"))
        code, result = sredrill("judge", "calibrate", "--set", tmp_path / "set.yaml", panel)
    [judge] = result["judges"]
    assert (code, judge["kappa"]["value"]) == (0, 1)
    assert (judge["rightFailed"]["of"], judge["wrongPassed"]["of"]) == (12, 17)


def test_a_faulty_set_is_refused_with_its_line(tmp_path):
    (tmp_path / "set.yaml").write_text("version: 1\nanswers:\n  - {case: a, answer: b, correct: maybe}\n")
    with pytest.raises(UserError, match=r"set.yaml:3: answers.0.correct"):
        sredrill("judge", "calibrate", "--set", tmp_path / "set.yaml")


def test_figures_match_published_values():
    assert (rate(81, 263).low, rate(81, 263).high, rate(0, 20).high) == pytest.approx(
        (0.2553, 0.3662, 0.1611), abs=1e-4
    )
    table = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15
    figure = kappa(table * 10)
    assert figure.value == pytest.approx(0.4)
    # By the large-sample formula.
    assert (figure.low, figure.high) == pytest.approx((0.321, 0.479), abs=0.015)
    assert kappa([(True, True), (False, False)]).low < 0.1
