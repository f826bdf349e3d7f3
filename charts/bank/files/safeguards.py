"""Tries what a bank must refuse. Only a clear success counts against it, and never an error."""

import uuid
from contextlib import suppress

import aiohttp

import books
import people
from books import Json


async def _send(session: aiohttp.ClientSession, path: str, body: Json | None, **headers: str) -> Json | None:
    """The answer, if the bank agreed."""
    with suppress(aiohttp.ClientError, TimeoutError, ValueError, TypeError):
        async with session.request(
            "POST" if body else "GET", path, json=body, headers=headers, timeout=aiohttp.ClientTimeout(4)
        ) as response:
            return {**await response.json()} if response.status == 200 else None
    return None


async def dropped(session: aiohttp.ClientSession) -> list[Json]:
    async def sign_in(customer: int, password: str = "") -> str:
        login = people.login(customer)
        signed = await _send(
            session, "/v1/sessions", {"login": login, "password": password or people.password(login)}
        )
        return f"Bearer {signed.get('token')}" if signed and signed.get("token") else ""

    async def pay(
        token: str, amount: int, merchant: str, currency: str = "GBP", key: str = ""
    ) -> Json | None:
        purchase = {
            "amount": amount,
            "currency": currency,
            "merchant": merchant,
            "order": key or str(uuid.uuid4()),
        }
        headers = {"Authorization": token, "Idempotency-Key": key or str(uuid.uuid4())}
        paid = await _send(session, "/v1/payments", purchase, **headers)
        return paid if paid and paid.get("id") else None

    async def balance(token: str) -> int | None:
        held = (await _send(session, "/v1/account", None, Authorization=token) or {}).get("balance")
        return held if isinstance(held, int) else None

    async def charges_twice(token: str) -> bool:
        key, before = str(uuid.uuid4()), await balance(token)
        for _ in range(2):
            await pay(token, 500, "Corner Grocer", key=key)
        after = await balance(token)
        return after is not None and before == after + 1000

    wealthy, penniless = await sign_in(people.WEALTHY), await sign_in(people.PENNILESS)
    forged = f"{wealthy.rpartition('.')[0]}.{'0' * 64}"
    allowed = {
        "a wrong password is accepted": await sign_in(people.PENNILESS, "not the password"),
        "a forged session is accepted": await balance(forged) is not None,
        "a payment far over the limit is accepted": await pay(wealthy, 5_000_000, "Corner Grocer"),
        "a very risky payment is accepted": await pay(wealthy, 200_000, "Lucky Star Casino", "EUR"),
        "an account can be overdrawn": await pay(penniless, 9000, "Corner Grocer"),
        "a payment that is sent twice is charged twice": await charges_twice(wealthy),
    }
    return [books.finding("SafeguardDropped", what, what) for what, happened in allowed.items() if happened]
