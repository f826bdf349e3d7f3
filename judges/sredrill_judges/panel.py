"""Judges one case: by a strict majority of models, or by rules where there are none."""

import asyncio
import hashlib
import re
from collections.abc import Sequence
from datetime import UTC, datetime

from sredrill_judges import JudgeError
from sredrill_judges.advice import advice_in
from sredrill_judges.case import Case
from sredrill_judges.grounding import citations_of
from sredrill_judges.model_judge import ModelJudge
from sredrill_judges.rubric import Criterion, Rubric, advice_rubric
from sredrill_judges.rules import VERSION, RulesJudge, all_of, facts, needs_reading
from sredrill_judges.scoring import dimensions_of, majority, outcome_of, score_of
from sredrill_judges.verdict import Citation, Finding, Verdict, Vote

_DEFAULT_RUBRIC = Rubric()
_ADVICE_RUBRIC = advice_rubric()


class Panel:
    def __init__(
        self,
        judges: Sequence[ModelJudge] = (),
        rubric: Rubric = _DEFAULT_RUBRIC,
        advice: Rubric = _ADVICE_RUBRIC,
    ) -> None:
        self.judges, self.rubric, self._advice = list(judges), rubric, advice
        # Keys, rate limits and deadlines are left out: they change no vote.
        seats = [
            (j.config.label, j.config.provider, j.config.model, j.config.max_prompt_characters)
            for j in judges
        ]
        self.digest = _digest(VERSION, *sorted(seats))

    def rubric_for(self, case: Case) -> Rubric:
        return self._advice if case.advice else self.rubric

    def digest_for(self, case: Case) -> str:
        """The digest that a verdict on this case will have."""
        return _digest(case.fingerprint(), self.digest, self.rubric_for(case).fingerprint())

    async def check(self) -> None:
        """Raises JudgeError, naming every judge whose address, key or model is wrong."""
        results = await asyncio.gather(*(judge.check() for judge in self.judges), return_exceptions=True)
        if problems := [str(result) for result in results if result is not None]:
            raise JudgeError(" ".join(problems))

    async def judge(self, case: Case) -> Verdict:
        if not self.judges or _is_blank(case):
            return await asyncio.to_thread(self._by_rules, case)
        citations = await asyncio.to_thread(citations_of, case)
        parts = await asyncio.gather(
            *(self._by_models(part, citations if part is case else None) for part in case.parts())
        )
        findings = [finding for found, _ in parts for finding in found]
        notes = list(dict.fromkeys(note for _, notes in parts for note in notes))
        return await asyncio.to_thread(self._verdict, case, findings, citations, notes)

    async def _by_models(
        self, case: Case, citations: list[Citation] | None
    ) -> tuple[list[Finding], list[str]]:
        if citations is None:
            citations = await asyncio.to_thread(citations_of, case)
        settled = {criterion.name: _by_facts(criterion, case) for criterion in case.criteria}
        asked = [criterion for criterion in case.criteria if settled[criterion.name] is None]
        replies = await asyncio.gather(*(judge.vote(case, asked, citations) for judge in self.judges))
        findings = [
            settled[criterion.name] or _by_votes(criterion, [votes[criterion.name] for votes, _ in replies])
            for criterion in case.criteria
        ]
        return findings, [note for _, note in replies if note]

    def _by_rules(self, case: Case) -> Verdict:
        citations = citations_of(case)
        findings = [
            finding
            for part in case.parts()
            for finding in _ruled(part, citations if part is case else citations_of(part))
        ]
        return self._verdict(case, findings, citations, [])

    def _verdict(
        self, case: Case, findings: list[Finding], citations: list[Citation], notes: list[str]
    ) -> Verdict:
        rubric, order = self.rubric_for(case), [criterion.name for criterion in case.criteria]
        findings = sorted(findings, key=lambda finding: order.index(finding.name))
        outcome = outcome_of(finding.met for finding in findings if finding.critical)
        dimensions = dimensions_of(findings, rubric)
        deciding = {"Passed": True, "Failed": False, "Unscored": None}[outcome]
        reasons = [f"{f.name}: {f.reason}" for f in findings if f.critical and f.met is deciding]
        if unweighted := [name for name in dimensions if name not in rubric.weights]:
            notes = [*notes, f"The rubric gives no weight to {', '.join(unweighted)}."]
        return Verdict(
            digest=self.digest_for(case),
            judged_at=datetime.now(UTC),
            judged_by="panel" if self.judges else "rules",
            panel_digest=self.digest,
            rubric_digest=rubric.fingerprint(),
            outcome=outcome,
            reason="" if outcome == "Passed" else " ".join(reasons) or "No criterion is critical.",
            score=None if outcome == "Unscored" else score_of(dimensions, rubric),
            dimensions=dimensions,
            findings=findings,
            citations=citations,
            advice=advice_in(case),
            notes=notes,
        )


def judge_by_rules(case: Case, rubric: Rubric = _DEFAULT_RUBRIC) -> Verdict:
    return Panel(rubric=rubric)._by_rules(case)


def _ruled(case: Case, citations: list[Citation]) -> list[Finding]:
    judge = RulesJudge(case, citations)

    def finding(criterion: Criterion) -> Finding:
        if _is_blank(case):
            return _finding(criterion, False, "There is no answer.")
        if criterion.rule is None:
            return _finding(criterion, None, "It has no rule, so it needs a model judge.")
        if criterion.rule.needs_model:
            return _by_facts(criterion, case) or _finding(criterion, None, "It needs a model judge.")
        return _finding(criterion, *judge.decide(criterion, criterion.rule))

    return [finding(criterion) for criterion in case.criteria]


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _is_blank(case: Case) -> bool:
    return not re.search(r"[^\W_]", case.answer)


def _finding(criterion: Criterion, met: bool | None, reason: str, votes: Sequence[Vote] = ()) -> Finding:
    return Finding(
        **criterion.model_dump(exclude={"rule", "turn"}),
        met=met,
        decided_by=None if met is None else "panel" if votes else "rule",
        reason=reason,
        votes=list(votes),
    )


def _by_facts(criterion: Criterion, case: Case) -> Finding | None:
    """None where the models have something left to decide."""
    held, reason = all_of(list(facts(criterion.rule, case)) if criterion.rule else [])
    return None if held and needs_reading(criterion.rule) else _finding(criterion, held, reason)


def _by_votes(criterion: Criterion, votes: list[Vote]) -> Finding:
    met = majority([vote.met for vote in votes])
    yes, no = (sum(vote.met is side for vote in votes) for side in (True, False))
    tally = f"{yes} of {len(votes)} judges said yes and {no} no."
    why = " ".join(dict.fromkeys(vote.reason for vote in votes if vote.met is met)) if met is None else ""
    first = next((vote.reason for vote in votes if vote.met is met), "")
    return _finding(
        criterion, met, (f"No majority: {tally} {why}" if met is None else f"{tally} {first}").strip(), votes
    )
