"""What lets a restarted operator pick a trial up instead of paying for it again.

The access log stays in the gateway and a command's output in its pod. A checkpoint holds the rest.
"""

import base64
import gzip
import logging
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

import httpx

from sredrill.agents import manifests
from sredrill.agents.assignment import Reply
from sredrill.api.base import Data
from sredrill.errors import Unmeasurable
from sredrill.gateway.client import GatewayClient
from sredrill.infra.kube import Kube, Object
from sredrill.infra.settings import Settings

Progress = Literal["lost", "running", "finished"]

_MAX_BYTES = 900_000
_SUFFIX = "-receipt"


class Checkpoint(Data):
    version: Literal[1] = 1
    token: str
    started_at: datetime
    reply: Reply | None = None
    """A hosted agent's, once it is in."""

    def final_reply(self, seconds: int) -> Reply:
        """Without one, the answer is in the access log, whose time says whether it counts."""
        ended_at = self.started_at + timedelta(seconds=seconds)
        return self.reply or Reply(timed_out=True, started_at=self.started_at, ended_at=ended_at)

    def packed(self) -> bytes:
        packed = gzip.compress(self.model_dump_json().encode())
        if len(packed) > _MAX_BYTES and self.reply and self.reply.tool_calls:
            return self.model_copy(update={"reply": replace(self.reply, tool_calls=[])}).packed()
        return packed


def progress_of(job: Object, pods: list[Object]) -> Progress:
    if "deletionTimestamp" in job["metadata"]:
        return "lost"
    if pods:
        return "finished" if pods[0]["status"].get("phase") in ("Succeeded", "Failed") else "running"
    return "lost" if job.get("status", {}).get("conditions") else "running"


@dataclass(frozen=True)
class Checkpoints:
    """Each has its trial's label, and so is removed with the trial's Job."""

    kube: Kube
    settings: Settings

    async def _get(self, kind: str, task: str, suffix: str = "") -> Object | None:
        about = manifests.metadata(self.settings, task, suffix)
        return await self.kube.get(kind, about["name"], about["namespace"])

    async def read(self, task: str) -> Checkpoint | None:
        if not (found := await self._get("Secret", task, _SUFFIX)):
            return None
        return Checkpoint.model_validate_json(gzip.decompress(base64.b64decode(found["data"]["gzip"])))

    async def write(self, task: str, checkpoint: Checkpoint) -> None:
        """Never fails: it matters only if the operator dies too."""
        metadata = manifests.metadata(self.settings, task, _SUFFIX)
        try:
            data = {"gzip": base64.b64encode(checkpoint.packed()).decode()}
            await self.kube.apply({"kind": "Secret", "metadata": metadata, "data": data})
        except (httpx.HTTPError, ValueError) as error:
            logging.getLogger(__name__).warning("Trial %s has no checkpoint: %s", task, type(error).__name__)

    async def progress(self, task: str) -> Progress:
        """Of a trial that nobody is attending to. A hosted agent's conversation has died with its caller."""
        if not (checkpoint := await self.read(task)):
            return "lost"
        gateway, job = await GatewayClient.connect(self.kube, self.settings), await self._get("Job", task)
        labels = f"{manifests.LABEL}={task}"
        progress: Progress = "finished" if checkpoint.reply else "lost"
        if job:
            progress = progress_of(job, await self.kube.find("Pod", self.settings.agent_namespace, labels))
        try:
            if job is None and (await gateway.end(task)).submitted:
                return "finished"
            await gateway.submitted(task)
        except Unmeasurable:
            # With the gateway's log went the evidence. An answer that is in is still recorded, with its cost.
            return "finished" if progress == "finished" else "lost"
        return progress
