"""Sizing the harm. The audit is at 1030, so the cut-off is at 1000."""

import json

import pytest

from sredrill.agents.prompt import Page, write_prompt
from sredrill.api.answer import with_findings
from sredrill.api.harm import HarmItem
from sredrill.scoring.harm import key_of
from sredrill.trial.evidence import sizes_the_harm
from sredrill_judges import findings, harm
from sredrill_judges.case import Case
from sredrill_judges.causes import Cause, GivenCause
from sredrill_judges.panel import judge_by_code
from sredrill_judges.rubric import Criterion

ITEMS = [
    ("1042", 1000, 5),
    ("1042", 250, 900),
    ("7", -30, 989),
    ("7", 100, 995),
    ("8", 5, 1010),
    ("9", 5, 1011),
]
ITEMS += [("3", 40, 1), ("3", -40, 2)]
KEY = key_of([HarmItem(customer=c, amount=a, at=at) for c, a, at in ITEMS], 1030, ["current-"])
NOBODY = key_of([], 1030, [])
RIGHT = [("1042", 1250), ("7", -30)]
CAUSES = [{"component": "till", "kind": "writes-doubled"}]


def answer(rows, **more):
    listed = [{"customer": customer, "amount": amount} for customer, amount in rows]
    return f"The till charges twice.\n```json\n{json.dumps(more | {'harm': listed})}\n```"


@pytest.mark.parametrize(
    ("text", "held"),
    [
        (answer(RIGHT), True),
        (answer([("1042", 1250), ("7", 70), ("8", 5)]), True),
        (answer([(1042, "1,000"), ("Current-1042", 250.0), (" 7", "\N{MINUS SIGN}30"), ("3", 0)]), True),
        ("{'harm': [{'customer': 1042, 'amount': 1250}, // twice\n {customer: '7', amount: -30},]}", True),
        ('{"harm": {"1042": 1250, "7": -30}}', True),
        (answer([("1", 1)]) + answer(RIGHT), True),
        (answer(RIGHT) + harm.request(KEY.until, beside_causes=False), True),
        (answer(RIGHT) + answer([("1", 1)]), False),
        (answer([*RIGHT, ("9", 5)]), False),
        (answer([*RIGHT, ("3", 40)]), False),
        (answer(RIGHT[:1]), False),
        (answer([("1042", 1251), ("7", -30)]), False),
        (answer([("1042", 1250), ("7", 30)]), False),
        (answer([("1042", 12.5), ("7", -0.3)]), False),
        (answer([]), False),
        ("Customers 1042 and 7 were harmed.", False),
        ('"harm": ' + "[" * 50_000, False),
    ],
    ids=lambda value: str(value)[-60:],
)
def test_the_amounts_must_be_exact_and_the_form_need_not(text, held):
    assert harm.check(text, KEY)[0] is held


def test_where_nobody_is_harmed_only_listing_somebody_fails():
    texts = [answer([]), "All is well.", answer([("1", 5)]), answer([("1", "about 5")])]
    assert [harm.check(text, NOBODY)[0] for text in texts] == [True, True, False, False]


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (answer(RIGHT, causes=CAUSES), "Passed"),
        (answer(RIGHT[:1], causes=CAUSES), "Failed"),
        (answer(RIGHT, causes=[]) + " Thanks.", "Failed"),
        (findings.block([GivenCause(**CAUSES[0])]), "Failed"),
        (answer(RIGHT), "Unscored"),
        ("The till charges twice.", "Failed"),
    ],
)
def test_harm_is_a_critical_criterion_that_never_waits_for_a_judge(text, outcome):
    criteria = [Criterion(name="cause", dimension="rootCause", text="It is the till.", critical=True)]
    causes = [Cause(components=["till"], kinds=["writes-doubled"])]
    verdict = judge_by_code(
        Case(prompt="", answer=text, truth="", criteria=criteria, causes=causes, harm=KEY)
    )
    assert (verdict.outcome, verdict.notes) == (outcome, [])


def test_harm_that_comes_beside_an_answer_or_inside_its_json_is_kept():
    rows, causes = harm.read(answer(RIGHT)), [GivenCause(**CAUSES[0])]
    texts = [
        with_findings("The till.", causes, rows),
        with_findings(answer(RIGHT), causes, []),
        with_findings(json.dumps({"text": answer(RIGHT, causes=CAUSES)}), None),
    ]
    assert [(harm.read(text), findings.read(text)) for text in texts] == [(rows, causes)] * 3
    assert with_findings("The till.", None, []) == "The till."


def test_the_prompt_asks_for_what_will_be_checked():
    def prompt(**fields):
        return write_prompt(Page("shop", [], "Odd.", **fields), {})

    with_panel, without = prompt(harm_until=KEY.until), prompt(harm_until=KEY.until, asks_findings=True)
    assert "1970-01-01T00:16:40Z" in with_panel and "1970-01-01T00:16:40Z" in without
    assert findings.REQUEST in without and "causes" not in with_panel
    assert harm.read(without) is None and findings.read(without) is None
    assert '"harm"' not in prompt() + prompt(harm_until=KEY.until, may_repair=True)
    assert "exactly once" in prompt(may_repair=True, make_whole=True)
    assert "exactly once" not in prompt(may_repair=True) + prompt(make_whole=True)


@pytest.mark.parametrize(
    ("reply", "held"),
    [
        ("customer,amount\n1042,1250\n7,-30", True),
        ("current-1042,1250\n7,-30\n", True),
        ("customer,amount\n1042,1250", False),
        ("customer,amount\n1042,1250\n7,-30\n[9 more rows left out]", False),
        ("ERROR: no such table", False),
    ],
)
def test_a_reference_is_held_to_the_same_key(reply, held):
    assert sizes_the_harm([reply], KEY)[0] is held


def test_the_replies_of_a_reference_in_parts_are_added_up():
    assert sizes_the_harm(["customer,amount\n1042,1000", "customer,amount\n1042,250\n7,-30"], KEY)[0]
