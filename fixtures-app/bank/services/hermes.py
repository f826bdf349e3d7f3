"""hermes: takes a card payment from request to booking, then queues its receipt."""

import json
import time
import uuid
from collections import deque

from aiohttp import web
from prometheus_client import Counter, Gauge

from common import log
from common.aws import Aws, Queue, Secret
from common.client import Client
from common.errors import Refusal, Unavailable
from common.money import DECIMAL_PLACES, HOME_CURRENCY, display
from common.receipts import render
from common.service import Json, Service, read

service = Service("hermes")
almanac = Client(service, "almanac")
cambio = Client(service, "cambio")
sherlock = Client(service, "sherlock", check="/status")
pacioli = Client(service, "pacioli")
tessera = Client(service, "tessera")
api_key = Secret(service, service.config.text("card_network_secret"), "api_key")
receipts = Queue(service, service.config.text("receipts_queue"))
s3 = Aws(service, "s3")
COMPLIANCE_BUCKET = service.config.text("compliance_bucket")
MAX_AMOUNT = service.config.integer("max_payment_pence")
SQS_BATCH = 10
AUTHORISED_FIELDS = ("customer", "merchant", "order", "amount", "currency")

PAYMENTS = Counter("payments", "Payments by how they ended", ["result"])
VOLUME = Counter("payments_booked_pence", "Value of booked payments", ["currency"])
QUEUED = Counter("receipts_queued", "Receipts handed to the queue", ["result"])
outbox: deque[Json] = deque(maxlen=2000)
Gauge("receipts_outbox_size", "Receipts not yet handed to the queue").set_function(lambda: len(outbox))
blocked_merchants: list[str] = []


def decline(payment: Json, result: str, reason: str) -> Refusal:
    PAYMENTS.labels(result).inc()
    log.warning(
        "payment declined",
        reason=reason,
        customer=payment["customer"],
        merchant=payment["merchant"],
        amount=display(payment["amount"], payment["currency"]),
    )
    return Refusal(402, "payment declined")


async def price(payment: Json) -> int:
    """What the customer's account is charged, in pence."""
    if payment["currency"] == HOME_CURRENCY:
        return int(payment["amount"])
    wanted = {"amount": payment["amount"], "currency": payment["currency"]}
    return int((await cambio.post("/conversions", wanted))["converted"])


async def screen(payment: Json, customer: Json, charge: int) -> None:
    if customer["status"] != "active":
        raise decline(payment, "account_closed", f"account is {customer['status']}")
    if charge > MAX_AMOUNT:
        raise decline(payment, "over_limit", f"over the limit of {display(MAX_AMOUNT, HOME_CURRENCY)}")
    for prefix in blocked_merchants:
        if payment["merchant"].lower().startswith(prefix.lower()):
            raise decline(payment, "blocked_merchant", "merchant is blocked")
    assessment = await sherlock.post("/assessments", {**payment, "charge": charge})
    if not assessment["allow"]:
        raise decline(payment, "risk", "refused by sherlock")


async def authorise(payment: Json, reference: str) -> None:
    answer = await tessera.post(
        "/v2/authorisations",
        {"reference": reference, **{key: payment.get(key) for key in AUTHORISED_FIELDS}},
        headers={"X-Api-Key": api_key.value},
    )
    if not answer["approved"]:
        raise decline(payment, "card_network", f"tessera response code {answer['code']}: {answer['text']}")


@service.route("POST", "/payments")
async def pay(request: web.Request) -> Json:
    payment = await read(request, customer=int, amount=int, currency=str, merchant=str, idempotency_key=str)
    if payment["amount"] <= 0 or payment["currency"] not in DECIMAL_PLACES:
        raise Refusal(400, "amount must be positive and in a supported currency")
    # The same key gives the same reference, so a retry is authorised and booked once.
    reference = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{payment['customer']}/{payment['idempotency_key']}"))
    customer = await almanac.get(f"/customers/{payment['customer']}")
    charge = await price(payment)
    await screen(payment, customer, charge)
    await authorise(payment, reference)
    entry = {
        "idempotency_key": reference,
        "description": payment["merchant"],
        "postings": [
            {"account": customer["account"], "amount": -charge},
            {"account": "card-settlement", "amount": charge},
        ],
    }
    booking = await pacioli.post("/entries", entry, refusals=(402, 409))
    if not booking["replayed"]:
        PAYMENTS.labels("booked").inc()
        VOLUME.labels(payment["currency"]).inc(charge)
    outbox.append(
        {
            "payment": reference,
            "customer": payment["customer"],
            "charged": charge,
            "paid_at": time.time(),
            "text": render(customer["name"], payment, charge),
        }
    )
    return {"id": reference, "charged": charge, "currency": HOME_CURRENCY}


async def queue_receipts() -> None:
    while outbox:
        batch = [outbox.popleft() for _ in range(min(SQS_BATCH, len(outbox)))]
        entries = [{"Id": str(index), "MessageBody": json.dumps(item)} for index, item in enumerate(batch)]
        try:
            sent = await receipts.call("send_message_batch", Entries=entries)
        except Unavailable:
            outbox.extendleft(reversed(batch))
            raise
        QUEUED.labels("ok").inc(len(sent.get("Successful", [])))
        for failure in sent.get("Failed", []):
            QUEUED.labels("refused").inc()
            log.error(
                "queue refused a receipt",
                queue=receipts.name,
                payment=batch[int(failure["Id"])]["payment"],
                error=f"{failure['Code']}: {failure.get('Message', '')}",
            )


async def refresh_blocklist() -> None:
    """Compliance publishes the merchants that we must not pay. No file means none."""
    published = await s3.download(COMPLIANCE_BUCKET, "blocked-merchants.json", optional=True)
    prefixes = published["prefixes"] if published else []
    if prefixes != blocked_merchants:
        blocked_merchants[:] = prefixes
        log.info("loaded merchant blocklist", bucket=COMPLIANCE_BUCKET, entries=len(prefixes))


service.every(service.config.number("receipt_flush_seconds"), queue_receipts)
service.every(service.config.number("blocklist_refresh_seconds"), refresh_blocklist)
service.on_stop.append(queue_receipts)

if __name__ == "__main__":
    service.run()
