"""Starts EvalRuns on the cluster, and notes to the millisecond when each incident's steps end."""

import asyncio
import json
import secrets
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from subprocess import PIPE, Popen
from typing import Any

from sredrill.api.incident import Incident
from sredrill.devcluster.state import Cluster
from sredrill.infra.kube import Kube
from sredrill.infra.programs import program
from sredrill.infra.waiting import until
from sredrill.sandbox import namespaces
from sredrill.store.records import Record, Store

# Three of each vector. None asks for settling time, so the floor is all that a scenario demands.
SCENARIOS = [
    *("service-target-port", "memory-limit", "card-network-outage"),
    *("database-partition", "pod-will-not-restart", "slow-database-link"),
    *("merchant-names-refused", "one-cache-key-for-all", "connection-leak"),
    *("key-rotated-on-one-side", "blocklist-too-broad", "signing-key-deleted"),
]
AGENT_SECONDS = 3
AGENTS = [f"bench-{number}" for number in range(1, 5)]
_HERE = "default"
# From what the API server's cache holds. Asked for the very latest, it can time out on a quiet kind.
_WATCH = (
    f"/apis/sredrill.dev/v1alpha1/namespaces/{_HERE}/incidents?watch=1&resourceVersion=0&timeoutSeconds=86400"
)
_SCRIPT = "sleep {seconds} & {read} || exit 1; wait; echo '{answer}'"
_ANSWER = 'The node is down. {"causes": [{"component": "node", "kind": "node-failure"}]}'
# So that each trial has an access log to scan and store.
_READ = (
    'wget -qO /dev/null --header "Authorization: Bearer $GATEWAY_TOKEN" '
    '"$GATEWAY_URL/alertmanager/api/v2/alerts"'
)


@dataclass
class Timeline:
    """One incident, in Unix times."""

    incident: Incident
    ended: dict[str, float] = field(default_factory=dict)
    """By step, in order. A step that broke is left out."""
    ready: float | None = None
    """When the last pod of its sandbox became ready, to the second below."""


@dataclass(frozen=True)
class Outcome:
    began: float
    """When its first incident was admitted. The checks before that are made once, however large a run is."""
    ended: float
    """When the last sandbox was gone."""
    timelines: list[Timeline]
    records: list[Record]


class Runs:
    def __init__(self, cluster: Cluster, kube: Kube) -> None:
        self.kube, self._store = kube, Store(cluster.volumes / "results")
        self._seen: dict[str, dict[str, Timeline]] = defaultdict(dict)
        self._loop = asyncio.get_running_loop()
        command = [str(program("kubectl")), "get", "--raw", _WATCH, "--request-timeout=0"]
        self._watch = Popen(command, env=cluster.env() | {"HOME": str(cluster.folder)}, stdout=PIPE)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def close(self) -> None:
        self._watch.kill()

    async def add_agent(self, name: str, seconds: int = AGENT_SECONDS, *, reads: bool = True) -> None:
        script = _SCRIPT.format(seconds=seconds, read=_READ if reads else "true", answer=_ANSWER)
        spec = {"command": {"argv": ["sh", "-c", script]}}
        await self.kube.apply(
            {"kind": "Agent", "metadata": {"name": name, "namespace": "sredrill"}, "spec": spec}
        )

    async def start(self, **spec: Any) -> str:
        name = f"bench-{secrets.token_hex(3)}"
        metadata = {"name": name, "namespace": _HERE}
        await self.kube.apply({"kind": "EvalRun", "metadata": metadata, "spec": spec | {"seed": 1}})
        return name

    def timelines(self, run: str) -> list[Timeline]:
        if not self._listener.is_alive():
            raise SystemExit("The watch on Incidents ended early, so there are no figures.")
        return list(self._seen[run].values())

    async def run(self, **spec: Any) -> Outcome:
        """Returns once its sandboxes are gone."""
        name = await self.start(**spec)

        async def finished() -> str | None:
            status = (await self.kube.get("EvalRun", name, _HERE) or {}).get("status", {})
            if "finishedAt" in status and "runId" not in status:
                raise SystemExit(f"The run was refused: {status['conditions'][0]['message']}")
            return status["runId"] if "finishedAt" in status else None

        try:
            run_id = await until(f"{name} to end", finished, seconds=4 * 3600)
            await self._await_removal(name)
            began = min(at for each in self.timelines(name) for at in each.ended.values())
            ended, (records, unreadable) = time.time(), self._store.records(run_id)
            if unreadable:
                raise SystemExit(f"Some records cannot be read: {unreadable}")
            return Outcome(began, ended, self.timelines(name), records)
        finally:
            await self.delete(name)

    async def delete(self, run: str) -> None:
        await self.kube.delete("EvalRun", run, _HERE)
        await self._await_removal(run)

    async def _await_removal(self, run: str) -> None:
        async def gone() -> bool:
            left = await self.kube.find("Namespace", labels=namespaces.LABEL)
            ours = {each.incident.status.sandbox for each in self.timelines(run)}
            return not any(each["metadata"]["labels"][namespaces.LABEL] in ours for each in left)

        await until(f"the sandboxes of {run} to go", gone, seconds=300)

    def _listen(self) -> None:
        for line in self._watch.stdout or []:
            found = json.loads(line)["object"]
            incident, at = Incident.model_validate(found), time.time()
            run = self._seen[found["metadata"]["ownerReferences"][0]["name"]]
            timeline = run.setdefault(incident.name, Timeline(incident))
            timeline.incident = incident
            for condition in incident.status.conditions:
                if condition.status == "True" and condition.type not in timeline.ended:
                    timeline.ended[condition.type] = at
                    if condition.type == "Healthy":
                        asyncio.run_coroutine_threadsafe(self._note_ready(timeline), self._loop)

    async def _note_ready(self, timeline: Timeline) -> None:
        sandbox = timeline.incident.status.sandbox or ""
        homes = await asyncio.gather(
            *(self.kube.find("Pod", each) for each in (sandbox, namespaces.support_namespace_of(sandbox)))
        )
        times = (
            datetime.fromisoformat(condition["lastTransitionTime"]).timestamp()
            for pods in homes
            for pod in pods
            for condition in pod["status"].get("conditions", [])
            if (condition["type"], condition["status"]) == ("Ready", "True")
        )
        # The fault may have replaced a pod by now.
        timeline.ready = max(at for at in times if at <= timeline.ended["Healthy"])
