"""`python -m sredrill.controller.watchdog HOME NAMESPACE`: takes faults off a running release.

It acts when the operator is down, since nothing then checks the abort query. Once the operator is back, it
finds the sandbox gone, leaves the trials unscored and verifies the restore.
"""

import asyncio
import sys
import time
from collections.abc import Callable
from pathlib import Path

import httpx

from sredrill.controller import lease, logs
from sredrill.incident.status import log
from sredrill.infra.helm import HelmError
from sredrill.infra.kube import Kube
from sredrill.sandbox import namespaces, restore_points
from sredrill.sandbox.watchdog import WATCHING

SECONDS = 30
"""As long as an abort query may go unanswered. An operator that only restarts is back sooner."""
_EVERY_SECONDS = 2


class Watchdog:
    def __init__(
        self, kube: Kube, home: str, namespace: str, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._kube, self._home, self._namespace, self._clock = kube, home, namespace, clock
        self._seen: tuple[str, float] | None = None
        """The Lease's latest renewal, and when we first saw it. Clocks differ between nodes."""
        self._acted_on: str | None = None

    async def look(self) -> None:
        try:
            found = await self._kube.get("Lease", lease.NAME, self._home) or {}
        except httpx.HTTPError:
            self._seen = None  # the operator could not renew it either
            raise
        renewal = found.get("spec", {}).get("renewTime", "")
        if self._seen is None or self._seen[0] != renewal:
            self._seen = renewal, self._clock()
        if self._clock() - self._seen[1] >= SECONDS and self._acted_on != renewal:
            await self._take_faults_off()
            self._acted_on = renewal

    async def _take_faults_off(self) -> None:
        if restore_point := await restore_points.find(self._kube, self._home, self._namespace):
            log.warning("The operator is down, so the faults come off namespace %s", self._namespace)
            # First, so that no trial is scored without its fault. Chaos resources go with it.
            await namespaces.remove(self._kube, restore_point.sandbox)
            await restore_points.roll_back(self._kube, self._home, restore_point)


async def _watch(home: str, namespace: str) -> None:
    watchdog = Watchdog(await Kube.connect(), home, namespace)
    while True:
        try:
            await watchdog.look()
            await asyncio.to_thread(Path(WATCHING).touch)
        except (httpx.HTTPError, HelmError) as error:
            log.warning("The watchdog will try again: %s", str(error) or type(error).__name__)
        await asyncio.sleep(_EVERY_SECONDS)


if __name__ == "__main__":
    logs.configure()
    asyncio.run(_watch(*sys.argv[1:]))
