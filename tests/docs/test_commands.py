"""The commands that need no cluster and no keys do what their pages say."""

import pytest
from tests.docs.pages import DOCS, blocks, follow

from sredrill.store.records import Store

CHECKED_BELOW = ("vet-vendors.md", "tune-an-agent.md")
OTHERS = [
    page for page in sorted(DOCS.rglob("*.md")) if blocks(page, "sh") and page.name not in CHECKED_BELOW
]


def records(folder):
    found, problems = Store(folder).records()
    assert not problems
    return found


def failures(found, outcome="outcome"):
    failed = (each.trial for each in found if getattr(each, outcome) != "Passed")
    return sorted((trial.agent, trial.incident.scenario.name) for trial in failed)


@pytest.mark.parametrize("page", OTHERS, ids=lambda page: page.stem)
def test_every_command_succeeds(page, tmp_path):
    follow(page, tmp_path, "sh")


def test_the_vendors_are_compared_and_the_appeal_is_upheld(tmp_path):
    printed = follow(DOCS / "vet-vendors.md", tmp_path, "sh")
    found = records(tmp_path / "vetting")
    assert len(found) == 6
    assert failures(found) == [("globex", "memory-limit"), ("globex", "readiness-path")]
    assert failures(found, "latest_outcome") == [("globex", "readiness-path")]
    assert "\nNot proven\n" in printed and "because its memory limit is too low" in printed
    assert "Now passing: 1." in printed
    assert list(tmp_path.glob("ballots/*.prompt.txt"))


def test_the_example_agent_improves(tmp_path):
    follow(DOCS / "tune-an-agent.md", tmp_path, "sh")
    before, after = records(tmp_path / "before"), records(tmp_path / "after")
    assert len(before) == len(after) == 3
    assert failures(before) == [("my-agent", "readiness-path")] and failures(after) == []
