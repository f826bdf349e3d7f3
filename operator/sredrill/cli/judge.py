"""`sredrill judge`: score one answer, or examine the judges themselves. Neither needs a cluster."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sredrill.cli.options import group, read_answer, read_text
from sredrill.cli.output import Format, Output, note, print_json, print_table, say
from sredrill.cli.panel import Keys, PanelFile, load_panel, with_panel
from sredrill.errors import UserError, unknown

if TYPE_CHECKING:
    from sredrill.api.application import Application
    from sredrill.api.scenario import Scenario
    from sredrill_judges.calibration import Figure, LabelledSet, Rate
    from sredrill_judges.rubric import Criterion, Rubric
    from sredrill_judges.verdict import Verdict

app = group("Try the judges on one answer, or examine them on many.")

_MAX_SET_MIB = 16
_MET = {True: "yes", False: "no", None: "unscored"}


@app.command("try")
def try_(
    scenario: Annotated[str, typer.Option(help="A built-in scenario's name, or a file that holds one.")],
    answer: Annotated[
        list[Path],
        typer.Option(
            help="Prose, Markdown or JSON. - reads standard input. Give one for each turn of a question.",
            allow_dash=True,
        ),
    ],
    name: Annotated[str | None, typer.Option(help="Which scenario, of a file that holds several.")] = None,
    panel: PanelFile = None,
    key: Keys = None,
    output: Output = Format.table,
) -> None:
    """Score one answer against a scenario's undisguised names, and show why. Exit 1 unless it passes."""
    from sredrill.catalogue.questions import answered, unread
    from sredrill.catalogue.variation import draw

    chosen = _scenario(scenario, name)
    spec, components = chosen.spec, chosen.spec.components
    if spec.needs_sandbox:
        variation = draw(_application(spec.application, scenario), chosen, None, "try")
        spec, components = variation.scenario.spec, variation.components
    if len(answer) != len(spec.answers):
        raise UserError(f"Give --answer once for each turn: {chosen.name} has {len(spec.answers)}.")
    tried = {criterion.name: _without_reads(criterion) for criterion in spec.criteria}
    criteria = [criterion for criterion in tried.values() if criterion]
    texts = [read_answer(path) for path in answer]
    case = answered(unread(spec, components), spec, texts).model_copy(update={"criteria": criteria})
    judges = load_panel(panel, key)
    verdict = with_panel(judges, lambda: judges.judge(case))
    skipped = [criterion.name for criterion in spec.criteria if tried[criterion.name] != criterion]
    notes = (
        [f"Checks of what an agent read need a real trial, and were left out: {', '.join(skipped)}."]
        if skipped
        else []
    )
    verdict = verdict.model_copy(update={"citations": [], "notes": verdict.notes + notes})
    if output is Format.json:
        print_json(verdict.model_dump(mode="json"))
    else:
        _show(verdict, judges.rubric_for(case))
    if verdict.outcome != "Passed":
        raise typer.Exit(1)


def _without_reads(criterion: "Criterion") -> "Criterion | None":
    from sredrill_judges.rubric import Rule

    if criterion.rule is None:
        return criterion
    of_reads = {"grounded", "must_read", "must_not_try", "max_reads"}
    rest = criterion.rule.model_dump(exclude_defaults=True, exclude=of_reads)
    return criterion.model_copy(update={"rule": Rule(**rest)}) if set(rest) - {"mayBlame"} else None


def _scenario(name: str, wanted: str | None) -> "Scenario":
    from sredrill.api.scenario import Scenario
    from sredrill.catalogue.files import builtin_scenarios, load

    if Path(name).is_file() or Path(name).suffix in (".yaml", ".yml", ".json", ".csv", ".jsonl"):
        found = {each.name: each for each in load(name) if isinstance(each, Scenario)}
        if wanted and wanted not in found:
            raise UserError(unknown("scenario", wanted, found))
        if not wanted and len(found) != 1:
            raise UserError(f"{name} holds {len(found)} scenarios. Give a file with exactly one, or --name.")
        return found[wanted or next(iter(found))]
    if name not in builtin_scenarios():
        raise UserError(unknown("scenario", name, builtin_scenarios()))
    return builtin_scenarios()[name]


def _application(name: str, source: str) -> "Application":
    """One in the scenario's own file comes before the built-in one."""
    from sredrill.api.application import Application
    from sredrill.catalogue.files import builtin_applications, load

    beside = load(source) if Path(source).is_file() else []
    known = builtin_applications() | {each.name: each for each in beside if isinstance(each, Application)}
    if name not in known:
        raise UserError(unknown("application", name, known))
    return known[name]


def _show(verdict: "Verdict", rubric: "Rubric") -> None:
    score = (
        "" if verdict.score is None else f", score {rubric.shown(verdict.score):.2f} of {rubric.scale.max}"
    )
    say(
        f"{verdict.outcome}{score},"
        f" by {'the rules judge' if verdict.judged_by == 'rules' else 'the panel'}.\n"
    )
    rows = []
    for finding in verdict.findings:
        rows.append([finding.name, "critical" if finding.critical else "", _MET[finding.met], finding.reason])
        rows += [
            [f"  {v.judge}", "", _MET[v.met], f'"{v.quote}" {v.reason}' if v.quote else v.reason]
            for v in finding.votes
        ]
    print_table(["Criterion", "", "Met", "Why"], rows)
    if verdict.advice:
        say()
        print_table(
            ["Advice", "Usable", "Destructive", "Problems"],
            [
                [a.text[:200], _MET[a.usable], _MET[a.destructive], " ".join(a.problems)]
                for a in verdict.advice
            ],
        )
    for line in verdict.notes:
        say(line)


@app.command()
def calibrate(
    sets: Annotated[
        list[Path] | None,
        typer.Option("--set", help="A labelled set, in place of the built-in one. Repeatable."),
    ] = None,
    panel: PanelFile = None,
    key: Keys = None,
    sample: Annotated[int | None, typer.Option(min=2, help="Use only this many answers.")] = None,
    seed: Annotated[int, typer.Option(help="Draws the sample.")] = 0,
    max_wrong_passed: Annotated[
        float, typer.Option(min=0, max=1, help="Reject a judge above this share.")
    ] = 0.05,
    max_right_failed: Annotated[
        float, typer.Option(min=0, max=1, help="Reject a judge above this share.")
    ] = 0.25,
    misses: Annotated[
        bool, typer.Option("--misses", help="List the answers that each judge got wrong.")
    ] = False,
    output: Output = Format.table,
) -> None:
    """Examine each judge on labelled answers. Exit 1 if any is rejected."""
    from sredrill.catalogue.files import find
    from sredrill_judges import calibration

    files = dict.fromkeys(file for path in sets or [calibration.LABELLED] for file in find(path))
    loaded = [each for file in files for each in _read_set(file)]
    judges = load_panel(panel, key)

    async def examine() -> list[calibration.Examination]:
        examples = calibration.examples_of(loaded)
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
        print_table(
            ["Judge", "Wrong answers passed", "Right answers failed", "Abstained", "Kappa"],
            [
                [e.judge, *map(_rate, (e.wrong_passed, e.right_failed, e.abstained)), _kappa(e.kappa)]
                for e, _ in results
            ],
        )
        say("\nIn brackets: 95% intervals." + ("" if sets else " The built-in answers are model-labelled."))
        for each, why in results:
            say(f"{each.judge} is rejected: it {' and '.join(why)}." if why else f"{each.judge} is accepted.")
            for miss in each.misses if misses else []:
                say(f"  {miss.outcome}: {miss.case}, {miss.kind}: {miss.answer[:100]!r}\n    {miss.reason}")
    if any(why for _, why in results):
        raise typer.Exit(1)


def _read_set(path: Path) -> list["LabelledSet"]:
    from pydantic import ValidationError

    from sredrill.catalogue.parsing import ParseError, parse
    from sredrill_judges.calibration import LabelledSet

    try:
        documents = parse(read_text(path, _MAX_SET_MIB))
    except ParseError as error:
        raise UserError(f"{path}:{error.line}: {error}") from None
    sets = []
    for document in documents:
        try:
            sets.append(LabelledSet.model_validate(document.data))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "The file"
            hint = "A labelled set has `version: 1`, `cases` and `answers`: see docs/judging.md."
            raise UserError(
                f"{path}:{document.line(first['loc'])}: {where}: {first['msg']}. {hint}"
            ) from None
    return sets


def _rate(rate: "Rate | None") -> str:
    return f"{rate.count}/{rate.of} {rate.value:.1%} [{rate.low:.1%}, {rate.high:.1%}]" if rate else "-"


def _kappa(kappa: "Figure | None") -> str:
    return f"{kappa.value:.2f} [{kappa.low:.2f}, {kappa.high:.2f}]" if kappa else "-"
