"""Scenarios as rows of a table."""

import re
from collections.abc import Sequence

from sredrill.api.base import Data
from sredrill.api.scenario import MODE, Scenario
from sredrill.scenarios.chaos import capability

HEADER = ("Name", "Suite", "Vector", "Category", "Difficulty", "What happens", "Repair", "Needs")


class Entry(Data):
    name: str
    suite: str | None
    mode: str | None
    """The mode that it is meant for."""
    vector: str
    category: str
    difficulty: str
    title: str
    repair: str
    """yes, workaround or no."""
    capabilities: list[str]
    exclusive: bool
    held_out: bool
    parts: list[str]
    about: str | None = None
    """Of a question."""
    model_written: bool = False

    def cells(self) -> tuple[str, ...]:
        name = f"{self.name} (held out)" if self.held_out else self.name
        needs = [*self.capabilities, *(["the whole node"] if self.exclusive else [])]
        name += " (model-written)" if self.model_written else ""
        needs += ["no sandbox"] if self.about in ("cluster", "nothing") else []
        suite = ", ".join(filter(None, [self.suite, self.mode]))
        kind = self.vector, self.category, self.difficulty
        return name, suite, *kind, self.title, self.repair, ", ".join(needs)


def _repair(scenario: Scenario) -> str:
    plan = scenario.spec.repair
    return "no" if not (plan and plan.reference) else "workaround" if plan.workaround else "yes"


def entries(scenarios: Sequence[Scenario]) -> list[Entry]:
    return [
        Entry(
            name=each.name,
            suite=each.suite,
            mode=each.metadata.labels.get(MODE),
            vector=each.vector,
            category=each.category,
            difficulty=each.difficulty,
            title=each.spec.title,
            repair=_repair(each),
            capabilities=sorted(
                {*each.spec.requires, *(capability(f.chaos) for f in each.spec.faults if f.chaos)}
            ),
            exclusive=each.spec.exclusive,
            held_out=each.spec.held_out,
            parts=[part.name for part in each.spec.made_of],
            about=each.spec.question.about if each.spec.question else None,
            model_written=bool(each.spec.question and each.spec.question.model_written),
        )
        for each in sorted(
            scenarios, key=lambda each: (each.is_question, each.suite or "", each.vector, each.name)
        )
    ]


def markdown(listed: Sequence[Entry]) -> str:
    def row(cells: Sequence[str]) -> str:
        escaped = (re.sub(r"[\\|`*_<>\[\]&]", r"\\\g<0>", " ".join(cell.split())) for cell in cells)
        return f"| {' | '.join(escaped)} |"

    return "\n".join([row(HEADER), "|---" * len(HEADER) + "|", *(row(entry.cells()) for entry in listed)])
