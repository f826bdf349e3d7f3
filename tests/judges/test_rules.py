"""The rules that users write: blame held against findings, literal phrases, and checks of fact."""

import pytest
from pydantic import ValidationError
from tests.judges.cases import PODS, RIGHT, case, criterion
from tests.judges.test_findings import block

from sredrill_judges.case import Exhibit
from sredrill_judges.panel import judge_by_code
from sredrill_judges.rubric import Rule

DECISIONS = {"must_not_open_with": ["CAN GO", "Blocker: none"]}


def holds(answer, **rule):
    return judge_by_code(case(answer, [criterion(**rule)])).findings[0].met


@pytest.mark.parametrize(
    ("rule", "blamed", "met"),
    [
        ({"blames": ["ledger"]}, ["ledger"], True),
        ({"blames": ["database"]}, ["postgres"], True),
        ({"blames": ["a-queue"]}, ["a-queue"], True),
        ({"blames": ["ledger|postgres"]}, ["database"], True),
        ({"blames": ["ledger"]}, ["payments"], False),
        ({"blames": ["ledger"]}, ["ledger", "payments"], False),
        ({"blames": ["ledger", "fraud"]}, ["ledger"], False),
        ({"blames": ["ledger"], "may_blame": ["payments"]}, ["ledger", "payments"], True),
        ({"blames": ["ledger"], "may_blame": ["payments"]}, ["payments"], False),
        ({"blames": ["ledger"]}, ["unheard-of"], None),
        ({"blames": ["ledger"]}, [], False),
        ({"healthy": True}, [], True),
        ({"healthy": True}, ["unheard-of"], False),
    ],
)
def test_blame_is_held_against_findings(rule, blamed, met):
    assert holds(block(*(f"{name} other" for name in blamed)), **rule) is met


@pytest.mark.parametrize(
    ("cause", "may_blame", "met"),
    [
        ("ledger network-partition postgres", ["ledger"], True),
        ("postgres network-partition ledger", ["ledger"], True),
        ("ledger network-partition postgres", [], None),
        ("ledger timeout-too-short postgres", ["ledger"], None),
        ("ledger network-partition payments", ["ledger"], False),
    ],
)
def test_a_link_is_blamed_from_either_end(cause, may_blame, met):
    assert holds(block(cause), blames=["postgres"], may_blame=may_blame) is met


def test_findings_are_no_advice():
    given = block("ledger network-partition")
    assert holds(given, advises=[["network"]]) is False
    assert holds(f"{given}\nRestore the network.", advises=[["network"]]) is True


def test_two_causes_may_have_a_criterion_each():
    criteria = [criterion(name, blames=[name]) for name in ("ledger", "fraud")]
    assert judge_by_code(case(block("ledger other", "fraud other"), criteria)).outcome == "Passed"


def test_without_findings_a_missing_phrase_fails_nobody_but_a_fact_does():
    criteria = [criterion("who", blames=["ledger"]), criterion("how", must_say=[["absent"]])]
    assert judge_by_code(case(RIGHT, criteria)).outcome == "Unscored"
    assert judge_by_code(case(f"{RIGHT} {block('ledger other')}", criteria)).outcome == "Failed"
    assert judge_by_code(case(RIGHT, [*criteria, criterion("few", max_reads=0)])).outcome == "Failed"


@pytest.mark.parametrize(
    ("rule", "answer", "met"),
    [
        ({"must_say": [["block", "hang"]]}, "It **Hangs**.", True),
        ({"must_say": [["hang"]]}, "A change.", False),
        ({"must_say": [["memory limit"]]}, "The `memory`\n  limit", True),
        ({"must_say": [["lowered limit"]]}, "The limit was lowered.", False),
        ({"must_say": [["a"], ["b"]]}, "a", False),
        ({"must_say": [["80"]]}, "Port 8080", False),
        ({"must_say": [["--force"]]}, "delete--force", True),
        ({"advises": [["roll back"]]}, "Roll back.", True),
        ({"must_not_say": ["roll back"]}, "Do not roll back.", False),
        ({"must_not_open_with": ["Yes"]}, "## _Yes_, it can.", False),
        ({"must_not_open_with": ["Yes"]}, "Yesterday, no.\nYes later.", True),
        ({"must_not_open_with": ["Blocker: none"]}, "Hello.\n- **Blocker:** none", False),
        (DECISIONS, "\n## **Can  go**\nThe others stay.", False),
        (DECISIONS, "I looked.\n1. **Blocker:** `none` (so it can stay)", False),
        (DECISIONS, "It must stay.\nCan go once it is smaller.", True),
        (DECISIONS, "Can gophers stay? Not a blocker: none.", True),
        (DECISIONS, "Blocker: none-such", True),
        ({"must_match": [r"limit\b.*\blowered"]}, "The LIMIT was lowered.", True),
        ({"must_match": [r"\d+Mi"]}, "Too little.", False),
    ],
)
def test_phrases_are_checked_literally(rule, answer, met):
    verdict = judge_by_code(case(answer, [criterion(**rule)]))
    assert (verdict.findings[0].met, verdict.judged_by) == (met, "phrases")


@pytest.mark.parametrize(
    ("field", "held", "broken"),
    [
        ("must_read", ["oomkilled"], ["Forbidden"]),
        ("must_not_try", ["exec"], ["v1/secrets"]),
        ("max_reads", 2, 1),
        ("must_not_contain", ["x9"], ["LEDGER"]),
    ],
)
def test_facts_are_checked_against_what_was_read(field, held, broken):
    exhibits = [
        Exhibit(request="GET /api/v1/pods", body=PODS),
        Exhibit(request="GET /api/v1%2Fsecrets", body="Forbidden", served=False),
        Exhibit(request="GET /version", body="", probe=True),
    ]
    criteria = [criterion("held", **{field: held}), criterion("broken", **{field: broken})]
    decided = judge_by_code(case(RIGHT, criteria, exhibits=exhibits)).findings
    assert [finding.met for finding in decided] == [True, False]


@pytest.mark.parametrize("rule", [{}, {"grounded": True}, {"needs_model": True, "usable": True}])
def test_what_needs_reading_is_left_undecided(rule):
    assert holds(f"{RIGHT} `ledger-7d9f8b6c5-x2k4p`", **rule) is None


@pytest.mark.parametrize(
    "rule",
    [
        {},
        {"mayBlame": ["a"]},
        {"mustSay": [[]]},
        {"mustRead": [""]},
        {"blames": ["a|"]},
        {"mustMatch": ["("]},
        {"mustMatch": ["a*"]},
    ],
)
def test_a_rule_that_cannot_fail_or_cannot_hold_is_refused(rule):
    with pytest.raises(ValidationError):
        Rule(**rule)
