"""A cluster that stands still: frozen from a sandbox, or made up in a scenario."""

from typing import Any, Literal, Self

from pydantic import AwareDatetime, Field, model_validator

from sredrill.api.base import Data, Name, Values

LOGS = "pods/log"
_OWN_GROUPS = {
    f"{name}.k8s.io"
    for name in (
        *("admissionregistration", "apiextensions", "authentication", "authorization", "coordination"),
        *("discovery", "events", "metrics", "networking", "rbac.authorization", "scheduling", "storage"),
    )
}


class Unreadable(Data):
    """A part of the cluster that answers Forbidden."""

    resources: list[str] = Field(default=[], max_length=100)
    """Such as `pods`, `deployments.apps` or `pods/log`. By default, all that a namespace holds."""
    namespaces: list[str] = Field(default=[], max_length=100)
    """By default, everywhere. As with RBAC, one closed namespace also forbids --all-namespaces."""

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not self.resources and not self.namespaces:
            raise ValueError("give resources, namespaces or both")
        return self


class MadeUpCluster(Data):
    """What a scenario writes."""

    namespace: Name
    """The agent's default namespace, and that of the objects that name none."""
    objects: list[Values] = Field(min_length=1, max_length=500)
    """Manifests, which may also have repeat, age, events, logs, previousLogs, usage, pods and revisions. A
    custom resource needs its CustomResourceDefinition, with one version."""
    unreadable: list[Unreadable] = Field(default=[], max_length=20)


class Kind(Data):
    """One entry of discovery, with its objects."""

    api_version: str
    kind: str
    plural: str
    namespaced: bool = True
    short_names: list[str] = []
    categories: list[str] = []
    verbs: list[str] = ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"]
    objects: list[Values] = []
    columns: list[Values] = []
    cells: list[list[Any]] = []
    """A row for each object, with ages as they were at the still moment."""
    refusal: str | None = None
    """What every read of this kind was told, where the sandbox forbade it."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        for found in self.objects:
            metadata = found.get("metadata")
            if not isinstance(metadata, dict) or not isinstance(metadata.get("name"), str):
                raise ValueError(f"one of the {self.plural} has no metadata.name")
        if self.columns and [len(row) for row in self.cells] != [len(self.columns)] * len(self.objects):
            raise ValueError(f"the table of {self.plural} does not fit its objects")
        return self

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def qualified(self) -> str:
        return f"{self.plural}.{self.group}" if self.group else self.plural

    @property
    def is_custom(self) -> bool:
        return "." in self.group and self.group not in _OWN_GROUPS

    @property
    def root(self) -> str:
        return f"/apis/{self.api_version}" if self.group else f"/api/{self.api_version}"


class Log(Data):
    namespace: str
    pod: str
    container: str
    previous: bool = False
    text: str
    """As `kubectl logs --timestamps` prints it. With a status other than 200, the error's message."""
    status: int = Field(default=200, ge=200, le=599)


class ClusterSnapshot(Data):
    """Holds only what an agent may see, so it is served as it is."""

    version: Literal[1] = 1
    at: AwareDatetime
    """Ages and `--since` count from here."""
    namespace: str
    server: Values
    """The reply to `/version`."""
    kinds: list[Kind]
    logs: list[Log] = []
    unreadable: list[Unreadable] = []

    def objects(self, kind: str) -> list[Values]:
        return next((each.objects for each in self.kinds if each.kind == kind), [])

    @property
    def inventory(self) -> list[str]:
        """`Kind/name` of all but events, as a record keeps it."""
        kinds = [each for each in self.kinds if each.kind != "Event" and each.group != "metrics.k8s.io"]
        return sorted(
            {f"{each.kind}/{found['metadata']['name']}" for each in kinds for found in each.objects}
        )
