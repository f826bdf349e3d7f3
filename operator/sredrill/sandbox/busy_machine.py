"""Tells the harm that a lack of CPU may have done to customers from the harm that it cannot have."""

from collections.abc import Sequence

from sredrill.api.record import Customers
from sredrill.api.repair import Span
from sredrill.sandbox import health

SPELL_SECONDS = 300
"""How long a control waits for the requests that a busy spell slowed to become few among all."""
# The bank's requests begin to be slow once its load generator waits this share of the time for a CPU.
_BUSY_SHARE = 0.1
# A slow request is counted as it ends, so mostly after the wait that slowed it.
_SECONDS_BEFORE, _SECONDS_AFTER = 4, 1


def total(spans: Sequence[Span]) -> Customers:
    return Customers(**{name: sum(getattr(span, name) for span in spans) for name in Customers.model_fields})


def _was_busy(since: float, spans: Sequence[Span], at: float) -> bool:
    start = max((span.until for span in spans if span.until <= at - _SECONDS_BEFORE), default=since)
    near = [span for span in spans if start < span.until <= at + _SECONDS_AFTER]
    return bool(near) and total(near).starved_seconds > _BUSY_SHARE * (near[-1].until - start)


def excused(since: float, spans: Sequence[Span], after: float) -> Customers | None:
    """The account from `after` on, less what the machine may have done. None if it can have done nothing.

    A lack of CPU slows requests, and fails the slowest.
    """
    last = [span for span in spans if span.until > after]
    calm = [span for span in last if not _was_busy(since, spans, span.until)]
    seen, left = total(last), total(calm)
    if len(calm) == len(last) or seen.failed > seen.slow:
        return None
    return seen.model_copy(update={"failed": left.failed, "slow": left.slow})


def is_near_spoilt(customers: Customers) -> bool:
    """Whether a control has so many slow requests that a few more would spoil it, and no harm that lasts."""
    is_only_slow = not (customers.failed or customers.wrong)
    return is_only_slow and customers.slow > health.TOLERATED_SLOW_SHARE / 2 * customers.requests
