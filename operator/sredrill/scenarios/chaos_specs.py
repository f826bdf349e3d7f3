"""The specs of Chaos Mesh 2.8's seven kinds, with the rules of its schemas and its admission webhook.

`remoteCluster` and HTTPChaos's `tls` are left out, because they reach outside the sandbox.
"""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from sredrill.api.base import Data

_TIME_UNITS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_TIME = rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_TIME_UNITS)})"


def seconds(duration: str) -> float:
    """Reads Go's syntax, such as 1m30s."""
    if not re.fullmatch(rf"[-+]?(0|({_TIME})+)", duration):
        raise ValueError(f"{duration!r} is not a duration such as 300ms or 1m30s")
    total = sum(float(number) * _TIME_UNITS[unit] for number, unit in re.findall(_TIME, duration))
    return -total if duration.startswith("-") else total


def bytes_per_second(rate: str) -> float:
    """Reads tc's units, in which bps means bytes."""
    if not (match := re.fullmatch(r"0*([1-9][0-9]*) *([kmgt]?)(bit|bps)", rate.strip().lower())):
        raise ValueError(f"{rate!r} is not a positive whole number with a unit, such as 64kbit or 1mbps")
    return int(match[1]) * 1000.0 ** " kmgt".index(match[2] or " ") / (8 if match[3] == "bit" else 1)


def size_in_bytes(size: str, total: int = 0) -> int:
    """A percentage is a share of `total`."""
    if re.fullmatch(r"(100|[0-9]{1,2})%", size):
        return total * int(size[:-1]) // 100
    if not (match := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?(?:([kmgtp])(i?))?b?", size.lower())):
        raise ValueError(f"{size!r} is not a size such as 256MB, 1GiB or 25%")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** " kmgtp".index(match[2] or " "))


def _percentage(text: str) -> str:
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", text) or float(text) > 100:
        raise ValueError(f"{text!r} is not a number from 0 to 100, without a % sign")
    return text


def _duration(text: str) -> str:
    if seconds(text) < 0:
        raise ValueError(f"{text!r} is negative")
    return text


_Duration = Annotated[str, AfterValidator(_duration)]
_Offset = Annotated[str, AfterValidator(lambda text: (seconds(text), text)[1])]
_Rate = Annotated[str, AfterValidator(lambda text: (bytes_per_second(text), text)[1])]
_Size = Annotated[str, AfterValidator(lambda text: (size_in_bytes(text), text)[1])]
_Percentage = Annotated[str, AfterValidator(_percentage)]


class _Part(Data):
    # Chaos Mesh wants some numbers as strings, and a scenario's variables can arrive as either.
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _Expression(_Part):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: list[str] = []


class Selector(_Part):
    namespaces: list[str] = []
    pods: dict[str, list[str]] = {}
    label_selectors: dict[str, str] = {}
    expression_selectors: list[_Expression] = []
    annotation_selectors: dict[str, str] = {}
    field_selectors: dict[str, str] = {}
    pod_phase_selectors: list[str] = []
    nodes: list[str] = []
    node_selectors: dict[str, str] = {}


class Selection(_Part):
    selector: Selector
    mode: Literal["one", "all", "fixed", "fixed-percent", "random-max-percent"]
    value: str = ""

    @model_validator(mode="after")
    def _has_the_value_that_its_mode_needs(self) -> Self:
        number = int(self.value) if self.value.isdecimal() else 0
        if self.mode == "fixed" and number < 1:
            raise ValueError("mode fixed needs a value of 1 or more")
        if self.mode.endswith("percent") and not 1 <= number <= 100:
            raise ValueError(f"mode {self.mode} needs a value from 1 to 100")
        return self


class Spec(Selection):
    duration: _Duration | None = None

    @property
    def one_shot(self) -> bool:
        """Acts once, ignores duration and pause, and has nothing to recover."""
        return False

    @property
    def selections(self) -> dict[str, Selection]:
        """By the key that its records carry."""
        return {".": self}


class ContainerSpec(Spec):
    container_names: list[str] = []


class PodChaos(ContainerSpec):
    action: Literal["pod-kill", "pod-failure", "container-kill"]
    grace_period: int = Field(default=0, ge=0)

    @property
    def one_shot(self) -> bool:
        return self.action != "pod-failure"

    @model_validator(mode="after")
    def _names_the_containers_to_kill(self) -> Self:
        if self.action == "container-kill" and not self.container_names:
            raise ValueError("container-kill needs containerNames")
        return self


class _Correlated(_Part):
    correlation: _Percentage = "0"


class _Reorder(_Correlated):
    reorder: _Percentage
    gap: int


class _Delay(_Correlated):
    latency: _Duration
    jitter: _Duration = "0ms"
    reorder: _Reorder | None = None


class _Loss(_Correlated):
    loss: _Percentage


class _Duplicate(_Correlated):
    duplicate: _Percentage


class _Corrupt(_Correlated):
    corrupt: _Percentage


class _LinkRate(_Part):
    rate: _Rate


class _Bandwidth(_LinkRate):
    limit: int = Field(ge=1)
    buffer: int = Field(ge=1)
    peakrate: int | None = Field(default=None, ge=0)
    minburst: int | None = Field(default=None, ge=0)


class Traffic(_Part):
    delay: _Delay | None = None
    loss: _Loss | None = None
    duplicate: _Duplicate | None = None
    corrupt: _Corrupt | None = None
    rate: _LinkRate | None = None
    bandwidth: _Bandwidth | None = None


class NetworkChaos(Spec, Traffic):
    action: Literal["netem", "delay", "loss", "duplicate", "corrupt", "partition", "bandwidth"]
    direction: Literal["to", "from", "both"] = "to"
    target: Selection | None = None
    external_targets: list[str] = []
    device: str = ""
    target_device: str = ""

    @property
    def selections(self) -> dict[str, Selection]:
        return {".": self} | ({".Target": self.target} if self.target else {})

    @model_validator(mode="after")
    def _shapes_only_what_pods_send(self) -> Self:
        if self.action != "partition" and self.direction != "to":
            if self.external_targets:
                raise ValueError(f"{self.action} with externalTargets needs direction to")
            if not self.target:
                raise ValueError(f"{self.action} with direction {self.direction} needs a target")
        return self


class _Stressor(_Part):
    workers: int = Field(ge=1, le=8192)
    options: list[str] = []


class _Cpu(_Stressor):
    load: int = Field(default=100, ge=0, le=100)


class _Memory(_Stressor):
    size: _Size
    oom_score_adj: int = Field(default=0, ge=-1000, le=1000)


class _Stressors(_Part):
    cpu: _Cpu | None = None
    memory: _Memory | None = None

    @model_validator(mode="after")
    def _has_one(self) -> Self:
        if not (self.cpu or self.memory):
            raise ValueError("set cpu, memory or both")
        return self


class StressChaos(ContainerSpec):
    stressors: _Stressors
    """Required here: `stressngStressors` alone is admitted, and then crashes the controller."""


class DNSChaos(ContainerSpec):
    action: Literal["error", "random"]
    patterns: list[str] = []


class _Replacement(_Part):
    body: str | None = None
    code: int | None = None
    headers: dict[str, str] = {}
    method: str | None = None
    path: str | None = None
    queries: dict[str, str] = {}


class _PatchBody(_Part):
    type: str
    value: str


class _Patch(_Part):
    body: _PatchBody | None = None
    headers: list[list[str]] = []
    queries: list[list[str]] = []


class HTTPChaos(Spec):
    target: Literal["Request", "Response"]
    port: int = Field(ge=1, le=65535)
    path: str | None = None
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "CONNECT", "OPTIONS", "TRACE"] | None = (
        None
    )
    code: int | None = None
    request_headers: dict[str, str] = Field(default={}, alias="request_headers")
    response_headers: dict[str, str] = Field(default={}, alias="response_headers")
    abort: bool = False
    delay: _Duration | None = None
    replace: _Replacement | None = None
    patch: _Patch | None = None


class _Instant(_Part):
    sec: int
    nsec: int


class _Attributes(_Part):
    ino: int | None = None
    size: int | None = None
    blocks: int | None = None
    atime: _Instant | None = None
    mtime: _Instant | None = None
    ctime: _Instant | None = None
    kind: str | None = None
    perm: int | None = None
    nlink: int | None = None
    uid: int | None = None
    gid: int | None = None
    rdev: int | None = None


class _Mistake(_Part):
    filling: Literal["zero", "random"] | None = None
    max_length: int | None = Field(default=None, ge=1)
    max_occurrences: int | None = Field(default=None, ge=1)


class IOChaos(ContainerSpec):
    action: Literal["latency", "fault", "attrOverride", "mistake"]
    volume_path: str
    path: str | None = None
    methods: list[str] = []
    percent: int = Field(default=100, ge=0, le=100)
    delay: _Duration | None = None
    errno: int = Field(default=0, ge=0)
    attr: _Attributes | None = None
    mistake: _Mistake | None = None


class TimeChaos(ContainerSpec):
    time_offset: _Offset
    clock_ids: list[str] = []


SPECS: dict[str, type[Spec]] = {
    kind.__name__: kind
    for kind in (PodChaos, NetworkChaos, StressChaos, DNSChaos, HTTPChaos, IOChaos, TimeChaos)
}
