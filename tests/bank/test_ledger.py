"""The ledger service, as its pod runs it, against a real PostgreSQL."""

import asyncio

import pytest


async def test_an_entry_sent_many_times_at_once_is_booked_once(ledger):
    before = await ledger.balance("current-1001")
    answers = await asyncio.gather(
        *(ledger.book("once", current_1001=-5, card_settlement=5) for _ in range(8))
    )
    assert sorted(body["replayed"] for _, body in answers) == [False] + [True] * 7
    assert len({body["entry"] for _, body in answers}) == 1
    assert await ledger.balance("current-1001") == before - 5


async def test_a_key_cannot_be_used_for_another_amount(ledger):
    await ledger.book("reused", current_1002=-5, card_settlement=5)
    assert (await ledger.book("reused", current_1002=-6, card_settlement=6))[0] == 409


async def test_racing_payments_cannot_overdraw(ledger):
    most = await ledger.balance("current-1003") * 2 // 3
    racing = (ledger.book(f"race-{n}", current_1003=-most, card_settlement=most) for n in range(4))
    assert sorted(status for status, _ in await asyncio.gather(*racing)) == [200, 402, 402, 402]


async def test_opposite_transfers_do_not_deadlock(ledger):
    there = [ledger.book(f"there-{n}", current_1004=-1, current_1005=1) for n in range(5)]
    back = [ledger.book(f"back-{n}", current_1005=-1, current_1004=1) for n in range(5)]
    mixed = [call for pair in zip(there, back, strict=True) for call in pair]
    assert {status for status, _ in await asyncio.gather(*mixed)} == {200}


@pytest.mark.parametrize(
    "amounts",
    [
        {"current_1006": -5, "card_settlement": 4},
        {"current_1006": 0},
        {"current_1006": -0.5, "card_settlement": 0.5},
        {"current_1006": -5, "nobody": 5},
    ],
)
async def test_a_bad_entry_moves_nothing(ledger, amounts):
    before = await ledger.balance("current-1006")
    assert (await ledger.book("bad", **amounts))[0] == 400
    assert await ledger.balance("current-1006") == before
