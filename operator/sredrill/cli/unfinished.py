"""What a command does first with a results folder: judge what a replay or a play left unjudged."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from sredrill.cli.output import note
from sredrill.errors import UserError

if TYPE_CHECKING:
    from sredrill.replay.unfinished import AtHand


def judge_unfinished(sources: Iterable[str | Path], at_hand: "AtHand | None" = None) -> None:
    """Sources that are no results folder or run's folder are passed over."""
    from sredrill.replay import UNFINISHED

    patterns = (UNFINISHED, f"runs/*/{UNFINISHED}")
    for mark in sorted(mark for each in sources for pattern in patterns for mark in Path(each).glob(pattern)):
        import asyncio

        from sredrill.replay.unfinished import finish

        try:
            asyncio.run(finish(mark, at_hand, note))
        except FileNotFoundError:  # The run has just ended.
            continue
        except (OSError, UserError) as error:
            note(f"Warning: the answers in {mark.parent} could not be judged. {error}")
