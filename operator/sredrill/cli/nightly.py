"""`sredrill nightly`: what the chart's CronJob runs."""

import traceback
import uuid
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sredrill.cli.options import Kubeconfig, Results, read_text
from sredrill.cli.output import note, say
from sredrill.errors import UserError

if TYPE_CHECKING:
    from sredrill.api.nightly import Nightly
    from sredrill.reports.nightly.summary import Summary


class WebhookFormat(StrEnum):
    json = "json"
    slack = "slack"


def _without_empty(data: object) -> object:
    """A field left empty counts as not set, as it does in Helm's values."""
    if not isinstance(data, dict):
        return data
    return {key: _without_empty(value) for key, value in data.items() if value is not None}


def read_config(path: Path) -> "Nightly":
    from pydantic import ValidationError

    from sredrill.api.nightly import Nightly
    from sredrill.scenarios.decoding import errors_in
    from sredrill.scenarios.parsing import parse

    with errors_in(path):
        documents = parse(read_text(path, 1))
    if len(documents) != 1:
        raise UserError(f"{path} must hold one document, with `run` in it. See docs/run-nightly.md.")
    try:
        return Nightly.model_validate(_without_empty(documents[0].data), by_name=False)
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, ('nightly', *each['loc'])))}: {each['msg'].removeprefix('Value error, ')}."
            for each in error.errors()
        )
        raise UserError(" ".join(problems)) from None


def nightly(
    file: Annotated[
        Path, typer.Argument(help="`run`, `rotate` and `gate`, as under `nightly` in the chart.")
    ],
    webhook_url: Annotated[
        str | None, typer.Option(envvar="SREDRILL_WEBHOOK_URL", help="Where the summary is posted.")
    ] = None,
    webhook_format: Annotated[WebhookFormat, typer.Option(help="What is posted.")] = WebhookFormat.json,
    in_namespace: Annotated[
        str | None, typer.Option(help="In a pod: the operator's namespace. Uses the pod's own account.")
    ] = None,
    job: Annotated[
        str | None,
        typer.Option(envvar="SREDRILL_JOB", help="A second try with the same id starts no second run."),
    ] = None,
    results: Results = Path("results"),
    kubeconfig: Kubeconfig = None,
) -> None:
    """Start tonight's run unless the last is still going, gate it, and post a summary."""
    from msgspec import to_builtins

    from sredrill.client import webhook
    from sredrill.client.connection import connect, execute, operator_namespace
    from sredrill.client.night import Night
    from sredrill.infra.kube import Kube
    from sredrill.reports.nightly import summary as summaries

    url = None if webhook_url is None else webhook.checked(webhook_url)
    broke, unheard = summaries.Summary(result="broke", series="nightly"), False

    async def post(summary: "Summary") -> None:
        nonlocal unheard
        say("\n\n".join([summary.title, *map("\n".join, summaries.paragraphs(summary))]))
        if url:
            unheard = True
            as_slack = webhook_format is WebhookFormat.slack
            await webhook.post(url, summaries.slack(summary) if as_slack else to_builtins(summary))
            unheard = False

    async def work() -> bool:
        config = read_config(file)
        kube = await (Kube.connect() if in_namespace else connect(kubeconfig))
        home = in_namespace or await operator_namespace(kube)
        night = Night(kube, home, config, job or str(uuid.uuid4()), results, post)
        try:
            return await night.run()
        finally:
            broke.series, broke.cluster = config.name, night.cluster

    try:
        passed = execute(work())
    except Exception as error:  # silence would pass for a good night, and exit code 1 for a failed gate
        if not isinstance(error, UserError):
            note(traceback.format_exc())
        why = (
            str(error) if isinstance(error, UserError) else f"{type(error).__name__}. The Job's log has more."
        )
        if url and not unheard:
            broke.headlines = [why]
            execute(post(broke))
        raise UserError(why) from None
    raise typer.Exit(0 if passed else 1)
