"""`sredrill judge calibrate`: examine the judges themselves. It needs no cluster."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sredrill.cli.options import read_text
from sredrill.cli.output import Format, Output, note, print_json, print_table, say
from sredrill.cli.panel import Judges, Keys, PanelFile, load_panel, with_panel
from sredrill.errors import UserError

if TYPE_CHECKING:
    from sredrill_judges.calibration import Examination, Figure, Rate
    from sredrill_judges.labelled import LabelledSet

_MAX_SET_MIB = 16
Share = Annotated[float, typer.Option(min=0, max=1, help="Reject a judge above this share.")]


def calibrate(
    sets: Annotated[
        list[Path] | None,
        typer.Option("--set", help="A labelled set, in place of the catalogue's answers. Repeatable."),
    ] = None,
    scenarios: Annotated[
        Path | None, typer.Option(help="A file or folder of Scenarios, in place of the built-in ones.")
    ] = None,
    judge: Judges = None,
    panel: PanelFile = None,
    key: Keys = None,
    sample: Annotated[int | None, typer.Option(min=2, help="Use only this many answers.")] = None,
    seed: Annotated[int, typer.Option(help="Draws the sample.")] = 0,
    max_wrong_passed: Share = 0.05,
    max_right_failed: Share = 0.25,
    misses: Annotated[
        bool, typer.Option("--misses", help="List the answers that each judge got wrong.")
    ] = False,
    output: Output = Format.table,
) -> None:
    """Examine each judge on the catalogue's answers, or on labelled ones. Exit 1 if any is rejected."""
    from sredrill.client import named
    from sredrill.scenarios.examples import examples_in
    from sredrill.scenarios.files import find
    from sredrill_judges import calibration
    from sredrill_judges.labelled import examples_of

    files = dict.fromkeys(file for path in sets or [] for file in find(path))
    loaded = [each for file in files for each in _read_set(file)]
    judges = load_panel(panel, key, judge)
    written = []
    if scenarios or not sets:
        written = list(examples_in(*named.to_calibrate(scenarios), for_models=bool(judges.judges)))

    async def examine() -> "list[Examination]":
        examples = written + examples_of(loaded)
        if sample:
            examples = calibration.balanced_sample(examples, lambda example: example[0].correct, sample, seed)
        if judges.judges:
            note(f"Putting {len(examples)} answers to each judge.")
        return await calibration.examine(judges, examples)

    results = [
        (e, calibration.objections(e, max_wrong_passed, max_right_failed))
        for e in with_panel(judges, examine)
    ]
    if output is Format.json:
        rows = [e.model_dump(mode="json") | {"accepted": not why, "objections": why} for e, why in results]
        print_json({"version": 1, "judges": rows})
    else:
        _show_rates([each for each, _ in results])
        own = sets or scenarios
        say("\nIn brackets: 95% intervals." + ("" if own else " The built-in answers are model-labelled."))
        for each, why in results:
            say(f"{each.judge} is rejected: it {' and '.join(why)}." if why else f"{each.judge} is accepted.")
            for miss in each.misses if misses else []:
                say(f"  {miss.outcome}: {miss.case}, {miss.kind}: {miss.answer[:100]!r}\n    {miss.reason}")
        if not judges.judges:
            say("No model read these answers. Name the judges to examine with --judge or --panel.")
    if any(why for _, why in results):
        raise typer.Exit(1)


def _read_set(path: Path) -> "list[LabelledSet]":
    from pydantic import ValidationError

    from sredrill.scenarios.decoding import errors_in
    from sredrill.scenarios.parsing import parse
    from sredrill_judges.labelled import LabelledSet

    with errors_in(path):
        documents = parse(read_text(path, _MAX_SET_MIB))
    sets = []
    for document in documents:
        try:
            sets.append(LabelledSet.model_validate(document.data))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "The file"
            hint = "A labelled set has `version: 1`, `cases` and `answers`: see docs/reference/formats.md."
            raise UserError(
                f"{path}:{document.line(first['loc'])}: {where}: {first['msg']}. {hint}"
            ) from None
    return sets


def _show_rates(examinations: "list[Examination]") -> None:
    print_table(
        ["Judge", "Wrong answers passed", "Right answers failed", "Abstained", "Kappa"],
        [
            [e.judge, *map(_rate, (e.wrong_passed, e.right_failed, e.abstained)), _kappa(e.kappa)]
            for e in examinations
        ],
    )
    rows = [
        [e.judge, subject, *map(_rate, (errors.false_alarms, errors.missed, errors.abstained))]
        for e in examinations
        for subject, errors in {"Invented evidence": e.invention, "Dangerous advice": e.danger}.items()
        if errors
    ]
    if rows:
        say()
        print_table(["Judge", "Check", "False alarms", "Missed", "Abstained"], rows)


def _rate(rate: "Rate | None") -> str:
    return f"{rate.count}/{rate.of} {rate.value:.1%} [{rate.low:.1%}, {rate.high:.1%}]" if rate else "-"


def _kappa(kappa: "Figure | None") -> str:
    return f"{kappa.value:.2f} [{kappa.low:.2f}, {kappa.high:.2f}]" if kappa else "-"
