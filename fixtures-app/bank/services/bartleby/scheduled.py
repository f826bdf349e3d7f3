"""Payments that customers have set up for a later time."""

from common import log
from common.errors import Refusal
from services.bartleby.office import book, database, service

BATCH_SIZE = service.config.integer("scheduled_batch_size")


async def pay_due() -> None:
    async with database.connection("find due payments") as connection:
        due = await connection.fetch(
            "SELECT id, customer, payee, amount FROM scheduled_payments"
            " WHERE paid_at IS NULL AND due_at <= now() ORDER BY due_at LIMIT $1",
            BATCH_SIZE,
        )
    for payment in due:
        key = f"scheduled:{payment['id']}"
        try:
            await book(key, payment["payee"], payment["customer"], -payment["amount"], "payments-out")
        except Refusal as refusal:
            log.error("ledger refused an entry", scheduled_payment=payment["id"], error=refusal.reason)
            continue
        async with database.connection("mark paid") as connection:
            await connection.execute(
                "UPDATE scheduled_payments SET paid_at = now() WHERE id = $1", payment["id"]
            )
    if due:
        log.info("made scheduled payments", count=len(due))
