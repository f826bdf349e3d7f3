"""Judging with no model: facts, findings and phrases. Whatever needs reading is left undecided."""

from collections.abc import Iterable, Iterator, Sequence

from sredrill_judges import findings
from sredrill_judges.case import Case
from sredrill_judges.causes import Cause, GivenCause
from sredrill_judges.facts import check_facts
from sredrill_judges.findings import Held, Names, all_of, any_of
from sredrill_judges.kinds import LINK_KINDS
from sredrill_judges.phrases import check_phrases
from sredrill_judges.rubric import DIAGNOSIS, Criterion, Rule
from sredrill_judges.verdict import Finding, JudgedBy

_COMPONENTS = Criterion(
    name="components",
    dimension="localisation",
    critical=True,
    text="The findings name every component at fault, and no other.",
)
_CAUSES = Criterion(
    name="causes", dimension="rootCause", critical=True, text="The findings give every cause, and no other."
)
_NO_FINDINGS = "The answer has no readable findings, so it waits for a judge."
_NEEDS_MODEL = "It needs a model judge."


def takes_findings(criteria: Iterable[Criterion], causes: Sequence[Cause] | None) -> bool:
    return causes is not None or any(c.rule and (c.rule.blames or c.rule.healthy) for c in criteria)


def method(criteria: Iterable[Criterion]) -> JudgedBy:
    """A verdict is named for the weakest check in it."""
    return "phrases" if any(c.rule and c.rule.has_phrases for c in criteria) else "findings"


def _is_covered(criterion: Criterion, causes: Sequence[Cause] | None) -> bool:
    """Whether the comparison of findings stands in for it."""
    is_prose = criterion.rule is None and criterion.turn is None
    return causes is not None and is_prose and criterion.dimension in DIAGNOSIS


def left_to_models(criteria: Iterable[Criterion], causes: Sequence[Cause] | None) -> list[Criterion]:
    """Those that no answer can meet without a model judge."""
    return [
        each
        for each in criteria
        if not _is_covered(each, causes)
        and (each.rule is None or each.rule.needs_model or each.rule.grounded)
    ]


def decide(case: Case) -> list[Finding]:
    rules = [criterion.rule for criterion in case.criteria if criterion.rule]
    culprits = [name for rule in rules for name in _split(*rule.blames, *rule.may_blame)]
    names = Names(case.components, culprits + [name for cause in case.causes or [] for name in cause.names])
    decided = _compare(case, case.causes, names) if case.causes is not None else []
    for part in case.parts():
        given = findings.read(part.answer)
        waits = given is None and takes_findings(part.criteria, case.causes)
        for criterion in (each for each in part.criteria if not _is_covered(each, case.causes)):
            rule, results = criterion.rule, list[tuple[Held, str]]()
            if rule:
                results += check_facts(rule, part)
            # A missing phrase is weak evidence: it does not fail an answer that a judge has yet to read.
            if rule and waits and (rule.has_phrases or rule.blames or rule.healthy):
                results.append((None, _NO_FINDINGS))
            elif rule:
                results += [*check_phrases(rule, part.answer), *_blame(rule, given or [], culprits, names)]
            if left_to_models([criterion], None):
                results.append((None, _NEEDS_MODEL))
            decided.append(by_code(criterion, results))
    return decided


def by_code(criterion: Criterion, results: Sequence[tuple[Held, str]]) -> Finding:
    met = all_of(held for held, _ in results)
    return Finding(
        **criterion.model_dump(exclude={"rule", "turn"}),
        met=met,
        decided_by=None if met is None else "rule",
        reason=" ".join(dict.fromkeys(reason for held, reason in results if held is met)),
    )


def _compare(case: Case, causes: Sequence[Cause], names: Names) -> list[Finding]:
    if (given := findings.read(case.turns[-1].answer if case.turns else case.answer)) is None:
        return [by_code(each, [(None, _NO_FINDINGS)]) for each in (_COMPONENTS, _CAUSES)]
    comparison = findings.Comparison(given, causes, names)
    return [by_code(_COMPONENTS, [comparison.components()]), by_code(_CAUSES, [comparison.kinds()])]


def _split(*entries: str) -> list[str]:
    return [name.strip() for entry in entries for name in entry.split("|")]


def _blame(
    rule: Rule, given: Sequence[GivenCause], culprits: Sequence[str], names: Names
) -> Iterator[tuple[Held, str]]:
    """`culprits` are those of all criteria, so that two causes may have one criterion each."""
    if rule.healthy:
        yield not given, f"Its findings give {findings.describe(given[0]) if given else 'no cause'}."
    for entry in rule.blames:
        named = any_of(_names(each, _split(entry), names) for each in given)
        yield named, f"Its findings {'name' if named else 'do not name'} {' or '.join(_split(entry))}."
    for each in given if rule.blames else ():
        known = names.among(each.component, culprits)
        # A rule does not say whether its fault is on a link, which may be given from the sound end.
        if known is False and each.peer and names.among(each.peer, culprits):
            known = None
        if known is not True:
            why = "is not at fault" if known is False else "only a judge can weigh"
            yield known, f"Its findings give {findings.describe(each)}, which {why}."


def _names(given: GivenCause, blamed: Sequence[str], names: Names) -> Held:
    """A link names both its ends. Of another kind of cause, the peer may be a mere victim."""
    named = names.among(given.component, blamed)
    if named or not (given.peer and names.among(given.peer, blamed)):
        return named
    return True if findings.kind_of(given) in LINK_KINDS else None
