"""Where a trial takes place: who keeps its secrets, which gateway it uses, and how a command is run."""

from dataclasses import dataclass
from functools import partial
from typing import Protocol

from sredrill.agents import command, job
from sredrill.agents.assignment import Assignment, Reply
from sredrill.agents.checkpoints import Checkpoints, Progress
from sredrill.agents.unanswered import OnSecret, Unanswered
from sredrill.api.agent import Command
from sredrill.api.base import SecretKey
from sredrill.api.record import Unscored
from sredrill.errors import Unmeasurable
from sredrill.gateway.client import GatewayClient, is_up
from sredrill.infra.kube import Kube
from sredrill.infra.settings import GatewayAddresses, Settings
from sredrill.infra.waiting import Overdue, until


class Host(Protocol):
    @property
    def addresses(self) -> GatewayAddresses: ...

    @property
    def unanswered(self) -> Unanswered: ...

    @property
    def checkpoints(self) -> Checkpoints | None:
        """With these, a trial stays until it is abandoned, and a restarted operator can pick it up."""

    async def ready(self) -> None:
        """Raises Unmeasurable if no trial can start here."""

    def trouble(self) -> Unscored | None:
        """What is wrong here that could pass for a failure of the agent's program."""

    async def progress(self, task: str) -> Progress:
        """Of a trial that nobody is attending to."""

    async def secret(self, key: SecretKey) -> str:
        """Raises UserError if there is none."""

    async def certificate(self) -> str:
        """The authority behind the gateway's Kubernetes port, as PEM."""

    async def gateway(self) -> GatewayClient: ...

    async def run(self, assignment: Assignment, how: Command, certificate: str) -> Reply: ...

    async def remove(self, task: str) -> bool:
        """Removes what `run` left. True if there was anything."""


@dataclass(frozen=True)
class ClusterHost:
    kube: Kube
    settings: Settings
    resumable: bool = False

    @property
    def checkpoints(self) -> Checkpoints | None:
        return Checkpoints(self.kube, self.settings) if self.resumable else None

    async def ready(self) -> None:
        try:
            await until("the gateway", partial(is_up, self.addresses.control_url), seconds=120)
        except Overdue as error:
            raise Unmeasurable("GatewayDown", str(error)) from None

    def trouble(self) -> None:
        return None

    async def progress(self, task: str) -> Progress:
        return await Checkpoints(self.kube, self.settings).progress(task)

    @property
    def addresses(self) -> GatewayAddresses:
        return self.settings.gateway

    @property
    def unanswered(self) -> Unanswered:
        return OnSecret(self.kube, self.settings.namespace)

    async def secret(self, key: SecretKey) -> str:
        return await self.kube.secret(key, self.settings.namespace)

    async def certificate(self) -> str:
        return await self.secret(SecretKey(name="credentials", key="ca.crt"))

    async def gateway(self) -> GatewayClient:
        return await GatewayClient.connect(self.kube, self.settings)

    async def run(self, assignment: Assignment, how: Command, certificate: str) -> Reply:
        return await command.ask(self.kube, self.settings, assignment, how, certificate)

    async def remove(self, task: str) -> bool:
        return await job.remove(self.kube, self.settings, task)
