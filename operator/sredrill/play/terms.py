"""What is the same whether an incident is played from a file or live."""

from dataclasses import dataclass
from pathlib import Path

from sredrill.api.agent import Agent
from sredrill.api.panel import JudgePanel
from sredrill.play.folder import Folder
from sredrill_judges.panel import Panel

UNJUDGEABLE = (
    "The judges at hand cannot score this incident. Add --judge PROVIDER:MODEL or --judge-later, "
    "or give a --panel whose rubric weighs all its criteria."
)
"""In place of the usual objection, which names the scenario."""


@dataclass(frozen=True)
class Terms:
    player: Agent
    folder: Folder
    results: Path
    panel: JudgePanel
    judges: Panel
    """The panel, with its keys."""
    judge_later: bool
