"""`sredrill play`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sredrill.cli.options import Kubeconfig, make_folders
from sredrill.cli.output import note, say
from sredrill.cli.panel import (
    JudgeLater,
    Judges,
    Keys,
    PanelFile,
    chosen_panel,
    secret_values,
    with_keys,
    with_panel,
)
from sredrill.cli.unfinished import judge_unfinished
from sredrill.errors import UserError

if TYPE_CHECKING:
    from sredrill.api.scenario import Scenario
    from sredrill.client.play.choice import Choice, Live
    from sredrill.client.play.terms import Terms
    from sredrill.store.records import Record


def _drawn(names: list[str], kubeconfig: Path | None, repair: bool) -> "Choice":
    """The cluster is asked only where a name or a scenario needs it."""
    from sredrill.client.play import choice

    installed = {}
    if strangers := choice.unknown_here(names):
        from sredrill.client.connection import execute
        from sredrill.client.play import cluster

        installed = execute(cluster.scenarios(kubeconfig, strangers))
    found = choice.named(names, installed)
    found = choice.repairable(found) if repair else found
    if any(isinstance(each, choice.Live) for each in found):
        from sredrill.client.connection import execute
        from sredrill.client.play import cluster

        found = execute(cluster.playable(kubeconfig, found))
    return choice.draw(found)


def _local(drawn: "Path | Scenario", terms: "Terms", keys: Keys, prometheus: Path | None) -> "Record":
    from sredrill.client.play import local
    from sredrill.infra import process
    from sredrill.replay import plan

    panel = terms.panel or plan.NO_JUDGES
    judges = with_keys(panel, keys)
    judge_unfinished([terms.results], (panel.spec, judges))
    with process.scratch():
        return with_panel(judges, lambda: local.play(drawn, terms, judges, prometheus))


def _live(drawn: "Live", terms: "Terms", keys: Keys, kubeconfig: Path | None, repair: bool) -> "Record":
    from sredrill.client.connection import execute
    from sredrill.client.play import live
    from sredrill.infra import process

    if keys and not terms.panel:
        raise UserError("--key is for a panel's judges. Add --judge PROVIDER:MODEL or --panel FILE.")
    given = secret_values(terms.panel.spec.secrets(), keys) if terms.panel and keys else {}
    with process.scratch() as scratch:
        return execute(live.play(drawn, terms, scratch, kubeconfig, given, repair=repair))


def _conclude(record: "Record", results: Path) -> None:
    from sredrill.client.play.terms import ending
    from sredrill.reports.formats import write_report
    from sredrill.store.outcome import how_to_rescore

    trial, scenario = record.trial, record.trial.incident.scenario
    answered = trial.response and trial.response.ending == "answered"
    folder = results / "runs" / trial.run_id
    note(ending(trial))
    say(f"\nOutcome: {record.outcome}" + (f" ({record.reason})" if record.reason else ""))
    if answered and not scenario.spec.held_out:
        if trial.unscored:
            say(trial.unscored.message)
        say(f"This was {scenario.name}: {scenario.spec.title}\n{scenario.spec.truth.summary.strip()}")
    if record.reason == "NeedsJudge":
        note(how_to_rescore(str(folder)))
    elif record.reason == "NoQuorum":
        note(f"The judges have not decided. To ask them again, give them to `sredrill rescore {folder}`.")
    note(f"\nRecords: {folder}\nReport:  {write_report([str(folder)], results / 'reports' / folder.name)}")
    if trial.unscored or not answered:
        raise typer.Exit(1)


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
    repair: Annotated[
        bool, typer.Option("--repair", help="Put a live incident right, with write access.")
    ] = False,
    timeout: Annotated[int, typer.Option(min=5, max=7200, help="Seconds in which to answer.")] = 7200,
    panel: PanelFile = None,
    judge: Judges = None,
    judge_later: JudgeLater = False,
    key: Keys = None,
    prometheus: Annotated[Path | None, typer.Option(help="A Prometheus program of your own.")] = None,
    results: Annotated[Path, typer.Option(help="The folder that records go in.")] = Path("results"),
    kubeconfig: Kubeconfig = None,
) -> None:
    """Take an incident yourself, or hand it to the coding agent in your editor."""
    from sredrill.client.play.folder import claimed

    # First, so that a player who put this in the background soon has a command that waits for the page.
    with claimed(folder) as own:
        import asyncio

        from sredrill.client.play import player
        from sredrill.client.play.choice import Live
        from sredrill.client.play.terms import Terms

        terms = Terms(player.agent(name, timeout), own, results, chosen_panel(panel, judge), judge_later)
        try:
            drawn = _drawn(names, kubeconfig, repair)
            make_folders(results)
            if isinstance(drawn, Live):
                record = _live(drawn, terms, key, kubeconfig, repair)
            else:
                record = _local(drawn, terms, key, prometheus)
        except (KeyboardInterrupt, asyncio.CancelledError):
            note(f"Interrupted. The trial is in {results}." if own.has_ended else "Interrupted.")
            raise typer.Exit(130) from None
    _conclude(record, results)
