"""One night: start a run unless one is under way, follow it, gate it, and post the summary."""

import asyncio
import re
import secrets
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import httpx

from sredrill.api.base import GROUP, VERSION
from sredrill.api.evalrun import EvalRun, EvalRunSpec, EvalRunStatus
from sredrill.api.nightly import GATE, JOB, POSTED, SERIES, Nightly
from sredrill.client import forecast
from sredrill.client.connection import settings_of
from sredrill.client.follow import fetch_records, follow, incidents_of
from sredrill.client.progress import note
from sredrill.errors import UserError
from sredrill.infra.durations import spoken
from sredrill.infra.kube import Kube, KubeError, Object
from sredrill.infra.waiting import until
from sredrill.reports.nightly.estimate import Estimator, longest_waiting, sandboxes_at_once
from sredrill.reports.nightly.history import History
from sredrill.reports.nightly.summary import Summary, add_gate
from sredrill.reports.wording import listed
from sredrill.trial import left_out

T = TypeVar("T")

_PATIENCE_SECONDS = 1800
_DEFAULT_TTL_SECONDS = 7 * 24 * 3600


def number_of(series: str, name: str) -> int:
    """0 for a run that is not of the series."""
    return int(match[1]) if (match := re.fullmatch(rf"{re.escape(series)}-(\d{{1,9}})", name)) else 0


def next_name(series: str, names: Iterable[str]) -> str:
    """Two Jobs that start together choose the same name, and the API server lets only one have it."""
    return f"{series}-{max((number_of(series, name) for name in names), default=0) + 1}"


def _noted(run: Object, key: str) -> str | None:
    value: str | None = run["metadata"].get("annotations", {}).get(key)
    return value


def to_join(runs: list[Object], job: str) -> Object | None:
    """The run that this Job began before its pod was killed, or else one that is still going."""
    begun = (run for run in runs if _noted(run, JOB) == job)
    going = (run for run in runs if not EvalRunStatus.model_validate(run.get("status", {})).finished)
    return next(begun, None) or next(going, None)


def own(history: History, home: str) -> History:
    """Anybody can name a run as a night is named. The trials of all still tell how long things take."""
    return History(runs=[run for run in history.runs if run.namespace == home], trials=history.trials)


def tonight(
    config: Nightly,
    history: History,
    known: forecast.Known,
    slots: int,
    seed: int,
    offered: list[str] | None = None,
) -> EvalRunSpec:
    # The TTL is set once the summary is out, so that no run expires unreported.
    changes: Object = {"seed": seed, "ttl_seconds_after_finished": None}
    if config.rotate:
        shapes, others = forecast.shapes(config.run, known, offered)
        if others:
            note(left_out.listed(others))
        nights = {run.id for run in history.runs if number_of(config.name, run.name)}
        queue = longest_waiting(shapes, (trial for trial in history.trials if trial.run in nights), seed)
        judged = [trial for trial in history.trials if trial.run in nights and trial.judging]
        # The Job may not read JudgePanels, so it expects the judges that it last had.
        judges = list(max(judged, key=lambda trial: trial.at).judging or {}) if judged else []
        slots = sandboxes_at_once(history.trials, slots)
        chosen = Estimator(config.run, history.trials, shapes, slots, judges).within_budget(queue)
        changes |= {"scenarios": chosen[:1000], "scenario_selector": None}
    return config.run.model_copy(update=changes)


def baseline(config: Nightly, history: History, run_id: str) -> list[str]:
    """The latest nights before this one on which any of its scenarios was put to an agent."""
    scenarios = {trial.scenario for trial in history.trials if trial.run == run_id}
    alike = {
        trial.run for trial in history.trials if trial.scenario in scenarios and trial.seconds is not None
    }
    nights = [run.id for run in history.runs if number_of(config.name, run.name)]
    earlier = nights[nights.index(run_id) + 1 :] if run_id in nights else []
    return [each for each in earlier if each in alike][: config.gate.baseline_runs]


async def _patiently(what: str, work: Callable[[], Awaitable[T]]) -> T:
    """Rides out a restart of the operator or the API server. Nobody is there to try again."""
    for pause in (2, 5, 15, 30, 60, 120):
        try:
            return await work()
        except (UserError, httpx.HTTPError) as error:
            if isinstance(error, KubeError) and error.status in (400, 403, 422):
                raise
            note(f"Could not {what}, and will try again in {spoken(pause)}: {error}")
            await asyncio.sleep(pause)
    return await work()


@dataclass
class Night:
    kube: Kube
    home: str
    config: Nightly
    job: str
    results: Path
    post: Callable[[Summary], Awaitable[None]]
    cluster: str | None = None

    async def run(self) -> bool:
        """False if a check or the run failed."""
        settings = await _patiently("read the settings", lambda: settings_of(self.kube, self.home))
        self.cluster = settings.cluster_name
        current = await self._start_or_join(settings.max_sandboxes, settings.offered)
        name = current["metadata"]["name"]
        if _noted(current, POSTED):
            note(f"EvalRun {name} has been reported already.")
            return _noted(current, GATE) == "passed"
        await self._change(name, {JOB: self.job})
        await self._report_leftovers(but=name)
        finished = await follow(self.kube, name, self.home, home=self.home, patience=_PATIENCE_SECONDS)
        return await self._report(finished)

    async def _runs(self) -> list[Object]:
        label = f"{SERIES}={self.config.name}"
        found = await _patiently("list the runs", lambda: self.kube.find("EvalRun", self.home, label))
        return sorted(found, key=lambda run: number_of(self.config.name, run["metadata"]["name"]))

    async def _history(self) -> History:
        found = await _patiently("read past runs", lambda: forecast.history_of(self.kube, self.home))
        return own(found, self.home)

    async def _start_or_join(self, slots: int, offered: list[str]) -> Object:
        async def attempt() -> Object | None:
            # In this order, a run that starts meanwhile either is joined or has taken our name.
            history, runs = await self._history(), await self._runs()
            if found := to_join(runs, self.job):
                if "deletionTimestamp" in found["metadata"]:
                    return None  # its faults are still coming off
                note(f"Following EvalRun {found['metadata']['name']}, and starting no other.")
                return found
            known = await forecast.installed(self.kube, self.home, ("Scenario", "Application"))
            spec = tonight(self.config, history, known, slots, secrets.randbelow(2**31), offered)
            names = [*(run.name for run in history.runs), *(run["metadata"]["name"] for run in runs)]
            return await self._create(next_name(self.config.name, names), spec)

        return await until("tonight's run to start", attempt, seconds=_PATIENCE_SECONDS, every=3)

    async def _create(self, name: str, spec: EvalRunSpec) -> Object | None:
        metadata = {"name": name, "labels": {SERIES: self.config.name}, "annotations": {JOB: self.job}}
        body = {
            "apiVersion": f"{GROUP}/{VERSION}",
            "kind": "EvalRun",
            "metadata": metadata,
            "spec": spec.plain(),
        }
        try:
            created = await self.kube.request("POST", "EvalRun", namespace=self.home, body=body)
        except KubeError as error:
            if error.status in (400, 403, 422):
                raise UserError(f"EvalRun {name} was refused: {error}") from None
            other = await self.kube.get("EvalRun", name, self.home)
            if other and other["metadata"].get("labels", {}).get(SERIES) != self.config.name:
                raise UserError(
                    f"EvalRun {name} is not a nightly run, but has the next one's name. Delete it."
                ) from None
            raise
        note(f"Started EvalRun {name}.")
        return dict(created.json())

    async def _report_leftovers(self, but: str) -> None:
        """Runs that finished after their Job had died, or whose summary the webhook refused."""
        for found in await self._runs():
            run = EvalRun.model_validate(found)
            if run.name != but and run.status.finished and not _noted(found, POSTED):
                try:
                    await self._report(run)
                except (UserError, httpx.HTTPError) as error:
                    note(f"Warning: EvalRun {run.name} is still unreported: {error}")

    async def _report(self, run: EvalRun) -> bool:
        summary = await self._summarise(run)
        held = summary.result in ("passed", "undecided")
        await self._change(run.name, {GATE: "passed" if held else "failed"})
        await self.post(summary)
        ttl = self.config.run.ttl_seconds_after_finished
        spec = {"ttlSecondsAfterFinished": _DEFAULT_TTL_SECONDS if ttl is None else ttl}
        await self._change(run.name, {POSTED: "true"}, spec)
        return held

    async def _summarise(self, run: EvalRun) -> Summary:
        status, run_id = run.status, run.status.run_id
        summary = Summary(
            result="passed" if status.of("Succeeded") == "True" else "failed" if run_id else "broke",
            series=self.config.name,
            cluster=self.cluster,
            run_id=run_id,
            seed=status.seed,
            spent_usd=status.spent_usd,
        )
        scored = status.trials.passed + status.trials.failed + status.trials.unscored
        if (end := status.condition("Succeeded")) and (end.status != "True" or not scored):
            # These messages name scenarios, which may be held out.
            names = end.reason in ("NotProven", "NotFrozen")
            instead = f"{end.reason}: `kubectl describe evalrun {run.name}` says which scenarios"
            summary.headlines.append(instead if names else end.message)
        incidents = await _patiently("list the incidents", lambda: incidents_of(self.kube, run, self.home))
        statuses = [incident.status for incident in incidents]
        if stuck := [each.sandbox or "" for each in statuses if each.of("Quarantined") == "True"]:
            summary.result = "failed"
            summary.headlines.insert(0, f"A fault may still be on. Quarantined: {listed(stuck)}.")
        if run_id and scored:
            earlier = baseline(self.config, await self._history(), run_id)
            # The gate checks what was served tonight. Of a baseline it needs only the figures.
            records = str(await self._fetch(run_id, brief=False))
            folders = [str(await self._fetch(each, brief=True)) for each in earlier]
            await asyncio.to_thread(add_gate, summary, records, folders, self.config.gate)
        return summary

    async def _fetch(self, run_id: str, *, brief: bool) -> Path:
        return await _patiently(
            "fetch records",
            lambda: fetch_records(self.kube, run_id, self.results, home=self.home, brief=brief),
        )

    async def _change(self, name: str, annotations: dict[str, str], spec: Object | None = None) -> None:
        changes = {"metadata": {"annotations": annotations}, "spec": spec or {}}
        await _patiently("mark the run", lambda: self.kube.patch("EvalRun", name, self.home, changes))
