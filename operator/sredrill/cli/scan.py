"""`sredrill scan`"""

from typing import Annotated

import typer

from sredrill.cli.output import Format, Output, note, print_json, print_table, say
from sredrill.errors import UserError


def scan(
    sources: Annotated[
        list[str], typer.Argument(metavar="SOURCE...", help="Results folders, single runs or s3:// URLs.")
    ],
    output: Output = Format.table,
) -> None:
    """Look in stored trials for harness traces, the answer key and the canary. Exit 1 if any saw one."""
    from sredrill.scoring.rescan import rescan

    found = rescan(sources)
    if not found.scanned:
        raise UserError(" ".join(["There is no record to scan: a CSV holds none.", *found.problems[:5]]))
    contaminated = sum(each.leak is not None for each in found.trials)
    if output is Format.json:
        print_json(found.plain() | {"contaminated": contaminated})
    else:
        rows = [
            [each.run, each.trial, each.scenario, each.agent, kind, message]
            for each in found.trials
            for kind, message in ([("CONTAMINATED", each.leak)] if each.leak else [])
            + [(flag.kind, flag.message) for flag in each.flags]
        ]
        if rows:
            print_table(["Run", "Trial", "Scenario", "Agent", "Finding", "Where"], rows)
        flagged = len(found.trials) - contaminated
        say(f"Trials scanned: {found.scanned}. Contaminated: {contaminated}. Only flagged: {flagged}.")
    for problem in found.problems:
        note(f"Warning: {problem}")
    raise typer.Exit(1 if contaminated else 2 if found.incomplete else 0)
