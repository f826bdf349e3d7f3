"""`sredrill compare`"""

from pathlib import Path

from sredrill.cli.options import SourceList
from sredrill.cli.output import Format, Output, note, print_json, say


def compare(sources: SourceList, output: Output = Format.table) -> None:
    """Say which agent is better, how sure that is, at what cost, and where each fails."""
    show(sources, output, everything=True)


def show_run(folder: Path, output: Format) -> None:
    """How `run` and `replay` end: the summary of the run in `folder`, and its report."""
    from sredrill.results.report import write_report

    note("")
    show([str(folder)], output)
    report = write_report([str(folder)], folder.parent.parent / "reports" / folder.name)
    note(f"\nRecords: {folder}\nReport:  {report}")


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
