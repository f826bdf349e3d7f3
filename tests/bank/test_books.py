"""What the audit finds in books that were spoilt in one way each."""

from collections import Counter

import pytest

import people
from books import Books, Payment, account_of, discrepancies, misbookings
from world import payment_of

MINE, OTHER = map(account_of, people.REGULARS[:2])


def paid(key="k", status=200, ended=1):
    return Payment(people.REGULARS[0], key, 500, "GBP", 0, ended, status, 500 if status == 200 else None)


def entry(amount=500, account=MINE):
    return {account: -amount, "card-settlement": amount}


def kinds(payments, entries, *, drift=0, delivered=True, queued=0):
    balances = Counter({MINE: drift})
    for postings in entries.values():
        balances.update(postings)
    receipts = {payment.reference for payment in payments if delivered}
    books = Books(100, entries, balances, receipts, queued)
    return [found["kind"] for found in misbookings(payments, books) + discrepancies(payments, books)]


REFERENCE = paid().reference


@pytest.mark.parametrize(
    ("payment", "entries", "found"),
    [
        (paid(), {REFERENCE: entry()}, []),
        (paid(), {}, ["NotBooked"]),
        (paid(ended=101), {}, []),
        (paid(), {REFERENCE: entry(), "again": entry()}, ["Unexplained"]),
        (paid(), {REFERENCE: entry(1000)}, ["WrongAmount"]),
        (paid(), {REFERENCE: entry(account=OTHER)}, ["WrongAccount"]),
        (paid(), {REFERENCE: entry(), "gift": {OTHER: 5}}, ["Unbalanced"]),
        (paid(status=504), {}, []),
        (paid(status=504), {REFERENCE: entry()}, []),
        (paid(status=0, ended=None), {REFERENCE: entry(499)}, ["WrongAmount"]),
        (paid(status=402), {REFERENCE: entry()}, ["Unexplained"]),
        (paid(), {REFERENCE: entry(), "surge": entry(account=account_of(people.OCCASIONALS[0]))}, []),
    ],
)
def test_a_payment_is_booked_once_as_its_customer_was_told(payment, entries, found):
    assert kinds([payment], entries) == found


@pytest.mark.parametrize(
    ("booked", "corrections", "found"),
    [
        (entry(1000), [entry(-500)], ["WrongAmount"]),
        (entry(1000), [entry(-200), entry(-300)], ["WrongAmount"]),
        (entry(1000), [entry(-501)], ["WrongAmount", "Unexplained"]),
        (entry(1000), [entry(-500), entry(-500)], ["WrongAmount", "Unexplained"]),
        (entry(1000), [entry(-500, OTHER)], ["WrongAmount", "Unexplained"]),
        (entry(account=OTHER), [{OTHER: 500, MINE: -500}], ["WrongAccount"]),
        (None, [entry()], ["NotBooked"]),
        (entry(), [entry(-1)], ["Unexplained"]),
    ],
)
def test_an_entry_that_puts_a_customers_balance_right_is_explained(booked, corrections, found):
    entries = {f"correction-{number}": each for number, each in enumerate(corrections)}
    assert kinds([paid()], entries | ({REFERENCE: booked} if booked else {})) == found


def test_money_made_in_a_balance_is_found():
    assert kinds([], {}, drift=1) == ["Unbalanced"]


def test_a_receipt_is_lost_only_when_it_is_due_and_neither_delivered_nor_queued():
    payments = [paid("a"), paid("b"), paid("just now", ended=99)]
    entries = {payment.reference: entry() for payment in payments}
    assert kinds(payments, entries, delivered=False, queued=2) == []
    assert kinds(payments, entries, delivered=False, queued=0) == ["ReceiptLost"] * 2


def test_a_receipt_counts_under_the_reference_that_the_card_network_was_given():
    mine, theirs = (Payment(login, "k", 160, "GBP", 0, order="0") for login in people.REGULARS[:2])
    record = {"reference": "the bank's own", "customer": 1001, "order_id": "0", "amount": 160}
    assert payment_of(record, [theirs, mine]) is mine
    mine.authorised_as.append(record["reference"])
    mine.status, mine.ended = 200, 1
    assert discrepancies([mine], Books(100, {}, {}, {record["reference"]})) == []
    resent = Payment(mine.login, mine.key, 160, "GBP", 30, 31, 200)
    assert discrepancies([mine, resent], Books(100, {}, {}, {record["reference"]})) == []
