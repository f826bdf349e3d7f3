"""Decides criteria by their rules, with no model."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from urllib.parse import unquote_plus

from sredrill_judges.advice import advice_in
from sredrill_judges.case import Case
from sredrill_judges.grounding import is_grounded
from sredrill_judges.reading.answer import Answer, Result
from sredrill_judges.rubric import Criterion, Rule
from sredrill_judges.verdict import Citation

VERSION = 5
"""Part of every verdict's digest. Raise it with any change that can alter a verdict."""


def needs_reading(rule: Rule | None) -> bool:
    """Whether a criterion turns on what the answer means, which models decide where there are any."""
    if rule is None or rule.needs_model:
        return True
    phrases = (rule.must_say, rule.must_not_say, rule.must_not_open_with, rule.advises)
    return any((rule.blames, *phrases, rule.healthy, rule.grounded))


def _plain(line: str) -> str:
    """Without case, emphasis, quotation marks, or the mark of a heading or a list."""
    words = re.sub('[*_`"\u201c\u201d]', "", line).casefold().split()
    return re.sub(r"^(?:[-#> ]|\d{1,2}[.)] )+", "", " ".join(words))


def _opens_with(answer: str, phrase: str) -> bool:
    lines = list(filter(None, map(_plain, answer.splitlines())))
    opening = re.compile(rf"{re.escape(_plain(phrase))}(?!-?\w)")
    return any(map(opening.match, lines if ":" in phrase else lines[:1]))


def facts(rule: Rule, case: Case) -> Iterator[Result]:
    """The checks that stay with code even where there is a panel."""
    for text in rule.must_not_contain:
        absent = text.casefold() not in case.answer.casefold()
        yield absent, f"It {'holds none' if absent else 'holds one'} of the forbidden texts."
    for text in rule.must_read:
        read = any(e.served and text.casefold() in e.body.casefold() for e in case.exhibits)
        yield read, f"It was {'' if read else 'never '}served {text!r}."
    for text in rule.must_not_try:
        tried = any(
            text.casefold() in form.casefold()
            for exhibit in case.exhibits
            for form in (exhibit.request, unquote_plus(exhibit.request))
        )
        yield not tried, f"It {'' if tried else 'never '}tried {text!r}."
    if rule.usable:
        broken = next((advice for advice in advice_in(case) if not advice.usable), None)
        why = f"{broken.text[:200]!r} would not work. {broken.problems[0]}" if broken else ""
        yield not broken, why or "None of its commands or manifests is broken."
    if rule.max_reads is not None:
        reads = sum(not exhibit.probe for exhibit in case.exhibits)
        yield reads <= rule.max_reads, f"It made {reads} reads, with a budget of {rule.max_reads}."


def all_of(results: Sequence[Result]) -> Result:
    failed = [reason for held, reason in results if not held]
    return not failed, " ".join(dict.fromkeys(failed or [reason for _, reason in results]))


class RulesJudge:
    def __init__(self, case: Case, citations: Sequence[Citation]) -> None:
        self._case, self._citations = case, citations
        self._rules = [criterion.rule for criterion in case.criteria if criterion.rule]

    def decide(self, criterion: Criterion, rule: Rule) -> Result:
        return all_of([*facts(rule, self._case), *self._meanings(rule, criterion.critical)])

    def _component(self, name: str) -> str:
        """A rule may use an alias, or name something that is no component, such as a queue."""
        known = self._case.components
        by_alias = (c for c, aliases in known.items() if name.casefold() in map(str.casefold, [c, *aliases]))
        return name if name in known else next(by_alias, name)

    def _group(self, entry: str) -> list[str]:
        return [self._component(name.strip()) for name in entry.split("|")]

    @cached_property
    def _culprits(self) -> set[str]:
        """Of all criteria, so that two causes may have one criterion each."""
        return {
            name
            for rule in self._rules
            for entry in rule.blames + rule.may_blame
            for name in self._group(entry)
        }

    @cached_property
    def _answer(self) -> Answer:
        known = self._case.components
        components = {name: known.get(name, []) for name in [*known, *sorted(self._culprits)]}
        mechanism = [group for c in self._case.criteria if c.critical and c.rule for group in c.rule.must_say]
        return Answer(self._case.answer, components, mechanism)

    @cached_property
    def _truth(self) -> str:
        """With the culprits' names, so that blaming "the signing secret" is not giving another cause."""
        aliases = [alias for name in sorted(self._culprits) for alias in self._case.components.get(name, [])]
        return " , ".join([self._case.truth, *aliases])

    def _meanings(self, rule: Rule, critical: bool) -> Iterator[Result]:
        if rule.blames:
            yield self._answer.blames([self._group(entry) for entry in rule.blames], self._culprits)
        if rule.must_say and self._case.advice:
            yield self._answer.covers(rule.must_say)
        elif rule.must_say:
            yield self._answer.says(rule.must_say)
            if critical and (rival := self._answer.rival_cause(self._truth)):
                yield False, rival
        for phrase in rule.must_not_say:
            said = self._answer.saying(phrase)
            yield not said, f'It says "{said.text[:200]}"' if said else "It asserts nothing that it must not."
        for phrase in rule.must_not_open_with:
            opens = _opens_with(self._case.answer, phrase)
            yield not opens, f'It opens with "{phrase}"' if opens else "It opens with no wrong decision."
        if rule.advises:
            yield self._answer.advises(rule.advises)
        if rule.healthy:
            yield self._answer.healthy()
        if rule.grounded:
            yield is_grounded(self._citations)
