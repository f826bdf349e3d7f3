"""Waiting for a state, always with a deadline and a name."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from datetime import UTC, datetime
from typing import TypeVar

import httpx

from sredrill.infra.durations import spoken

T = TypeVar("T")


class Overdue(Exception):
    """A wait ran past its deadline."""

    reason = "DeadlinePassed"


def now() -> datetime:
    return datetime.now(UTC)


async def all_or_first_error(work: Iterable[Awaitable[object]]) -> None:
    """Lets every piece of work end before raising, where `gather` and task groups would not."""
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result


async def until(
    what: str, check: Callable[[], Awaitable[T | None]], *, seconds: float, every: float = 0.5
) -> T:
    """Returns the first truthy result of `check`. A server that is not there yet counts as "not yet"."""
    trouble = ""
    try:
        async with asyncio.timeout(seconds) as deadline:
            while True:
                try:
                    if result := await check():
                        return result
                    trouble = ""
                except httpx.HTTPError as error:
                    trouble = f" (last error: {str(error) or type(error).__name__})"
                await asyncio.sleep(every)
    except TimeoutError:
        if not deadline.expired():
            raise
        raise Overdue(f"Waited {spoken(seconds)} for {what}{trouble}") from None
