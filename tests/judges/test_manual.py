"""A person or a chat window on the panel."""

import json
from types import SimpleNamespace

import pytest
from tests.doubles.providers import votes
from tests.judges.cases import RIGHT, case

from sredrill_judges import JudgeError
from sredrill_judges.config import JudgeConfig
from sredrill_judges.manual_judge import ManualJudge
from sredrill_judges.panel import Panel


async def judged(folder, answer=RIGHT, local=True):
    judge = ManualJudge(JudgeConfig(provider="manual", model=str(folder)), local=local)
    await judge.check()
    return await Panel([judge]).judge(case(answer)), " ".join(judge.outstanding())


def reply_to(prompt, met=True, **options):
    return votes(SimpleNamespace(prompt=prompt.read_text()), met, **options).text


def ballot_of(prompt):
    return prompt.with_name(prompt.name.replace(".prompt.txt", ".ballot.json"))


@pytest.mark.parametrize(
    ("form", "encoding"),
    [
        ("{}", "utf-8"),
        ("{}", "utf-8-sig"),
        ("{}\r\n", "utf-16"),
        ('The query `up{{job="a"}}` was served.\n{}\nI used the form {{"votes": [...]}}.', "utf-8"),
        ("Here it is:\n```json\n{}\n```\n", "utf-8"),
    ],
)
async def test_a_ballot_counts_for_its_own_prompt_alone(tmp_path, form, encoding):
    verdict, todo = await judged(tmp_path / "ballots")
    assert verdict.outcome == "Unscored"
    assert "wait for a ballot" in todo
    [prompt] = (tmp_path / "ballots").iterdir()
    ballot_of(prompt).write_bytes(form.format(reply_to(prompt)).encode(encoding))
    verdict, todo = await judged(tmp_path / "ballots")
    assert (verdict.outcome, verdict.findings[0].votes[0].judge, todo) == ("Passed", "manual", "")
    assert (await judged(tmp_path / "ballots", f"{RIGHT} Or not."))[0].outcome == "Unscored"


async def test_a_faulty_ballot_is_named_and_kept(tmp_path):
    await judged(tmp_path)
    [prompt] = tmp_path.iterdir()
    faults = {
        "not the JSON": "Looks right to me.",
        "cast no vote": json.dumps({"votes": []}),
        "not in the answer": reply_to(prompt, quote="words that nobody wrote"),
        "not saved as UTF-8": f"Voilà: {reply_to(prompt)}",
    }
    for why, ballot in faults.items():
        ballot_of(prompt).write_text(ballot, "cp1252")
        verdict, todo = await judged(tmp_path)
        assert verdict.outcome == "Unscored"
        assert why in todo and ballot_of(prompt).name in todo
        assert ballot_of(prompt).read_text("cp1252") == ballot


async def test_in_the_operator_it_writes_nothing(tmp_path):
    verdict, _ = await judged(tmp_path / "ballots", local=False)
    assert "sredrill rescore" in verdict.reason
    assert not list(tmp_path.iterdir())


async def test_a_folder_that_cannot_be_made_is_found_by_the_check(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(JudgeError, match="Name another folder"):
        await judged(tmp_path / "file")


@pytest.mark.parametrize("ending", [".prompt.txt", ".ballot.json.txt"])
async def test_a_ballot_under_another_name_is_named_and_kept(tmp_path, ending):
    await judged(tmp_path)
    [prompt] = tmp_path.iterdir()
    reply, saved = reply_to(prompt), tmp_path / prompt.name.replace(".prompt.txt", ending)
    saved.write_text(reply)
    verdict, todo = await judged(tmp_path)
    assert (verdict.outcome, saved.read_text()) == ("Unscored", reply)
    assert f"saved as {saved.name}" in todo


async def test_two_replies_that_differ_count_for_nothing(tmp_path):
    await judged(tmp_path)
    [prompt] = tmp_path.iterdir()
    ballot_of(prompt).write_text(f"{reply_to(prompt)}\n{reply_to(prompt, met=False)}")
    assert (await judged(tmp_path))[0].outcome == "Unscored"
