"""What a short, healthy stretch of each series says about its usual level."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from sredrill.gateway.channels.metrics.samples import Numbers, Series

_COUNTERS = ("_total", "_count", "_sum", "_bucket")
_MOST_EVENTS_A_SECOND = 200
"""A faster counter is taken to add up an amount, such as bytes."""
_RARE_SHARE = 0.003
"""Of a histogram's events, for the bucket above the highest that so short a stretch happened to fill."""


@dataclass(frozen=True)
class Counter:
    """A counter, or all the buckets of a histogram, lowest first."""

    series: list[Series]
    rate: float
    counts_events: bool
    shares: Numbers
    """Of the events, for each series apart from those before it."""


def is_whole(values: Numbers) -> bool:
    return bool(np.all(values == np.round(values)))


def is_counter(series: Series) -> bool:
    return series.name.endswith(_COUNTERS) and bool(np.all(np.diff(series.values) >= 0))


def counters(found: list[Series], seconds: float) -> list[Counter]:
    """One sample gives no rate, so such a series is left out."""
    families: dict[str, list[Series]] = defaultdict(list)
    for series in found:
        if len(series.times) > 1:
            apart = {
                key: text for key, text in series.labels.items() if key != "le" or _bound(series) is None
            }
            families[str(apart)].append(series)
    ordered = [sorted(family, key=lambda each: _bound(each) or 0) for family in families.values()]
    rates = np.array([_rate(family[-1]) for family in ordered])
    events = np.array([_counts_events(family[-1]) for family in ordered], dtype=bool)
    rates[events] = _agreed(rates[events], seconds)
    return [
        Counter(family, rate, counts, _shares(family))
        for family, rate, counts in zip(ordered, rates, events, strict=True)
    ]


def _bound(series: Series) -> float | None:
    try:
        return float(series.labels["le"]) if series.name.endswith("_bucket") else None
    except (KeyError, ValueError):
        return None


def _rate(series: Series) -> float:
    """By least squares, which is far less at the mercy of one event than the two ends are."""
    seconds = (series.times - series.times.mean()) / 1000
    return max(0.0, float(seconds @ (series.values - series.values[0]) / (seconds @ seconds)))


def _counts_events(series: Series) -> bool:
    is_tally = series.name.endswith(("_count", "_bucket"))
    return is_tally or (is_whole(series.values) and _rate(series) < _MOST_EVENTS_A_SECOND)


def _agreed(rates: Numbers, seconds: float) -> Numbers:
    """Makes rates equal where the stretch cannot tell them apart.

    Messages sent and received may differ by one in the stretch. Over a day, that would be thousands lost.
    """
    agreed, left = rates.copy(), np.flatnonzero(rates)
    left = left[np.argsort(rates[left])]
    while len(left):
        own = rates[left]
        reach = np.minimum(2 / seconds, own / 5)
        lows, highs = np.searchsorted(own, own - reach), np.searchsorted(own, own + reach, "right")
        densest = np.argmax(highs - lows)
        alike = slice(lows[densest], highs[densest])
        agreed[left[alike]] = np.median(own[alike])
        left = np.delete(left, alike)
    return agreed


def _shares(family: list[Series]) -> Numbers:
    grown = np.maximum.accumulate([each.values[-1] - each.values[0] for each in family])
    shares: Numbers = np.diff(grown, prepend=0) / (grown[-1] or 1)
    above = np.argmax(grown) + 1
    if above < len(family) - 1:  # never +Inf, which would read as a request that hung
        shares[above] = _RARE_SHARE
    return shares
