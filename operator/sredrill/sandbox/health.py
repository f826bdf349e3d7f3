"""Decides whether an application is well, an alert is the expected one, and customers were hurt."""

from datetime import datetime, timedelta

from sredrill.api.base import Values
from sredrill.api.record import Customers
from sredrill.infra.durations import spoken
from sredrill.infra.waiting import Overdue, now, until
from sredrill.sandbox import namespaces
from sredrill.sandbox.sandbox import Sandbox

# A busy node makes the odd request slow, and that is no incident.
TOLERATED_SLOW_SHARE = 0.05
_LOOK_SECONDS = 1.9
"""Just within the interval at which a sandbox's Prometheus scrapes, and evaluates its rules."""


def unharmed(customers: Customers) -> bool:
    """No traffic is no proof."""
    flawless = customers.requests > 0 and customers.failed == customers.wrong == 0
    return flawless and customers.slow <= TOLERATED_SLOW_SHARE * customers.requests


def hurt(customers: Customers) -> bool:
    return customers.requests > 0 and not unharmed(customers)


def describe(customers: Customers) -> str:
    return (
        f"of {customers.requests} requests {customers.failed} failed, {customers.slow} were slow "
        f"and {customers.wrong} were wrong"
    )


def began_after(alerts: list[Values], names: list[str], injected_at: datetime) -> datetime | None:
    """When the first expected alert began. One that was already firing proves nothing."""
    starts = [
        datetime.fromisoformat(alert["startsAt"]) for alert in alerts if alert["labels"]["alertname"] in names
    ]
    return min((start for start in starts if start > injected_at), default=None)


def background_last(alerts: list[Values], background: set[str]) -> list[Values]:
    """A pager's title is made from the first alert."""
    return sorted(alerts, key=lambda alert: alert["labels"]["alertname"] in background)


async def firing(sandbox: Sandbox) -> set[str]:
    """The names of the alerts that are firing, but for those that the application declares as background."""
    names = {alert["labels"]["alertname"] for alert in await sandbox.alerts()}
    return names - sandbox.application.background.alerts


async def complaint(sandbox: Sandbox) -> str | None:
    """What is wrong right now, if anything."""
    if unready := await namespaces.unready(sandbox.kube, sandbox.namespace):
        return f"not ready: {', '.join(unready)}"
    # Not every reason to abort: a namespace whose label was taken off can still be well.
    if (running := sandbox.application.running) and await sandbox.telemetry.query(running.abort_query):
        return "the abort query returns a series"
    if not await sandbox.telemetry.query(sandbox.application.health.query):
        return "the health query returns nothing"
    if stirring := set(await sandbox.telemetry.stirring()) - sandbox.application.background.alerts:
        return f"alerts pending or firing: {', '.join(sorted(stirring))}"
    if names := await firing(sandbox):
        return f"{min(names)} is still firing"
    return None


async def stay_healthy(sandbox: Sandbox, *, hold: float, seconds: float) -> None:
    """Returns once the application has been well, and its customers unharmed, for `hold` seconds on end."""
    well_since: datetime | None = None
    last: str | None = None

    async def held() -> bool:
        nonlocal well_since, last
        # Cleared first, so that a look which fails also breaks the streak.
        began, well_since = well_since or now(), None
        if problem := await complaint(sandbox):
            last = problem
            return False
        well_since, start = began, now() - timedelta(seconds=hold)
        if start < began:
            return False
        load = sandbox.application.load
        if hold and load and (customers := await sandbox.telemetry.customers(load, start)):
            last = describe(customers)
            return unharmed(customers)
        return True

    try:
        what = f"the application to be healthy for {spoken(hold)}"
        await until(what, held, seconds=seconds, every=_LOOK_SECONDS)
    except Overdue as error:
        raise Overdue(f"{error}; last seen: {last}" if last else str(error)) from None
