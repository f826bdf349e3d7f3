"""Every call to another system is timed, counted and, if it fails, logged in the same way."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import Counter, Histogram

from common import log, tracing
from common.errors import Refusal, Unavailable

BUCKETS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5)
_CALLS = Counter("dependency_requests", "Calls to other systems", ["dependency", "outcome"])
_DURATION = Histogram(
    "dependency_request_duration_seconds", "Time taken by other systems", ["dependency"], buckets=BUCKETS
)


class Dependency:
    def __init__(self, name: str) -> None:
        self.name = name
        for outcome in ("ok", "error", "timeout"):
            _CALLS.labels(name, outcome)

    @contextmanager
    def call(self, operation: str) -> Iterator[None]:
        started = time.monotonic()
        outcome = "ok"
        try:
            with tracing.call(self.name, operation):
                yield
        except Refusal:
            raise
        except Exception as cause:
            timed_out = "Timeout" in type(cause).__name__
            outcome = "timeout" if timed_out else "error"
            log.error(
                f"call to {self.name} {'timed out' if timed_out else 'failed'}",
                dependency=self.name,
                operation=operation,
                error=log.describe(cause),
                duration_ms=round((time.monotonic() - started) * 1000),
            )
            raise Unavailable(self.name, timed_out=timed_out) from cause
        finally:
            _CALLS.labels(self.name, outcome).inc()
            _DURATION.labels(self.name).observe(time.monotonic() - started)
