"""Refunds and reversals, which reach us through the card network's clearing feed."""

from decimal import Decimal

from common import log
from common.client import Client
from common.errors import Refusal
from common.money import HOME_CURRENCY, to_major, to_minor
from common.service import Json
from services.bartleby.office import book, database, service

tessera = Client(service, "tessera")


async def refund(record: Json) -> None:
    pence = to_minor(to_major(record["amount"], record["currency"]) * Decimal(record["rate"]), HOME_CURRENCY)
    key = f"refund:{record['reference']}"
    await book(key, f"Refund: {record['merchant']}", record["customer"], pence, "card-settlement")


async def reverse(record: Json) -> None:
    """The purchase did not happen, so whatever we took for it goes back."""
    async with database.connection("find original") as connection:
        taken = await connection.fetchrow(
            "SELECT account, amount FROM postings JOIN entries ON entries.id = entry"
            " WHERE idempotency_key = $1 AND account LIKE 'current-%'",
            record["original"],
        )
    if taken:
        key, customer = f"reversal:{record['reference']}", int(taken["account"].removeprefix("current-"))
        await book(key, f"Reversal: {record['merchant']}", customer, -taken["amount"], "card-settlement")


HANDLERS = {"refund": refund, "reversal": reverse}


async def read_feed() -> None:
    async with database.connection("read cursor") as connection:
        position = await connection.fetchval("SELECT position FROM cursors WHERE name = 'clearing'")
    if position is None:
        return
    records = (await tessera.get(f"/v2/clearing?after={position}"))["records"]
    for record in records:
        try:
            if handle := HANDLERS.get(record["kind"]):
                await handle(record)
        except Refusal as refusal:
            log.error("ledger refused an entry", reference=record["reference"], error=refusal.reason)
    if records:
        async with database.connection("move cursor") as connection:
            await connection.execute(
                "UPDATE cursors SET position = $1 WHERE name = 'clearing'", records[-1]["id"]
            )
        log.info("read clearing feed", records=len(records), position=records[-1]["id"])
