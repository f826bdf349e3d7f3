"""The repository's past: the application's commits, and a scenario's `history` among them."""

import pytest
from tests.vectors.support import APPLICATION, SCENARIO

from sredrill.api.application import Application
from sredrill.api.scenario import Scenario
from sredrill.scenarios import past
from sredrill.scenarios.source import source_files
from sredrill.scenarios.variation import draw


def edit(find, replace, path="till.py"):
    return {"path": path, "find": find, "replace": replace}


def change(title, days, *edits):
    return {"title": title, "author": "Ada", "daysAgo": days, "edits": list(edits)}


def drawn(*history, seed=None):
    application, scenario = APPLICATION.plain(), SCENARIO.plain()
    application["spec"]["source"]["history"] = [
        {"message": "Start the till", "author": "Ada", "daysAgo": 90},
        {"message": "Wait longer", "author": "Ada", "daysAgo": 40, "edits": [edit("= 1.0", "= 2.0")]},
    ]
    scenario["spec"]["history"] = list(history)
    return draw(Application.model_validate(application), Scenario.model_validate(scenario), seed, "k3x9")


def titles(variation):
    return [commit.message.splitlines()[0] for commit in past.commits(variation)]


def test_the_past_is_worked_out_backwards_from_todays_files():
    first, last = past.commits(drawn())
    assert last.files == source_files(drawn())
    assert first.files == last.files | {"till.py": last.files["till.py"].replace("= 2.0", "= 1.0")}


def test_a_scenarios_changes_are_disguised_and_take_their_places_by_age():
    variation = drawn(
        change("Index the till", 10, edit("TABLE till", "TABLE till (id int)", "till.sql")),
        change("Add a table", 60, edit("", "CREATE TABLE till", "till.sql")),
        seed=1,
    )
    assert titles(variation) == ["Start the kiosk", "Add a table", "Wait longer", "Index the kiosk"]
    found = past.commits(variation)
    assert [commit.files.get("kiosk.sql") for commit in found] == [
        None,
        "CREATE TABLE kiosk",
        "CREATE TABLE kiosk",
        "CREATE TABLE kiosk (id int)",
    ]
    assert found[-1].files == source_files(variation)


@pytest.mark.parametrize(
    ("days", "expected"),
    [(60, ["Start the till", "Hurry"]), (20, ["Start the till", "Wait longer", "Hurry"])],
)
def test_a_commit_gives_way_to_an_older_change_of_the_scenarios_to_the_same_line(days, expected):
    variation = drawn(change("Hurry", days, edit("= 2.0", "= 0.5")))
    assert titles(variation) == expected
    *_, before, after = past.commits(variation)
    assert after.files["till.py"] == before.files["till.py"].replace("= 2.0", "= 0.5")
