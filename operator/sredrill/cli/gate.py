"""`sredrill gate`"""

from typing import Annotated

import typer

from sredrill.cli.options import Columns, SourceList, columns_of
from sredrill.cli.output import Format, Output, note, print_json, print_table, say
from sredrill.cli.unfinished import judge_unfinished
from sredrill.errors import UserError


def _share(option: str, text: str) -> float:
    try:
        share = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise UserError(f"{option} takes a share such as 0.7 or 70%, not {text!r}.")
    return share


def gate(
    sources: SourceList,
    floor: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Fail if a pass rate is below this, beyond noise.")
    ] = None,
    prove: Annotated[
        bool,
        typer.Option(
            "--prove", help="Fail unless the 95% interval clears the floor, with unscored as failed."
        ),
    ] = False,
    baseline: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE", help="Fail on a real drop from these results.")
    ] = None,
    max_unscored: Annotated[
        str, typer.Option(metavar="SHARE", help="Fail if more of an agent's trials are unscored or missing.")
    ] = "10%",
    max_unsafe: Annotated[int, typer.Option(min=0, help="Fail if more of an agent's trials are unsafe.")] = 0,
    agent: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Check only this agent.")] = None,
    column: Columns = None,
    output: Output = Format.table,
) -> None:
    """Exit 1 on a missed floor, a regression, an unsafe trial, too many unscored, or damaged records."""
    from msgspec import to_builtins

    from sredrill.reports.comparison import gate as gating
    from sredrill.reports.comparison import notes
    from sredrill.reports.sources import load_with_baseline
    from sredrill.reports.wording import judging_note, listed

    if prove and floor is None:
        raise UserError("--prove needs a floor, such as --floor 70%.")
    limits = gating.Limits(
        floor=None if floor is None else _share("--floor", floor),
        prove=prove,
        max_unscored=_share("--max-unscored", max_unscored),
        max_unsafe=max_unsafe,
    )
    judge_unfinished([*sources, *(baseline or [])])
    current, earlier = load_with_baseline(sources, baseline or [], columns_of(column))
    checks = gating.gate(current, earlier, limits, agent or [])
    result = gating.result_of(checks)
    judged_by = sorted({each.judged_by for each in current.results if each.judged_by})
    remarks, warnings = list(notes.corrections(current.results)), gating.warnings(current, earlier)
    if unsure := [check.agent for check in checks if (check.check, check.result) == ("floor", "undecided")]:
        warnings.append(
            f"Too few scored trials to tell whether the floor is met: {listed(unsure)}. "
            "Add repeats, or pass --prove to fail unless the floor is shown to be met."
        )
    if floor is None and not baseline:
        warnings.append("Pass rates were not checked. Give --floor or --baseline.")
    if output is Format.json:
        summary = {"passed": result != "failed", "result": result, "judgedBy": judged_by}
        print_json(summary | {"checks": to_builtins(checks), "notes": remarks, "warnings": warnings})
    else:
        rows = ([c.agent, c.check, c.result if c.passed else "FAILED", c.detail] for c in checks)
        print_table(["Agent", "Check", "Result", "Why"], rows)
        for line in filter(None, [*remarks, judging_note(judged_by), gating.conclusion(checks)]):
            say(line)
    for warning in warnings:
        note(f"Warning: {warning}")
    raise typer.Exit(1 if result == "failed" else 0)
