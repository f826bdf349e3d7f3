"""What the judging commands share: a panel from a file, with the keys that the user points to."""

import os
from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from sredrill.errors import UserError

if TYPE_CHECKING:
    from sredrill.api.base import SecretKey
    from sredrill.api.panel import JudgePanel
    from sredrill_judges.panel import Panel

T = TypeVar("T")

PanelFile = Annotated[Path | None, typer.Option("--panel", help="A file that holds a JudgePanel.")]
Keys = Annotated[
    list[str] | None,
    typer.Option(
        "--key",
        metavar="SECRET/KEY=VARIABLE",
        help="Read a judge's apiKey from an environment variable. Repeatable.",
    ),
]


def load_panel(path: Path | None, keys: list[str] | None) -> "Panel":
    """The rules judge, without a file."""
    from sredrill_judges.panel import Panel

    if path is None:
        if keys:
            raise UserError("--key is for a panel's judges. Add --panel FILE.")
        return Panel()
    return with_keys(read_panel(path), keys)


def read_panel(path: Path) -> "JudgePanel":
    from sredrill.api.panel import JudgePanel
    from sredrill.catalogue.files import load

    found = [each for each in load(path) if isinstance(each, JudgePanel)]
    if len(found) != 1:
        raise UserError(f"{path} holds {len(found)} JudgePanels. Give a file with exactly one.")
    return found[0]


def with_keys(panel: "JudgePanel", keys: list[str] | None) -> "Panel":
    from sredrill.results.judging import open_panel

    return open_panel(panel, secret_values(panel.spec.secrets(), keys))


def secret_values(needed: "Iterable[SecretKey]", keys: list[str] | None) -> "dict[SecretKey, str]":
    variables = dict(pair.partition("=")[::2] for pair in keys or [])
    secrets = {}
    for secret in needed:
        name = f"{secret.name}/{secret.key}"
        if name not in variables:
            raise UserError(f"Say which environment variable holds {name}: add --key {name}=VARIABLE.")
        # The variable goes unnamed, in case the user gave the key itself.
        if not os.environ.get(variables[name]):
            raise UserError(f"The variable for {name} is not set. Give its name, without $, and export it.")
        secrets[secret] = os.environ[variables[name]]
    return secrets


def with_panel(panel: "Panel", work: Callable[[], Awaitable[T]]) -> T:
    """Checks the judges, and then does the work."""
    import asyncio

    from sredrill_judges import JudgeError

    async def checked() -> T:
        await panel.check()
        return await work()

    try:
        return asyncio.run(checked())
    except JudgeError as error:
        raise UserError(str(error)) from None
