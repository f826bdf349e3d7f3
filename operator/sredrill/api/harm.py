"""What an incident cost customers: what a scenario expects, and what the load generator's audit finds."""

from typing import Literal

from pydantic import Field

from sredrill.api.base import Data
from sredrill.api.call import Call

MOST_ITEMS = 20_000
"""An audit lists no more, so a list of this length may be incomplete."""

Side = Literal["overpaid", "outOfPocket"]


class ExpectedHarm(Data):
    """The page waits for this harm. In diagnose mode the answer must also size it."""

    customers: int = Field(ge=0, le=MOST_ITEMS)
    """At least so many are harmed before the page, counting harm from before the fault. 0 where nobody is."""
    after_seconds: int = Field(default=0, ge=0, le=3600)
    """The fault has been on for at least so long."""
    within_seconds: int = Field(default=180, ge=5, le=3600)
    """How much longer the harm may take to show."""
    reference: list[Call] = Field(default=[], max_length=40)
    """Reads whose last reply gives `customer,amount` rows. They may use `<until>`, the cut-off in ISO 8601.
    `scenario verify` proves them. Only a scenario that is meant for repair mode may have none."""


class HarmItem(Data):
    """One difference between the application's books and the customers' own account."""

    customer: str = Field(max_length=200)
    amount: int
    """In minor units. Positive where the customer is out of pocket."""
    at: float
    subject: str = ""
    correction: bool = False
    """An entry that was made to put a customer right. A refund has a negative amount."""
    missing: bool = False
    """Something that fell due, and has no entry."""


class Settled(Data):
    """Something that was booked rightly in the last minute. Until it was, the books lacked it."""

    customer: str = Field(max_length=200)
    amount: int
    """What the customer was out of pocket meanwhile."""
    due_at: float
    booked_at: float


class Losses(Data):
    """An audit's items, added up by customer."""

    owed: dict[str, int] = {}
    """What each is out of pocket, or has gained if it is negative. Those at zero are left out."""
    harmed: list[str] = []
    """Those with an item that is no correction."""
    corrected: list[str] = []
    """Those with a correction, even one that was reversed."""
    wronged: list[str] = []
    """Those whose correction had to be undone, or whom the repair took to the side of `repair.never`."""
    incomplete: bool = False
    """There were more items than an audit lists."""
