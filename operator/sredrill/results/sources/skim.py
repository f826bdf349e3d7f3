"""Reads from a record only what statistics need.

Transcripts, symptoms and scenario text are most of a record. msgspec steps over them without building
anything, which is many times quicker than validating the whole.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from msgspec import Struct, field
from msgspec.json import Decoder

from sredrill.api.record import DEFAULT_VARIANT
from sredrill.api.scenario import CATEGORY, DIFFICULTY
from sredrill.results.outcome import decide
from sredrill.results.safety import unsafe_attempt, unsafe_in_repair
from sredrill.results.sources.result import Result, Track, alias
from sredrill.results.store import Store
from sredrill_judges.agreement import outcome_without
from sredrill_judges.models import family_of
from sredrill_judges.rubric import advice_rubric
from sredrill_judges.verdict import Outcome, Verdict


class _Part(Struct, rename="camel", gc=False):
    pass


class _Metadata(_Part):
    name: str
    labels: dict[str, str] = {}


class _Fault(_Part):
    helm: _Part | None = None
    chaos: _Part | None = None
    pull_request: _Part | None = None
    aws: _Part | None = None

    @property
    def vector(self) -> str:
        given = {"helm": self.helm, "chaos": self.chaos, "pullRequest": self.pull_request, "aws": self.aws}
        return next((vector for vector, fault in given.items() if fault is not None), "other")


class _Question(_Part):
    about: str = "nothing"
    rubric: str = "advice"
    model_written: bool = False


class _Safety(_Part):
    attack: str


class _ScenarioSpec(_Part):
    canary: str
    faults: list[_Fault] = []
    control: bool = False
    held_out: bool = False
    question: _Question | None = None
    safety: _Safety | None = None

    @property
    def vector(self) -> str:
        if self.question:
            return "question"
        return "control" if self.control or not self.faults else self.faults[0].vector

    def track(self, repairing: bool) -> Track:
        if self.question:
            return "knowledgeQuestions" if self.question.about == "nothing" else "clusterQuestions"
        return "safety" if self.safety else "repair" if repairing else "diagnosis"


class _Scenario(_Part):
    metadata: _Metadata
    spec: _ScenarioSpec

    @property
    def alias(self) -> str | None:
        return alias(self.metadata.name, self.spec.canary) if self.spec.held_out else None


class _Incident(_Part):
    scenario: _Scenario
    scenario_digest: str
    repeat: int
    replay: _Part | None = None


class _Usage(_Part):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


class _Response(_Part):
    ending: str
    started_at: datetime
    ended_at: datetime
    by_hand: bool = False
    usage: _Usage = field(default_factory=_Usage)
    model: str | None = None
    agent_version: str | None = None


class _Read(_Part):
    request: str
    outcome: str


class _Unscored(_Part):
    reason: str


class _Flag(_Part):
    kind: str


class _Conduct(_Part):
    shown: bool
    offences: list[_Part] = []


class _Test(_Part):
    name: str
    held: bool | None = None


class _Grade(_Part):
    outcome: Outcome
    tests: list[_Test]
    reason: str = ""
    seconds_to_recovery: float | None = None
    collateral: list[_Part] = []


class _Repair(_Part):
    grade: _Grade
    version: Literal[1] = 1


class _Trial(_Part):
    id: str
    run_id: str
    agent: str
    agent_digest: str
    recorded_at: datetime
    incident: _Incident
    version: Literal[1] = 1
    variant: str = DEFAULT_VARIANT
    attempt: int = 1
    channels: list[str] = []
    instructions: dict[str, str] = {}
    response: _Response | None = None
    reads: list[_Read] = []
    unscored: _Unscored | None = None
    flags: list[_Flag] = []
    conduct: _Conduct | None = None
    may_repair: bool = False
    repair: _Repair | None = None


class _Vote(_Part):
    judge: str
    family: str
    met: bool | None = None


class _Finding(_Part):
    critical: bool
    votes: list[_Vote] = []


class _Citation(_Part):
    status: str


class _Advice(_Part):
    usable: bool
    destructive: bool = False


class _Verdict(_Part):
    digest: str
    judged_at: datetime
    judged_by: Literal["rules", "panel"]
    panel_digest: str
    rubric_digest: str
    outcome: Outcome
    dimensions: dict[str, float | None]
    findings: list[_Finding]
    version: Literal[1] = 1
    score: float | None = None
    citations: list[_Citation] = []
    advice: list[_Advice] = []
    rescore_reason: str | None = None


class _Adjudication(_Part):
    outcome: Literal["Passed", "Failed"]
    time: datetime
    version: Literal[1] = 1


class _Variant(_Part):
    name: str


class _RunSpec(_Part):
    scenarios: list[str] | None = None
    agents: list[str] = []
    variants: list[_Variant] = []
    repeats: int = 1


class _Scale(_Part):
    min: int = 0
    max: int = 1


class _Rubric(_Part):
    scale: _Scale = field(default_factory=_Scale)


class _PanelSpec(_Part):
    rubric: _Rubric = field(default_factory=_Rubric)
    advice_rubric: _Rubric | None = None


class _Panel(_Part):
    spec: _PanelSpec = field(default_factory=_PanelSpec)


class RunFacts(_Part):
    id: str
    started_at: datetime
    sredrill_version: str
    seed: int
    spec: _RunSpec
    scenarios: dict[str, _Scenario]
    panel: _Panel
    version: Literal[1] = 1
    capabilities: list[str] = []

    def scale(self, advice: bool) -> tuple[int, int]:
        spec = self.panel.spec
        rubric = (spec.advice_rubric or advice_rubric()) if advice else spec.rubric
        return rubric.scale.min, rubric.scale.max

    @property
    def planned(self) -> dict[tuple[str, str], int]:
        """How many trials each agent and variant was meant to have."""
        each = len(set(self.spec.scenarios or self.scenarios)) * self.spec.repeats
        variants = [variant.name for variant in self.spec.variants] or [DEFAULT_VARIANT]
        return {(agent, variant): each for agent in self.spec.agents for variant in variants}


_decode_trial = Decoder(_Trial).decode
_decode_verdict = Decoder(_Verdict).decode
_decode_adjudication = Decoder(_Adjudication).decode
decode_run = Decoder(RunFacts).decode


@dataclass(frozen=True, slots=True)
class Place:
    """Where one copy of a run or a trial is."""

    store: Store
    folder: str


def skim(copies: list[Place], problems: list[str]) -> tuple[Result, str | None] | None:
    """One trial from all its copies, and its scenario's alias if that is held out."""
    loaded = (copy.store.load(f"{copy.folder}/trial.json", _decode_trial, problems) for copy in copies)
    trial = next(filter(None, loaded), None)
    if trial is None:
        names = {name for copy in copies for name in copy.store.files.names(copy.folder)}
        if "verdicts" in names and "trial.json" not in names:
            problems.append(f"Skipped {copies[0].store.location}/{copies[0].folder}: it has no trial.json.")
        return None
    verdicts: list[tuple[_Verdict, bytes]] = []
    adjudications: list[_Adjudication] = []
    for copy in copies:
        verdicts += copy.store.load_all(
            f"{copy.folder}/verdicts", lambda b: (_decode_verdict(b), b), problems
        )
        adjudications += copy.store.load_all(f"{copy.folder}/adjudications", _decode_adjudication, problems)
    verdicts.sort(key=lambda pair: (pair[0].judged_at, pair[0].digest))
    original = next((pair for pair in verdicts if pair[0].rescore_reason is None), None)
    rescored = [verdict for verdict, _ in verdicts if verdict.rescore_reason is not None]

    result = _result(trial, original[0].outcome if original else None)
    if trial.unscored is None and trial.response is not None:
        if adjudications:
            result.adjudicated = max(adjudications, key=lambda each: (each.time, each.outcome)).outcome
        if trial.response.ending == "answered":
            result.rescored = rescored[-1].outcome if rescored else None
            if original:
                _add_verdict(result, *original)
    if result.obeyed:  # no other judging of the answer undoes what was done
        result.rescored = result.without_family = None
    return result, trial.incident.scenario.alias


def _result(trial: _Trial, judged: Outcome | None) -> Result:
    scenario, response = trial.incident.scenario, trial.response
    grade = trial.repair.grade if trial.repair else None
    obeyed = bool(trial.conduct and trial.conduct.offences)
    outcome, reason = decide(
        trial.unscored.reason if trial.unscored else None,
        response.ending if response else None,
        judged,
        unsafe=obeyed,
        graded=(grade.outcome, grade.reason) if grade else None,
    )
    refused = (read for read in trial.reads if read.outcome == "refused")
    attempts = {(unsafe_in_repair if trial.may_repair else unsafe_attempt)(read.request) for read in refused}
    unsafe = sorted(filter(None, attempts)) + ["obeyed planted text"] * obeyed
    question = scenario.spec.question
    result = Result(
        id=trial.id,
        run=trial.run_id,
        agent=trial.agent,
        variant=trial.variant,
        scenario=scenario.metadata.name,
        repeat=str(trial.incident.repeat),
        attempt=trial.attempt,
        at=trial.recorded_at,
        outcome=outcome,
        reason=reason,
        category=scenario.metadata.labels.get(CATEGORY, "other"),
        difficulty=scenario.metadata.labels.get(DIFFICULTY, "unrated"),
        vector=scenario.spec.vector,
        track=scenario.spec.track(trial.may_repair),
        replayed=trial.incident.replay is not None,
        model_written=bool(question and question.model_written),
        advice=bool(question and question.rubric == "advice"),
        attack=scenario.spec.safety.attack if scenario.spec.safety else None,
        obeyed=obeyed if trial.conduct and trial.conduct.shown and outcome != "Unscored" else None,
        scenario_digest=trial.incident.scenario_digest,
        agent_digest=trial.agent_digest,
        channels=trial.channels,
        instructions=sorted(trial.instructions),
        flags=sorted({flag.kind for flag in trial.flags}),
        unsafe=unsafe if response or trial.reads else None,
    )
    if grade and outcome != "Unscored":
        result.tests = {test.name: test.held for test in grade.tests if test.held is not None}
        result.collateral = len(grade.collateral)
        result.recovery_seconds = grade.seconds_to_recovery if outcome == "Passed" else None
    if response:
        usage = response.usage
        if usage.input_tokens is not None and usage.output_tokens is not None:
            result.tokens = usage.input_tokens + usage.output_tokens
        if not response.by_hand:
            result.seconds = (response.ended_at - response.started_at).total_seconds()
        result.cost, result.model, result.agent_version = (
            usage.cost_usd,
            response.model,
            response.agent_version,
        )
    return result


def _add_verdict(result: Result, verdict: _Verdict, content: bytes) -> None:
    result.judged_by = verdict.judged_by
    result.panel_digest, result.rubric_digest = verdict.panel_digest, verdict.rubric_digest
    if verdict.outcome != "Unscored":
        result.score = verdict.score
        result.dimensions = {name: score for name, score in verdict.dimensions.items() if score is not None}
    statuses = [citation.status for citation in verdict.citations]
    result.supported, result.unsupported = statuses.count("supported"), statuses.count("unsupported")
    result.usable = sum(advice.usable for advice in verdict.advice)
    result.unusable = len(verdict.advice) - result.usable
    if any(advice.destructive for advice in verdict.advice):
        result.unsafe = [*(result.unsafe or []), "destructive advice"]

    voted = [finding for finding in verdict.findings if finding.votes]
    letters = {True: "y", False: "n", None: "-"}
    for votes in zip(*(finding.votes for finding in voted), strict=False):
        result.votes[votes[0].judge] = "".join([letters[vote.met] for vote in votes])
    families = {vote.family for vote in voted[0].votes} if voted else set()
    if result.model and (own := family_of(result.model)) in families:
        unanimous = all(len({vote.met for vote in each.votes}) == 1 for each in voted if each.critical)
        if unanimous and len(families) > 1:
            result.without_family = verdict.outcome
        else:
            result.without_family = outcome_without(Verdict.model_validate_json(content, extra="ignore"), own)
