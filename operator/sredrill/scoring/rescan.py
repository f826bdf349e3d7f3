"""Runs the contamination scanner over stored records. It changes none of them."""

from collections.abc import Sequence
from pathlib import Path

from sredrill.api.base import Data
from sredrill.api.record import Flag, Run, Trial
from sredrill.reports.sources import load
from sredrill.scoring.contamination import scan
from sredrill.store.records import Damaged, Store

_WITHHELD = "Withheld, since the scenario is held out."


class Scanned(Data):
    run: str
    trial: str
    scenario: str
    agent: str
    leak: str | None
    flags: list[Flag]


class Scan(Data):
    scanned: int
    trials: list[Scanned]
    """Those with a leak or a flag."""
    incomplete: bool
    """A file was missing or unreadable, so finding nothing proves nothing."""
    problems: list[str]


def rescan(locations: Sequence[str]) -> Scan:
    aliases = load(locations).aliases  # It also refuses, with the reason, what is no source of results.
    copies: list[Scanned] = []
    problems: list[str] = []
    for location in locations:
        if Path(location).expanduser().is_file():
            continue
        store = Store(location)
        for folder in [f"runs/{run_id}/" for run_id in store.run_ids()] or [""]:
            problems += filter(None, [store.run_damage(folder)])
            run = store.load(f"{folder}run.json", Run.model_validate_json, problems)
            for trial_id in store.files.names(f"{folder}trials"):
                place = f"{folder}trials/{trial_id}"
                if trial := store.load(f"{place}/trial.json", Trial.model_validate_json, problems):
                    bodies = _bodies(store, place, trial, problems)
                    copies.append(_scanned(trial, bodies, run, aliases))
    # Of a trial's copies the worst counts, since another may lack the bodies.
    copies.sort(key=lambda each: (each.leak is not None, len(each.flags)))
    trials = {(each.run, each.trial): each for each in copies}
    hits = [each for _, each in sorted(trials.items()) if each.leak or each.flags]
    return Scan(scanned=len(trials), trials=hits, incomplete=bool(problems), problems=problems)


def _bodies(store: Store, place: str, trial: Trial, problems: list[str]) -> dict[str, str]:
    try:
        return store.whole_bodies(place, (read.digest for read in trial.reads))
    except Damaged as damage:
        problems.append(str(damage))
        return store.bodies_at(place)


def _scanned(trial: Trial, bodies: dict[str, str], run: Run | None, aliases: dict[str, str]) -> Scanned:
    scenario = trial.incident.scenario
    application = run.applications.get(scenario.spec.application) if run else None
    unscored, flags = scan(trial, bodies, application=application)
    leak = unscored.message if unscored else None
    if scenario.name in aliases:
        leak, flags = leak and _WITHHELD, [Flag(kind=flag.kind, message=_WITHHELD) for flag in flags]
    name = aliases.get(scenario.name, scenario.name)
    return Scanned(run=trial.run_id, trial=trial.id, scenario=name, agent=trial.agent, leak=leak, flags=flags)
