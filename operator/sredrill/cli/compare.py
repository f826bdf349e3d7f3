"""`sredrill compare`"""

from typing import Annotated

import typer

from sredrill.cli.output import Format, Output, note, print_json, say

SourceList = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE...",
        help="A results folder, one run in it, an s3:// URL, or a CSV of agent, scenario, repeat, passed.",
    ),
]


def compare(sources: SourceList, output: Output = Format.table) -> None:
    """Say which agent is better, how sure that is, at what cost, and where each fails."""
    show(sources, output, everything=True)


def show(sources: list[str], output: Format, *, everything: bool = False) -> None:
    """Pass rates and pairs, and every other table if asked."""
    from msgspec import to_builtins

    from sredrill.results import comparison
    from sredrill.results.sources import load
    from sredrill.results.tables import Tables, terminal
    from sredrill.results.wording import caption

    loaded = load(sources)
    compared = comparison.compare(loaded)
    if output is Format.json:
        print_json(to_builtins(compared))
    for part, each in comparison.parts(loaded, compared):
        if output is not Format.json:
            if compared.apart or each.track != "diagnosis":
                say(f"\n== {caption(each.track)} ==\n")
            say(terminal.summary(each, Tables(part, each).all(), everything=everything))
        for warning in each.warnings:
            note(f"Warning: {warning}")
