"""A release that a team runs already, and the team's own telemetry."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, model_validator

from sredrill.api.base import GROUP, Data, OneOf, SecretKey

OPT_IN = f"{GROUP}/opt-in"
"""The label of a namespace that may be broken: `chaos`, or `helm` to allow Helm faults too."""

# No user or password in it, since URLs are kept in records.
Url = Annotated[str, Field(max_length=2000, pattern=r"^https?://[-\w.]+(:\d+)?(/[^\s?#@]*)?$")]
LabelName = Annotated[str, Field(max_length=200, pattern=r"^[a-zA-Z_][a-zA-Z0-9_]*$")]


class Login(Data):
    username: str = Field(min_length=1, max_length=200)
    password: SecretKey


class Endpoint(Data):
    url: Url
    """HTTPS needs a certificate from a public authority. With a private one, use the Service's address in the
    cluster."""
    bearer_token: SecretKey | None = None
    basic_auth: Login | None = None
    tenant: str | None = Field(default=None, max_length=150, pattern=r"^[-\w.|]+$")
    """Sent as X-Scope-OrgID, for Mimir and Cortex."""

    @model_validator(mode="after")
    def _has_one_login(self) -> Self:
        if self.bearer_token and self.basic_auth:
            raise ValueError("set bearerToken or basicAuth, not both")
        return self


class Running(OneOf):
    ONE_OF = ("alertmanager", "grafana")

    namespace: str = Field(max_length=63, pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")
    """It must have the label `sredrill.dev/opt-in`."""
    prometheus: Endpoint
    """Agents can query every series that it holds, so give a URL that is scoped to the application. Through
    Grafana, the URL ends in /api/datasources/proxy/uid/UID."""
    alertmanager: Endpoint | None = None
    grafana: Endpoint | None = None
    """Grafana's root URL, where the alerts are Grafana's own."""
    alert_labels: dict[LabelName, str] = Field(default={}, max_length=20)
    """Only alerts with all these labels are the application's."""
    abort_query: str = Field(min_length=1, max_length=20_000)
    """PromQL. As soon as it returns a series, the faults come off and the incident ends."""
    may_change: list[str] = Field(default=[], max_length=100)
    """Objects that change by themselves, such as `Secret/tls-*`. The check of the restore skips them."""

    @property
    def alerts(self) -> Endpoint:
        """Where Alertmanager's API is. Grafana serves it too."""
        given = self.alertmanager or self.grafana
        assert given
        path = "/api/alertmanager/grafana" if self.grafana else ""
        return given.model_copy(update={"url": given.url.rstrip("/") + path})


class SharedTelemetry(Data):
    """What the gateway needs for servers that hold more than one incident."""

    prometheus_headers: dict[str, str] = {}
    alertmanager_headers: dict[str, str] = {}
    alert_labels: dict[str, str] = {}
    alerts_since: datetime
    """An alert that began earlier is none of the incident's."""
