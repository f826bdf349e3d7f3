"""Lets one operator pod work at a time.

The Lease is long, so that a leader rides out a minute without the API server and its agents are not paid
twice. A successor need not wait that long when the holder's pod is gone, since a pod's token dies with it.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

import httpx

from sredrill.incident.status import log
from sredrill.infra.kube import Kube, KubeError, Object
from sredrill.infra.waiting import now

NAME = "operator"
UNINSTALLER = "helm uninstall"
"""A holder that is no pod, and so is waited out."""
SECONDS = 150
_GIVE_UP_SECONDS = 120
_EVERY_SECONDS = 1.0
_REQUEST_SECONDS = 10


class Lease:
    def __init__(
        self, kube: Kube, namespace: str, holder: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._kube, self._namespace, self._holder, self._clock = kube, namespace, holder, clock
        self._seen: tuple[str, float] | None = None
        """Another holder's latest renewal, and when we first saw it. Clocks differ between nodes."""
        self._renewed_at = clock()
        self.missed_at = float("-inf")
        """When the API server last failed to answer the leader."""

    async def acquire(self) -> None:
        while True:
            try:
                if await self.try_to_acquire():
                    return log.info("%s is the leader", self._holder)
            except httpx.HTTPError as error:
                log.warning("The Lease cannot be taken yet: %s", str(error) or type(error).__name__)
            await asyncio.sleep(_EVERY_SECONDS)

    async def try_to_acquire(self) -> bool:
        lease = await self._read()
        holder = lease.get("spec", {}).get("holderIdentity")
        taken_over = holder and holder != self._holder
        if taken_over and not await self._is_abandoned(holder, lease["metadata"]["resourceVersion"]):
            return False
        await self._write(lease, self._holder)
        if taken_over:
            await asyncio.sleep(2 * _EVERY_SECONDS)  # a pod that was deleted by force may still be running
        return True

    async def _is_abandoned(self, holder: str, version: str) -> bool:
        if self._seen is None:
            log.info("Standing by while %s holds the Lease", holder)
        if self._seen is None or self._seen[0] != version:
            self._seen = version, self._clock()
        if self._clock() - self._seen[1] > SECONDS:
            return True
        if holder == UNINSTALLER:
            return False
        pod = await self._kube.get("Pod", holder, self._namespace)
        return pod is None or pod["status"].get("phase") in ("Succeeded", "Failed")

    async def keep(self) -> None:
        """Returns once it is lost. The caller must then stop at once."""
        while await self.renew():
            await asyncio.sleep(_EVERY_SECONDS)

    async def renew(self) -> bool:
        """Whether we may go on."""
        try:
            async with asyncio.timeout(_REQUEST_SECONDS):
                lease = await self._read()
                if lease.get("spec", {}).get("holderIdentity") not in (self._holder, None):
                    return False
                await self._write(lease, self._holder)
        except (httpx.HTTPError, TimeoutError) as error:
            if self.missed_at < self._renewed_at:
                log.warning("The Lease was not renewed: %s", str(error) or type(error).__name__)
            self.missed_at = self._clock()
        return self._clock() - self._renewed_at < _GIVE_UP_SECONDS

    async def seize(self) -> None:
        await self._kube.patch("Lease", NAME, self._namespace, {"spec": self._spec(self._holder)})

    async def release(self) -> None:
        with suppress(httpx.HTTPError, TimeoutError):
            async with asyncio.timeout(_REQUEST_SECONDS):
                lease = await self._read()
                if lease.get("spec", {}).get("holderIdentity") == self._holder:
                    await self._write(lease, "")

    async def _read(self) -> Object:
        if lease := await self._kube.get("Lease", NAME, self._namespace):
            return lease
        raise KubeError(404, f"There is no Lease {NAME!r}. `helm upgrade` puts it back")

    async def _write(self, lease: Object, holder: str) -> None:
        """The API server refuses if anyone has written since `lease` was read."""
        began, unchanged = self._clock(), {"resourceVersion": lease["metadata"]["resourceVersion"]}
        changes = {"metadata": unchanged, "spec": self._spec(holder)}
        await self._kube.patch("Lease", NAME, self._namespace, changes)
        self._renewed_at = began

    @staticmethod
    def _spec(holder: str) -> Object:
        renewed = now().strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        return {"holderIdentity": holder, "leaseDurationSeconds": SECONDS, "renewTime": renewed}
