"""Freezes the sandbox's archive: the changes, and the logs of pods that were gone by then."""

import asyncio
from typing import Self

import httpx

from sredrill.api.base import Values
from sredrill.gateway.channels.changes import archive
from sredrill.gateway.channels.changes.archive import Changes, GonePods, Versions
from sredrill.gateway.recording import Capture, Recording, Replay


class Archive(Recording):
    name = "archive"
    format_version = 2

    gone: GonePods | None = None
    logs: dict[str, str] = {}
    """By `UID/CONTAINER`."""
    changes: Changes | None = None
    versions: dict[str, Versions] = {}
    """By the change's id."""

    @classmethod
    async def capture(cls, capture: Capture) -> Self | None:
        session = capture.session
        fields: Values = {}
        if session.backends.gone_pods:
            pods = [pod for pod in await archive.gone_pods(session) if pod.gone_at <= capture.at]
            fields["gone"] = GonePods(pods=pods)
            fields["logs"] = {
                f"{pod.uid}/{container}": await archive.log(session, pod, container)
                for pod in pods
                for container in pod.containers
            }
        if session.backends.changes:
            found = await archive.changes(session)
            changes = [each for each in found.changes if each.at <= capture.at]
            fields["changes"] = Changes(changes=changes, dropped=found.dropped)
            fields["versions"] = {
                each.id: versions for each in changes if (versions := await archive.versions(session, each))
            }
        return await asyncio.to_thread(capture.hider.model, cls(**fields)) if fields else None

    async def replay(self, replay: Replay) -> Values:
        url = replay.serve(self._answer)
        return {"gone_pods": url if self.gone else None, "changes": url if self.changes else None}

    def _answer(self, request: httpx.Request) -> httpx.Response:
        part, _, key = request.url.path.removeprefix("/").partition("/")
        if part == "pods" and key in self.logs:
            return httpx.Response(200, text=self.logs[key])
        found = self.versions.get(key) if key else self.gone if part == "pods" else self.changes
        return httpx.Response(200, content=found.model_dump_json()) if found else httpx.Response(404)
