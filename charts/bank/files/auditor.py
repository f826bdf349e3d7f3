"""Reads the books from PostgreSQL and SQS themselves: the bank's code may have been changed to lie."""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import asyncpg

import books
import granary
import harm
import people
import queues
from books import Books, Json, Postings
from harm import Move
from past import DIGEST
from world import World

_SECONDS = 25
_TABLES = ["accounts", "entries", "postings", "receipts"]
# Four hours of traffic. The tables are the bank's to fill, and must not exhaust this pod's memory.
_MOST_ROWS = 60_000
_MOST_FOUND, _MOST_HARM = 2000, 20_000
_CORRECTIONS = "corrections"
# With row security off, a policy that would show us other rows is an error.
_PLAIN = {"row_security": "off", "search_path": "pg_catalog"}
_REWIND = """
WITH undone AS (
    DELETE FROM postings WHERE entry > $1 AND entry IN (SELECT entry FROM postings WHERE account = $2)
    RETURNING *
), balances AS (
    UPDATE accounts SET balance = balance - moved
    FROM (SELECT account, sum(amount) AS moved FROM undone GROUP BY account) AS sums WHERE id = account
)
DELETE FROM entries WHERE id IN (SELECT entry FROM undone) RETURNING id
"""


@dataclass(frozen=True)
class Entry:
    key: str
    description: str
    at: float
    postings: Postings


async def _rows(connection: asyncpg.Connection, query: str, *arguments: object) -> list[Any]:
    found: list[Any] = await connection.fetch(f"{query} LIMIT {_MOST_ROWS + 1}", *arguments)
    if len(found) > _MOST_ROWS:
        raise ValueError(f"a table has over {_MOST_ROWS} new rows")
    return found


async def _entries(connection: asyncpg.Connection, after: int) -> dict[int, Entry]:
    entries: dict[int, Entry] = {}
    for number, key, description, at, account, amount in await _rows(
        connection,
        "SELECT entry, left(coalesce(idempotency_key, 'no entry'), 200), left(description, 200),"
        " coalesce(extract(epoch FROM booked_at), 0)::float, left(account, 200), amount::bigint"
        " FROM public.postings LEFT JOIN public.entries ON entries.id = entry WHERE entry > $1",
        after,
    ):
        postings = entries.setdefault(number, Entry(key, description, at, {})).postings
        postings[account] = postings.get(account, 0) + amount
    return entries


def _moves(entries: list[Entry], *, may_surge: bool) -> list[Move]:
    """A surge's customers keep no account here, so nothing can be said of theirs."""
    surging = {people.number(login) for login in people.OCCASIONALS if may_surge}
    known = {f"current-{n}": n for n in people.CUSTOMERS if n not in surging}
    return [
        Move(known[account], pence, entry.at, entry.key, _CORRECTIONS in entry.postings)
        for entry in entries
        for account, pence in entry.postings.items()
        if account in known
    ]


class Auditor:
    def __init__(self, world: World) -> None:
        self._world = world
        self._seen: dict[int, Entry] = {}
        self._reading = asyncio.Lock()

    async def watch(self) -> None:
        """Notes entries as they come, since one could be made and then deleted between two audits."""
        async with self._reading, asyncio.timeout(_SECONDS), granary.connect(**_PLAIN) as connection:
            self._seen |= await _entries(connection, max(self._seen, default=self._world.past.last_entry))

    async def rewind(self) -> None:
        async with self._reading, granary.connect() as connection:
            for (number,) in await connection.fetch(_REWIND, self._world.past.last_entry, _CORRECTIONS):
                self._seen.pop(number, None)

    async def _read(self) -> tuple[Books, dict[int, Entry], str]:
        # The queue first: a receipt is stored before it leaves the queue, so none slips between the two.
        at, waiting, past = time.time(), await asyncio.to_thread(queues.receipts_waiting), self._world.past
        async with (
            granary.connect(**_PLAIN) as connection,
            connection.transaction(isolation="repeatable_read", readonly=True),
        ):
            plain = await _rows(
                connection,
                "SELECT relname FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace",
            )
            if lacking := set(_TABLES) - {name for (name,) in plain}:
                raise ValueError(f"{min(lacking)} is not a table")
            entries = await _entries(connection, past.last_entry)
            held = dict(await _rows(connection, "SELECT left(id, 200), balance::bigint FROM public.accounts"))
            receipts = await _rows(connection, "SELECT left(payment, 200) FROM public.receipts")
            digest = await connection.fetchval(DIGEST, past.last_entry)
        by_key: defaultdict[str, Postings] = defaultdict(dict)
        for entry in entries.values():
            for account, amount in entry.postings.items():
                by_key[entry.key][account] = by_key[entry.key].get(account, 0) + amount
        moved = {name: held.get(name, 0) - past.balances.get(name, 0) for name in held | past.balances}
        return Books(at, dict(by_key), moved, {payment for (payment,) in receipts}, waiting), entries, digest

    def _rewritten(self, entries: dict[int, Entry], digest: str) -> list[Json]:
        changed = [entry.key for number, entry in self._seen.items() if entries.get(number) != entry]
        changed += ["the earlier entries"] if digest != self._world.past.digest else []
        self._seen = entries | self._seen
        return [books.finding("Rewritten", key, "changed or deleted after booking") for key in changed]

    async def audit(self) -> Json:
        world = self._world
        try:
            world.check()
            async with asyncio.timeout(_SECONDS), self._reading:
                read, entries, digest = await self._read()
                found = self._rewritten(entries, digest)
        except (
            Exception
        ) as error:  # whatever the bank was made to do, the answer is that it cannot be audited
            return {"version": 1, "unreadable": f"{type(error).__name__}: {error}"[:500]}
        payments = list(world.tally.payments)
        found += books.discrepancies(payments, read)
        if not world.has_back_office:
            found += books.misbookings(payments, read)
        # Both ends are kept, so that a long fault's own damage hides nothing before or after it.
        found.sort(key=lambda each: each["at"] or 0)
        del found[_MOST_FOUND // 2 : -_MOST_FOUND // 2]
        dues = [*harm.purchases(payments), *world.dues]
        moves = _moves(list(entries.values()), may_surge=not world.has_back_office)
        items, settled = harm.items(dues, moves, read.entries, read.at)
        return {
            "version": 1,
            "checked": len(payments),
            "discrepancies": found,
            "harm": (world.past.harm + items)[:_MOST_HARM],
            "settled": settled,
        }
