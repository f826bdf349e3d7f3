"""A sandbox's optional Grafana. It reads through the gateway as an agent does, with a grant of its own."""

import base64
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from sredrill.api.base import Values
from sredrill.api.grant import Backends, Grant
from sredrill.errors import Unmeasurable
from sredrill.gateway.channels.alerts import NOT_SYMPTOMS, public
from sredrill.gateway.client import GatewayClient
from sredrill.infra.kube import Kube
from sredrill.infra.settings import Settings
from sredrill.infra.waiting import now
from sredrill.sandbox.telemetry import Telemetry

_SECRET = "grafana"


@dataclass(frozen=True)
class Grafana:
    kube: Kube
    settings: Settings
    namespace: str
    telemetry: Telemetry

    async def prepare(self) -> Values:
        """Makes its credentials and opens its grant. Returns the telemetry chart's `grafana` values."""
        if not self.settings.grafana_image:
            return {}
        if not await self.kube.get("Secret", _SECRET, self.telemetry.support_namespace):
            drawn = {key: secrets.token_hex(24) for key in ("token", "password")}
            metadata = {"name": _SECRET, "namespace": self.telemetry.support_namespace}
            await self.kube.apply({"kind": "Secret", "metadata": metadata, "stringData": drawn})
        await self._open_grant()
        return {
            "image": self.settings.grafana_image,
            "gatewayUrl": self.settings.gateway.url,
            "loki": bool(self.settings.loki_url),
        }

    async def alerts(self) -> list[Values]:
        """Those that are firing, in Alertmanager's form."""
        password = await self._open_grant()  # again, because a gateway that restarts forgets its grants
        url = f"http://grafana.{self.telemetry.support_namespace}.svc:3000/api/alertmanager/grafana/api/v2/alerts"
        response = await self.telemetry.http.get(url, auth=("admin", password))
        return [
            alert | {field: public(alert[field]) for field in ("labels", "annotations")}
            for alert in response.raise_for_status().json() or []
            if alert["status"]["state"] == "active" and alert["labels"]["alertname"] not in NOT_SYMPTOMS
        ]

    async def close(self) -> None:
        if self.settings.grafana_image:
            with suppress(Unmeasurable):  # a gateway that is down has lost the grant already
                await (await self._gateway()).forget(self._grant_id)

    @property
    def _grant_id(self) -> str:
        return f"grafana-{self.namespace}"

    async def _open_grant(self) -> str:
        """Returns the administrator's password, which is kept beside the grant's token."""
        secret = (await self.kube.request("GET", "Secret", _SECRET, self.telemetry.support_namespace)).json()
        token, password = (base64.b64decode(secret["data"][key]).decode() for key in ("token", "password"))
        backends = Backends(
            namespace=self.namespace,
            since=datetime.fromisoformat(secret["metadata"]["creationTimestamp"]),
            prometheus=self.telemetry.prometheus,
            alertmanager=self.telemetry.alertmanager,
            loki=self.settings.loki_url,
        )
        grant = Grant(
            id=self._grant_id,
            token=token,
            channels=["metrics", "logs", "alerts"],
            backends=backends,
            max_requests=1_000_000,
            expires_at=now() + timedelta(days=1),
        )
        await (await self._gateway()).open(grant)
        return password

    async def _gateway(self) -> GatewayClient:
        return await GatewayClient.connect(self.kube, self.settings)
