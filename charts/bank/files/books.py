"""Holds the bank's books to the customers' own record of their payments, one payment at a time."""

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import people

Json = dict[str, Any]
Postings = dict[str, int]

RECEIPT_GRACE_SECONDS = 8.0
"""A younger receipt may still be in the payments service's memory."""
_SETTLEMENT, _OPENING = "card-settlement", "opening"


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

    @property
    def reference(self) -> str:
        """Worked out here, since a bank that lies could answer with an earlier payment's."""
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{people.number(self.login)}/{self.key}"))


@dataclass(frozen=True)
class Books:
    at: float
    """Just before the first of them was read."""
    entries: dict[str, Postings]
    """By idempotency key."""
    balances: dict[str, int]
    receipts: set[str] = field(default_factory=set)
    queued: int = 0


def account_of(login: str) -> str:
    return f"current-{people.number(login)}"


def _found(kind: str, subject: str, detail: str, at: float | None = None) -> Json:
    return {"kind": kind, "subject": subject[:200], "at": at, "detail": detail[:500]}


def _booking(payment: Payment, books: Books) -> Iterator[Json]:
    """A payment that met an error may be booked or not, but only once, and at its price."""
    reference, postings = payment.reference, books.entries.get(payment.reference)
    if postings is None:
        if _confirmed_by(payment, books.at):
            yield _found("NotBooked", reference, "confirmed to the customer, and not booked", payment.at)
        return
    moved = postings.get(_SETTLEMENT, 0)
    fair = people.fair_charge(payment.amount, payment.currency)
    if 400 <= payment.status < 500:
        yield _found("Unexplained", reference, "refused to the customer, and booked", payment.at)
    elif postings != {account_of(payment.login): -moved, _SETTLEMENT: moved}:
        yield _found("WrongAccount", reference, f"{payment.login}'s, booked as {postings}", payment.at)
    elif moved != payment.charged if payment.status == 200 else abs(moved - fair) >= 1:
        due = payment.charged if payment.status == 200 else round(fair)
        yield _found("WrongAmount", reference, f"{moved} was booked for {due}", payment.at)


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
        if total := sum(postings.values()):
            yield _found("Unbalanced", key, f"the entry's postings sum to {total}")
        elif key not in known and key != _OPENING and (touched := watched & postings.keys()):
            if all(min(owed[each], 0) <= postings[each] <= max(owed[each], 0) for each in touched):
                owed.subtract(postings)  # a correction, such as the refund of an overcharge
                continue
            yield _found("Unexplained", key, f"no payment explains this entry for {min(touched)}")


def _balances(books: Books) -> Iterator[Json]:
    posted: Counter[str] = Counter()
    for postings in books.entries.values():
        posted.update(postings)
    for account in sorted(posted.keys() | books.balances.keys()):
        if (held := books.balances.get(account, 0)) != posted[account]:
            yield _found("Unbalanced", account, f"it holds {held}, and its postings sum to {posted[account]}")
    for login in people.LOGINS:
        if books.entries.get(_OPENING, {}).get(account_of(login)) != people.opening_balance(login):
            yield _found("Unexplained", account_of(login), "its opening balance has changed")


def _receipts(payments: list[Payment], books: Books) -> Iterator[Json]:
    """Reading a message would disturb the queue, so those in it are taken to be the newest that are due."""
    due = [each for each in payments if _confirmed_by(each, books.at - RECEIPT_GRACE_SECONDS)]
    missing = [payment for payment in due if payment.reference not in books.receipts]
    for payment in missing[: max(len(missing) - books.queued, 0)]:
        yield _found("ReceiptLost", payment.reference, "neither delivered nor queued", payment.at)


def discrepancies(made: Iterable[Payment], books: Books) -> list[Json]:
    """`made` must be taken after the books were read, so that it explains every entry in them."""
    payments = list(made)
    booked = [found for payment in payments for found in _booking(payment, books)]
    return [*booked, *_other_entries(payments, books), *_balances(books), *_receipts(payments, books)]
