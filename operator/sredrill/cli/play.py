"""`sredrill play`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sredrill.cli.options import make_folders
from sredrill.cli.output import note, say
from sredrill.cli.panel import Keys, PanelFile, read_panel, with_keys, with_panel

if TYPE_CHECKING:
    from sredrill.results.store import Record


def _reveal(record: "Record") -> None:
    trial, scenario = record.trial, record.trial.incident.scenario
    say(f"\nOutcome: {record.outcome}" + (f" ({record.reason})" if record.reason else ""))
    if trial.response and trial.response.ending == "answered" and not scenario.spec.held_out:
        if trial.unscored:
            say(trial.unscored.message)
        say(f"This was {scenario.name}: {scenario.spec.title}\n{scenario.spec.truth.summary.strip()}")


def play(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE|SCENARIO...",
            help="Frozen incidents, scenarios or folders. Of several, one is drawn at random.",
        ),
    ],
    name: Annotated[str, typer.Option(help="The player, as reports name it.")] = "player",
    folder: Annotated[Path, typer.Option(help="Where the page and the player's commands go.")] = Path(
        "on-call"
    ),
    timeout: Annotated[int, typer.Option(min=5, max=7200, help="Seconds in which to answer.")] = 7200,
    panel: PanelFile = None,
    key: Keys = None,
    prometheus: Annotated[Path | None, typer.Option(help="A Prometheus program of your own.")] = None,
    results: Annotated[Path, typer.Option(help="The folder that records go in.")] = Path("results"),
) -> None:
    """Take an incident yourself, or hand it to the coding agent in your editor."""
    from sredrill.play.folder import claimed

    # First, so that a player who put this in the background soon has a command that waits for the page.
    with claimed(folder) as own:
        import asyncio

        from sredrill.api.panel import JudgePanel
        from sredrill.play import choice, local, player
        from sredrill.play.terms import Terms, ending
        from sredrill.replay import process
        from sredrill.results.report import write_report

        written = read_panel(panel) if panel else JudgePanel.model_validate({"metadata": {"name": "default"}})
        terms = Terms(player.agent(name, timeout), own, results, written, with_keys(written, key), False)
        drawn = choice.draw(names)
        make_folders(results)

        async def work() -> "Record":
            process.cancel_on_signals()
            with process.scratch() as scratch:
                return await local.play(drawn, terms, scratch, prometheus)

        try:
            record = with_panel(terms.judges, work)
        except (KeyboardInterrupt, asyncio.CancelledError):
            note("Interrupted.")
            raise typer.Exit(130) from None
    note(ending(record.trial))
    _reveal(record)
    run = results / "runs" / record.trial.run_id
    note(f"\nRecords: {run}\nReport:  {write_report([str(run)], results / 'reports' / run.name)}")
    if record.trial.unscored or record.reason in ("TimedOut", "Crashed"):
        raise typer.Exit(1)
