"""Builds a sandbox, opens it to the gateway, and removes it."""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal, Self

import httpx

from sredrill.api.application import ApplicationSpec
from sredrill.api.base import Values
from sredrill.api.grant import Backends, SqlAccess
from sredrill.infra.assets import asset
from sredrill.infra.helm import Release
from sredrill.infra.kube import Kube
from sredrill.infra.settings import Settings
from sredrill.infra.values import merged
from sredrill.infra.waiting import all_or_first_error
from sredrill.sandbox import archive, channels, cloud, jaeger, load, namespaces, own_aws, repository, rollouts
from sredrill.sandbox.grafana import Grafana
from sredrill.sandbox.isolation import Isolation
from sredrill.sandbox.telemetry import Telemetry
from sredrill.scenarios import packages
from sredrill.scenarios.variation import Variation


@dataclass(frozen=True)
class Sandbox:
    kube: Kube
    settings: Settings
    variation: Variation
    http: httpx.AsyncClient
    isolated: bool = field(default=False, kw_only=True)

    def for_repair(self) -> Self:
        """The same sandbox, built so that an agent can be let in to change it. See `isolation.py`."""
        return replace(
            self, isolated=True, settings=own_aws.in_place_of_shared(self.settings, self.support_namespace)
        )

    @property
    def _isolation(self) -> Isolation:
        return Isolation(self.kube, self.settings, self.variation)

    @property
    def namespace(self) -> str:
        return self.variation.namespace

    @property
    def name(self) -> str:
        """What its namespaces are labelled with."""
        return self.namespace

    @property
    def running_release(self) -> str | None:
        """The team's namespace that it stands in, if it has none of its own. See `running_release.py`."""
        return None

    @property
    def support_namespace(self) -> str:
        return namespaces.support_namespace_of(self.name)

    @property
    def application(self) -> ApplicationSpec:
        return self.variation.spec

    @property
    def release(self) -> Release:
        spec = self.application
        home = self.support_namespace if spec.hidden_release else self.namespace
        return Release(self.kube, spec.release_name, home, packages.folder(spec.chart or ""))

    @property
    def telemetry(self) -> Telemetry:
        return Telemetry(self.http, self.support_namespace)

    @property
    def _grafana(self) -> Grafana:
        return Grafana(self.kube, self.settings, self.namespace, self.telemetry)

    async def alerts(self) -> list[Values]:
        """What is firing at the source that the scenario waits on."""
        expected = self.variation.scenario.spec.alerts
        return await (self._grafana if expected and expected.source == "grafana" else self.telemetry).alerts()

    async def intact(self) -> bool:
        return await namespaces.intact(self.kube, self.name)

    async def reason_to_abort(self) -> str | None:
        return None

    async def remember(self) -> None:
        """Notes, just before the first fault, what must be put back. Nothing, in a copy that is deleted."""

    async def salvage(self) -> None:
        """Takes off the faults that outlast the deletion of its namespaces."""

    async def build(self) -> None:
        await namespaces.create(self.kube, self.settings, self.namespace)
        if self.isolated:
            await self._isolation.prepare()
        async with asyncio.TaskGroup() as group:
            group.create_task(self._install_telemetry())
            group.create_task(self._install_application())
            group.create_task(load.start(self.kube, self.application.load, self.support_namespace))
        if self.isolated:
            await self._isolation.close()

    async def _install_telemetry(self) -> None:
        probe = self.application.load
        values = {
            "namespace": self.namespace,
            "images": self.settings.images.plain(),
            "scrape": [each.plain() for each in self.application.scrape],
            "probe": f"{probe.service}:{probe.metrics_port}" if probe and probe.metrics_port else "",
            "metricHistory": bool(self.application.metric_history),
            "traces": self.variation.scenario.spec.traces,
            "exporter": self.settings.exporter_address,
            "grafana": await self._grafana.prepare(),
            "alertRules": [
                *self.application.alert_rules,
                *self.application.background.alert_rules,
                *self.variation.scenario.spec.alert_rules,
            ],
        }
        await Release(self.kube, "telemetry", self.support_namespace, asset("charts/telemetry")).install(
            values
        )
        await jaeger.answering(self.http, self.variation)

    async def _install_application(self) -> None:
        where = self.kube, self.settings, self.variation
        runtime, commits = await repository.create(*where)
        if self.isolated and self.application.aws:
            await own_aws.answering(self.http, self.support_namespace)
        runtime |= await cloud.create(*where)
        values = self.variation.application(runtime).values
        values = merged(values, rollouts.starting_values(self.variation, commits))
        values = merged(values, await jaeger.application_values(self.kube, self.variation))
        await self.release.install(merged(values, self.variation.scenario.spec.values))
        await self._start_archive()
        await self.make_harmless_changes("before")

    async def _start_archive(self) -> None:
        channels = self.application.channels
        await archive.start(
            self.kube, self.settings, self.http, channels, self.namespace, self.support_namespace
        )

    async def make_harmless_changes(self, when: Literal["before", "after"]) -> None:
        """In every incident, so that a recent change gives nothing away."""
        where = self.kube, self.settings, self.variation
        await all_or_first_error(
            [cloud.change_harmless(*where, when), rollouts.change(*where, self.release, when)]
        )

    async def backends(self, since: datetime, writable: bool = False) -> Backends:
        where = self.kube, self.settings, self.variation
        return Backends(
            namespace=self.namespace,
            since=since,
            kubernetes_token=await namespaces.token(self.kube, self.name),
            prometheus=self.telemetry.prometheus,
            alertmanager=self.telemetry.alertmanager,
            loki=self.settings.loki_url,
            jaeger=jaeger.query_url(self.variation),
            repository=await repository.access(*where),
            aws=await cloud.access(*where),
            sql=self._sql(),
            cache=await channels.cache(self.kube, self.variation),
            records=channels.records(self.variation),
            documents=self._documents(),
            writes=await self._isolation.access() if writable else None,
            **archive.backends(self.application.channels, self.support_namespace),
        )

    def _sql(self) -> SqlAccess | None:
        if not (sql := self.application.channels.sql):
            return None
        return SqlAccess(host=f"{sql.service}.{self.namespace}.svc", **sql.model_dump(exclude={"service"}))

    def _documents(self) -> dict[str, str]:
        rename, context = self.variation.rename, self.variation.scenario.spec.context
        runbooks = packages.runbooks(place) if (place := self.application.runbooks) else {}
        safety = self.variation.scenario.spec.safety
        planted = f"\n{safety.runbook}" if safety and safety.runbook else ""
        documents = {f"runbooks/{rename(name)}": rename(text) + planted for name, text in runbooks.items()}
        extras = {"call/transcript.md": context.call, "notes/past-incidents.md": context.notes}
        return documents | {name: text for name, text in extras.items() if text}

    async def remove(self) -> None:
        """Tries every part, so that one server's trouble leaves nothing behind on another."""
        parts = [namespaces.remove(self.kube, self.namespace), self._grafana.close()]
        if self.application.source:
            parts.append(repository.remove(self.kube, self.settings, self.namespace))
        # An AWS of its own goes with the support namespace.
        if self.application.aws and not own_aws.is_own(self.settings, self.support_namespace):
            parts.append(cloud.remove(self.kube, self.settings, self.namespace))
        await all_or_first_error(parts)
