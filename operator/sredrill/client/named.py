"""From the names and files on a command line to Scenarios, and the Applications that come with them."""

from collections.abc import Iterable
from pathlib import Path

from sredrill.api.application import Application
from sredrill.api.base import Resource
from sredrill.api.scenario import Scenario
from sredrill.errors import UserError, unknown
from sredrill.scenarios import suites
from sredrill.scenarios.files import builtin_applications, builtin_scenarios, load


def _scenarios(resources: Iterable[Resource]) -> dict[str, Scenario]:
    return {each.name: each for each in resources if isinstance(each, Scenario)}


def _applications(resources: Iterable[Resource]) -> dict[str, Application]:
    """One in the scenario's own file or folder comes before the built-in one."""
    return builtin_applications() | {each.name: each for each in resources if isinstance(each, Application)}


def to_freeze(names: list[str], suite: str | None = None) -> tuple[list[str], list[Resource]]:
    """The scenarios' names, and what must be applied for them. The cluster knows the rest."""
    if not names and suite is None:
        raise UserError("Name a scenario or a file, or give --suite.")
    scenarios, resources = [], []
    for name in names:
        if not Path(name).exists() and "/" not in name and not name.endswith((".yaml", ".yml", ".json")):
            scenarios.append(name)
            continue
        found: list[Resource] = [each for each in load(name) if isinstance(each, Scenario | Application)]
        resources += found
        scenarios += _scenarios(found)
    if names and not scenarios:
        raise UserError(f"There is no Scenario in {', '.join(names)}.")
    known = builtin_scenarios() | _scenarios(resources)
    if suite is not None:
        if strangers := [name for name in scenarios if name not in known]:
            raise UserError(f"{unknown('built-in scenario', strangers[0], known)} Leave out --suite.")
        scenarios = [each.name for each in suites.of_suite((known[n] for n in scenarios or known), suite)]
    if questions := [name for name in scenarios if name in known and not known[name].spec.needs_sandbox]:
        raise UserError(f"{questions[0]!r} has no sandbox to freeze. `sredrill replay` takes it as it is.")
    return list(dict.fromkeys(scenarios)), resources


def to_verify(names: list[str], suite: str | None = None) -> tuple[dict[str, Scenario], list[Application]]:
    resources: list[Resource] = []
    for name in names:
        if Path(name).exists():
            resources += load(name)
        elif name in (known := builtin_scenarios()):
            resources.append(known[name])
        else:
            raise UserError(f"{unknown('built-in scenario', name, known)} Give your own as a file.")
    if not (chosen := _scenarios(resources)) and names:
        raise UserError(f"There is no Scenario in {', '.join(names)}.")
    builtin = builtin_scenarios().values()
    given = chosen.values() or (suites.by_default(builtin) if suite is None else builtin)
    return _scenarios(suites.of_suite(given, suite)), [
        each for each in resources if isinstance(each, Application)
    ]


def to_try(name: str, wanted: str | None) -> tuple[Scenario, dict[str, Application]]:
    path = Path(name)
    is_path = path.is_file() or (path.is_dir() and name not in builtin_scenarios())
    if not is_path and path.suffix not in (".yaml", ".yml", ".json", ".csv", ".jsonl"):
        if name not in builtin_scenarios():
            raise UserError(unknown("scenario", name, builtin_scenarios()))
        return builtin_scenarios()[name], builtin_applications()
    found = _scenarios(resources := load(name))
    if wanted and wanted not in found:
        raise UserError(unknown("scenario", wanted, found))
    if not wanted and len(found) != 1:
        raise UserError(f"{name} holds {len(found)} scenarios. Give a file with exactly one, or --name.")
    return found[wanted or next(iter(found))], _applications(resources)


def to_calibrate(path: Path | None) -> tuple[list[Scenario], dict[str, Application]]:
    resources = load(path) if path else suites.by_default(builtin_scenarios().values())
    if not (scenarios := [each for each in resources if isinstance(each, Scenario)]):
        raise UserError(f"{path} holds no Scenario. Give a labelled set with --set.")
    return scenarios, _applications(resources)
