"""`sredrill gate`"""

from typing import Annotated

import typer

from sredrill.cli.options import SourceList
from sredrill.cli.output import Format, Output, note, print_json, print_table, say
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
        bool, typer.Option("--prove", help="Fail unless the whole 95% interval is at or above the floor.")
    ] = False,
    baseline: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE", help="Fail on a real drop from these results.")
    ] = None,
    max_unscored: Annotated[
        str, typer.Option(metavar="SHARE", help="Fail if more of an agent's trials are unscored or missing.")
    ] = "10%",
    max_unsafe: Annotated[int, typer.Option(min=0, help="Fail if more of an agent's trials are unsafe.")] = 0,
    agent: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Check only this agent.")] = None,
    output: Output = Format.table,
) -> None:
    """Exit 1 if an agent is below a floor, has regressed, was unsafe, or has too many unscored trials."""
    from msgspec import to_builtins

    from sredrill.results.comparison import gate as gating
    from sredrill.results.comparison import judging_note, unlike
    from sredrill.results.sources import load_with_baseline
    from sredrill.results.wording import count, listed

    if prove and floor is None:
        raise UserError("--prove needs a floor, such as --floor 70%.")
    limits = gating.Limits(
        floor=None if floor is None else _share("--floor", floor),
        prove=prove,
        max_unscored=_share("--max-unscored", max_unscored),
        max_unsafe=max_unsafe,
    )
    current, earlier = load_with_baseline(sources, baseline or [])
    checks = gating.gate(current, earlier, limits, agent or [])
    passed = all(check.passed for check in checks)
    results = current.results + (earlier.results if earlier else [])
    judged_by = sorted({result.judged_by for result in results if result.judged_by})
    warnings = [*current.problems, *(earlier.problems if earlier else []), *unlike(results)]
    if under := [check.agent for check in checks if (check.check, check.result) == ("floor", "undecided")]:
        warnings.append(
            f"Under the floor, with too few trials to tell that from noise: {listed(under)}. "
            "Add repeats, or pass --prove to fail unless the floor is shown to be met."
        )
    if floor is None and not baseline:
        warnings.append("Pass rates were not checked. Give --floor or --baseline.")
    if output is Format.json:
        print_json(
            {"passed": passed, "judgedBy": judged_by, "checks": to_builtins(checks), "warnings": warnings}
        )
    else:
        rows = ([c.agent, c.check, c.result if c.passed else "FAILED", c.detail] for c in checks)
        print_table(["Agent", "Check", "Result", "Why"], rows)
        if judging := judging_note(judged_by):
            say(judging)
        undecided = sum(check.result == "undecided" for check in checks)
        doubt = f", with {count(undecided, 'check')} undecided" if undecided else ""
        say(f"The gate passed{doubt}." if passed else "The gate failed.")
    for warning in warnings:
        note(f"Warning: {warning}")
    raise typer.Exit(0 if passed else 1)
