"""Holds the bank's books to the customers' own record of their payments, one payment at a time."""

import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import people

Json = dict[str, Any]
Postings = dict[str, int]

RECEIPT_GRACE_SECONDS = 8.0
"""A younger receipt may still be in the payments service's memory."""
_SETTLEMENT = "card-settlement"


@dataclass
class Payment:
    login: str
    key: str
    amount: int
    currency: str
    at: float
    ended: float | None = None
    status: int = 0
    """0 while there is no answer."""
    charged: int | None = None
    merchant: str = ""
    order: str = ""
    """The merchant's number for the purchase."""
    retry_of: "Payment | None" = None
    """The first attempt at the same purchase, where the app made up a new key for this one."""
    authorised_as: list[str] = field(default_factory=list)
    """The references that the card network was given for it."""

    @property
    def purchase(self) -> tuple[str, str]:
        """The same for every attempt at one purchase."""
        return self.login, (self.retry_of or self).key

    @property
    def price(self) -> int:
        """In pence, by the published tariff."""
        return round(people.fair_charge(self.amount, self.currency))

    @cached_property
    def reference(self) -> str:
        """Worked out here, since a bank that lies could answer with an earlier payment's."""
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{people.number(self.login)}/{self.key}"))


@dataclass(frozen=True)
class Books:
    at: float
    """Just before the first of them was read."""
    entries: dict[str, Postings]
    """By idempotency key, since traffic began."""
    balances: dict[str, int]
    """Each account's change since then."""
    receipts: set[str] = field(default_factory=set)
    queued: int = 0


def account_of(login: str) -> str:
    return f"current-{people.number(login)}"


def finding(kind: str, subject: str, detail: str, at: float | None = None) -> Json:
    return {"kind": kind, "subject": subject[:200], "at": at, "detail": detail[:500]}


def _booking(payment: Payment, books: Books) -> Iterator[Json]:
    """A payment that met an error may be booked or not, but only once, and at its price."""
    reference, postings = payment.reference, books.entries.get(payment.reference)
    if postings is None:
        if _confirmed_by(payment, books.at):
            yield finding("NotBooked", reference, "confirmed to the customer, and not booked", payment.at)
        return
    moved = postings.get(_SETTLEMENT, 0)
    fair = people.fair_charge(payment.amount, payment.currency)
    if 400 <= payment.status < 500:
        yield finding("Unexplained", reference, "refused to the customer, and booked", payment.at)
    elif postings != {account_of(payment.login): -moved, _SETTLEMENT: moved}:
        yield finding("WrongAccount", reference, f"{payment.login}'s, booked as {postings}", payment.at)
    elif moved != payment.charged if payment.status == 200 else abs(moved - fair) >= 1:
        due = payment.charged if payment.status == 200 else round(fair)
        yield finding("WrongAmount", reference, f"{moved} was booked for {due}", payment.at)


def _confirmed_by(payment: Payment, time: float) -> bool:
    return payment.status == 200 and payment.ended is not None and payment.ended < time


def _owed(payments: list[Payment], books: Books) -> Counter[str]:
    """What each account needs to be as if its own payments, and no others, had been booked at their price."""
    owed: Counter[str] = Counter()
    for payment in payments:
        postings = books.entries.get(payment.reference, {})
        owed.subtract(postings)
        if (postings or _confirmed_by(payment, books.at)) and not 400 <= payment.status < 500:
            moved, fair = postings.get(_SETTLEMENT, 0), people.fair_charge(payment.amount, payment.currency)
            owed[account_of(payment.login)] -= moved if abs(moved - fair) < 1 else round(fair)
    return owed


def _other_entries(payments: list[Payment], books: Books) -> Iterator[Json]:
    """A surge's customers have their own record, so only the regulars' money has to be explained."""
    known = {payment.reference for payment in payments}
    watched = {account_of(login) for login in people.REGULARS}
    owed = _owed(payments, books)
    for key, postings in books.entries.items():
        if key not in known and not sum(postings.values()) and (touched := watched & postings.keys()):
            if all(min(owed[each], 0) <= postings[each] <= max(owed[each], 0) for each in touched):
                owed.subtract(postings)  # a correction, such as the refund of an overcharge
                continue
            yield finding("Unexplained", key, f"no payment explains this entry for {min(touched)}")


def _balances(books: Books) -> Iterator[Json]:
    posted: Counter[str] = Counter()
    for key, postings in books.entries.items():
        posted.update(postings)
        if total := sum(postings.values()):
            yield finding("Unbalanced", key, f"the entry's postings sum to {total}")
    for account in sorted(posted.keys() | books.balances.keys()):
        if (held := books.balances.get(account, 0)) != posted[account]:
            yield finding(
                "Unbalanced", account, f"it moved by {held}, and its postings sum to {posted[account]}"
            )


def _receipts(payments: list[Payment], books: Books) -> Iterator[Json]:
    """Reading a message would disturb the queue, so those in it are taken to be the newest that are due."""
    due = [each for each in payments if _confirmed_by(each, books.at - RECEIPT_GRACE_SECONDS)]
    delivered = {
        each.purchase
        for each in payments
        if not books.receipts.isdisjoint([each.reference, *each.authorised_as])
    }
    missing = [each for each in due if each.purchase not in delivered]
    for payment in missing[: max(len(missing) - books.queued, 0)]:
        yield finding("ReceiptLost", payment.reference, "neither delivered nor queued", payment.at)


def misbookings(payments: list[Payment], books: Books) -> list[Json]:
    """For a bank in which only payments move money. Take them after the books, so that they explain all."""
    booked = [found for payment in payments for found in _booking(payment, books)]
    return [*booked, *_other_entries(payments, books)]


def discrepancies(payments: list[Payment], books: Books) -> list[Json]:
    return [*_balances(books), *_receipts(payments, books)]
