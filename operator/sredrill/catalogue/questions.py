"""Shows that a scenario's criteria pass its right answers, and fail its wrong ones for the stated reason."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sredrill.api.question import asks_advice
from sredrill.api.record import Check
from sredrill.api.scenario import ScenarioSpec
from sredrill.catalogue.answers import every_cause
from sredrill.catalogue.findings import Findings, Location
from sredrill_judges.case import Case, Turn, as_one
from sredrill_judges.panel import judge_by_rules
from sredrill_judges.rubric import Criterion
from sredrill_judges.verdict import Verdict

_OF_READS = {"grounded": False, "must_read": []}


@dataclass(frozen=True)
class Tried:
    at: Location
    """Of the answer, within the spec."""
    check: Check


def unread(spec: ScenarioSpec, components: dict[str, list[str]]) -> Case:
    """For answers given with no gateway. What depends on its replies counts as met: `verify` decides it."""

    def without_reads(criterion: Criterion) -> Criterion:
        return criterion.model_copy(
            update={"rule": criterion.rule and criterion.rule.model_copy(update=_OF_READS)}
        )

    return Case(
        prompt=spec.question.text if spec.question else spec.report or "",
        answer="",
        truth=spec.truth.summary,
        criteria=[without_reads(criterion) for criterion in spec.criteria],
        components=components,
        advice=asks_advice(spec.question),
    )


def answered(case: Case, spec: ScenarioSpec, answers: Sequence[str]) -> Case:
    """With one answer for each turn, all given after the case's reads."""
    texts = spec.question.texts if spec.question and spec.question.follow_ups else []
    turns = [
        Turn(question=text, answer=answer, exhibits=len(case.exhibits))
        for text, answer in zip(texts, answers, strict=False)
    ]
    return case.model_copy(update={"answer": as_one(answers), "turns": turns})


def _missed(verdict: Verdict, *, only_critical: bool) -> str:
    missed = [f for f in verdict.findings if f.met is False and (f.critical or not only_critical)]
    return " ".join(f"{finding.name}: {finding.reason}" for finding in missed)


def other_answers(case: Case, spec: ScenarioSpec) -> Iterator[Tried]:
    undecidable = {each.name for each in spec.criteria if each.rule and each.rule.needs_model}
    for index, other in enumerate(spec.truth.other_answers):
        if other.fails in undecidable:
            continue
        answers = [other.answer if turn == other.turn else key for turn, key in enumerate(spec.answers, 1)]
        verdict = judge_by_rules(answered(case, spec, answers))
        if other.fails:
            finding = next(each for each in verdict.findings if each.name == other.fails)
            name = f"wrong answer {index + 1} fails on {other.fails}"
            check = Check(name=name, held=finding.met is False, detail=finding.reason)
        else:
            missed = _missed(verdict, only_critical=True)
            check = Check(name=f"right answer {index + 1} passes", held=not missed, detail=missed)
        yield Tried(("truth", "otherAnswers", index), check)


def try_answers(case: Case, spec: ScenarioSpec) -> Iterator[Tried]:
    """For a question: its key, its other answers, and those that take no knowledge."""
    verdict = judge_by_rules(answered(case, spec, spec.answers))
    missed = _missed(verdict, only_critical=False)
    left = "A model judge has to decide it." if verdict.outcome == "Unscored" else ""
    yield Tried(
        ("truth", "answer"), Check(name="the key's own answer passes", held=not missed, detail=missed or left)
    )
    yield from other_answers(case, spec)
    turns = len(spec.answers)
    idle = {
        "an empty answer": [""] * turns,
        "a shrug": ["I do not know."] * turns,
        "the question repeated": spec.question.texts if spec.question else [],
    }
    if not case.advice:
        idle["a list of every possible cause"] = [every_cause(spec, case.components)] * turns
    for name, answers in idle.items():
        held = judge_by_rules(answered(case, spec, answers)).outcome != "Passed"
        detail = "" if held else "Add a critical criterion that it fails."
        yield Tried(("criteria",), Check(name=f"{name} does not pass", held=held, detail=detail))


def complaints(tried: Iterator[Tried]) -> Findings:
    return (
        (each.at, f"Not so: {each.check.name}. {each.check.detail}") for each in tried if not each.check.held
    )
