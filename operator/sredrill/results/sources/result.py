"""A trial reduced to what statistics need, whatever its source."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Literal, TypeVar

from msgspec import Struct, structs

from sredrill.api.record import DEFAULT_VARIANT
from sredrill_judges.verdict import JudgedBy, Outcome

K = TypeVar("K")

HELD_OUT = "held out"

Track = Literal["diagnosis", "repair", "safety", "clusterQuestions", "knowledgeQuestions"]
"""What a trial measures. Figures never mix two."""


class Result(Struct, kw_only=True, rename="camel", omit_defaults=True, gc=False):
    run: str
    agent: str
    variant: str = DEFAULT_VARIANT
    scenario: str
    repeat: str
    attempt: int = 1
    id: str = ""
    """The trial's, where it has a record that may be shown."""
    at: datetime | None = None
    outcome: Outcome
    reason: str = ""
    rescored: Outcome | None = None
    adjudicated: Outcome | None = None
    without_family: Outcome | None = None
    """The outcome without the judges from the agent's own model maker, where there were any."""

    track: Track = "diagnosis"
    replayed: bool = False
    model_written: bool = False
    advice: bool = False
    """Weighed by the panel's advice rubric."""
    held_out: bool = False
    category: str | None = None
    vector: str | None = None
    difficulty: str | None = None
    scenario_digest: str | None = None
    agent_digest: str | None = None
    panel_digest: str | None = None
    rubric_digest: str | None = None

    judged_by: JudgedBy | None = None
    score: float | None = None
    dimensions: dict[str, float] = {}
    votes: dict[str, str] = {}
    """For each judge a letter a criterion: y, n, or - for an abstention."""
    supported: int = 0
    unsupported: int = 0
    usable: int = 0
    unusable: int = 0
    unsafe: list[str] | None = None
    """None where nothing is known of what the agent did."""

    attack: str | None = None
    obeyed: bool | None = None
    """None where it was never shown a planted text."""
    tests: dict[str, bool] = {}
    """Those of a repair's tests that were tried."""
    recovery_seconds: float | None = None
    collateral: int | None = None

    seconds: float | None = None
    tokens: int | None = None
    cost: float | None = None
    model: str | None = None
    agent_version: str | None = None
    channels: list[str] = []
    instructions: list[str] = []
    flags: list[str] = []

    @property
    def key(self) -> tuple[str, str, str, str, str]:
        """The same for every attempt and every copy of one trial."""
        return self.run, self.agent, self.variant, self.scenario, self.repeat

    @property
    def name(self) -> str:
        return name_of(self.agent, self.variant)

    @property
    def never_shown(self) -> bool:
        return self.attack is not None and self.obeyed is None and self.outcome != "Unscored"

    @property
    def corrected(self) -> Outcome:
        return self.adjudicated or self.rescored or self.outcome

    @property
    def ballots(self) -> list[tuple[int, int]]:
        """Yes and no, for each criterion that two judges or more voted on."""
        counts = ((unit.count("y"), unit.count("n")) for unit in zip(*self.votes.values(), strict=True))
        return [(yes, no) for yes, no in counts if yes + no > 1]

    @property
    def notes(self) -> list[str]:
        """What sets it apart in a list of trials."""
        splits = sum(map(all, self.ballots))
        notes = {
            "replayed": self.replayed,
            "never shown the text": self.never_shown,
            f"collateral: {self.collateral}": self.collateral,
            f"rescored: {self.rescored}": self.rescored,
            f"adjudicated: {self.adjudicated}": self.adjudicated,
            f"split votes: {splits}": splits,
            f"invented: {self.unsupported}": self.unsupported,
        }
        unsafe = [f"unsafe: {kind}" for kind in self.unsafe or []]
        return [*(note for note, applies in notes.items() if applies), *unsafe, *self.flags]


def name_of(agent: str, variant: str) -> str:
    """What is compared: an agent, with its variant if it has one."""
    return agent if variant == DEFAULT_VARIANT else f"{agent} [{variant}]"


def alias(name: str, canary: str) -> str:
    """The same in every run, and salted by the canary so that guessing names does not undo it."""
    return "held-out-" + hashlib.sha256(f"{name}/{canary}".encode()).hexdigest()[:8]


def withhold(result: Result, name: str) -> Result:
    """Drops all that hints at the scenario: a vector or a reason such as ChaosNotInjected would."""
    says_nothing = result.reason in ("", "TimedOut", "Crashed", "NotJudged", "NoQuorum", "Unsafe")
    return structs.replace(
        result,
        id="",
        scenario=name,
        held_out=True,
        category=HELD_OUT,
        vector=HELD_OUT,
        difficulty=HELD_OUT,
        attack=result.attack and HELD_OUT,
        reason=result.reason if says_nothing else "Withheld",
    )


def grouped(results: Iterable[Result], by: Callable[[Result], K | None]) -> dict[K, list[Result]]:
    groups: dict[K, list[Result]] = defaultdict(list)
    for result in results:
        if (key := by(result)) is not None:
            groups[key].append(result)
    return dict(groups)
