"""The draw, the folder, and a tool's arguments."""

import pytest

from sredrill.api.base import SecretKey
from sredrill.api.panel import JudgePanel
from sredrill.client.play import choice, live, oncall, player
from sredrill.client.play.folder import Access, claimed
from sredrill.errors import UserError
from sredrill.infra.assets import ROOT

SHAPES = {"name": {"type": "string"}, "patch": {"anyOf": [{"type": "object"}, {"type": "array"}]}}


@pytest.mark.parametrize(
    ("words", "given"),
    [
        (['query=up{job="a"} == 1'], {"query": 'up{job="a"} == 1'}),
        (["name=[1]", "patch=[1]"], {"name": "[1]", "patch": [1]}),
        (["name=0123e4"], {"name": "0123e4"}),
        (['{"name": "a=b"}'], {"name": "a=b"}),
    ],
)
def test_a_value_is_json_only_where_the_tool_takes_no_text(words, given):
    assert oncall.arguments(words, SHAPES) == given


@pytest.mark.parametrize("words", [["till"], ["name=a", "name=b"], ["patch={"], ["{name: a}"]])
def test_arguments_that_cannot_be_read_are_refused(words):
    with pytest.raises(oncall.Refused):
        oncall.arguments(words, SHAPES)


def test_a_value_may_come_from_a_file_and_one_with_an_at_sign_stays_as_it_is(tmp_path):
    (tmp_path / "a=b").write_text("SELECT 1\nFROM t\n")
    given = oncall.arguments([f"query@{tmp_path}/a=b", "name=@example.com"], SHAPES)
    assert given == {"query": "SELECT 1\nFROM t", "name": "@example.com"}
    with pytest.raises(oncall.Refused, match="Cannot read"):
        oncall.arguments([f"query@{tmp_path}/none"], SHAPES)


def test_the_readme_has_examples_of_only_the_tools_that_are_on(tmp_path):
    with claimed(tmp_path) as folder:
        folder.open_page("1", "Look.", Access("http://a", "t", "https://a", "", "shop", None), ["query_sql"])
        text = (tmp_path / "README.md").read_text()
    assert "oncall call query_sql" in text and "get_records" not in text


def test_a_log_cannot_drive_the_terminal(capsys):
    oncall.show("\x1b[2Jgone")
    assert capsys.readouterr().out == "\\x1b[2Jgone\n"


def test_any_file_of_a_folder_can_be_drawn(tmp_path):
    for name in ("a.zip", "b.ZIP", "._a.zip", "notes.txt"):
        (tmp_path / name).touch()
    found = choice.named([str(tmp_path)], {})
    assert {choice.draw(found).name for _ in range(200)} == {"a.zip", "b.ZIP"}


def test_only_the_drawn_scenario_and_its_application_go_to_the_cluster():
    for each in choice.named([str(ROOT / "examples/shortener")], {}):
        assert [one.name for one in each.to_apply] == ["shortener", each.scenario.name]


def test_a_repair_is_drawn_from_what_can_be_repaired():
    found = choice.named(["healthy-control", "readiness-path", "one.zip"], {})
    assert [each.scenario.name for each in choice.repairable(found)] == ["readiness-path"]
    with pytest.raises(UserError, match="needs a live incident"):
        choice.repairable(found[2:])


def test_a_folder_keeps_the_files_that_it_had(tmp_path):
    (tmp_path / "README.md").write_text("Mine.")
    with pytest.raises(UserError, match="of its own"), claimed(tmp_path):
        pass
    assert (tmp_path / "README.md").read_text() == "Mine."


def test_a_name_that_no_agent_could_have_is_refused():
    with pytest.raises(UserError, match="lower-case"):
        player.agent("Ana Silva", 60)


def test_a_key_that_the_user_gave_goes_in_the_secret_of_the_play():
    key = SecretKey(name="mine", key="openai")
    judges = [
        {"provider": "openai", "model": "m", "apiKey": key.plain()},
        {"provider": "manual", "model": "f"},
    ]
    panel = JudgePanel.model_validate({"metadata": {"name": "p"}, "spec": {"judges": judges}})
    moved, entries = live.with_keys_in("play-ana", panel, {key: "value"})
    assert moved.spec.secrets() == [SecretKey(name="play-ana", key="judge-1")]
    assert entries == {"judge-1": "value"}
