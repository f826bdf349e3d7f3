"""The channels that an Application has only if it declares them."""

from typing import Annotated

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


class CachePassword(Data):
    name: str = Field(min_length=1, max_length=253)
    key: str = Field(min_length=1, max_length=253)


class Cache(Data):
    """A Valkey or Redis, version 6.2 or later and without TLS, on which agents may run diagnostics."""

    service: str = Field(min_length=1, max_length=100)
    """The name of its Service, in the visible namespace."""
    port: int = Field(default=6379, ge=1, le=65535)
    password_secret: CachePassword | None = None
    """The Secret in that namespace that holds the password of its default user."""
    secret_keys: list[Annotated[str, Field(min_length=1, max_length=100)]] = Field(
        default=["session:", "sess:", "token:"], max_length=20
    )
    """Prefixes of the keys that hold tokens. Agents see neither the rest of such a key nor its value."""


class Records(Data):
    """An outside party's records, which the load generator serves as CSV at GET /records on `load.port`."""

    description: str = Field(min_length=1, max_length=300, pattern=r"^[^\n]*$")
    """One line that tells agents whose they are and what they hold."""


class Channels(Data):
    sql: Sql | None = None
    changes: bool = False
    """Records who changed which Kubernetes object, with its earlier version. Secrets are left out."""
    gone_pod_logs: bool = False
    """Keeps the logs of pods that are gone, for the `logs` channel."""
    traces: Traces | None = None
    cache: Cache | None = None
    records: Records | None = None
