"""Extends a healthy stretch of every series backwards, as a pure function of that stretch.

Prometheus takes no sample that is older than its series' newest, so the past belongs to earlier pods, whose
series end where the live ones begin. A frozen incident keeps only the stretch, and its replay makes the past
again: a change to what is made here also changes the past of files that are already frozen.
"""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np

from sredrill.api.metric_history import MetricPast
from sredrill.gateway.channels.metrics import levels, samples
from sredrill.gateway.channels.metrics.samples import Numbers, Series

MOST_SERIES = 10_000
_FEWEST_SAMPLES = 3
_SERIES_A_REQUEST = 10
_POD_LETTERS = "bcdfghjklmnpqrstvwxz2456789"
_FINEST, _COARSEST = 2, 120
"""Seconds between samples. At the coarsest, every five minutes still hold the two that a rate needs."""
_AGE_PER_STEP = 60
"""Steps widen gradually, because rate() dips where its window holds both narrow and wide ones."""


def requests(past: MetricPast, stretch: list[Series]) -> Iterator[bytes]:
    """As remote-write requests, of a size that Prometheus takes in with little memory."""
    made = extended(past, stretch)
    while batch := list(islice(made, _SERIES_A_REQUEST)):
        yield samples.request(batch)


def extended(past: MetricPast, stretch: list[Series]) -> Iterator[Series]:
    maker = _Maker(past)
    usable = sorted(_usable(past, stretch), key=lambda each: str(each.labels))
    seconds = (past.sampled_until - past.joins_at).total_seconds()
    for counter in levels.counters([each for each in usable if levels.is_counter(each)], seconds):
        for series, growth in zip(counter.series, maker.growth(counter), strict=True):
            yield maker.earlier(series, series.values[0] + growth)
    for series in usable:
        if not levels.is_counter(series):
            yield maker.earlier(series, maker.gauge(series))


def _usable(past: MetricPast, stretch: list[Series]) -> Iterator[Series]:
    """Those that show a level, without the gaps that failed scrapes leave."""
    midway = sum(samples.span(past.joins_at, past.sampled_until)) / 2
    metrics: dict[str, list[Series]] = defaultdict(list)
    for series in stretch:
        present = np.isfinite(series.values)
        if not (present.any() and series.labels.keys() & {"pod", "instance"}):
            continue
        if series.name == "ALERTS":  # its gaps are real
            yield series
        elif present[-1] or series.times[present][-1] > midway:  # or else it has ended
            metrics[series.name].append(Series(series.labels, series.times[present], series.values[present]))
    for found in metrics.values():
        # Of a metric that is seldom sampled the stretch misses some series, and sums would jump at the join.
        if np.median([len(each.times) for each in found]) >= _FEWEST_SAMPLES:
            yield from found


def _ages(seconds: float) -> Numbers:
    """How long before the last sample each one is, oldest first."""
    ages = [0]
    while ages[-1] < seconds:
        ages.append(ages[-1] + min(_COARSEST, max(_FINEST, round(ages[-1] / _AGE_PER_STEP))))
    return np.array(ages[::-1], dtype=float)


class _Maker:
    def __init__(self, past: MetricPast) -> None:
        self._join = int(past.joins_at.timestamp() * 1000)
        self._ages = _ages((past.joins_at - past.begins_at).total_seconds())
        # RandomState, because numpy promises that its numbers stay the same in later versions.
        self._random = np.random.RandomState(self._join % 2**32)
        busyness = 1 + self._wander(0.015, 240) + self._wander(0.01, 3600)
        self._work = -np.diff(self._ages, prepend=self._ages[0]) * busyness
        """Seconds of usual traffic in each step. All counters share it, so that they stay in proportion."""

    def _draw_for(self, series: Series) -> None:
        """So that a series' noise does not depend on which others there are."""
        self._random.seed(zlib.crc32(f"{self._join}{series.labels}".encode()))

    def _wander(self, spread: float, seconds: float) -> Numbers:
        """Noise that changes course about that often, and is zero at the join."""
        knots = np.arange(0, self._ages[0] + seconds, seconds)
        return np.interp(self._ages, knots, self._random.normal(0, spread, len(knots)) * (knots > 0))

    def growth(self, counter: levels.Counter) -> Iterator[Numbers]:
        """For each of its series, how far that has risen at each sample."""
        if not counter.rate:
            yield from (np.zeros(len(self._ages)) for _ in counter.series)
            return
        last = counter.series[-1]
        self._draw_for(last)
        if not counter.counts_events:
            amount = np.cumsum(counter.rate * self._work * (1 + self._wander(0.06, 180)))
            yield np.floor(amount) if levels.is_whole(last.values) else np.round(amount, 3)
            return
        total = np.floor(np.cumsum(counter.rate * self._work))
        above = np.diff(total, prepend=0).astype(int)
        for index, share in enumerate(counter.shares):
            if share:
                above -= self._random.binomial(above, min(1, share / counter.shares[index:].sum()))
            yield total - np.cumsum(above)

    def gauge(self, series: Series) -> Numbers:
        values, now = series.values, self._join / 1000
        is_steady = values.min() == values.max()
        if abs(values[0] - now) < 3600:  # a time, such as that of a start or of the latest success
            if is_steady:
                return np.full(len(self._ages), values[0] - self._ages[0] - 7200)
            return now - self._ages + float(np.mean(values - series.times / 1000))
        if series.name == "ALERTS" and series.times[0] > self._join + 2000 * _FINEST:
            values, is_steady = np.append(values, np.nan), False  # it was not firing at first
        if is_steady or series.name == "up":  # one failed scrape is no habit
            return np.full(len(self._ages), values.max())
        self._draw_for(series)
        if values.min() > 2**20:  # a size, which drifts and does not jump
            return np.round(self._wander(values[0] * 0.006, 1200) + float(values[0]), -3)
        return self._random.choice(values, len(self._ages))

    def earlier(self, live: Series, values: Numbers) -> Series:
        """Under an earlier pod's name, and marked as ended just as the live series begins."""
        first = live.times[0]
        # rate() adds half a step at each series' end, so a gap of just that size leaves sums level.
        step = live.times[1] - first if len(live.times) > 1 else 0
        last = min(self._join - 1, first - (step + _FINEST * 1000) // 2)
        times = np.append(last - self._ages * 1000, first)
        return Series(self._renamed(live.labels), times, np.append(values, np.nan))

    def _renamed(self, labels: dict[str, str]) -> dict[str, str]:
        """By the time of the join too, so that a second attempt does not meet the first one's series."""
        name = labels.get("pod") or labels["instance"]
        digest = hashlib.sha256(f"{self._join}{name}".encode()).digest()
        suffix = "".join(_POD_LETTERS[byte % len(_POD_LETTERS)] for byte in digest[:5])
        if "pod" in labels:
            stem, _, end = name.rpartition("-")
            return labels | {"pod": f"{stem if stem and len(end) == len(suffix) else name}-{suffix}"}
        return labels | {"instance": f"{suffix}.{name}"}
