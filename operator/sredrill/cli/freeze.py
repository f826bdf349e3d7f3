"""`sredrill freeze`"""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sredrill.cli.options import Kubeconfig, Results, make_folders
from sredrill.cli.output import Format, Output, note, print_json, say
from sredrill.errors import UserError

if TYPE_CHECKING:
    from sredrill.api.base import Resource


def _named(names: list[str]) -> "tuple[list[str], list[Resource]]":
    """The scenarios' names, and what must be applied for them. The cluster knows the rest."""
    from sredrill.api.application import Application
    from sredrill.api.scenario import Scenario
    from sredrill.scenarios.files import builtin_scenarios, load

    scenarios, resources = [], []
    for name in names:
        if not Path(name).exists() and "/" not in name and not name.endswith((".yaml", ".yml", ".json")):
            scenarios.append(name)
            continue
        found: list[Resource] = [each for each in load(name) if isinstance(each, Scenario | Application)]
        resources += found
        scenarios += [each.name for each in found if isinstance(each, Scenario)]
    if not scenarios:
        raise UserError(f"There is no Scenario in {', '.join(names)}.")
    known = builtin_scenarios() | {each.name: each for each in resources if isinstance(each, Scenario)}
    if still := [name for name in scenarios if name in known and not known[name].spec.needs_sandbox]:
        raise UserError(f"{still[0]!r} has no sandbox to freeze. `sredrill replay` takes it as it is.")
    return list(dict.fromkeys(scenarios)), resources


def freeze(
    names: Annotated[
        list[str], typer.Argument(metavar="SCENARIO...", help="Names that the cluster knows, or files.")
    ],
    to: Annotated[Path, typer.Option(help="The folder that the files go in.")] = Path("frozen"),
    seed: Annotated[int | None, typer.Option(min=0, max=2**53 - 1, help="The run's seed.")] = None,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="How many variations of each.")] = 1,
    results: Results = Path("results"),
    kubeconfig: Kubeconfig = None,
    output: Output = Format.table,
) -> None:
    """Break the application once for each scenario, and save each incident as a file for `replay`."""
    from pydantic import ValidationError

    from sredrill.api.evalrun import EvalRunSpec
    from sredrill.client.connection import execute
    from sredrill.client.follow import run_once

    scenarios, resources = _named(names)
    try:
        spec = EvalRunSpec(scenarios=scenarios, repeats=seeds, seed=seed, freeze=True)
    except ValidationError as error:
        raise UserError(f"{str(error.errors()[0]['input'])[:100]!r} is no scenario's name or file.") from None
    make_folders(to, results)
    finished, folder = execute(run_once(kubeconfig, resources, spec, results))

    files = []
    for stored in sorted(folder.glob("frozen/*.zip")):
        # With the run's suffix, so that an earlier file is never replaced.
        files.append(to / f"{stored.stem}-{folder.name[-5:]}.zip")
        try:
            shutil.copyfile(stored, files[-1])
        except OSError as error:
            raise UserError(
                f"Cannot write {files[-1]}: {error.strerror}. There is a copy at {stored}."
            ) from None
    if output is Format.json:
        print_json({"files": list(map(str, files)), "seed": finished.status.seed})
    else:
        say("\n".join(map(str, files)))
    if (missing := len(scenarios) * seeds - len(files)) > 0:
        note(f"{missing} of {len(scenarios) * seeds} incidents were not frozen. The lines above say why.")
        raise typer.Exit(1)
