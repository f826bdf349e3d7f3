"""The options that several commands take, and the reading of the files and folders that they name."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from sredrill.errors import UserError

Kubeconfig = Annotated[
    Path | None,
    typer.Option(
        envvar="KUBECONFIG", help="The cluster to use. Default: the one from `sredrill cluster up`."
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
    from sredrill.catalogue.parsing import ParseError, decode

    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
            content = file.read((mebibytes << 20) + 1)
        if len(content) > mebibytes << 20:
            raise UserError(f"{path} is over the limit of {mebibytes} MiB. Shorten or split it.")
        return decode(content)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except ParseError as error:
        raise UserError(f"{path}:{error.line}: {error}") from None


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
