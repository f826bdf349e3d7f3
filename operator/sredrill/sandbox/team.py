"""A team's own Helm release and telemetry, which outlive the incident and which others use too."""

import asyncio
import base64
import json
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import yaml

from sredrill.api.base import Values
from sredrill.api.running import Endpoint, Running
from sredrill.errors import Unmeasurable
from sredrill.infra.helm import HelmError, Release
from sredrill.infra.kube import Kube
from sredrill.infra.values import merged
from sredrill.sandbox import drift, stored_chart
from sredrill.sandbox.revisions import LABEL, History, Revision, held
from sredrill.sandbox.telemetry import Telemetry
from sredrill.sandbox.unset_faults import as_deployed


@dataclass(frozen=True, kw_only=True)
class TeamRelease(Release):
    """Changes only the faults' values, whatever colleagues deploy meanwhile."""

    faults: list[Values]
    """The values that this incident overrides."""

    async def install(self, values: Values) -> None:
        newest = (await self._history(await self.revision())).revisions[0]
        if newest.is_pending:
            if newest.label != newest.number:
                raise HelmError("Somebody's deployment of the release has not finished")
            await self._unlock()
        await self._check_chart(newest)
        await self._upgrade(newest, self.chart, values)

    async def withdraw(self, override: Values, revision: int, keep: Values) -> None:
        history = replace(await self._history(revision), faults=[override])
        if history.needs_undoing():
            deployed = history.deployed
            await self._deploy_without(history, deployed, held(keep, deployed.values, {}))
            history = replace(await self._history(revision), faults=[override])
        if any(each.inherited_nulls for each in history.revisions):
            return  # Until the last fault is off, our records must show where those came from.
        for faulty, sound in history.replacements():
            if history.is_ours(faulty):  # theirs tell how to take the other faults off
                await self._overwrite(faulty, sound)

    async def rollback(self, revision: int) -> None:
        """Takes every fault off, and out of the history too. `revision` is from before the first."""
        history = await self._history(revision)
        if history.needs_undoing():
            if history.is_faulty(theirs := history.theirs):
                await self._deploy_without(history, theirs, {})
            else:
                await self._as_installed(theirs, self.chart).rollback(theirs.number)
            if (history := await self._history(revision)).needs_undoing():
                raise HelmError(f"Release {self.name} still holds a fault")
        for faulty, sound in history.replacements():
            await self._overwrite(faulty, sound)

    async def _overwrite(self, faulty: Revision, sound: Revision) -> None:
        """Or a `helm rollback` would bring the fault back. Helm cannot roll back over a deleted revision."""
        note = f"Held a fault of sredrill's, and is now a copy of revision {sound.number}"
        own = {"version": faulty.number, "info": faulty.stored["info"] | {"description": note}}
        await self.rewrite(faulty.number, sound.stored | own)

    async def _history(self, since: int) -> History:
        revisions = [
            Revision(int(labels["version"]), stored, int(labels.get(LABEL, 0)))
            for labels, stored in await self.history(since)
        ]
        revisions = await as_deployed(revisions, self.faults, self._fits)
        return History(revisions, self.faults, every_fault=self.faults)

    async def _fits(self, revision: Revision) -> bool:
        with tempfile.TemporaryDirectory() as folder, suppress(HelmError):
            chart = Path(folder, "chart.tgz")
            chart.write_bytes(stored_chart.archive(revision, revision, self.chart))
            return not await self._drift(revision, chart, labels=False)
        return False

    async def _deploy_without(self, history: History, revision: Revision, keep: Values) -> None:
        """Deploys that revision's own chart and values again, less the faults."""
        clean = history.without_faults(revision)
        if history.revisions[-1].is_pending:  # ours, cut short, and it would block the dry run
            await self._unlock()
        with tempfile.TemporaryDirectory() as folder:
            chart = Path(folder, "chart.tgz")
            if not history.is_ours(revision):
                chart.write_bytes(stored_chart.archive(revision, history.revisions[0], self.chart))
                if field := await self._drift(revision, chart, labels=history.is_faulty(revision)):
                    raise stored_chart.unusable(revision, f"deploying it from here would change {field}")
            chart.write_bytes(stored_chart.archive(clean, history.revisions[0], self.chart))
            await self._upgrade(history.revisions[-1], chart, merged(clean.values, keep))

    async def _drift(self, revision: Revision, chart: Path, *, labels: bool) -> str | None:
        release, today = self._as_installed(revision, chart), datetime.now().astimezone().date()
        renderings = [Revision(0, await release.rehearse("upgrade", revision.values))]
        if not drift.between(revision, renderings, today, labels=labels):
            return None
        # This one differs in whatever goes by chance, by the clock's seconds or by the revision.
        await asyncio.sleep(1)
        renderings.append(Revision(0, await release.rehearse("install", revision.values)))
        return drift.between(revision, renderings, today, labels=labels)

    async def _upgrade(self, newest: Revision, chart: Path, values: Values) -> None:
        if await self.revision() != newest.number:
            raise HelmError("Somebody has just deployed the release")
        await self._as_installed(newest, chart, f"--labels={LABEL}={newest.number + 1}").install(values)

    def _as_installed(self, revision: Revision, chart: Path, *options: str) -> Release:
        """Hooks may migrate or delete data. Helm 3's releases are applied client-side, with no force."""
        force = ["--force-conflicts"] if revision.stored.get("apply_method") == "ssa" else []
        return Release(self.kube, self.name, self.namespace, chart, ("--no-hooks", *force, *options))

    @property
    def _where(self) -> str:
        return f"Release {self.name!r} in {self.namespace}"

    async def check(self) -> None:
        """Raises unless it is settled, and runs our copy of the chart. A fault must change only values."""
        where = self._where
        try:
            stored = await self.stored()
        except HelmError:
            raise Unmeasurable("ReleaseUnusable", f"{where} does not exist. Set `releaseName`") from None
        if (status := stored["info"]["status"]) != "deployed":
            raise Unmeasurable("ReleaseUnusable", f"{where} is {status}. Finish or roll back that deployment")
        await self._check_chart(Revision(stored["version"], stored))

    async def _check_chart(self, revision: Revision) -> None:
        theirs = revision.stored["chart"]
        ours = yaml.load((self.chart / "Chart.yaml").read_bytes(), yaml.BaseLoader)
        same = all(ours.get(key) == theirs["metadata"][key] for key in ("name", "version")) and all(
            (path := self.chart / file["name"]).is_file()
            and path.read_bytes() == base64.b64decode(file["data"] or "")
            for file in theirs["templates"]
        )
        if not same:
            runs = "{name} {version}".format(**theirs["metadata"])
            raise Unmeasurable(
                "ReleaseUnusable", f"{self._where} runs another chart than the Application's: {runs}"
            )
        # Deployment tools add labels of their own, and the rollback brings those back.
        if field := await self._drift(revision, self.chart, labels=False):
            raise Unmeasurable(
                "ReleaseUnusable",
                f"{self._where} is not what the Application's chart gives with its values: see {field}. "
                "Give `chart` the defaults and subcharts that it runs. Deploy it with no post-renderer, "
                "and with --set-string for numbers of a million or more",
            )


async def headers(kube: Kube, home: str, endpoint: Endpoint) -> dict[str, str]:
    """Read at each use, so that a rotated credential is picked up."""
    found = {"x-scope-orgid": endpoint.tenant} if endpoint.tenant else {}
    if key := endpoint.bearer_token:
        token = await kube.secret(key, home)
        if not (token.isascii() and token.isprintable()):  # the client's own error would quote it
            raise Unmeasurable("BadCredential", f"Secret {key.name!r} must hold the token alone, on one line")
        found["authorization"] = f"Bearer {token}"
    if login := endpoint.basic_auth:
        pair = f"{login.username}:{await kube.secret(login.password, home)}"
        found["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    return found


@dataclass(frozen=True)
class TeamTelemetry(Telemetry):
    kube: Kube
    home: str
    running: Running
    expected: list[str]
    """The alerts that the scenario waits for."""

    @property
    def prometheus(self) -> str:
        return self.running.prometheus.url.rstrip("/")

    @property
    def alertmanager(self) -> str:
        return self.running.alerts.url

    async def stirring(self) -> list[str]:
        """An expected alert that is pending would fire after the injection, and pass for the fault's."""
        labels = self.running.alert_labels | {"alertstate": "pending"}
        matchers = ",".join(
            f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in labels.items()
        )
        pending = {each["metric"]["alertname"] for each in await self.query(f"ALERTS{{{matchers}}}")}
        return sorted(pending & set(self.expected))

    async def headers(self, server: str) -> dict[str, str]:
        endpoint = self.running.prometheus if server == "prometheus" else self.running.alerts
        return await headers(self.kube, self.home, endpoint)
