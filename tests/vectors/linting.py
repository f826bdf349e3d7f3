"""`sredrill scenario`, in this process."""

import json

from typer.testing import CliRunner

from sredrill.cli.scenario import app


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)])


def lint(*paths):
    result = run("lint", *paths, "--seeds=1", "-ojson")
    report = json.loads(result.stdout)
    assert result.exit_code == bool(report["problems"])
    return report
