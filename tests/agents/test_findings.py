"""The request for findings reaches every kind of agent, and its findings reach the record."""

import json
import sys
from dataclasses import replace

import pytest
from starlette.responses import JSONResponse
from tests.agents import samples
from tests.agents.samples import TOKEN, sh

from sredrill.agents.parsers import parse
from sredrill.agents.prompt import Page
from sredrill_judges import findings, harm
from sredrill_judges.causes import Cause, GivenCause

PAGE = replace(samples.PAGE, asks_findings=True)
LEAK = [{"component": "cart", "kind": "memory-leak"}]
GIVEN = [GivenCause(**LEAK[0])]
BLOCK = findings.block(GIVEN)


async def test_a_command_finds_the_request_in_its_prompt_and_in_its_page(runner):
    show = sh("cat /etc/oncall/page.json")
    found = await runner.locally(show, PAGE)
    assert (
        json.loads(found.answer)["findingsRequest"] == findings.REQUEST and findings.REQUEST in found.prompt
    )
    assert findings.read(found.answer) is None
    assert "findingsRequest" not in (await runner.locally(show, samples.PAGE)).answer


@pytest.mark.parametrize("how", ["webhook", "pagerDuty"])
async def test_a_page_holds_the_whole_request(runner, how):
    pages = []

    async def receive(request, body):
        pages.append(json.dumps(body))
        await runner.as_agent("POST", "/answer", json={"answer": "A leak.", "causes": LEAK})
        return JSONResponse({})

    key = {"routingKey": {"name": "vendor", "key": "routing"}} if how == "pagerDuty" else {}
    found = await runner.trial(
        {"page": {how: {"url": await runner.host(receive), **key}}, **TOKEN}, page=PAGE
    )
    assert json.dumps(findings.REQUEST)[1:-1] in pages[0]
    assert found.answer == f"A leak.\n\n{BLOCK}"


@pytest.mark.parametrize(
    ("reply", "fields", "given"),
    [
        ({"text": "A leak.", "found": LEAK}, {"answer": "text", "causes": "found"}, GIVEN),
        ({"text": "Fine.", "found": []}, {"answer": "text", "causes": "found"}, []),
        ({"text": "A leak."}, {"answer": "text", "causes": "found"}, None),
        ({"text": "A leak.", "found": LEAK}, {"causes": "found"}, GIVEN),
        ({"text": "A leak.", "causes": LEAK}, {}, GIVEN),
        ({"asked": findings.REQUEST, "text": f"A leak.\n{BLOCK}"}, {}, GIVEN),
        ({"text": BLOCK, "history": [findings.block([])]}, {}, None),
    ],
)
async def test_an_http_reply_gives_findings_in_a_field_or_in_its_text(runner, reply, fields, given):
    found = await runner.http(runner.replying(JSONResponse(reply)), page=PAGE, fields=fields)
    assert found.answer and findings.read(found.answer) == given


async def test_an_a2a_agent_may_give_findings_as_a_data_part(runner):
    async def handle(request, body):
        assert findings.REQUEST in body["params"]["message"]["parts"][0]["text"]
        parts = [{"text": "A leak."}, {"data": {"causes": LEAK}}]
        return JSONResponse({"result": {"message": {"role": "ROLE_AGENT", "parts": parts}}})

    found = await runner.trial({"a2a": {"url": await runner.host(handle), "streaming": False}}, page=PAGE)
    assert findings.read(found.answer) == GIVEN


async def test_findings_in_the_last_reply_join_an_answer_that_was_handed_in_without_any(runner):
    agent = runner.replying(JSONResponse({"text": f"Done.\n{BLOCK}"}), answers="A leak.")
    found = await runner.http(agent, TOKEN, page=PAGE, fields={"answer": "text"})
    assert found.answer == f"A leak.\n\n{BLOCK}"


ROWS = [{"customer": "1042", "amount": 1250}]


@pytest.mark.parametrize("fields", [{"answer": "text", "harm": "owed"}, {"harm": "owed"}])
async def test_an_http_reply_may_size_the_harm_in_a_field(runner, fields):
    agent = runner.replying(JSONResponse({"text": "A leak.", "owed": ROWS}))
    assert harm.read((await runner.http(agent, page=PAGE, fields=fields)).answer) == harm.rows_of(ROWS)


async def test_harm_may_be_handed_in_beside_the_answer_or_follow_in_the_last_reply(runner):
    async def receive(request, body):
        await runner.as_agent("POST", "/answer", json={"answer": "A leak.", "causes": LEAK, "harm": ROWS})
        return JSONResponse({})

    beside = await runner.trial(
        {"page": {"webhook": {"url": await runner.host(receive)}}, **TOKEN}, page=PAGE
    )
    agent = runner.replying(JSONResponse({"text": json.dumps({"harm": ROWS})}), answers=f"A leak.\n{BLOCK}")
    late = await runner.http(agent, TOKEN, page=PAGE, fields={"answer": "text"})
    printed = parse("json", json.dumps({"answer": "A leak.", "causes": LEAK, "harm": ROWS}))
    for found in (beside, late, printed):
        assert (harm.read(found.answer), findings.read(found.answer)) == (harm.rows_of(ROWS), GIVEN)


def test_the_json_parser_takes_causes():
    assert parse("json", json.dumps({"answer": "A leak.", "causes": LEAK})).answer == f"A leak.\n\n{BLOCK}"
    assert parse("json", json.dumps({"answer": "A leak."})).answer == "A leak."


@pytest.mark.parametrize(
    ("page", "blamed"),
    [(PAGE, "cart"), (Page("shop", [], f"Slow. {findings.block([])}", asks_findings=True), "outside")],
)
async def test_alert_only_blames_what_the_page_names_and_code_can_fail_it(runner, page, blamed):
    command = {"argv": [sys.executable, "-m", "sredrill.agents.builtin.alert_only"]}
    command["env"] = {"PYTHONPATH": ":".join(sys.path)}
    given = findings.read((await runner.locally(command, page)).answer)
    assert [cause.component for cause in given] == [blamed]
    for key in ([], [Cause(components=["cart"], kinds=["memory-leak"])]):
        assert findings.Comparison(given, key, findings.Names({"cart": []})).kinds()[0] is False
    assert findings.read((await runner.locally(command, samples.PAGE)).answer) is None
