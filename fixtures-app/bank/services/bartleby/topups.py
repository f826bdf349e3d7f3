"""Money that customers add from another card. The card network announces each on a queue, at least once."""

import json

from common import log
from common.aws import Queue
from common.errors import Refusal
from common.service import Json
from services.bartleby.office import book, service

queue = Queue(service, service.config.text("topups_queue"))


async def credit(message: Json) -> None:
    topup = json.loads(message["Body"])
    await book(f"topup:{topup['reference']}", "Top-up", topup["customer"], topup["amount"], "card-settlement")


async def consume() -> None:
    messages = (await queue.call("receive_message", MaxNumberOfMessages=10)).get("Messages", [])
    for message in messages:
        try:
            await credit(message)
        except Refusal as refusal:
            log.error("ledger refused an entry", message_id=message["MessageId"], error=refusal.reason)
        await queue.call("delete_message", ReceiptHandle=message["ReceiptHandle"])
    if messages:
        log.info("handled top-ups", count=len(messages))
