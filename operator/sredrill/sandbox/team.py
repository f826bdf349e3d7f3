"""A team's own Helm release and telemetry, which outlive the incident and which others use too."""

import base64
import json
from dataclasses import dataclass

import yaml

from sredrill.api.base import Values
from sredrill.api.running import Endpoint, Running
from sredrill.errors import Unmeasurable
from sredrill.infra.helm import HelmError, Release, includes
from sredrill.infra.kube import Kube
from sredrill.sandbox.telemetry import Telemetry


def needs_rollback(newest: Values, before: Values, deployed: Values, faults: list[Values]) -> bool:
    """Not once somebody else's deployment replaces the faults: a rollback would undo their work.

    Raises while theirs is under way over a fault, which stays or comes back if that deployment fails.
    `newest` is Helm's record of a revision. `before` and `deployed` are values.
    """

    def is_faulty(values: Values) -> bool:
        return any(includes(values, fault) and not includes(before, fault) for fault in faults)

    values, status = newest.get("config") or {}, newest["info"]["status"]
    if is_faulty(values) or status == "deployed":
        return is_faulty(values)
    # Our own upgrades all hold a fault, so this one is theirs even if it has the values of before.
    if status == "pending-upgrade" or (status == "pending-rollback" and values != before):
        if is_faulty(deployed):
            raise HelmError("Somebody's deployment of the release has not finished, and the fault may return")
        return False
    return values == before or (status == "failed" and is_faulty(deployed))


@dataclass(frozen=True, kw_only=True)
class TeamRelease(Release):
    faults: list[Values]
    """The values that this incident overrides."""

    async def install(self, values: Values) -> None:
        await self._as_installed(await self.stored()).install(values)

    async def rollback(self, revision: int) -> None:
        if needs_rollback(await self.stored(), await self.values(revision), await self.values(), self.faults):
            await self._as_installed(await self.stored(revision)).rollback(revision)

    def _as_installed(self, stored: Values) -> Release:
        """Hooks may migrate or delete data. Helm 3's releases are applied client-side, with no force."""
        force = ["--force-conflicts"] if stored.get("apply_method") == "ssa" else []
        return Release(self.kube, self.name, self.namespace, self.chart, ("--no-hooks", *force))

    async def check(self) -> None:
        """Raises unless it is settled, and runs our copy of the chart. A fault must change only values."""
        where = f"Release {self.name!r} in {self.namespace}"
        try:
            stored = await self.stored()
        except HelmError:
            raise Unmeasurable("ReleaseUnusable", f"{where} does not exist. Set `releaseName`") from None
        if (status := stored["info"]["status"]) != "deployed":
            raise Unmeasurable("ReleaseUnusable", f"{where} is {status}. Finish or roll back that deployment")
        theirs = stored["chart"]
        ours = yaml.load((self.chart / "Chart.yaml").read_bytes(), yaml.BaseLoader)
        same = all(ours.get(key) == theirs["metadata"][key] for key in ("name", "version")) and all(
            (path := self.chart / file["name"]).is_file()
            and path.read_bytes() == base64.b64decode(file["data"] or "")
            for file in theirs["templates"]
        )
        if not same:
            runs = "{name} {version}".format(**theirs["metadata"])
            raise Unmeasurable(
                "ReleaseUnusable", f"{where} runs another chart than the Application's: {runs}"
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
