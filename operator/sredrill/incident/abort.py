"""Takes the faults off a running release the moment that it must be left alone, at any step."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from sredrill.api.record import Unscored
from sredrill.errors import Unmeasurable, UserError
from sredrill.incident.context import IncidentContext
from sredrill.incident.steps import faults
from sredrill.infra.waiting import Overdue, until
from sredrill.sandbox.sandbox import Sandbox

_REASON = "Aborted"
_EVERY_SECONDS = 1.0
_BLIND_SECONDS = 30.0
_STOP_SECONDS = 1.0


async def _await_reason(sandbox: Sandbox) -> str:
    async def look() -> tuple[str | None]:
        return (await sandbox.reason_to_abort(),)

    while True:
        try:
            (reason,) = await until("an answer", look, seconds=_BLIND_SECONDS, every=_EVERY_SECONDS)
        except (Overdue, UserError, Unmeasurable) as error:
            reason = f"the abort query cannot be checked. {error}"
        if reason:
            return reason
        await asyncio.sleep(_EVERY_SECONDS)


async def guarded(context: IncidentContext, act: Callable[[], Awaitable[str]]) -> str:
    if (earlier := context.state.unscored) and earlier.reason == _REASON:  # as after a restart
        raise Unmeasurable(_REASON, earlier.message)
    work, watch = asyncio.ensure_future(act()), asyncio.create_task(_await_reason(context.sandbox))
    is_stopping = False  # not `work.cancelling()`, which is also true while the HTTP client connects
    try:
        await asyncio.wait((work, watch), return_when=asyncio.FIRST_COMPLETED)
        if not watch.done():
            return work.result()
        is_stopping = work.cancel()
        # An injection stops at once. Agents take longer, and the faults need not wait for them.
        await asyncio.wait((work,), timeout=_STOP_SECONDS)
        message = f"Aborted, because {watch.result()}"
        with contextlib.suppress(Exception):  # the next step reverts too, and reports what fails
            await context.save(unscored=Unscored(reason=_REASON, message=message))
            await faults.revert(context)
        raise Unmeasurable(_REASON, message)
    finally:
        watch.cancel()
        if not is_stopping:  # a second cancellation would cut its clean-up short
            work.cancel()
        await asyncio.gather(work, watch, return_exceptions=True)
