"""`sredrill scenario`."""

import re
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sredrill.cli import verify
from sredrill.cli.options import Suite, group
from sredrill.cli.output import Format, Output, print_json, print_table, say
from sredrill.errors import UserError
from sredrill.infra.assets import ROOT, asset

app = group("List, write, check and prove scenarios.")

_Paths = Annotated[
    list[Path] | None, typer.Argument(help="Files or folders. Default: the built-in scenarios.")
]


class _Listing(StrEnum):
    table = "table"
    json = "json"
    markdown = "markdown"


@app.command("list")
def list_scenarios(
    paths: _Paths = None,
    suite: Suite = None,
    output: Annotated[
        _Listing, typer.Option("--output", "-o", help="How to print the list.")
    ] = _Listing.table,
) -> None:
    """List scenarios, with what each needs of a cluster."""
    from sredrill.api.scenario import Scenario
    from sredrill.scenarios import listing, suites
    from sredrill.scenarios.files import load

    resources = [each for path in paths or [ROOT / "scenarios"] for each in load(path)]
    entries = listing.entries(
        suites.of_suite((each for each in resources if isinstance(each, Scenario)), suite)
    )
    if output == _Listing.json:
        print_json({"scenarios": [entry.plain() for entry in entries]})
    elif output == _Listing.markdown:
        say(listing.markdown(entries))
    else:
        print_table(listing.HEADER, [entry.cells() for entry in entries])


@app.command()
def lint(
    paths: _Paths = None,
    seeds: Annotated[int, typer.Option(min=1, max=10_000, help="How many variations of each to check.")] = 10,
    output: Output = Format.table,
) -> None:
    """Check scenarios without a cluster. Exits with 1 if anything is wrong."""
    from sredrill.gateway import harness_words
    from sredrill.gateway.tools import TOOLS
    from sredrill.reports.wording import count
    from sredrill.scenarios import lint as linting
    from sredrill.scenarios.checks import Gateway

    builtin = [ROOT / "scenarios", ROOT / "fixtures-app" / "application.yaml"]
    scenarios, problems = linting.lint(paths or builtin, seeds, Gateway(TOOLS, harness_words.find))
    if output == Format.json:
        print_json({"scenarios": scenarios, "seeds": seeds, "problems": [asdict(each) for each in problems]})
    else:
        for problem in problems:
            say(str(problem))
        scope = f"{count(scenarios, 'scenario')}, on {count(seeds, 'seed')}"
        say(f"{count(len(problems), 'problem')} in {scope}.")
    if problems:
        raise typer.Exit(1)


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="Lower-case letters, digits and hyphens.")],
    file: Annotated[Path | None, typer.Option(help="Where to write it. Default: NAME.yaml.")] = None,
) -> None:
    """Write a working scenario to start from."""
    import secrets

    if not re.fullmatch(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", name):
        raise UserError(f"{name!r} cannot be a name. Use up to 63 lower-case letters, digits and hyphens.")
    text = asset("examples/scenario.yaml").read_text("utf-8")
    for field, value in {"name": name, "canary": secrets.token_hex(16)}.items():
        text = re.sub(f"(?m)^  {field}: .*", f'  {field}: "{value}"', text, count=1)
    file = file or Path(f"{name}.yaml")
    try:
        with file.open("x", encoding="utf-8") as target:
            target.write(text)
    except OSError as error:
        raise UserError(f"Cannot write {file}: {error.strerror}. Choose another with --file.") from None
    say(f"Wrote {file}. Next:\n  sredrill scenario lint {file}\n  sredrill scenario verify {file}")


@app.command("import")
def import_questions(
    file: Annotated[Path, typer.Argument(help="CSV or JSON Lines, with a question and its answer a row.")],
) -> None:
    """Print a file of questions as Scenarios, to edit or to give to `kubectl -n sredrill apply -f -`."""
    import yaml

    from sredrill.scenarios.files import load

    manifests = [
        {"apiVersion": each.api_version, "kind": type(each).__name__}
        | each.model_dump(mode="json", exclude_defaults=True)
        for each in load(file)
    ]
    # Not through say(), which would change characters that a terminal cannot show. YAML escapes them.
    print(yaml.safe_dump_all(manifests, sort_keys=False, allow_unicode=True), end="")


app.command()(verify.verify)
