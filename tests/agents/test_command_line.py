"""What holds for every command: help is quick, and bad input is refused before any work."""

import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sredrill.cli.main import app
from sredrill.errors import UserError
from sredrill.infra.assets import asset

EVERY_HELP = """
import sys
before = set(sys.modules)
import typer
from sredrill.cli.main import app

root = typer.main.get_command(app)

def ask(command, *path):
    assert root.main([*path, "--help"], standalone_mode=False) == 0
    for name, inner in getattr(command, "commands", {}).items():
        ask(inner, *path, name)

ask(root)
print(*set(sys.modules) - before, file=sys.stderr)
"""


def test_help_imports_nothing_that_is_slow():
    done = subprocess.run([sys.executable, "-c", EVERY_HELP], capture_output=True, text=True, check=True)
    assert "scenario verify [OPTIONS]" in done.stdout
    imported = set(done.stderr.split())
    packages = {name.split(".")[0] for name in imported}
    assert packages - sys.stdlib_module_names <= {"sredrill", "typer", "annotated_doc", "shellingham"}
    assert not packages & {"asyncio", "ssl", "hashlib"}
    own = {name for name in imported if name.startswith("sredrill.") and not name.startswith("sredrill.cli.")}
    light = ("infra", "infra.assets", "cli", "client", "client.progress", "errors", "printable")
    assert own <= {f"sredrill.{name}" for name in light}


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "absent"))
    monkeypatch.setattr("sredrill.devcluster.up", lambda **_: pytest.fail("A cluster was to be started"))

    def run(*arguments):
        done = CliRunner().invoke(app, arguments)
        assert isinstance(done.exception, UserError) or done.exit_code == 2, done.exception
        return f"{done.exception} {done.output}"

    return run


@pytest.mark.parametrize(
    "command",
    [
        ["demo"],
        ["run", str(asset("examples/evalrun.yaml"))],
        ["freeze", "memory-limit"],
        ["scenario", "verify", "memory-limit"],
    ],
)
def test_a_results_folder_that_cannot_be_made_stops_a_command_at_once(refusal, command):
    Path("taken").touch()
    assert "Cannot make taken" in refusal(*command, "--results=taken")


@pytest.mark.parametrize(("option", "named"), [(f"--seed={2**53}", "--seed"), ("--agent=No Name", "agents")])
def test_verify_names_an_option_that_no_run_can_take(refusal, option, named):
    assert named in refusal("scenario", "verify", "memory-limit", option)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [(b" \n", "is empty"), (b"a" * 100_001, "100,000 characters"), (b"caf\xe9", "not UTF-8")],
    ids=["empty", "long", "latin-1"],
)
def test_an_answer_by_hand_is_checked_before_it_is_sent(refusal, content, complaint):
    Path("answer").write_bytes(content)
    assert complaint in refusal("agent", "submit", "person", "--answer=answer")
