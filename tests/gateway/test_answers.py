"""Answers that are handed in at the gateway: their findings, and the page that they are for."""

import json

import pytest
from tests.gateway.support import Gateway

from sredrill.gateway import tools
from sredrill_judges import findings
from sredrill_judges.causes import GivenCause
from sredrill_judges.kinds import KINDS, OTHER

LEAK = [{"component": "cart", "kind": "memory-leak"}]
GIVEN = [GivenCause(**LEAK[0])]
BLOCK = findings.block(GIVEN)
CASES = [
    ({"answer": "A leak.", "causes": LEAK}, f"A leak.\n\n{BLOCK}"),
    ({"answer": "All well.", "causes": []}, f"All well.\n\n{findings.block([])}"),
    ({"answer": "A leak."}, "A leak."),
    ({"answer": "A leak.", "causes": None}, "A leak."),
    ({"answer": "", "causes": LEAK}, BLOCK),
    ({"answer": f"A leak.\n{BLOCK}", "causes": LEAK}, f"A leak.\n{BLOCK}"),
    ({"answer": f"A leak.\n{BLOCK}", "causes": []}, f"A leak.\n{BLOCK}"),
]


@pytest.fixture
def gateway(tmp_path):
    return Gateway(tmp_path, None)


@pytest.mark.parametrize(
    ("body", "answer", "by_hand"),
    [
        ("It is DNS.", "It is DNS.", False),
        ('{"answer": "DNS", "byHand": true, "id": "trial-1"}', "DNS", True),
        ('{"answer": "DNS", "fix": "Roll back"}', '{"answer": "DNS", "fix": "Roll back"}', False),
        ('{"answer": "\\ud800"}', "?", False),
    ],
)
async def test_answers_come_as_text_or_json(gateway, body, answer, by_hand):
    await gateway.http.post("/answer", content=body)
    assert (gateway.session.answer.text, gateway.session.answer.by_hand) == (answer, by_hand)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_an_answer_keeps_its_words_and_findings_in_the_usual_encodings(gateway, encoding):
    said = f"The caf\xe9\u2019s cart leaks 2\xa0GiB.\n{BLOCK}"
    for body in (said, json.dumps({"answer": said}, ensure_ascii=False)):
        await gateway.http.post("/answer", content=body.encode(encoding))
        assert gateway.session.answer.text == said


@pytest.mark.parametrize(("given", "recorded"), CASES)
async def test_causes_become_the_block_that_ends_the_answer(gateway, given, recorded):
    assert (await gateway.http.post("/answer", json=given)).text == "Received.\n"
    assert gateway.session.answer.text == recorded
    gateway.session.answer = None
    assert await gateway.tool("submit_answer", **given) == "Received."
    assert gateway.session.answer.text == recorded


@pytest.mark.parametrize(
    "given",
    [
        {"causes": LEAK},
        {"answer": "A leak.", "causes": LEAK, "confidence": 0.9},
        {"answer": f"A leak.\n{BLOCK}", "confidence": 0.9},
        {"answer": findings.block([]), "causes": LEAK},
    ],
)
async def test_findings_are_read_whatever_else_is_posted(gateway, given):
    await gateway.http.post("/answer", json=given)
    assert findings.read(gateway.session.answer.text) == GIVEN


async def test_an_empty_filler_does_not_overrule_findings_that_cannot_be_read(gateway):
    await gateway.tool("submit_answer", answer="A leak. {'causes': [{'component': 'cart'}]}", causes=[])
    assert findings.read(gateway.session.answer.text) is None


async def test_malformed_causes_are_named_and_never_mean_that_nothing_is_wrong(gateway):
    given = {"answer": "A leak.", "causes": [{"component": "cart"}]}
    assert "causes.0.kind: Field required" in await gateway.tool("submit_answer", **given)
    assert "without findings" in (await gateway.http.post("/answer", json=given)).text
    assert json.loads(gateway.session.answer.text) == given
    assert findings.read(gateway.session.answer.text) is None


def test_the_tool_gives_no_hint_of_the_kinds_and_suggests_no_empty_list():
    listing = tools.listing("submit_answer")
    causes = listing.input_schema["properties"]["causes"]
    assert "default" not in causes and causes["items"]["required"] == ["component", "kind"]
    assert {shape["type"] for shape in causes["items"]["properties"].values()} == {"string"}
    assert not [kind for kind in KINDS.keys() - {OTHER} if kind in listing.model_dump_json()]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/answer", '{"answer": "DNS", "id": "trial-0", "confidence": 0.9}'),
        ("/answer", '{"diagnosis": "DNS", "id": "trial-0"}'),
        ("/answer", '{"answer": "DNS", "id": "trial-0", "causes": "DNS"}'),
        ("/answer", '{"answer": "Two\nlines", "id": "trial-0"}'),
        ("/answer", '\ufeff{"answer": "DNS", "id": 7}'),
        ("/answer?id=trial-0", "DNS"),
    ],
)
async def test_an_answer_to_another_page_is_refused_in_any_form(gateway, path, body):
    assert (await gateway.http.post(path, content=body)).status_code == 409
    assert gateway.session.answer is None
