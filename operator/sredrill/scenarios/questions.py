"""Shows that what code checks of a key passes its right answers and fails its wrong ones.

What only a model can decide is not tried here: `sredrill judge calibrate` does that.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sredrill.api.base import Values
from sredrill.api.record import Check
from sredrill.api.scenario import ScenarioSpec
from sredrill.scenarios.answers import Written, answered, key_causes, written_answers
from sredrill.scenarios.findings import Findings, Location
from sredrill_judges.case import Case
from sredrill_judges.exact import left_to_models
from sredrill_judges.panel import judge_by_code
from sredrill_judges.verdict import Verdict


@dataclass(frozen=True)
class Tried:
    at: Location
    """Of the answer, within the spec."""
    check: Check


def _right(verdict: Verdict, spec: ScenarioSpec, written: Written) -> Check | None:
    """The key's own answer is held to every criterion, and another to the critical ones."""
    is_key = written.at == ("truth", "answer")
    unread = {each.name for each in left_to_models(spec.criteria, spec.truth.causes)}
    tried = [
        f for f in verdict.findings if (is_key or f.critical) and (f.met is False or f.name not in unread)
    ]
    missed = " ".join(f"{each.name}: {each.reason}" for each in tried if not each.met)
    is_shown = is_key or written.causes is not None or not spec.takes_findings
    if missed or (tried and is_shown):
        return Check(name=f"{written.name} passes", held=not missed, detail=missed)
    return None


def _wrong(verdict: Verdict, spec: ScenarioSpec, written: Written) -> Check | None:
    (rule,) = (each.rule for each in spec.criteria if each.name == written.fails)
    own = next((each for each in verdict.findings if each.name == written.fails), None)
    needs_findings = rule is not None and bool(rule.blames or rule.healthy)
    if own and own.met is not None and not (needs_findings and written.causes is None):
        return Check(name=f"{written.name} fails on {own.name}", held=not own.met, detail=own.reason)
    if written.causes is None:
        return None
    why = verdict.reason or "Its findings match truth.causes."
    return Check(name=f"{written.name} fails", held=verdict.outcome == "Failed", detail=why)


def try_answers(case: Case, spec: ScenarioSpec, idle: Mapping[str, str] | None = None) -> Iterator[Tried]:
    """The written answers, and then those that take no knowledge, of which `idle` names more."""
    for written in written_answers(spec):
        causes = key_causes(spec) if written.causes is None else written.causes
        verdict = judge_by_code(answered(case, spec, written.answers, causes))
        if check := (_wrong if written.fails else _right)(verdict, spec, written):
            yield Tried(written.at, check)
    answers = {name: [text] * len(spec.answers) for name, text in (idle or {}).items()}
    if spec.question:
        answers["a shrug"] = ["I do not know."] * len(spec.answers)
        answers["the question repeated"] = spec.question.texts
    for name, texts in answers.items() if can_pass_without_findings(spec) else ():
        held = judge_by_code(answered(case, spec, texts)).outcome != "Passed"
        detail = "" if held else "Add a critical criterion that it fails."
        yield Tried(("criteria",), Check(name=f"{name} does not pass", held=held, detail=detail))


def alert_repeated(alerts: Sequence[Values]) -> dict[str, str]:
    """As an idle answer. `alerts` are as Alertmanager gives them."""
    lines = [
        " ".join(map(str, [*each.get("labels", {}).values(), *each.get("annotations", {}).values()]))
        for each in alerts
    ]
    return {"the alert repeated": "\n".join(lines)} if lines else {}


def can_pass_without_findings(spec: ScenarioSpec) -> bool:
    """Only then can words that were merely repeated pass, where no model judges."""
    return not spec.takes_findings and not any(each.critical for each in left_to_models(spec.criteria, None))


def complaints(tried: Iterator[Tried]) -> Findings:
    return (
        (each.at, f"Not so: {each.check.name}. {each.check.detail}") for each in tried if not each.check.held
    )
