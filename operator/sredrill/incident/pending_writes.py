"""Holds in Secrets what the results store cannot take, so that a full volume loses no paid answer."""

import asyncio
import base64
import gzip
import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import httpx
from prometheus_client import Gauge

from sredrill.api.base import GROUP
from sredrill.errors import UserError
from sredrill.incident.status import log
from sredrill.infra.kube import Kube, Object
from sredrill.store.files import Files
from sredrill.store.records import Store

T = TypeVar("T")
U = TypeVar("U")

LABEL = f"{GROUP}/spool"
_PATH, _PARTS, _ORDER = (f"{GROUP}/{key}" for key in ("path", "parts", "order"))
_FLUSH_SECONDS = 3
_PART_BYTES = 700_000
_LIMIT_BYTES = 128 * 2**20
"""Compressed. Secrets share etcd with the whole cluster."""
_WAITING = Gauge("sredrill_spooled_files", "Files that wait in Secrets for the results store to take them")


class StoreAway(UserError, httpx.HTTPError):
    """An HTTP error too, so that steps and waits try again."""


@contextmanager
def _passing() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise StoreAway(str(error)) from error


def _key(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:32]


def has_pending(store: Store, run_id: str) -> bool:
    """Whether any record of the run is waiting for the store."""
    return isinstance(store.files, PendingWrites) and store.files.holds(f"runs/{run_id}")


class PendingWrites:
    """The store's files with the pending ones among them. Call `create` from a thread."""

    def __init__(self, files: Files, kube: Kube, namespace: str) -> None:
        self._files, self._kube, self._namespace = files, kube, namespace
        self._loop = asyncio.get_running_loop()
        self._parked: dict[str, bytes] = {}
        """Compressed, and in the order of writing, which puts a trial's bodies before its `trial.json`."""
        _WAITING.set_function(lambda: len(self._parked))

    def holds(self, folder: str) -> bool:
        return any(path.startswith(f"{folder}/") for path in list(self._parked))

    def read(self, path: str) -> bytes | None:
        if packed := self._parked.get(path):
            return gzip.decompress(packed)
        with _passing():
            return self._files.read(path)

    def names(self, folder: str) -> list[str]:
        # Before the store is asked, or a file that moves meanwhile would be seen in neither place.
        inside = [path[len(folder) + 1 :] for path in list(self._parked) if path.startswith(f"{folder}/")]
        with _passing():
            return sorted({*self._files.names(folder), *(path.partition("/")[0] for path in inside)})

    def each(self, work: Callable[[T], U], items: Iterable[T]) -> list[U]:
        return self._files.each(work, items)

    def create(self, path: str, content: bytes) -> None:
        if path.endswith("/run.json"):  # nothing is paid for yet, so the run is better refused
            return self._files.create(path, content)
        if path in self._parked:
            return None
        if not self.holds(path.rpartition("/")[0]):
            try:
                return self._files.create(path, content)
            except UserError as error:
                if not self._parked:
                    log.error("Records are held in Secrets until the store takes them. %s", error)
        packed = gzip.compress(content)
        if len(packed) + sum(map(len, list(self._parked.values()))) > _LIMIT_BYTES:
            raise StoreAway(f"The store cannot be written, and {_LIMIT_BYTES >> 20} MiB are held already.")
        return asyncio.run_coroutine_threadsafe(self._park(path, packed), self._loop).result()

    async def _park(self, path: str, packed: bytes) -> None:
        starts = range(0, len(packed), _PART_BYTES)
        about = {_PATH: path, _PARTS: str(len(starts)), _ORDER: str(time.time_ns())}
        for number, start in enumerate(starts):
            metadata = {
                "name": f"spool-{_key(path)}-{number:04}",
                "namespace": self._namespace,
                "labels": {LABEL: _key(path)},
                "annotations": about,
            }
            data = {"gzip": base64.b64encode(packed[start : start + _PART_BYTES]).decode()}
            await self._kube.apply({"kind": "Secret", "metadata": metadata, "data": data})
        self._parked[path] = packed

    async def load(self) -> None:
        """Takes over what an earlier operator left pending."""
        writes: dict[tuple[int, str], list[Object]] = defaultdict(list)
        secrets = await self._kube.find("Secret", self._namespace, LABEL)
        for secret in sorted(secrets, key=lambda each: each["metadata"]["name"]):
            about = secret["metadata"]["annotations"]
            writes[int(about[_ORDER]), about[_PATH]].append(secret)
        for (_, path), parts in sorted(writes.items()):
            if len(parts) == int(parts[0]["metadata"]["annotations"][_PARTS]):
                self._parked[path] = b"".join(base64.b64decode(part["data"]["gzip"]) for part in parts)
            else:  # its writer died, and never counted on it
                await self._delete(parts)

    async def keep_flushing(self) -> None:
        while True:
            with suppress(httpx.HTTPError):
                await self.flush()
            await asyncio.sleep(_FLUSH_SECONDS)

    async def flush(self) -> None:
        """Raises at the first file that the store still cannot take."""
        for path, packed in list(self._parked.items()):
            with _passing():
                await asyncio.to_thread(self._files.create, path, gzip.decompress(packed))
            await self._delete(await self._kube.find("Secret", self._namespace, f"{LABEL}={_key(path)}"))
            del self._parked[path]
            if not self._parked:
                log.info("The store has taken every pending record")

    async def _delete(self, secrets: list[Object]) -> None:
        for secret in secrets:
            await self._kube.delete("Secret", secret["metadata"]["name"], self._namespace)
