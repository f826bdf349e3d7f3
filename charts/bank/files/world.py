"""Everything outside the bank that moves its customers' money, and what each customer is due for it."""

import asyncio
import json
import os
import random
import time
import uuid
from collections.abc import Callable, Coroutine

import aiohttp

import people
import queues
from books import Json, Payment
from customer import Customer, order_number
from harm import Due
from past import Past, write_past
from records import Records
from tally import Tally

_VOID_SECONDS = 15
"""A till cancels a purchase this long after it failed, when the bank has surely done with it."""
_RECENT = 600


def _reference() -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, str(uuid.uuid4())))


def _short(value: object) -> int | str | None:
    """The bank's pods may send anything, and an endless field would make the records unreadable."""
    return value if value is None or (isinstance(value, int) and abs(value) < 2**63) else str(value)[:200]


def payment_of(record: Json, newest_first: list[Payment]) -> Payment | None:
    """A bank may make its references in another way, or name the wrong customer."""
    alike = [
        each
        for each in newest_first
        if each.reference == record["reference"]
        or (each.order, each.amount) == (record["order_id"], record["amount"])
    ]

    def doubt(each: Payment) -> tuple[bool, bool, bool]:
        is_another = people.number(each.login) != record["customer"]
        return each.reference != record["reference"], each.ended is not None, is_another

    return min(alike, key=doubt, default=None)


class World:
    past: Past

    def __init__(self, session: aiohttp.ClientSession, *, has_back_office: bool) -> None:
        self.settings: Json = {} if has_back_office else {"stories": {}}
        """The chart's `outside.world`, once news.py has brought it."""
        self.has_back_office = has_back_office
        self.tally, self.records = Tally(), Records()
        self.dues: list[Due] = []
        self.trouble = "the bank is not serving yet"
        self.answered_at = 0.0
        """When sredrill last began to watch a repair."""
        self._session = session
        self._authorised: set[str] = set()
        self._standing: list[tuple[Payment, Json]] = []
        self._tasks: set[asyncio.Task[None]] = set()

    def check(self) -> None:
        if self.trouble:
            raise ValueError(self.trouble)

    async def begin(self, purchases_per_second: float) -> None:
        rates, merchants = {"purchases": purchases_per_second}, [(*each, 0) for each in people.MERCHANTS]
        if self.has_back_office:
            rates |= self.settings["perSecond"] | {"repeats": self.settings["repeatPercent"] / 100}
            merchants = people.HIGH_STREET
        stories = [story for _, story in sorted(self.settings["stories"].items())]
        self.past = await write_past(os.environ["SEED"], rates, merchants, stories, self.records)
        self.dues += self.past.coming
        self.trouble = ""

    def later(self, seconds: float, work: Callable[[], Coroutine[None, None, None]]) -> None:
        async def delayed() -> None:
            await asyncio.sleep(seconds)
            await work()

        self._tasks.add(task := asyncio.create_task(delayed()))
        task.add_done_callback(self._tasks.discard)

    def authorise(self, asked: Json) -> None:
        """The card network approves a reference once, however often it is asked."""
        if (reference := str(asked.get("reference"))[:200]) in self._authorised:
            return
        self._authorised.add(reference)
        fields = {name: _short(asked.get(name)) for name in ("customer", "merchant", "amount", "currency")}
        record = self.records.add(
            fields | {"kind": "authorisation", "reference": reference, "order_id": _short(asked.get("order"))}
        )
        if payment := payment_of(record, self.tally.payments[: -_RECENT - 1 : -1]):
            payment.authorised_as.append(reference)
            self._standing += [(payment, record)] if self.has_back_office else []

    async def void_failed_purchases(self) -> None:
        standing, self._standing = self._standing, []
        for payment, record in standing:
            attempts = [each for each in self.tally.payments if each.purchase == payment.purchase]
            if any(each.status == 200 for each in attempts):
                continue
            if any(each.ended is None or each.ended > time.time() - _VOID_SECONDS for each in attempts):
                self._standing.append((payment, record))
                continue
            reference, original = _reference(), record["reference"]
            self.records.add(record | {"kind": "reversal", "reference": reference, "original": original})
            keys = (f"reversal:{reference}",)
            self.dues.append(Due(people.number(payment.login), payment.price, time.time(), keys, original))

    async def buy(self, who: Customer, purchase: Json, number: int, key: str | None = None) -> None:
        apps = self.settings["newKeyOnRetry"]
        await who.shop(purchase, number, new_keys=bool(apps) and apps in who.agent, key=key)

    def customer(self, number: int) -> Customer:
        return Customer(people.login(number), self._session, self.tally)

    async def shop(self, number: int, who: Customer | None) -> None:
        who = who or self.customer(random.choice(self.past.active))
        merchant, currency, price = random.choice(people.HIGH_STREET)
        purchase = {
            "amount": price or random.randrange(250, 9000),
            "currency": currency,
            "merchant": merchant,
        }
        if price and random.uniform(0, 100) < self.settings["repeatPercent"]:
            again = purchase | {"order": order_number()}
            self.later(random.uniform(1, 6), lambda: self.buy(who, again, 1))
        await self.buy(who, purchase | {"order": order_number()}, number)

    async def refund(self, number: int) -> None:
        if not self.past.refundable:
            return
        bought, reference = self.past.refundable.pop(), _reference()
        kind, pence = (
            "refund" if number % 4 else "reversal",
            bought["amount"] // (2 if number % 4 == 1 else 1),
        )
        undoing = {"kind": kind, "reference": reference, "original": bought["reference"], "amount": pence}
        self.records.add(bought | undoing)
        self.dues.append(Due(bought["customer"], pence, time.time(), (f"{kind}:{reference}",)))

    async def top_up(self, number: int) -> None:
        customer, pence, reference = (
            random.choice(self.past.active),
            1000 * random.randint(1, 30),
            _reference(),
        )
        topup = {"reference": reference, "customer": customer, "amount": pence, "currency": "GBP"}
        record = self.records.add(topup | {"kind": "topup"})
        self.dues.append(Due(customer, pence, time.time(), (f"topup:{reference}",)))
        await self.announce(json.dumps(topup | {"at": record["at"]}))

    async def announce(self, body: str) -> None:
        """At least once, as the card network's contract says."""
        while True:
            try:
                return await asyncio.to_thread(queues.announce_topup, body)
            except Exception:
                await asyncio.sleep(3)
