"""The answers that a scenario's author wrote, as cases that a judge can be given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sredrill.api.question import asks_advice
from sredrill.api.scenario import ScenarioSpec
from sredrill.scenarios.findings import Location
from sredrill_judges import findings
from sredrill_judges.case import Case, Turn, as_one
from sredrill_judges.causes import GivenCause
from sredrill_judges.kinds import OTHER


@dataclass(frozen=True)
class Written:
    at: Location
    """Within the spec."""
    name: str
    answers: list[str]
    """One for each turn."""
    causes: list[GivenCause] | None
    fails: str | None = None


def unread(spec: ScenarioSpec, components: dict[str, list[str]]) -> Case:
    """For answers given with no gateway."""
    return Case(
        prompt=spec.question.text if spec.question else spec.report or "",
        answer="",
        truth=spec.truth.summary,
        criteria=spec.criteria,
        causes=spec.truth.causes,
        reference=as_one(spec.answers),
        components=components,
        observed=False,
        advice=asks_advice(spec.question),
    )


def answered(
    case: Case, spec: ScenarioSpec, answers: Sequence[str], causes: Sequence[GivenCause] | None = None
) -> Case:
    """With one answer for each turn, all given after the case's reads, and each ending with any `causes`."""
    if causes is not None:
        answers = [f"{answer}\n\n{findings.block(causes)}" for answer in answers]
    texts = spec.question.texts if spec.question and spec.question.follow_ups else []
    turns = [
        Turn(question=text, answer=answer, exhibits=len(case.exhibits))
        for text, answer in zip(texts, answers, strict=False)
    ]
    return case.model_copy(update={"answer": as_one(answers), "turns": turns})


def key_causes(spec: ScenarioSpec) -> list[GivenCause] | None:
    """The findings of the key's own answer, where the scenario takes any."""
    if spec.truth.causes is not None:
        return findings.of_key(spec.truth.causes)
    blamed = [entry.split("|")[0] for each in spec.criteria if each.rule for entry in each.rule.blames]
    return [GivenCause(component=name, kind=OTHER) for name in blamed] if spec.takes_findings else None


def written_answers(spec: ScenarioSpec) -> Iterator[Written]:
    yield Written(("truth", "answer"), "the key's own answer", spec.answers, key_causes(spec))
    for index, other in enumerate(spec.truth.other_answers):
        yield Written(
            at=("truth", "otherAnswers", index),
            name=f"{'wrong' if other.fails else 'right'} answer {index + 1}",
            answers=[other.answer if turn == other.turn else key for turn, key in enumerate(spec.answers, 1)],
            causes=other.causes,
            fails=other.fails,
        )
