"""Keeps the end of every pod's log, because the kubelet deletes it with the pod.

A followed log costs the kubelet an inotify instance, and a call to the runtime every second. So a running
pod's log is read now and then, and is followed only once the pod has been told to stop.
"""

import asyncio
import logging
import re
from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile

import httpx

from sredrill.exporter.archive.watch import Object, lines
from sredrill.gateway import harness_words

logger = logging.getLogger(__name__)

EVERY_SECONDS = 15
MAX_LINES = 5000
MAX_LINE_BYTES = 64 * 2**10
MAX_LOG_BYTES = 2 * 2**20
MAX_BYTES = 32 * 2**20
MAX_GONE = 200

_STAMPED = re.compile(rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\S{1,16} ")
_SECOND = len("2026-01-31T09:00:00")


class Log:
    """One container's lines, over all of its restarts. Each begins with the kubelet's timestamp."""

    def __init__(self) -> None:
        self.lines: deque[bytes] = deque()
        self.size = 0
        self.restarts = 0
        self.complete = False
        """It has been read to the end of a container that had stopped."""
        self.reading = asyncio.Lock()

    def overlap(self) -> set[bytes]:
        """The lines of the last second, which come again, since a read can begin only at a whole second."""
        return set(takewhile(lambda line: line[:_SECOND] >= self.lines[-1][:_SECOND], reversed(self.lines)))

    def add(self, line: bytes) -> None:
        self.lines.append(line)
        self.size += len(line)
        self.trim(MAX_LOG_BYTES)

    def merge(self, other: "Log") -> None:
        merged = sorted({*self.lines, *other.lines})
        self.lines, self.size = deque(), 0
        for line in merged:
            self.add(line)

    def trim(self, size: int) -> None:
        while self.size > size or len(self.lines) > MAX_LINES:
            self.size -= len(self.lines.popleft())


def shown(line: bytes) -> bytes | None:
    """A line without a timestamp is the kubelet's own complaint."""
    stamp = _STAMPED.match(line)
    if not stamp or harness_words.find(line.decode(errors="replace")):
        return None
    # Not cut, because half of a secret would not be recognised when the incident is frozen.
    return line if len(line) <= MAX_LINE_BYTES else stamp[0] + b"[a line of %d bytes left out]" % len(line)


def _statuses(pod: Object) -> dict[str, Object]:
    """Of the containers that have started at some time."""
    status = pod.get("status", {})
    found = status.get("initContainerStatuses", []) + status.get("containerStatuses", [])
    return {each["name"]: each for each in found if each.get("containerID") or each.get("lastState")}


def _stopping(pod: Object) -> bool:
    return "deletionTimestamp" in pod["metadata"]


@dataclass
class Pod:
    latest: Object
    logs: dict[str, Log] = field(default_factory=lambda: defaultdict(Log))
    gone_at: datetime | None = None

    def summary(self) -> Object:
        metadata, spec = self.latest["metadata"], self.latest["spec"]
        names = [each["name"] for each in spec["containers"] + spec.get("initContainers", [])]
        default = metadata.get("annotations", {}).get("kubectl.kubernetes.io/default-container")
        return {
            "uid": metadata["uid"],
            "name": metadata["name"],
            "labels": harness_words.scrub(metadata.get("labels", {})),
            "containers": harness_words.scrub(sorted(names, key=lambda name: name != default)),
            "goneAt": self.gone_at.isoformat() if self.gone_at else None,
            "complete": all(self.logs[name].complete for name in _statuses(self.latest)),
        }


class Logs:
    def __init__(self, api: httpx.AsyncClient, namespace: str, since: str) -> None:
        """Nothing from before `since`, a time in RFC 3339, is kept."""
        self._api, self._namespace, self._since = api, namespace, since
        self._live: dict[str, Pod] = {}
        self.gone: dict[str, Pod] = {}
        """By uid, in the order in which they went."""
        self.reads: set[asyncio.Task[None]] = set()

    def observe(self, before: Object | None, after: Object | None) -> None:
        found = after or before
        if found is None or harness_words.find(found["metadata"]["name"]):
            return
        uid = found["metadata"]["uid"]
        pod = self._live.setdefault(uid, Pod(found))
        pod.latest = found
        if after is None:
            pod.gone_at = datetime.now(UTC)
            self.gone[uid] = self._live.pop(uid)
            if len(self.gone) > MAX_GONE:
                del self.gone[next(iter(self.gone))]
            return
        earlier = _statuses(before) if before and _stopping(before) == _stopping(after) else {}
        for name, status in _statuses(after).items():
            if status != earlier.get(name):
                self._start(pod, name)

    def read_running(self) -> None:
        for pod in self._live.values():
            for name in _statuses(pod.latest):
                if not pod.logs[name].complete and not pod.logs[name].reading.locked():
                    self._start(pod, name)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(EVERY_SECONDS)
            self.read_running()

    def _start(self, pod: Pod, container: str) -> None:
        self.reads.add(task := asyncio.create_task(self._read(pod, container)))
        task.add_done_callback(self.reads.discard)

    async def _read(self, pod: Pod, container: str) -> None:
        log = pod.logs[container]
        async with log.reading:
            status, follow = _statuses(pod.latest).get(container), _stopping(pod.latest)
            if pod.gone_at or not status:  # Its name may be another pod's by now.
                return
            try:
                if status["restartCount"] > log.restarts:
                    # All of it, since the last read may already have met the new container.
                    await self._fetch(pod, container, previous := Log(), previous="true")
                    log.merge(previous)
                    log.restarts, log.complete = status["restartCount"], False
                if await self._fetch(pod, container, log, follow=str(follow).lower()):
                    log.complete = follow or "running" not in status["state"]
            except httpx.HTTPError as error:
                logger.warning("Reading %s: %r", pod.latest["metadata"]["name"], error)
        self._make_room()

    async def _fetch(self, pod: Pod, container: str, log: Log, **options: str) -> bool:
        """Whether the kubelet gave the log, and no complaint."""
        since = log.lines[-1].partition(b" ")[0].decode() if log.lines else self._since
        params = {
            "container": container,
            "timestamps": "true",
            "sinceTime": since,
            "tailLines": str(MAX_LINES),
        }
        path = f"/api/v1/namespaces/{self._namespace}/pods/{pod.latest['metadata']['name']}/log"
        timeout = httpx.Timeout(30, read=None if options.get("follow") == "true" else 30)
        seen, oldest, whole = log.overlap(), next(iter(log.lines), b""), True
        async with self._api.stream("GET", path, params=params | options, timeout=timeout) as reply:
            if reply.is_error:
                return False
            async for line in lines(reply):
                whole = bool(_STAMPED.match(line))
                if (kept := shown(line)) and kept not in seen and kept > oldest:
                    log.add(kept)
        return whole

    def _make_room(self) -> None:
        """At the cost of the longest logs, so that one noisy pod does not push out the others."""
        logs = [log for pod in (self._live | self.gone).values() for log in pod.logs.values()]
        while sum(log.size for log in logs) > MAX_BYTES:
            longest = max(logs, key=lambda log: log.size)
            longest.trim(longest.size // 2)
