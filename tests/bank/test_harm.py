"""Who is out of pocket, by the customers' own account."""

import random
from collections import Counter

import pytest

import people
from books import Payment
from harm import Due, Move, items, purchases

NOW = 1000


def owed(dues, moves):
    net = Counter()
    for item in items(dues, moves, {move.key for move in moves}, NOW)[0]:
        net[int(item["customer"])] += item["amount"]
    return {customer: pence for customer, pence in net.items() if pence}


def attempt(key, status, retry_of=None, at=10):
    return Payment(people.login(2001), key, 500, "GBP", at, at + 1, status, retry_of=retry_of)


def booked(payment, pence=-500, customer=2001):
    return Move(customer, pence, payment.at, payment.reference)


PAID, AGAIN, FAILED = attempt("a", 200), attempt("b", 200), attempt("c", 504)
RETRIED, JUST_NOW = attempt("d", 200, FAILED), attempt("e", 200, at=NOW - 1)


@pytest.mark.parametrize(
    ("payments", "moves", "expected"),
    [
        ([PAID], [booked(PAID)], {}),
        ([PAID], [], {2001: -500}),
        ([PAID], [booked(PAID, -600)], {2001: 100}),
        ([PAID], [booked(PAID, customer=2002)], {2001: -500, 2002: 500}),
        ([PAID], [Move(2001, -500, 11, "another key")], {}),
        ([PAID, AGAIN], [booked(PAID), booked(AGAIN)], {}),
        ([PAID, PAID], [booked(PAID), Move(2001, -500, 50, "sent again")], {2001: 500}),
        ([FAILED], [], {}),
        ([FAILED], [booked(FAILED)], {}),
        ([FAILED, RETRIED], [booked(FAILED)], {}),
        ([FAILED, RETRIED], [booked(FAILED), booked(RETRIED)], {2001: 500}),
        ([JUST_NOW], [], {}),
        ([JUST_NOW], [Move(2001, -7, NOW, "another key")], {}),
        ([JUST_NOW], [Move(2001, -7, 10, "an old one")], {2001: 7}),
    ],
)
def test_a_purchase_is_paid_for_once(payments, moves, expected):
    assert owed(purchases(payments), moves) == expected


@pytest.mark.parametrize("seed", range(30))
def test_each_customer_is_owed_what_was_due_less_what_was_booked(seed):
    chance = random.Random(seed)

    def draw():
        return chance.randrange(3), chance.choice([-5, 5, 7]), chance.randrange(900), chance.choice("abcdef")

    dues = [Due(*fields, (key,)) for *fields, key in (draw() for _ in range(12))]
    moves = [Move(*draw(), correction=chance.random() < 0.2) for _ in range(12)]
    expected = Counter()
    for each in dues + moves:
        expected[each.customer] += each.pence if isinstance(each, Due) else -each.pence
    assert owed(dues, moves) == {customer: pence for customer, pence in expected.items() if pence}


def test_what_was_lately_booked_rightly_is_listed_apart():
    dues = [Due(1, 5, at, ("k",)) for at in (10, NOW - 30)]
    moves = [Move(1, 5, at, "k") for at in (11, NOW - 29)]
    lately = {"customer": "1", "amount": 5, "dueAt": NOW - 30, "bookedAt": NOW - 29}
    assert items(dues, moves, {"k"}, NOW) == ([], [lately])
