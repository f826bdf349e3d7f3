"""What is the same whether an incident is played from a file or live."""

from dataclasses import dataclass
from pathlib import Path

from sredrill.api.agent import Agent
from sredrill.api.panel import JudgePanel
from sredrill.api.record import Trial
from sredrill.client.play.folder import Folder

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
    panel: JudgePanel | None
    """None is the default: the cluster's own for a live incident, and otherwise one with no judges."""
    judge_later: bool

    def close_folder(self, trial: Trial) -> None:
        """Called once the trial is stored, so that the player need not wait for the judges."""
        self.folder.end(ending(trial))


def ending(trial: Trial) -> str:
    """For the player's folder, so it has nothing of the scenario or the verdict."""
    response = trial.response
    if response and response.ending == "answered":
        return "The answer is recorded, and the incident is over."
    if trial.unscored or not response:
        why = trial.unscored.reason if trial.unscored else "NoResponse"
        return f"The incident broke off, and its trial is unscored ({why})."
    return response.detail
