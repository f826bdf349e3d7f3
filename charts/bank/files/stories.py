"""Runs the `live` SQL of a scenario's stories, and makes happen what it wrote in the tables of tables.sql."""

import math
import time
from functools import partial

import asyncpg

import granary
from customer import order_number
from harm import Due
from past import script
from world import World

MISTAKES = (asyncpg.SyntaxOrAccessError, asyncpg.DataError, asyncpg.IntegrityConstraintViolationError)
"""The author's, which trying again would not mend."""


class Stories:
    def __init__(self, world: World) -> None:
        self._world = world
        self._next: dict[str, float] = {}
        self._answered: dict[str, float] = {}

    async def tell(self) -> None:
        """Each when it first appears, and again at its interval."""
        for name, story in sorted(self._world.settings["stories"].items()):
            if story.get("live") and self._next.get(name, 0) <= time.time():
                try:
                    await self._run(story["live"])
                except MISTAKES as error:
                    # Only its first run: later, an agent may have changed the tables under it.
                    if name not in self._next:
                        self._world.trouble = f"the story {name} failed: {error}"
                self._next[name] = time.time() + story.get("everySeconds", math.inf)
            if story.get("afterAnswer") and self._answered.get(name, 0) < self._world.answered_at:
                await self._run(story["afterAnswer"])
                self._answered[name] = time.time()

    async def _run(self, sql: str) -> None:
        world = self._world
        async with granary.connect() as connection, connection.transaction():
            for statements in (script("tables"), sql, script("book")):
                await connection.execute(statements)
            moves, records, purchases, messages = [
                await connection.fetch(f"TABLE {table}")
                for table in ("moves", "records", "purchases", "messages")
            ]
        for row in (row for row in moves if row["due"]):
            world.dues.append(Due(row["customer"], row["due"], row["at"].timestamp(), (row["key"],)))
        for row in records:
            world.records.add(dict(row), row["at"].timestamp())
        for seconds, body in messages:
            world.later(seconds, partial(world.announce, body))
        for seconds, customer, merchant, amount, currency, order, key in purchases:
            purchase = {
                "amount": amount,
                "currency": currency,
                "merchant": merchant,
                "order": order or order_number(),
            }
            world.later(seconds, partial(world.buy, world.customer(customer), purchase, 1, key))
