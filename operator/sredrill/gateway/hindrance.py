"""Tells a backend's failure from one that the request brought about, and notes it for the read under way."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sredrill.api.base import Channel
from sredrill.api.grant import Hindrance
from sredrill.gateway.exchange import NOT_FROZEN

# Prometheus gave up on a costly query; the API server was asked for a version that it has not reached.
_OWN_DOING = (b"query timed out in expression evaluation", b"Too large resource version")

# One tool may make many calls, side by side, and show what the others gave when one fails.
_failures: ContextVar[list[int]] = ContextVar("failures")


@contextmanager
def collected() -> Iterator[list[int]]:
    """The statuses that are noted meanwhile, by this task and by those that it starts."""
    failures: list[int] = []
    token = _failures.set(failures)
    try:
        yield failures
    finally:
        _failures.reset(token)


def note(status: int, body: bytes = b"") -> None:
    if status >= 500 and not any(words in body for words in _OWN_DOING):
        _failures.get([]).append(status)


def of(failures: list[int], channel: Channel, *, writing: bool, frozen: bool) -> Hindrance | None:
    """The API server answers 500 to some malformed patches, and moto to any parameter that it cannot read."""
    if frozen and NOT_FROZEN in failures:
        return "NotFrozen"
    ours = [status for status in failures if status > NOT_FROZEN or not (writing or channel == "aws")]
    return "BackendDown" if ours else None
