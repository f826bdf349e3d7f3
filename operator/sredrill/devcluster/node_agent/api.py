"""The API server as the agent uses it: any kind, with watches and events."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

import httpx
import kr8s

from sredrill.infra.kube import Kube, KubeError, Object
from sredrill.infra.waiting import now

CHAOS = "chaos-mesh.org/v1alpha1"
API_ERRORS = (httpx.HTTPError, kr8s.APITimeoutError, kr8s.ServerError)

_CONTENT_TYPES = {"PATCH": "application/merge-patch+json", "APPLY": "application/apply-patch+yaml"}
_MANAGER = "chaos-controller-manager"  # as upstream's, so that the gateway has the same traces to hide
_OTHER_KINDS = {
    "CustomResourceDefinition": ("apiextensions.k8s.io/v1", "customresourcedefinitions"),
    "NetworkPolicy": ("networking.k8s.io/v1", "networkpolicies"),
}


def timestamp() -> str:
    return now().strftime("%Y-%m-%dT%H:%M:%SZ")


def key_of(item: Object) -> str:
    return f"{item['metadata'].get('namespace', '')}/{item['metadata']['name']}"


def _locate(kind: str) -> tuple[str, str]:
    if kind.endswith("Chaos"):
        return CHAOS, kind.lower()
    return _OTHER_KINDS.get(kind, ("v1", f"{kind.lower()}s"))


class Api:
    """Objects are addressed by key: `namespace/name`, either of which may be empty."""

    def __init__(self, kube: Kube) -> None:
        self._api = kube.api

    def _open(self, method: str, kind: str, key: str, **options: Any) -> Any:
        version, plural = _locate(kind)
        namespace, _, name = key.partition("/")
        url = f"{plural}/{name}".rstrip("/")
        return self._api.call_api(
            method, version=version, namespace=namespace or None, url=url, raise_for_status=False, **options
        )

    async def request(
        self, method: str, kind: str, key: str = "", body: Object | None = None, **params: str
    ) -> Object:
        async with self._open(
            "PATCH" if method == "APPLY" else method,
            kind,
            key,
            content=None if body is None else json.dumps(body),
            headers={"Content-Type": _CONTENT_TYPES.get(method, "application/json")},
            params=params if method in ("GET", "DELETE") else {"fieldManager": _MANAGER, **params},
            timeout=30,
        ) as response:
            pass
        if response.is_error:
            is_status = response.headers.get("content-type") == "application/json"
            raise KubeError(response.status_code, response.json()["message"] if is_status else response.text)
        return dict(response.json())

    async def get(self, kind: str, key: str) -> Object | None:
        try:
            return await self.request("GET", kind, key)
        except KubeError as error:
            if error.status == 404:
                return None
            raise

    async def event(self, about: Object, reason: str, message: str) -> None:
        """Lands in the namespace of the object that it is about. Like any event, it may be lost."""
        metadata = about["metadata"]
        event = {
            "metadata": {"generateName": f"{metadata['name']}."},
            "involvedObject": {"apiVersion": CHAOS, "kind": about["kind"]}
            | {field: metadata[field] for field in ("namespace", "name", "uid")},
            "type": "Warning" if reason == "Failed" else "Normal",
            "reason": reason,
            "message": message,
            "source": {"component": _MANAGER},
            "count": 1,
            "firstTimestamp": timestamp(),
            "lastTimestamp": timestamp(),
        }
        with suppress(*API_ERRORS):
            await self.request("POST", "Event", metadata["namespace"], event)

    async def watch(self, kind: str, changed: Callable[[dict[str, Object]], None]) -> None:
        """Calls back with every object of the kind, by key: at the start and after each change, for ever."""
        while True:
            try:
                listed = await self.request("GET", kind)
                objects = {key_of(item): item for item in listed["items"]}
                changed(objects)
                params = {"watch": "true", "resourceVersion": listed["metadata"]["resourceVersion"]}
                async with self._open("GET", kind, "", params=params, stream=True, timeout=None) as response:
                    response.raise_for_status()
                    async for line in _lines(response):
                        event = json.loads(line)
                        if event["type"] == "ERROR":
                            break
                        if event["type"] == "DELETED":
                            objects.pop(key_of(event["object"]), None)
                        else:
                            objects[key_of(event["object"])] = event["object"]
                        changed(objects)
            except API_ERRORS as error:
                logging.warning("Watching %s again: %r", kind, error)
            await asyncio.sleep(0.5)


async def _lines(response: httpx.Response) -> AsyncIterator[bytes]:
    """httpx's own also splits at Unicode line breaks, which an annotation may hold."""
    rest = b""
    async for chunk in response.aiter_bytes():
        *whole, rest = (rest + chunk).split(b"\n")
        for line in whole:
            yield line
