"""`sredrill run`, `sredrill fetch` and `sredrill demo`."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sredrill.cli.compare import show_run
from sredrill.cli.options import Kubeconfig, Results, make_folders
from sredrill.cli.output import Format, Output, note, print_json, print_table, say
from sredrill.cli.panel import JudgeLater, Judges, chosen_panel
from sredrill.errors import UserError

if TYPE_CHECKING:
    from sredrill.api.base import Resource
    from sredrill.api.evalrun import EvalRun


def _the_run(resources: "list[Resource]") -> "EvalRun":
    from sredrill.api.evalrun import EvalRun

    evalruns = [resource for resource in resources if isinstance(resource, EvalRun)]
    if len(evalruns) != 1:
        raise UserError(
            f"The file must hold one EvalRun, and holds {len(evalruns)}. See examples/evalrun.yaml."
        )
    return evalruns[0]


def _judged(resources: "list[Resource]", judges: list[str] | None, later: bool) -> "list[Resource]":
    """With the EvalRun changed as the options ask, and any panel that they make."""
    evalrun, panel = _the_run(resources), chosen_panel(None, judges)
    changes = ({"judge_panel": panel.name} if panel else {}) | ({"judge_later": True} if later else {})
    changed = evalrun.model_copy(update={"spec": evalrun.spec.model_copy(update=changes)})
    return [*(each for each in resources if each is not evalrun), *filter(None, [panel]), changed]


def _dry_run(resources: "list[Resource]", kubeconfig: Path | None, results: Path, output: Format) -> None:
    from sredrill.client import forecast
    from sredrill.client.connection import execute

    spec = _the_run(resources).spec
    predicted = forecast.predict(spec, execute(forecast.setting(kubeconfig, resources, results)))
    (print_json if output is Format.json else _show_forecast)(predicted)


def _between(ends: list[float] | None, show: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys(map(show, ends))) if ends else "unknown"


def _show_forecast(predicted: Mapping[str, Any]) -> None:
    from sredrill.client.sensitivity import sentences
    from sredrill.infra.durations import spoken
    from sredrill.reports.wording import count, dollars, listed

    def money(ends: list[float] | None) -> str:
        if not predicted["unpriced"]:
            return _between(ends, dollars)
        return f"at least {_between(ends, dollars)}" if ends and ends[1] else "unknown"

    rows = (
        [
            each["name"],
            predicted["repeats"],
            _between(each["secondsRange"], spoken),
            money(each["costRangeUsd"]),
            each["pastTrials"],
        ]
        for each in predicted["scenarios"]
    )
    print_table(["Scenario", "Repeats", "Time each", "Cost each", "Past trials"], rows)
    size = f"{count(predicted['incidents'], 'incident')}, up to {predicted['sandboxes']} at a time"
    agents = f" of {listed(predicted['agents'])}" if predicted["agents"] else ""
    say(f"\n{size}; {count(predicted['trials'], 'trial')}{agents}.")
    say(f"Estimated time: {_between(predicted['secondsRange'], spoken)}")
    say(f"Estimated cost: {money(predicted['costRangeUsd'])}")
    for line in (*map(sentences, predicted["gaps"]), *predicted["notes"], "Nothing was applied."):
        say(line)


def _show(folder: Path, output: Format) -> None:
    if (folder / "trials").is_dir():
        show_run(folder, output)
    else:  # cancelled early, or only just begun
        note(f"\nNo trial was recorded in {folder}.")


def _run(resources: "list[Resource]", kubeconfig: Path | None, results: Path, output: Format) -> None:
    from sredrill.client.connection import execute
    from sredrill.client.follow import connect_with, run_to_end

    evalrun = _the_run(resources)
    if evalrun.spec.mode == "verify" and not evalrun.spec.agents:
        raise UserError(
            "This EvalRun has no agents to report on. Use `sredrill scenario verify` to see proofs."
        )
    if not evalrun.spec.agents:
        raise UserError("This EvalRun has no agents to report on. Use `sredrill freeze`, or `kubectl apply`.")
    make_folders(results)

    async def work() -> "tuple[EvalRun, Path]":
        kube = await connect_with(kubeconfig, [each for each in resources if each is not evalrun])
        return await run_to_end(kube, evalrun, results)

    finished, folder = execute(work())
    _show(folder, output)
    if (conclusion := finished.status.condition("Succeeded")) and conclusion.status != "True":
        note(conclusion.message)
        raise typer.Exit(1)


def run(
    file: Annotated[
        Path, typer.Argument(help="An EvalRun, and any Agents, Scenarios or JudgePanel it needs.")
    ],
    judge: Judges = None,
    judge_later: JudgeLater = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the plan, its time and cost, and the gap it can detect.")
    ] = False,
    results: Results = Path("results"),
    kubeconfig: Kubeconfig = None,
    output: Output = Format.table,
) -> None:
    """Apply an EvalRun, follow it, fetch its records and print the summary."""
    from sredrill.scenarios.files import load

    (_dry_run if dry_run else _run)(_judged(load(file), judge, judge_later), kubeconfig, results, output)


def fetch(
    name: Annotated[str, typer.Argument(help="The name of the EvalRun.")],
    namespace: Annotated[str, typer.Option("--namespace", "-n", help="Where the EvalRun is.")] = "default",
    results: Results = Path("results"),
    kubeconfig: Kubeconfig = None,
    output: Output = Format.table,
) -> None:
    """Fetch the records that an EvalRun has so far, print the summary and write the report."""
    from sredrill.client.connection import connect, execute
    from sredrill.client.follow import fetch_named

    async def work() -> Path:
        return await fetch_named(await connect(kubeconfig), name, namespace, results)

    make_folders(results)
    _show(execute(work()), output)


def demo_resources() -> "list[Resource]":
    """The example run, and in it the example agent, so that the report has more than baselines to weigh."""
    from sredrill.api.base import Metadata
    from sredrill.infra.assets import asset
    from sredrill.scenarios.files import load

    evalrun = _the_run(load(asset("examples/evalrun.yaml")))
    # Under a name of its own, since the cluster may hold a reader's edited copy.
    (agent,) = load(asset("examples/agents/my-agent.yaml"))
    agent = agent.model_copy(update={"metadata": Metadata(name="demo-agent")})
    spec = evalrun.spec.model_copy(update={"agents": [agent.name, *evalrun.spec.agents]})
    name = time.strftime("demo-%Y%m%d-%H%M%S")
    return [agent, evalrun.model_copy(update={"metadata": Metadata(name=name), "spec": spec})]


def demo(results: Results = Path("results"), output: Output = Format.table) -> None:
    """Start a cluster, break a bank, let four agents investigate, and write a report. Needs no keys."""
    from sredrill import devcluster

    make_folders(results)
    own = devcluster.up(progress=note)
    try:
        _run(demo_resources(), own.kubeconfig, results, output)
        note("Open the report, and choose a scenario to see the agents' answers beside the truth.")
    finally:
        note("The cluster is still running. `sredrill cluster down` removes it.")
