"""A sandbox whose visible namespace is a team's own. Only its support namespace is made and deleted."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import httpx

from sredrill.api.base import Values
from sredrill.api.grant import Backends
from sredrill.api.running import Running, SharedTelemetry
from sredrill.errors import Unmeasurable
from sredrill.gateway.channels.alerts import own_alerts
from sredrill.infra.kube import Kube
from sredrill.infra.settings import Settings
from sredrill.infra.waiting import now
from sredrill.sandbox import archive, load, namespaces, restore_points, state, watchdog
from sredrill.sandbox.restore_points import RestorePoint
from sredrill.sandbox.sandbox import Sandbox
from sredrill.sandbox.team import TeamRelease, TeamTelemetry
from sredrill.scenarios import packages
from sredrill.scenarios.variation import Variation


def sandbox_for(kube: Kube, settings: Settings, variation: Variation, http: httpx.AsyncClient) -> Sandbox:
    return (RunningRelease if variation.spec.running else Sandbox)(kube, settings, variation, http)


@dataclass(frozen=True)
class RunningRelease(Sandbox):
    @property
    def name(self) -> str:
        return f"{self.namespace[:50]}-{self.variation.suffix}"

    @property
    def running_release(self) -> str:
        return self.namespace

    @property
    def release(self) -> TeamRelease:
        faults = [fault.helm.values for fault in self.variation.scenario.spec.faults if fault.helm]
        chart = packages.folder(self.application.chart) if faults and self.application.chart else Path()
        return TeamRelease(self.kube, self.application.release_name, self.namespace, chart, faults=faults)

    @property
    def telemetry(self) -> TeamTelemetry:
        alerts = self.variation.scenario.spec.alerts
        expected = alerts.any_of if alerts else []
        return TeamTelemetry(
            self.http, self.support_namespace, self.kube, self.settings.namespace, self._running, expected
        )

    @property
    def _running(self) -> Running:
        assert self.application.running
        return self.application.running

    async def alerts(self) -> list[Values]:
        restore_point = await self._restore_point()
        ours = SharedTelemetry(alert_labels=self._running.alert_labels, alerts_since=restore_point.since)
        return own_alerts(await self.telemetry.alerts(), ours)

    async def intact(self) -> bool:
        return await namespaces.intact(self.kube, self.name, count=1)

    async def reason_to_abort(self) -> str | None:
        if withdrawn := await self._objection():
            return withdrawn
        found = await self.telemetry.query(self._running.abort_query)
        return "the abort query returns a series" if found else None

    async def build(self) -> None:
        kube, settings = self.kube, self.settings
        if objection := await self._objection():
            raise Unmeasurable("NotOptedIn", objection)
        restore_point = await restore_points.read(kube, settings, self.namespace)
        if not restore_point or restore_point.sandbox != self.name:
            if restore_point:  # Incidents take turns here, so its holder ended without a verified restore.
                await restore_points.give_back(kube, settings, restore_point, seconds=5)
            restore_point = RestorePoint(
                namespace=self.namespace,
                sandbox=self.name,
                since=now(),
                release=self.release.name,
                faults=self.release.faults,
                may_change=self._running.may_change,
            )
        secret = await restore_points.write(kube, settings, restore_point)
        await watchdog.start(kube, settings, self.namespace, self.name, secret)
        await namespaces.create_support_namespace(kube, settings, self.name, running_release=self.namespace)
        await restore_points.bind(
            kube, settings, restore_point, chaos=any(f.chaos for f in self.variation.scenario.spec.faults)
        )
        if restore_point.faults:
            await self.release.check()
        await load.start(kube, self.application.load, self.support_namespace)
        await self._start_archive()

    async def remember(self) -> None:
        await watchdog.watching(self.kube, self.settings, self.name)
        if withdrawn := await self._objection():
            raise Unmeasurable("NotOptedIn", withdrawn)
        restore_point, chart = await self._restore_point(), []
        if restore_point.faults:
            await self.release.check()
            chart = await restore_points.keep_chart(
                self.kube, self.settings, restore_point, self.release.chart
            )
        found = {
            "chart": chart,
            "revision": await self.release.revision() if restore_point.faults else 0,
            "before": await state.read(self.kube, self.namespace, secrets=bool(restore_point.faults)),
        }
        await restore_points.write(self.kube, self.settings, restore_point.model_copy(update=found))

    async def backends(self, since: datetime, writable: bool = False) -> Backends:
        if writable:
            raise Unmeasurable("NotWalled", "Agents never get write access to a running release")
        shared = SharedTelemetry(
            prometheus_headers=await self.telemetry.headers("prometheus"),
            alertmanager_headers=await self.telemetry.headers("alertmanager"),
            alert_labels=self._running.alert_labels,
            alerts_since=(await self._restore_point()).since,
        )
        # No Loki, repository or AWS: ours hold nothing of this release, and the team's are not ours to show.
        return Backends(
            namespace=self.namespace,
            since=since,
            kubernetes_token=await namespaces.token(self.kube, self.name),
            prometheus=self.telemetry.prometheus,
            alertmanager=self.telemetry.alertmanager,
            shared=shared,
            documents=self._documents(),
            **archive.backends(self.application.channels, self.support_namespace),
        )

    async def salvage(self) -> None:
        restore_point = await restore_points.read(self.kube, self.settings, self.namespace)
        if restore_point and restore_point.sandbox == self.name:
            await restore_points.roll_back(self.kube, self.settings.namespace, restore_point)

    async def remove(self) -> None:
        restore_point = await restore_points.read(self.kube, self.settings, self.namespace)
        if restore_point and restore_point.sandbox == self.name:
            return await restore_points.give_back(self.kube, self.settings, restore_point)
        await namespaces.remove(self.kube, self.name)
        if not restore_point:  # it was deleted by hand, or never made
            await restore_points.unbind(self.kube, self.namespace)
        return None

    async def _objection(self) -> str | None:
        found = await self.kube.get("Namespace", self.namespace)
        return restore_points.objection(self.namespace, found, helm=bool(self.release.faults))

    async def _restore_point(self) -> RestorePoint:
        restore_point = await restore_points.read(self.kube, self.settings, self.namespace)
        if not restore_point or restore_point.sandbox != self.name:
            raise Unmeasurable("SandboxLost", f"The restore point of namespace {self.namespace} was deleted")
        return restore_point
