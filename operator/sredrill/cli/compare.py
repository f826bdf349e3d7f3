"""`sredrill compare`"""

from pathlib import Path

from sredrill.cli.options import Columns, SourceList, columns_of
from sredrill.cli.output import Format, Output, note, print_json, say
from sredrill.cli.unfinished import judge_unfinished


def compare(sources: SourceList, column: Columns = None, output: Output = Format.table) -> None:
    """Say which agent is better, how sure that is, at what cost, and where each fails."""
    judge_unfinished(sources)
    show(sources, output, everything=True, columns=columns_of(column))


def show_run(folder: Path, output: Format) -> None:
    """How `run` and `replay` end: the summary of the run in `folder`, and its report."""
    from sredrill.reports.formats import write_report

    note("")
    show([str(folder)], output)
    report = write_report([str(folder)], folder.parent.parent / "reports" / folder.name)
    note(f"\nRecords: {folder}\nReport:  {report}")


def show(
    sources: list[str], output: Format, *, everything: bool = False, columns: dict[str, str] | None = None
) -> None:
    """Pass rates and pairs, and every other table if asked."""
    from msgspec import to_builtins

    from sredrill.reports import comparison
    from sredrill.reports.sources import load
    from sredrill.reports.tables import Tables, terminal

    loaded = load(sources, columns=columns)
    compared = comparison.compare(loaded)
    if output is Format.json:
        print_json(to_builtins(compared))
    for section, each in comparison.parts(loaded, compared):
        if output is not Format.json:
            if compared.apart or section.id != "diagnosis":
                say(f"\n== {section.title} ==\n")
            say(terminal.summary(each, Tables(section, each, loaded.runs).all(), everything=everything))
        for warning in each.warnings:
            note(f"Warning: {warning}")
