"""The options that several commands take, and the reading of the files and folders that they name."""

from pathlib import Path
from typing import Annotated

import typer

from sredrill.errors import UserError


def _or_own(kubeconfig: Path | None) -> Path | None:
    """Never the user's default kubeconfig, which may be that of production."""
    from sredrill import devcluster

    own = None if kubeconfig else devcluster.current()
    return own.kubeconfig if own else kubeconfig


Suite = Annotated[str | None, typer.Option(help="Only the scenarios of this suite: core or frontier.")]
Kubeconfig = Annotated[
    Path | None,
    typer.Option(
        envvar="KUBECONFIG",
        callback=_or_own,
        help="The cluster to use. Default: the one from `sredrill cluster up`.",
    ),
]
Results = Annotated[Path, typer.Option(help="The folder that records are fetched into.")]
SourceList = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE...",
        help="A results folder, one run in it, an s3:// URL, or a CSV of agent, scenario, repeat, passed.",
    ),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="NAME=HEADING",
        help="The heading that a CSV has for a column, such as scenario=task. Repeatable.",
    ),
]


def columns_of(pairs: list[str] | None) -> dict[str, str]:
    from sredrill.reports.sources.headings import COLUMNS

    columns: dict[str, str] = {}
    for pair in pairs or []:
        name, equals, heading = (part.strip() for part in pair.partition("="))
        name = name.lower()
        if name not in COLUMNS or not (heading or (equals and name == "agent")):
            raise UserError(f"--column {pair}: write NAME=HEADING, with NAME one of {', '.join(COLUMNS)}.")
        if name in columns or heading.casefold() in map(str.casefold, columns.values()):
            raise UserError(f"--column {pair}: give each name, and each heading, only once.")
        columns[name] = heading
    return columns


def group(help: str) -> typer.Typer:
    return typer.Typer(
        help=help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        # Typer would otherwise import pydantic to check a --help that is absent, and slow the next one's.
        context_settings={"default_map": {"help": False}},
    )


def read_text(path: Path, mebibytes: int) -> str:
    from sredrill.scenarios.decoding import decode, errors_in, read_bytes

    with errors_in(path):
        return decode(read_bytes(path, mebibytes))


def read_answer(path: Path) -> str:
    from sredrill.agents.assignment import MAX_ANSWER_CHARACTERS

    if len(text := read_text(path, 1)) > MAX_ANSWER_CHARACTERS:
        raise UserError(
            f"The answer is over {MAX_ANSWER_CHARACTERS:,} characters, a trial's limit. Shorten it."
        )
    return text


def make_folders(*folders: Path) -> None:
    """Before the work, so that a run is not paid for and then has nowhere to go."""
    try:
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot make {error.filename}: {error.strerror}.") from None
