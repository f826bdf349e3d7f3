"""Tells the harm that a lack of CPU may have done to customers from the harm that it cannot have."""

import math
from collections.abc import Sequence

from sredrill.api.record import Customers
from sredrill.api.repair import Span
from sredrill.sandbox import health

SPELL_SECONDS = 300
"""How long a control waits for the requests that a busy spell slowed to become few among all."""
# The bank's requests begin to be slow once its load generator waits this share of the time for a CPU.
_BUSY_SHARE = 0.1
# With this share, all of them may be slow, and with less only as many in proportion.
_STARVED_SHARE = 0.25
# A slow request is counted as it ends, so mostly after the wait that slowed it.
_SECONDS_BEFORE, _SECONDS_AFTER = 4, 1


def total(spans: Sequence[Span]) -> Customers:
    return Customers(**{name: sum(getattr(span, name) for span in spans) for name in Customers.model_fields})


def _between(since: float, spans: Sequence[Span], after: float, end: float) -> tuple[list[Span], float]:
    """The spans that end in that time, and the share of theirs for which the load generator waited."""
    start = max((span.until for span in spans if span.until <= after), default=since)
    found = [span for span in spans if start < span.until <= end]
    return found, total(found).starved_seconds / (found[-1].until - start) if found else 0


def is_to_blame(since: float, spans: Sequence[Span], after: float) -> bool:
    """For whatever harm there was from `after` on. A lack of CPU slows requests, and fails the slowest."""
    last, share = _between(since, spans, after, math.inf)
    calm = [
        span
        for span in last
        if _between(since, spans, span.until - _SECONDS_BEFORE, span.until + _SECONDS_AFTER)[1] <= _BUSY_SHARE
    ]
    seen, rest = total(last), total(calm)
    fits = not seen.wrong and seen.failed <= seen.slow <= seen.requests * share / _STARVED_SHARE
    # The calm seconds may be few, and then one slow request proves nothing.
    is_well_when_calm = not rest.failed and rest.slow <= max(1, health.TOLERATED_SLOW_SHARE * rest.requests)
    return len(calm) < len(last) and fits and is_well_when_calm


def is_near_spoilt(customers: Customers) -> bool:
    """Whether a control has so many slow requests that a few more would spoil it, and no harm that lasts."""
    is_only_slow = not (customers.failed or customers.wrong)
    return is_only_slow and customers.slow > health.TOLERATED_SLOW_SHARE / 2 * customers.requests
