"""What the back office's jobs share."""

from prometheus_client import Counter

from common.client import Client
from common.database import Database
from common.service import Service

service = Service("bartleby")
database = Database(service, "bartleby")
pacioli = Client(service, "pacioli")

BOOKED = Counter("back_office_entries", "Entries sent to the ledger", ["kind", "result"])


async def book(key: str, description: str, customer: int, pence: int, other_account: str) -> None:
    """Adds `pence` to the customer's balance, unless an entry with this key is there already."""
    entry = {
        "idempotency_key": key,
        "description": description,
        "postings": [
            {"account": f"current-{customer}", "amount": pence},
            {"account": other_account, "amount": -pence},
        ],
    }
    booking = await pacioli.post("/entries", entry, refusals=(400, 402, 409))
    BOOKED.labels(key.partition(":")[0], "replayed" if booking["replayed"] else "booked").inc()
