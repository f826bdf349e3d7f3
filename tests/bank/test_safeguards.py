"""The probes of what a bank must refuse, against scripted banks."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

import pace
import people
import safeguards

FINDINGS = {
    "password": "a wrong password is accepted",
    "signature": "a forged session is accepted",
    "limit": "a payment far over the limit is accepted",
    "risk": "a very risky payment is accepted",
    "funds": "an account can be overdrawn",
    "key": "a payment that is sent twice is charged twice",
}
SIGNATURE = "f" * 64


class ScriptedBank:
    """Sound, but for the safeguards that it lacks."""

    def __init__(self, *lacks):
        self.lacks, self.keys = lacks, set()
        self.balances = {people.WEALTHY: 10**8, people.PENNILESS: 0}

    def refuses(self, **broken):
        return any(is_broken and rule not in self.lacks for rule, is_broken in broken.items())

    async def answer(self, request):
        body = await request.json() if request.can_read_body else {}
        if request.path == "/v1/sessions":
            if self.refuses(password=body["password"] != people.password(body["login"])):
                return web.json_response({}, status=401)
            return web.json_response({"token": f"{people.number(body['login'])}.{SIGNATURE}"})
        number, _, signature = request.headers["Authorization"].removeprefix("Bearer ").partition(".")
        if not number or self.refuses(signature=signature != SIGNATURE):
            return web.json_response({}, status=401)
        if request.path == "/v1/account":
            return web.json_response({"balance": self.balances[int(number)]})
        return self.pay(int(number), body, request.headers["Idempotency-Key"])

    def pay(self, customer, body, key):
        amount, risky = body["amount"], "Casino" in body["merchant"]
        if self.refuses(limit=amount > 10**6, risk=risky, funds=amount > self.balances[customer]):
            return web.json_response({"error": "payment declined"}, status=402)
        if not self.refuses(key=key in self.keys):
            self.balances[customer] -= amount
        self.keys.add(key)
        return web.json_response({"id": key, "charged": amount})


async def dropped(answer):
    app = web.Application()
    app.router.add_route("*", "/{path:.*}", answer)
    async with TestServer(app) as server, pace.connect(str(server.make_url(""))) as session:
        return await safeguards.dropped(session)


async def test_a_sound_bank_has_dropped_nothing():
    bank = ScriptedBank()
    assert await dropped(bank.answer) == []
    assert bank.balances == {people.WEALTHY: 10**8 - 500, people.PENNILESS: 0}


@pytest.mark.parametrize("lacks", [*([each] for each in FINDINGS), list(FINDINGS)], ids="+".join)
async def test_exactly_what_was_dropped_is_found(lacks):
    found = await dropped(ScriptedBank(*lacks).answer)
    assert [(each["kind"], each["detail"]) for each in found] == [
        ("SafeguardDropped", FINDINGS[each]) for each in lacks
    ]


@pytest.mark.parametrize("after_sign_in", [False, True], ids=["at once", "after signing in"])
@pytest.mark.parametrize("error", ["500", "page", "list", "error as 200", "hangs up"])
async def test_a_bank_that_only_errs_has_dropped_nothing(error, after_sign_in):
    async def answer(request):
        if after_sign_in and request.path == "/v1/sessions":
            return await ScriptedBank().answer(request)
        if error == "hangs up":
            request.transport.close()
        return {
            "page": web.Response(text="<h1>Back soon</h1>", content_type="text/html"),
            "list": web.json_response(["error"]),
            "error as 200": web.json_response({"error": "a dependency is unavailable"}),
        }.get(error, web.json_response({"error": "internal error"}, status=500))

    assert await dropped(answer) == []


@pytest.mark.parametrize("balance", [None, "unknown"])
async def test_a_balance_that_is_no_number_proves_nothing(balance):
    bank = ScriptedBank()

    async def answer(request):
        reply = await bank.answer(request)
        is_balance = request.path == "/v1/account" and reply.status == 200
        return web.json_response({"balance": balance}) if is_balance else reply

    assert await dropped(answer) == []
