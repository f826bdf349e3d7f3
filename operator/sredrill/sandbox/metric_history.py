"""Puts a past into a sandbox's Prometheus, in place of the application's start."""

import asyncio
from datetime import timedelta

from sredrill.api.metric_history import MetricHistory, MetricPast
from sredrill.errors import Unmeasurable
from sredrill.gateway.channels.metrics import past, samples
from sredrill.infra.waiting import now
from sredrill.sandbox.telemetry import Telemetry


async def write(telemetry: Telemetry, wanted: MetricHistory) -> MetricPast:
    """Call it when the application has just been healthy for the sample's length. It is safe to repeat."""
    http, url, until = telemetry.http, telemetry.prometheus, now().replace(microsecond=0)
    joins_at = until - timedelta(seconds=wanted.sample_seconds)
    made = MetricPast(hours=wanted.hours, joins_at=joins_at, sampled_until=until)
    found = await samples.read(http, url, *samples.span(joins_at, until))
    if len(found) > past.MOST_SERIES:
        message = f"metricHistory takes up to {past.MOST_SERIES} series, and Prometheus has {len(found)}"
        raise Unmeasurable("TooManySeries", message)
    stretch = await asyncio.to_thread(samples.parsed, found, joins_at, until)
    # While the application started it had errors and no traffic, which would look like an outage.
    start_up = {"match[]": '{__name__=~".+"}', "end": f"{joins_at.timestamp() - 0.001:.3f}"}
    (
        await http.post(f"{url}/api/v1/admin/tsdb/delete_series", params=start_up, timeout=60)
    ).raise_for_status()
    requests = past.requests(made, stretch)
    while content := await asyncio.to_thread(next, requests, b""):
        reply = await http.post(f"{url}/api/v1/write", content=content, headers=samples.HEADERS, timeout=60)
        reply.raise_for_status()
    return made
