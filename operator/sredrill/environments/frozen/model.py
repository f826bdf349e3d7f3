"""What a frozen incident holds: all that is served, and apart from it the answer key."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import httpx
from pydantic import AwareDatetime

from sredrill.api.application import Application
from sredrill.api.base import Data, Values
from sredrill.api.grant import Backends, Grant
from sredrill.api.record import IncidentFacts
from sredrill.api.scenario import Scenario
from sredrill.api.snapshot import ClusterSnapshot
from sredrill.environments.frozen.hiding import Hider
from sredrill.gateway import registry
from sredrill.gateway.access_log import LogFile
from sredrill.gateway.recording import Capture, Recording, Replay
from sredrill.gateway.sessions import GatewaySettings, Session
from sredrill.gateway.switchboard import Switchboard
from sredrill.infra.programs import program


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


@dataclass(frozen=True)
class Served:
    """All that a replay's backends are given. They never see the key."""

    scene: Scene
    cluster: ClusterSnapshot
    recordings: dict[str, Recording]
    """By name."""

    @classmethod
    async def capture(cls, grant: Grant, scene: Scene, cluster: ClusterSnapshot, hider: Hider) -> Self:
        """Call it as soon as `cluster` is taken. Samples and logs end at its time; the rest is read now."""
        transport = httpx.AsyncHTTPTransport()
        session = Session(grant, GatewaySettings(transport, "", str), LogFile(Path(os.devnull)))
        async with httpx.AsyncClient(transport=transport, trust_env=False, timeout=30) as http:
            capture = Capture(session, http, cluster.at, hider)
            found = await asyncio.gather(
                *(kind.capture(capture) for kind in registry.recordings()), return_exceptions=True
            )
        if failures := [each for each in found if isinstance(each, BaseException)]:
            raise failures[0]
        recordings = {each.name: each for each in found if isinstance(each, Recording)}
        return cls(hider.model(scene), hider.model(cluster), recordings)

    @property
    def prometheus_version(self) -> str:
        return str(
            self.recordings["prometheus"].model_dump(include={"buildinfo"})["buildinfo"].get("version", "")
        )

    def check(self) -> None:
        for recording in self.recordings.values():
            recording.check()

    @asynccontextmanager
    async def replay(
        self, switchboard: Switchboard, prometheus: Path | None = None
    ) -> AsyncIterator[tuple[Backends, dict[str, str]]]:
        """Yields the backends, and texts for the scanner. `prometheus` is a program of the user's own."""
        async with AsyncExitStack() as stack:
            replay = Replay(
                self.cluster.at,
                serve=lambda handler: stack.enter_context(switchboard.serving(handler)),
                stack=stack,
                program=lambda name: prometheus if prometheus and name == "prometheus" else program(name),
            )
            fields: Values = {}
            for recording in self.recordings.values():
                fields |= await recording.replay(replay)
            backends = Backends(
                namespace=self.cluster.namespace,
                since=self.scene.since,
                cluster=self.cluster,
                documents=self.scene.documents,
                **fields,
            )
            yield backends, replay.texts


@dataclass(frozen=True)
class Frozen:
    served: Served
    key: Key
