"""Gathers results from folders, S3 URLs, bundles and CSV files, counting each trial once."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, get_args

from msgspec import Struct
from msgspec.json import Decoder

from sredrill.errors import UserError
from sredrill.results import outline
from sredrill.results.sources.result import Result, Track, alias, grouped, withhold
from sredrill.results.sources.sheet import read_sheet
from sredrill.results.sources.skim import Place, alias_of, skim
from sredrill.results.store import Store
from sredrill_judges.rubric import Rubric

OUTCOMES_FILE = "outcomes.json"


class Outcomes(Struct, kw_only=True):
    """A bundle's trials that come without a record: held out, or from a CSV."""

    version: Literal[1] = 1
    results: list[Result]


@dataclass
class Sources:
    results: list[Result] = field(default_factory=list)
    """Held-out scenarios are already masked, so no output can show them."""
    runs: dict[str, outline.Run] = field(default_factory=dict)
    run_places: dict[str, Place] = field(default_factory=dict)
    places: dict[tuple[str, str], list[Place]] = field(default_factory=dict)
    """By run and trial id, for every attempt that may be shown."""
    aliases: dict[str, str] = field(default_factory=dict)
    """What each held-out scenario is called instead."""
    renamed: dict[str, str] = field(default_factory=dict)
    """What each run that is named after a held-out scenario is called instead."""
    problems: list[str] = field(default_factory=list)

    def tracks(self) -> dict[Track, "Sources"]:
        """Split by what was measured, in the order of reports."""
        groups = grouped(self.results, lambda result: result.track)
        return {each: replace(self, results=groups[each]) for each in get_args(Track) if each in groups}

    def missing(self, but: Container[str] = ()) -> Counter[tuple[str, str]]:
        """For each agent and variant, the trials that a run planned but that have no readable record.

        `but` has runs to leave out.
        """
        found = Counter((result.run, result.agent, result.variant) for result in self.results)
        missing: Counter[tuple[str, str]] = Counter()
        for run in (run for run in self.runs.values() if run.id not in but):
            for entrant, planned in run.planned.items():
                missing[entrant] += max(0, planned - found[run.id, *entrant])
        return +missing


def load(locations: Sequence[str], aliases: Mapping[str, str] | None = None) -> Sources:
    sources = Sources(aliases=dict(aliases or {}))
    copies: dict[tuple[str, str], list[Place]] = defaultdict(list)
    loose: list[Result] = []
    for location in dict.fromkeys(locations):
        if "://" in location or Path(location).expanduser().is_dir():
            loose += _survey(location, sources, copies)
        elif Path(location).expanduser().exists():
            loose += read_sheet(Path(location).expanduser(), sources.problems)
        else:
            raise UserError(f"{location} does not exist. Give a results folder, an s3:// URL or a CSV file.")

    by_store: dict[Store, list[list[Place]]] = defaultdict(list)
    for places in copies.values():
        by_store[places[0].store].append(places)
    recorded = []
    for store, trials in by_store.items():
        skimmed = store.files.each(lambda places: skim(places, sources.problems), trials)
        for places, found in zip(trials, skimmed, strict=True):
            if found:
                recorded.append((found[0], places))
                _note_alias(sources, found[0].scenario, found[1])
    _rename_runs(sources, [*(result for result, _ in recorded), *loose])
    for result, places in recorded:
        if result.scenario not in sources.aliases:
            sources.places.setdefault((result.run, result.id), places)

    repeated = sum(len(places) > 1 for places in copies.values())
    repeated += _keep_latest(sources, [result for result, _ in recorded], loose)
    _withhold_dimensions(sources.results)
    sources.problems = sorted(set(sources.problems))
    # After "csv-" and the file's digest comes the file's own run column, if any.
    rows = [
        (r.run.partition(" ")[2], *r.key[1:])
        for r in sources.results
        if r.run.startswith("csv-") and not r.at
    ]
    if again := len(rows) - len(set(rows)):
        sources.problems.append(
            f"Rows that repeat another file's agent, scenario and repeat count as more trials: {again:,}."
        )
    if repeated:
        sources.problems.append(f"Trials found in more than one source are counted once: {repeated:,}.")
    if not sources.results:
        raise UserError(" ".join([f"There are no trials in {', '.join(locations)}.", *sources.problems[:5]]))
    return sources


def load_with_baseline(locations: Sequence[str], baseline: Sequence[str]) -> tuple[Sources, Sources | None]:
    """Masks on both sides what either holds out, so that scenarios still pair."""
    current = load(locations)
    if not baseline:
        return current, None
    earlier = load(baseline, current.aliases)
    return (current if earlier.aliases == current.aliases else load(locations, earlier.aliases)), earlier


def _note_alias(sources: Sources, name: str, mask: str | None) -> None:
    """A scenario that is held out anywhere is held out everywhere, or the other runs would give it away."""
    if mask:
        sources.aliases[name] = min(mask, sources.aliases.get(name, mask))


def _rename_runs(sources: Sources, results: list[Result]) -> None:
    for run in sorted({*sources.runs, *(result.run for result in results)}):
        masks = [mask for name, mask in sources.aliases.items() if re.search(rf"\b{re.escape(name)}\b", run)]
        if not masks:
            continue
        sources.renamed[run] = new = f"run-{alias(run, min(masks))[-8:]}"
        sources.problems = [problem.replace(run, new) for problem in sources.problems]
        if run in sources.runs:
            sources.runs[new], sources.run_places[new] = sources.runs.pop(run), sources.run_places.pop(run)
            sources.runs[new].id = new
    for result in results:
        result.run = sources.renamed.get(result.run, result.run)


def _withhold_dimensions(results: list[Result]) -> None:
    """A dimension that only held-out scenarios use would say what they are about."""
    public = {*Rubric().weights, *(name for r in results if not r.held_out for name in r.dimensions)}
    for result in results:
        if result.held_out:
            result.dimensions = {name: score for name, score in result.dimensions.items() if name in public}


def _keep_latest(sources: Sources, recorded: list[Result], loose: list[Result]) -> int:
    """Keeps each trial's highest attempt, a record before a bare outcome. Returns the copies dropped."""
    latest: dict[tuple[str, ...], Result] = {}
    repeated = 0
    for result in [*recorded, *loose]:
        if result.scenario in sources.aliases:
            result = withhold(result, sources.aliases[result.scenario])
        kept = latest.get(result.key)
        repeated += kept is not None and result.attempt == kept.attempt
        if kept is None or result.attempt > kept.attempt:
            latest[result.key] = result
    sources.results = [latest[key] for key in sorted(latest)]
    return repeated


def _survey(location: str, sources: Sources, copies: dict[tuple[str, str], list[Place]]) -> list[Result]:
    """Notes where the runs and trials of a store are. Returns the outcomes that it holds without records."""
    store = Store(location)
    names = store.files.names("")
    if "runs" in names or OUTCOMES_FILE in names:
        folders = [f"runs/{run_id}/" for run_id in store.run_ids()]
    elif "trials" in names or "run.json" in names:
        folders = [""]
    else:
        raise UserError(f"{location} holds no results. Give the folder that has runs/ in it, or one run.")
    for folder in folders:
        run = store.load(f"{folder}run.json", outline.decode_run, sources.problems)
        if run:
            sources.runs.setdefault(run.id, run)
            sources.run_places.setdefault(run.id, Place(store, folder))
            for name, scenario in run.scenarios.items():
                _note_alias(sources, name, alias_of(scenario))
        run_id = run.id if run else (folder or store.location).rstrip("/").rpartition("/")[2]
        for trial_id in store.files.names(f"{folder}trials"):
            copies[run_id, trial_id].append(Place(store, f"{folder}trials/{trial_id}"))
    outcomes = store.load(OUTCOMES_FILE, Decoder(Outcomes).decode, sources.problems)
    return outcomes.results if outcomes else []
