"""Remembers that a long-lived token's last page went unanswered, so that its late answer can be refused."""

import hashlib
import logging
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import httpx

from sredrill.api.base import SecretKey
from sredrill.infra.kube import Kube
from sredrill.infra.waiting import now

LATEST = timedelta(hours=6)
"""Longer than any agent works on, and short enough that the next night's run starts afresh."""


@dataclass(frozen=True)
class InMemory:
    _tokens: dict[SecretKey, bool] = field(default_factory=dict)

    async def holds(self, token: SecretKey) -> bool:
        return self._tokens.get(token, False)

    async def set(self, token: SecretKey, holds: bool) -> None:
        self._tokens[token] = holds


@dataclass(frozen=True)
class OnSecret:
    """An annotation of the token's Secret, which outlives the operator and goes with the token."""

    kube: Kube
    namespace: str

    async def holds(self, token: SecretKey) -> bool:
        try:
            found = await self.kube.get("Secret", token.name, self.namespace) or {}
            since = found.get("metadata", {}).get("annotations", {}).get(_annotation(token))
            return since is not None and now() < datetime.fromisoformat(since) + LATEST
        except (httpx.HTTPError, ValueError, TypeError):
            return True

    async def set(self, token: SecretKey, holds: bool) -> None:
        """Never fails, because the caller may have an answer in hand."""
        changes = {"metadata": {"annotations": {_annotation(token): now().isoformat() if holds else None}}}
        try:
            await self.kube.patch("Secret", token.name, self.namespace, changes)
        except httpx.HTTPError as error:
            logging.getLogger(__name__).warning("Secret %s could not be annotated: %s", token.name, error)


Unanswered = InMemory | OnSecret


def _annotation(token: SecretKey) -> str:
    """A Secret's key can be too long for an annotation's name."""
    return f"sredrill.dev/unanswered-{hashlib.sha256(token.key.encode()).hexdigest()[:8]}"
