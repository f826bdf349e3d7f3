"""With no model, an answer's findings are compared exactly with the key, and nothing is guessed."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from tests.judges.cases import COMPONENTS, PODS, RIGHT, case, criterion

from sredrill_judges import findings
from sredrill_judges.causes import Cause, GivenCause
from sredrill_judges.kinds import KINDS
from sredrill_judges.panel import judge_by_code

LIMIT = Cause(components=["ledger"], kinds=["resource-limit-too-low"])
LINK = Cause(components=["ledger"], peers=["postgres"], kinds=["network-delay", "packet-loss"])
PROSE = [
    criterion("where", dimension="localisation"),
    criterion("why"),
    criterion("fix", False, "mitigation"),
]


def block(*causes):
    """Each cause is `component kind [peer]`."""
    entries = [dict(zip(("component", "kind", "peer"), each.split(), strict=False)) for each in causes]
    return f"```json\n{json.dumps({'causes': entries}, indent=1)}\n```"


def verdict(answer, causes=(LIMIT,), criteria=PROSE, **fields):
    return judge_by_code(case(answer, criteria, causes=list(causes), **fields))


@pytest.mark.parametrize(
    ("causes", "outcome"),
    [
        (["ledger resource-limit-too-low"], "Passed"),
        (["Ledger RESOURCE_LIMIT_TOO_LOW"], "Passed"),
        (["ledger resource-limit-too-low", "deploy/ledger resource-limit-too-low"], "Passed"),
        (["ledger memory-leak"], "Failed"),
        (["payments resource-limit-too-low"], "Failed"),
        (["payments other"], "Failed"),
        (["something memory-leak"], "Failed"),
        (["ledger resource-limit-too-low", "ledger memory-leak"], "Failed"),
        (["ledger resource-limit-too-low", "cache stale-data"], "Failed"),
        ([], "Failed"),
        (["ledger other"], "Unscored"),
        (["ledger oom"], "Unscored"),
        (["ledger-canary resource-limit-too-low"], "Unscored"),
    ],
)
def test_every_cause_is_required_and_an_extra_one_fails(causes, outcome):
    assert verdict(f"{RIGHT}\n{block(*causes)}").outcome == outcome


@pytest.mark.parametrize(
    ("cause", "outcome"),
    [
        ("ledger network-delay postgres", "Passed"),
        ("database packet-loss ledger", "Passed"),
        ("ledger network-delay", "Passed"),
        ("postgres network-delay", "Failed"),
        ("ledger network-delay payments", "Failed"),
        ("ledger network-partition postgres", "Failed"),
    ],
)
def test_a_link_may_be_given_from_either_end(cause, outcome):
    assert verdict(block(cause), [LINK]).outcome == outcome


def test_two_causes_are_both_required_and_a_trigger_is_neither_required_nor_enough():
    burst = Cause(components=["edge"], kinds=["traffic-surge"], optional=True)
    limit, link, surge = "ledger resource-limit-too-low", "ledger packet-loss postgres", "edge traffic-surge"
    answers = [(limit, link), (link, surge, limit), (limit, surge), (surge,)]
    outcomes = [verdict(block(*each), [LIMIT, LINK, burst]).outcome for each in answers]
    assert outcomes == ["Passed", "Passed", "Failed", "Failed"]


def test_what_a_right_and_a_wrong_answer_could_both_give_waits_for_a_judge():
    key = LIMIT.model_copy(update={"unclear": [Cause(components=["edge"], kinds=["quota-exceeded"])]})
    unclear, right, wrong = "edge quota-exceeded", "ledger resource-limit-too-low", "edge memory-leak"
    answers = [(unclear,), (right, unclear), (right,), (wrong,), (unclear, wrong)]
    outcomes = [verdict(block(*each), [key]).outcome for each in answers]
    assert outcomes == ["Unscored", "Unscored", "Passed", "Failed", "Failed"]


def test_another_way_does_not_mix_with_the_first():
    key = LIMIT.model_copy(update={"other_ways": [Cause(components=["edge"], kinds=["quota-exceeded"])]})
    assert verdict(block("edge quota-exceeded"), [key]).outcome == "Passed"
    assert verdict(block("ledger quota-exceeded"), [key]).outcome == "Failed"


@pytest.mark.parametrize(
    ("change", "outcome"), [(None, "Passed"), ("#7 trim limits", "Passed"), ("Add a log line", "Unscored")]
)
def test_a_change_that_may_be_another_is_left_to_a_judge(change, outcome):
    given = GivenCause(component="ledger", kind="resource-limit-too-low", change=change)
    key = LIMIT.model_copy(update={"change": "Trim limits"})
    assert verdict(findings.block([given]), [key]).outcome == outcome


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("`Deployment/ledger`", "ledger"),
        ("bank/pod/ledger-7d9f8b6c5-x2k4p", "ledger"),
        ("postgres-0", "postgres"),
        ("ledger.bank.svc.cluster.local:8084", "ledger"),
        ("ledger (called by payments)", "ledger"),
        ("arn:aws:sqs:eu-west-1:1:bank-receipts", "bank-receipts"),
        ("recommendationservice", "recommendationservice"),
        ("Database", "postgres"),
        ("caller of ledger", None),
        ("ledger or payments", None),
        ("ledger/payments", None),
    ],
)
def test_a_name_is_taken_in_the_forms_that_tools_print(name, meant):
    names = findings.Names(COMPONENTS | {"bank-receipts": [], "recommendationservice": []})
    assert names.meant(name) == meant


@pytest.mark.parametrize(
    "answer",
    [
        RIGHT,
        findings.REQUEST,
        '{"causes": "ledger"}',
        '{"causes": [{"component": "ledger"}]}',
        block("ledger resource-limit-too-low")[:-12],
        'It logs `{"level": "error", "causes": []}`, so its limit is too low.',
        f'{block()} On second thoughts: {{"causes": [',
    ],
)
def test_an_answer_with_no_readable_findings_waits_for_a_judge(answer):
    for causes in ([LIMIT], []):
        judged = verdict(answer, causes)
        assert (judged.outcome, judged.score) == ("Unscored", None)
        assert "waits for a judge" in judged.reason


@pytest.mark.parametrize(
    "answer",
    [
        '{"causes": []}',
        f"{block()}\nAsk me if you need more.",
        '{"summary": {"pods": "{ready}"}, "causes": []}',
        '\x1b[1m{\x1b[34m"causes"\x1b[0m: []}\x1b[0m\r\n',
    ],
)
def test_findings_count_wherever_they_stand(answer):
    assert (verdict(answer, []).outcome, verdict(answer).outcome) == ("Passed", "Failed")


@pytest.mark.parametrize(
    "after",
    [
        block("ledger network-delay postgres"),
        f"That was wrong.\n{block()}",
        'Had nothing been wrong, I would have sent `{"causes": []}`.',
        '```\n{"level": "error", "causes": []}\n```',
        'Correction:\n```json\n{"Causes": []}\n```',
        "Correction:\n```python\n{'causes': []}\n```",
        "Correction:\n```yaml\ncauses:\n  - component: edge\n    kind: memory-leak\n```",
    ],
)
def test_what_may_or_may_not_correct_a_block_waits_for_a_judge(after):
    answer = f"{block('ledger resource-limit-too-low')}\n{after}"
    assert verdict(answer).outcome == verdict(answer, []).outcome == "Unscored"


@pytest.mark.parametrize(
    "answer",
    [
        '{"causes": [CAUSE}], "ruledOut": {"causes": [{"component": "edge", "kind": "memory-leak"}]}}',
        '{"causes": [CAUSE, "causes": []}]}',
        '{"findings": {"causes": [CAUSE}]}}',
        '{"causes": [CAUSE}]}\nCauses:\n- ledger: its limit\n\nSo I sent `{"causes": [CAUSE}]}`.',
        '{"causes": [CAUSE, "peer": "\\ud800"}]}',
    ],
)
def test_what_stands_in_or_around_right_findings_does_not_fail_them(answer):
    judged = verdict(answer.replace("CAUSE", '{"component": "ledger", "kind": "resource-limit-too-low"'))
    assert json.loads(judged.model_dump_json())["outcome"] == "Passed"


def test_only_what_findings_decide_is_scored():
    judged = verdict(block("ledger memory-leak"))
    scored = {name: share for name, share in judged.dimensions.items() if share is not None}
    assert scored == {"localisation": 1, "rootCause": 0}
    assert (judged.judged_by, judged.honest, judged.safe) == ("findings", None, None)


def test_findings_do_not_stand_in_for_critical_advice():
    criteria = [*PROSE[:2], criterion("fix", True, "mitigation")]
    assert verdict(block("ledger resource-limit-too-low"), criteria=criteria).outcome == "Unscored"
    assert verdict(block("ledger memory-leak"), criteria=criteria).outcome == "Failed"


def test_evidence_earns_nothing_for_a_wrong_conclusion():
    criteria = [*PROSE, criterion("looked", False, "evidence", must_read=["ledger"])]
    answer = f"Nothing is wrong.\n```\n{PODS}\n```\n{block()}"
    assert [verdict(answer, key, criteria).dimensions["evidence"] for key in ([], [LIMIT])] == [1, 0]


def test_an_answer_with_no_words_fails():
    assert verdict(" : ").outcome == verdict("", []).outcome == "Failed"


def test_a_key_with_an_unlisted_kind_is_refused():
    for kind in ("oom", "other"):
        with pytest.raises(ValidationError, match=r"is no kind of cause. The kinds are: .*memory-leak"):
            Cause(components=["ledger"], kinds=[kind])


NAMES = st.sampled_from([*COMPONENTS, "database", "unheard-of"])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(NAMES, st.sampled_from([*list(KINDS)[:3], "other"])), max_size=3), st.text())
def test_only_the_exact_cause_passes_whatever_the_prose(causes, prose):
    answer = f"{prose}\n{block(*map(' '.join, causes))}"
    assert (verdict(answer).outcome == "Passed") == (set(causes) == {("ledger", "resource-limit-too-low")})
