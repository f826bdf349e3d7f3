"""Plays an incident on the cluster: a short-lived EvalRun whose only agent is the player."""

import asyncio
import base64
import os
import secrets
import time
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from sredrill.api.base import Metadata, Resource, SecretKey
from sredrill.api.evalrun import EvalRun, EvalRunSpec
from sredrill.api.incident import Incident
from sredrill.api.panel import JudgePanel
from sredrill.client.follow import apply, fetch_records, incidents_of, is_attended
from sredrill.client.play import player, tunnel
from sredrill.client.play.choice import Live
from sredrill.client.play.cluster import reach
from sredrill.client.play.folder import Access
from sredrill.client.play.terms import UNJUDGEABLE, Terms
from sredrill.client.progress import note
from sredrill.errors import UserError
from sredrill.infra.children import if_killed
from sredrill.infra.kube import Kube, KubeError, new_object
from sredrill.infra.process import cancel_on_signals
from sredrill.infra.waiting import until
from sredrill.store.records import Record, Store

_PATIENCE_SECONDS = 180
_CLEAN_UP_SECONDS = 600
_TELL_NOTHING = (
    "UnknownSecret",
    "UnknownJudgePanel",
    "InvalidJudgePanel",
    "JudgeUnusable",
    "StoreUnwritable",
)
"""Refusals whose message has nothing of the scenario."""
_REFUSALS = {
    "UnknownScenario": "The cluster does not have this scenario. Give its file.",
    "UnknownApplication": "The cluster does not have this scenario's application. Put it in the same file.",
    "NotRepairable": "This incident cannot be played with --repair.",
    "InvalidScenario": f"{UNJUDGEABLE} Or else the scenario has a mistake: see `sredrill scenario lint`.",
}


def with_keys_in(
    secret: str, panel: JudgePanel, keys: Mapping[SecretKey, str]
) -> tuple[JudgePanel, dict[str, str]]:
    """The panel with each given key moved to that Secret, and the Secret's entries for them."""
    moved = {key: SecretKey(name=secret, key=f"judge-{place}") for place, key in enumerate(keys, 1)}
    judges = [
        judge.model_copy(update={"api_key": moved[judge.api_key]}) if judge.api_key in moved else judge
        for judge in panel.spec.judges
    ]
    changed = panel.model_copy(update={"spec": panel.spec.model_copy(update={"judges": judges})})
    return changed, {moved[key].key: value for key, value in keys.items()}


class _Play:
    def __init__(self, kube: Kube, home: str, choice: Live, terms: Terms) -> None:
        self._kube, self._home = kube, home
        self._choice, self._terms = choice, terms
        self.name = f"{time.strftime('play-%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
        self.token = secrets.token_hex(24)
        self._owned: list[tuple[str, str]] = []
        self._run_id: str | None = None
        """Set once the run may have a trial."""

    async def check_name(self) -> None:
        agent = self._terms.player
        for kind, name in (("Agent", agent.name), ("Secret", agent.spec.secrets()[0].name)):
            if await self._kube.get(kind, name, self._home):
                raise UserError(f"The cluster has the {kind} {name!r} already. Choose another --name.")

    async def start(self, keys: Mapping[SecretKey, str], repair: bool) -> None:
        terms, key = self._terms, self._terms.player.spec.secrets()[0]
        try:
            await apply(self._kube, self._choice.to_apply, self._home)
        except KubeError as error:  # Its message quotes the scenario.
            raise UserError(
                f"The cluster refuses the scenario's file ({error.status}). `kubectl apply` shows why."
            ) from None
        resources: list[Resource] = [terms.player]
        entries = {key.key: self.token}
        if terms.panel:
            panel, judges = with_keys_in(key.name, terms.panel, keys)
            resources.append(panel.model_copy(update={"metadata": Metadata(name=self.name)}))
            entries |= judges
        spec = EvalRunSpec(
            scenarios=[self._choice.scenario.name],
            agents=[terms.player.name],
            judge_panel=self.name if terms.panel else "default",
            judge_later=terms.judge_later,
            mode="repair" if repair else "diagnose",
            ttl_seconds_after_finished=3600,  # For when this machine loses its way to the cluster.
        )
        self._owned = [("Secret", key.name), *((type(each).__name__, each.name) for each in resources)]
        data = {name: base64.b64encode(value.encode()).decode() for name, value in entries.items()}
        await self._kube.apply(new_object("Secret", key.name, self._home, data=data))
        await apply(
            self._kube, [*resources, EvalRun(metadata=Metadata(name=self.name), spec=spec)], self._home
        )
        made = await self._evalrun()
        owner = {
            "apiVersion": made.api_version,
            "kind": made.kind,
            "name": self.name,
            "uid": made.metadata.uid,
        }
        for kind, name in self._owned:
            await self._kube.patch(kind, name, self._home, {"metadata": {"ownerReferences": [owner]}})

    async def _evalrun(self) -> EvalRun:
        found = await self._kube.get("EvalRun", self.name, self._home)
        if found is None or "deletionTimestamp" in found["metadata"]:
            raise UserError(f"EvalRun {self.name!r} was deleted, which ends the incident.")
        return EvalRun.model_validate(found)

    async def _incident(self, evalrun: EvalRun) -> Incident | None:
        return next(iter(await incidents_of(self._kube, evalrun, self._home)), None)

    async def namespace(self) -> str:
        async def look() -> str | None:
            incident = await self._incident(await self._evalrun())
            return incident.status.sandbox if incident else None

        return await until("the incident's namespace", look, seconds=_PATIENCE_SECONDS, every=1)

    async def follow(self) -> None:
        """Until the run ends. It prints no condition's message, since those tell of the fault."""
        said = ""

        async def look() -> EvalRun | None:
            nonlocal said
            evalrun = await self._evalrun()
            incident = await self._incident(evalrun)
            if evalrun.status.finished or (incident and incident.status.of("Alerted") == "True"):
                self._run_id = evalrun.status.run_id
            if incident and (line := _progress(incident)) != said:
                note(said := line)
            return evalrun if await is_attended(self._kube, evalrun, self._home) else None

        while not (
            evalrun := await until("the operator", look, seconds=_PATIENCE_SECONDS, every=1)
        ).status.finished:
            await asyncio.sleep(1)
        if (accepted := evalrun.status.condition("Accepted")) and accepted.status == "False":
            other = f"The operator refused this incident ({accepted.reason}). `sredrill run` shows why."
            is_harmless = accepted.reason in _TELL_NOTHING
            raise UserError(accepted.message if is_harmless else _REFUSALS.get(accepted.reason, other))

    async def remove(self) -> None:
        """Returns once the faults are off and the sandbox is being deleted."""

        async def is_gone() -> bool:
            await self._kube.delete("EvalRun", self.name, self._home)
            return not await self._kube.get("EvalRun", self.name, self._home)

        await until(f"EvalRun {self.name!r} to be cleaned up", is_gone, seconds=_CLEAN_UP_SECONDS, every=1)
        for kind, name in self._owned:
            await self._kube.delete(kind, name, self._home)

    async def fetch(self) -> Record | None:
        """The trial, if there is one. A run with none is left on the cluster, since it names the scenario."""
        if not self._run_id:
            return None
        with TemporaryDirectory() as folder:
            await fetch_records(self._kube, self._run_id, Path(folder), home=self._home, brief=True)
            if not Store(folder).trial_ids(self._run_id):
                return None
        await fetch_records(self._kube, self._run_id, self._terms.results, home=self._home)
        records, problems = Store(self._terms.results).records(self._run_id)
        if not records:
            raise UserError(" ".join(problems))
        self._terms.close_folder(records[0].trial)
        return records[0]


def _progress(incident: Incident) -> str:
    """The same lines for every scenario."""
    status = incident.status
    if status.of("Admitted") == "Unknown":
        return "Waiting for a free sandbox."
    if status.of("Investigated") == "Unknown" and all(each.status != "False" for each in status.conditions):
        return "Setting the incident up. The page comes in a few minutes."
    return "The incident is over. It is being cleaned up and judged."


async def play(
    choice: Live,
    terms: Terms,
    scratch: Path,
    kubeconfig: Path | None,
    keys: Mapping[SecretKey, str],
    *,
    repair: bool,
) -> Record:
    """`keys` are the judges' keys, if the user gave them. Otherwise the cluster must have them."""
    cancel_on_signals()
    kube, settings = await reach(kubeconfig)
    home = settings.namespace
    own = _Play(kube, home, choice, terms)
    await own.check_name()
    certificate = await kube.secret(SecretKey(name="credentials", key="ca.crt"), home)
    kubectl, env = player.kubectl(), os.environ | {"KUBECONFIG": kube.kubeconfig or ""}
    async with (
        if_killed([kubectl, "delete", "evalrun", own.name, f"--namespace={home}", "--wait=false"], env),
        tunnel.to_gateway(kubectl, env, settings.tooling_namespace, scratch / "tunnel.log") as (url, secure),
    ):

        async def access() -> Access:
            return Access(url, own.token, secure, certificate, await own.namespace(), kubectl)

        try:
            await own.start(keys, repair)
            async with player.handing_over(terms.folder, url, own.token, access):
                await own.follow()
        except asyncio.CancelledError:
            note("Taking the incident down. After another Ctrl-C, the operator goes on with that by itself.")
            raise
        finally:
            await own.remove()
            record = await own.fetch()
    if record is None:
        raise UserError(f"The run {own.name} ended with no trial. The operator's log says why.")
    return record
