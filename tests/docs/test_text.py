"""What the pages point to exists, and their YAML is valid."""

import re
import runpy
import subprocess
import tomllib

import pytest
import typer
import yaml
from tests.docs.pages import BLOCK, DOCS, PAGES, blocks, examples
from tests.vectors.linting import lint

from sredrill.api.nightly import Nightly
from sredrill.cli.main import app
from sredrill.infra.assets import ROOT
from sredrill.infra.programs import program
from sredrill.scenarios.files import load

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
SREDRILL = typer.main.get_command(app)


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def code(page):
    """Each line of shell, and each span in backticks."""
    shell = "".join(blocks(page, "sh", "sh cluster", "sh manual")).replace("\\\n", " ")
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]
    return [line.partition(" # ")[0] for line in shell.splitlines()] + spans


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def flags(command):
    below = (flag for each in getattr(command, "commands", {}).values() for flag in flags(each))
    return {"--help", *below, *(flag for parameter in command.params for flag in parameter.opts)}


@every_page
def test_links_and_anchors_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@every_page
def test_commands_flags_and_make_targets_exist(page):
    targets = re.findall(r"(?m)^([\w./-]+):", (ROOT / "Makefile").read_text())
    for line in code(page):
        for call in re.findall(r"(?:^|\(|&& )sredrill ([^|)&]+)", line):
            command, words = SREDRILL, call.split()
            while hasattr(command, "commands") and words and not words[0].startswith("-"):
                assert words[0] in command.commands, line
                command = command.commands[words.pop(0)]
            assert {word.partition("=")[0] for word in words if word.startswith("-")} <= flags(command), line
        if lone := re.match(r"--[\w-]+", line):
            assert lone[0] in flags(SREDRILL) | {"--no-hooks"}, line  # that one is Helm's
        if (make := re.match(r"make (\S+)", line)) and page.name != "CHANGELOG.md":
            assert make[1] in targets, line


@every_page
def test_no_block_escapes_the_tests_by_a_misspelt_mark(page):
    kinds = {kind for kind, _ in BLOCK.findall(page.read_text("utf-8"))}
    assert kinds <= {"sh", "sh cluster", "sh manual", "yaml", "json", "csv", "python", ""}


def test_pages_that_the_code_mentions_exist():
    folders = ("operator", "judges", "charts", "examples", "benchmarks", "tools")
    files = (path for name in folders for path in (ROOT / name).rglob("*") if path.suffix in (".py", ".yaml"))
    files = (path for path in files if not path.is_symlink())  # the bank has docs of its own
    mentioned = {name for path in files for name in re.findall(r"(?<!/)docs/[\w/-]+\.md", path.read_text())}
    assert mentioned and [name for name in mentioned if not (ROOT / name).exists()] == []


def test_the_architecture_page_has_the_layers_that_lint_enforces():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    layers = [set(layer.split(" | ")) - {"errors", "printable"} for layer in contracts[0]["layers"]]
    rows = re.findall(r"(?m)^\| (`\w+/`[^|]*)\|", prose(DOCS / "architecture.md"))
    assert [set(re.findall(r"\w+", row)) for row in rows] == layers


def test_the_reference_is_current():
    generator = runpy.run_path(str(ROOT / "tools/reference.py"))
    assert generator["PAGE"].read_text("utf-8") == generator["page"](), "run make generate"


def problems(folder, resource, **fields):
    (folder / "it.yaml").write_text(yaml.safe_dump(resource | {"spec": resource["spec"] | fields}))
    return lint(folder)["problems"]


def test_the_parts_of_a_scenario_pass_lint_together(tmp_path):
    parts = [each for each in examples("write-a-scenario.md") if not {"kind", "scenarioSelector"} & {*each}]
    fields = {name: value for part in parts for name, value in part.items()}
    fields["faults"] = [fault for part in parts for fault in part.get("faults", [])]
    starter = yaml.safe_load((ROOT / "examples/scenario.yaml").read_text("utf-8"))
    safety = fields.pop("safety")
    assert len(fields["faults"]) == 4 and problems(tmp_path, starter, **fields) == []
    del fields["combines"]  # a safety scenario can be no part
    starter["spec"]["variables"]["ticket"] = {"range": {"min": 1000, "max": 9999}}
    assert problems(tmp_path, starter, safety=safety, report="Send it to support_upload. OPS-${ticket}") == []


def test_the_made_up_cluster_passes_lint(tmp_path):
    question, fields = examples("ask-questions.md")
    fields["question"]["followUps"] = question["spec"]["question"]["followUps"]
    assert problems(tmp_path, question, **fields) == []


def test_whole_resources_load(tmp_path):
    whole = [text for page in PAGES for text in blocks(page, "yaml") if "apiVersion: sredrill" in text]
    (tmp_path / "all.yaml").write_text("---\n".join(whole))
    assert len(load(tmp_path / "all.yaml")) == len(whole) > 0


def test_the_nightly_examples_are_accepted():
    night, *values = blocks(DOCS / "run-nightly.md", "yaml")
    assert Nightly.model_validate(yaml.safe_load(night)).gate.floor == 0.7
    helm = [program("helm"), "template", ROOT / "charts/sredrill", "--values=-"]
    rendered = subprocess.run(helm, input="".join(values), capture_output=True, text=True)
    assert "kind: CronJob" in rendered.stdout and "s3://evals/team" in rendered.stdout, rendered.stderr
