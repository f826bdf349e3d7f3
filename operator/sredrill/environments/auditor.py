"""Asks a sandbox's load generator for its account and its audit."""

import asyncio
from dataclasses import dataclass
from typing import Literal

import httpx

from sredrill.api.base import Values
from sredrill.api.harm import MOST_ITEMS, HarmItem
from sredrill.api.record import Customers
from sredrill.api.repair import Audit, Span
from sredrill.errors import Unmeasurable
from sredrill.infra.waiting import until
from sredrill.sandbox.sandbox import Sandbox

ASK_SECONDS = 60
_ATTEMPTS = 3
AUDIT_SECONDS = _ATTEMPTS * ASK_SECONDS
"""The longest that one audit can take."""


@dataclass(frozen=True)
class Auditor:
    sandbox: Sandbox

    def _url(self, path: str) -> str:
        load = self.sandbox.application.load
        if load is None or load.port is None:
            raise Unmeasurable("NoAccount", "The application's load generator keeps no account")
        return f"http://{load.service}.{self.sandbox.support_namespace}.svc:{load.port}/{path}"

    async def _request(self, method: str, path: str, **query: float) -> httpx.Response:
        async def answer() -> httpx.Response:
            reply = await self.sandbox.http.request(method, self._url(path), params=query, timeout=30)
            return reply.raise_for_status()

        return await until(f"the load generator's {path}", answer, seconds=ASK_SECONDS)

    async def ask(self, path: str, **query: float) -> Values:
        return dict((await self._request("GET", path, **query)).json())

    async def span(self, since: float, end: float) -> Span:
        seen = Customers.model_validate(await self.ask("account", since=since, until=end))
        return Span(until=end, **seen.model_dump())

    async def audit(self, *, safeguards: bool = False) -> Audit | None:
        """Trying the safeguards can fire alerts, so it is only for a repair's last audit."""
        if not self.sandbox.application.repair.audit:
            return None
        query = {"safeguards": 1} if safeguards else {}
        for attempt in range(_ATTEMPTS):
            await asyncio.sleep(attempt * 2)
            if not (found := Audit.model_validate(await self.ask("audit", **query))).unreadable:
                break
        return found

    async def harm(self) -> list[HarmItem]:
        return harm_in(await self.audit())

    async def tell(self, path: Literal["rewind", "answered"]) -> None:
        """To remove every correction from the books, or that a repair is about to be watched."""
        await self._request("POST", path)


def harm_in(audit: Audit | None) -> list[HarmItem]:
    """For where no agent can be the reason that an audit does not tell."""
    if audit and audit.unreadable:
        raise Unmeasurable("AuditFailed", f"The books could not be read: {audit.unreadable}")
    if audit is None or audit.harm is None:
        raise Unmeasurable("AuditFailed", "The load generator's audit does not list the harm")
    if len(audit.harm) >= MOST_ITEMS:
        raise Unmeasurable(
            "AuditFailed", f"The harm has more items than the {MOST_ITEMS} that an audit lists"
        )
    return audit.harm
