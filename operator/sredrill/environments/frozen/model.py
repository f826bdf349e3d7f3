"""What a frozen incident holds: all that is served, and apart from it the answer key."""

from dataclasses import dataclass, field

from pydantic import AwareDatetime, ConfigDict, Field

from sredrill.api.application import Application
from sredrill.api.base import Data, Values
from sredrill.api.record import IncidentFacts
from sredrill.api.scenario import Scenario
from sredrill.api.snapshot import ClusterSnapshot


class Key(Data):
    facts: IncidentFacts
    scenario: Scenario
    """As written."""
    application: Application
    """Only what the scanner and reports use of it."""


class Scene(Data):
    """What the agent is paged with, and the documents that it may open."""

    since: AwareDatetime
    alerts: list[Values] = []
    report: str | None = None
    documents: dict[str, str] = {}


class Metrics(Data):
    """What Prometheus knows beyond its samples."""

    evaluation_interval: str = Field(pattern=r"^(\d{1,6}(ms|s|m|h)){1,4}$")
    """The step of a subquery that gives none."""
    buildinfo: Values
    metadata: dict[str, list[Values]]
    groups: list[Values]
    alerts: list[Values]
    targets: list[Values]


class Alerts(Data):
    alerts: list[Values]
    groups: list[Values]
    silences: list[Values]
    receivers: list[Values]
    status: Values


class Pull(Data):
    number: int
    details: Values
    """As Gitea gives them."""
    diff: str


class Source(Data):
    default_branch: str = Field(pattern=r"^\w[-\w./]{0,200}$")
    pulls: list[Pull] = []


class Saved(Data):
    """One reply."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    status: int = Field(ge=200, le=599)
    headers: dict[str, str] = {}
    body: bytes = b""


class Cloud(Data):
    region: str = Field(pattern=r"^[a-z0-9-]{1,40}$")
    prefix: str
    trail: list[Values] = []
    replies: dict[str, Saved] = {}
    """By the read, such as `GetQueueAttributes NAME` or `s3 /BUCKET?policy`."""
    contents: dict[str, dict[str, str]] = {}
    """By bucket and key, each object's part of a listing."""


@dataclass(frozen=True)
class Served:
    """All that a replay's backends are given."""

    scene: Scene
    cluster: ClusterSnapshot
    metrics: Metrics
    alerts: Alerts
    samples: list[bytes] = field(default_factory=list)
    """Prometheus remote-write requests, oldest first."""
    source: Source | None = None
    bundle: bytes = b""
    """The repository, as `git bundle` packs it: objects and refs, but no hooks or config."""
    cloud: Cloud | None = None


@dataclass(frozen=True)
class Frozen:
    served: Served
    key: Key
