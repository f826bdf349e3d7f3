"""Follows one kind of object in the API server, for as long as the process lives."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable
from typing import Any

import httpx

logger = logging.getLogger(__name__)

Object = dict[str, Any]
Observer = Callable[[Object | None, Object | None], None]
"""Takes an object as it was and as it is. None is one that does not exist."""

_WATCH_SECONDS = 300


async def lines(response: httpx.Response) -> AsyncIterator[bytes]:
    """Not aiter_lines, which also splits at characters that JSON and logs leave as they are."""
    rest = b""
    async for chunk in response.aiter_bytes():
        *whole, rest = (rest + chunk).split(b"\n")
        for line in whole:
            yield line
    if rest:
        yield rest


class Watch:
    def __init__(self, api: httpx.AsyncClient, path: str, observer: Observer) -> None:
        self._api, self._path, self._observer = api, path, observer
        self._version = ""
        self.known: dict[str, Object] = {}
        """By uid."""

    async def begin(self) -> None:
        """Takes what exists now as given, and tells the observer nothing."""
        while not self._version:
            try:
                self.known = await self._list()
            except httpx.HTTPError as error:  # such as while a new RoleBinding takes effect
                logger.warning("Listing %s: %r", self._path, error)
                await asyncio.sleep(1)

    async def run(self) -> None:
        while True:
            try:
                await self.follow()
            except (httpx.HTTPError, json.JSONDecodeError) as error:
                logger.warning("Watching %s: %r", self._path, error)
                await asyncio.sleep(1)

    async def follow(self) -> None:
        """One request's worth of changes."""
        params = {"watch": "1", "allowWatchBookmarks": "1", "timeoutSeconds": str(_WATCH_SECONDS)}
        params["resourceVersion"] = self._version
        async with self._api.stream("GET", self._path, params=params, timeout=_WATCH_SECONDS + 30) as reply:
            async for line in lines(reply.raise_for_status()):
                event = json.loads(line)
                if event["type"] == "ERROR":  # The API server no longer has our version.
                    return await self._catch_up()
                metadata = event["object"]["metadata"]
                self._version = metadata["resourceVersion"]
                if event["type"] != "BOOKMARK":
                    self._set(metadata["uid"], None if event["type"] == "DELETED" else event["object"])
        return None

    async def _list(self) -> dict[str, Object]:
        listed = (await self._api.get(self._path)).raise_for_status().json()
        self._version = listed["metadata"]["resourceVersion"]
        head = {"apiVersion": listed["apiVersion"], "kind": listed["kind"].removesuffix("List")}
        return {each["metadata"]["uid"]: head | each for each in listed["items"]}

    async def _catch_up(self) -> None:
        found = await self._list()
        for uid in self.known | found:
            self._set(uid, found.get(uid))

    def _set(self, uid: str, found: Object | None) -> None:
        before = self.known.pop(uid, None)
        if found:
            self.known[uid] = found
        if before != found:
            self._observer(before, found)
