"""The channels that an Application has only if it declares them."""

from pydantic import Field

from sredrill.api.base import Data


class Sql(Data):
    """A PostgreSQL, version 16 or later, that agents may query."""

    service: str = Field(min_length=1, max_length=100)
    """The name of its Service, in the visible namespace."""
    port: int = Field(default=5432, ge=1, le=65535)
    database: str = Field(min_length=1, max_length=63)
    user: str = Field(min_length=1, max_length=63)
    """A role that the chart makes, and that can only read. The gateway's reference lists what it needs."""
    password: str = Field(max_length=200)
    """Such as `${random.sql}`, given to the chart as well."""


class Traces(Data):
    """The application can export spans. It gets a Jaeger in the scenarios that set `traces`."""

    endpoint_value: str = Field(max_length=200, pattern=r"^[-\w]+(\.[-\w]+)*$")
    """The Helm value, such as `tracing.endpoint`, that gets the URL for OpenTelemetry's Zipkin exporter."""


class Channels(Data):
    sql: Sql | None = None
    changes: bool = False
    """Records who changed which Kubernetes object, with its earlier version. Secrets are left out."""
    gone_pod_logs: bool = False
    """Keeps the logs of pods that are gone, for the `logs` channel."""
    traces: Traces | None = None
