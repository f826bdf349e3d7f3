import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from sredrill.cli import scenario
from sredrill.client.proofs import prove
from sredrill.errors import UserError
from sredrill.infra.assets import asset
from sredrill.scenarios.files import load
from sredrill.scenarios.question_rows import parse_rows

ROWS = [
    ["Question", "Answer", "must_say", "Owner"],
    [
        'What does "${HOME}" mean,\nin café.sh?',
        "The home folder; nothing else.",
        "home; folder|directory",
        "Ana",
    ],
    ["Is chaos-mesh safe?", "Only in a sandbox.", "", ""],
]
LONG = "question,answer\n" + "".join(f"Why does pod {n} fail?,No memory.\n" for n in range(50)) + "{},So.\n"
NOT_UTF_8 = r"q\.csv:52: This is not UTF-8 text\. Save the file as UTF-8"


def sheet(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def loaded(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load(folder / name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("quiz.csv", sheet(ROWS).encode("utf-8-sig")),
        ("quiz.csv", sheet([["Our questions"], [], *ROWS, ["", "", "", ""]], delimiter=";").encode("cp1252")),
        ("quiz.tsv", sheet(ROWS, delimiter="\t").encode("utf-16")),
        ("quiz.jsonl", "\n\n".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) for row in ROWS[1:])),
    ],
)
def test_every_way_of_saving_gives_the_same_questions(tmp_path, name, content):
    first, second = loaded(tmp_path, name, content)
    assert [first, second] == loaded(tmp_path, "quiz.csv", sheet([ROWS[0], *ROWS[:0:-1]]))[::-1]
    assert (first.spec.question.text, first.spec.truth.answer) == tuple(ROWS[1][:2])
    assert first.spec.criteria[0].rule.must_say == [["home"], ["folder", "directory"]]
    assert second.spec.criteria[0].rule is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["Почему?", "なぜですか"])
def test_a_sheet_in_unicode_holds_any_script(tmp_path, encoding, text):
    assert loaded(tmp_path, "q.csv", LONG.format(text).encode(encoding))[-1].spec.question.text == text


async def test_a_question_may_hold_any_text_and_survives_import(tmp_path):
    questions = loaded(tmp_path, "quiz.csv", sheet(ROWS))
    printed = CliRunner().invoke(scenario.app, ["import", str(tmp_path / "quiz.csv")]).stdout
    assert loaded(tmp_path, "quiz.yaml", printed) == questions
    for question in questions + load(asset("examples/questions.csv")):
        assert [check for check in (await prove([question], 1))[0].checks if not check.held] == []


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.csv", "ask,reply\nWhy?,So.", ":1: The file needs a header"),
        ("q.csv", "question,answer\n", "holds no questions"),
        ("q.csv", "question,answer\nWhy?,So.\nHow?,", ":3: This row has no answer"),
        ("q.csv", "question,answer\nWhy, then?,So.", ":2: This row has more cells"),
        ("q.csv", 'question,answer\n"Why?,So.\nHow?,Thus.', ":2: This row has a stray quotation mark"),
        ("q.csv", 'question,answer\n"Why?,So.\n"How?",Thus.', ":2: This row has a stray quotation mark"),
        ("q.csv", "question,answer\nWhy?,So.\nWhy?,Thus.", ":3: Line 2 has the same question"),
        ("q.csv", "question,answer,mustNotSay\nWhy?,So.,no", "Give mustSay too"),
        ("q.csv", "question,answer\n" + "".join(f"{n}?,So.\n" for n in range(1001)), "over 1000"),
        ("q.csv", "question,answer,category\nWhy?,So.,Сеть 1", ":2: category is 'Сеть 1'"),
        ("q.csv", "question,answer,difficulty\nWhy?,So.,★★", ":2: difficulty is '★★'"),
        ("q.jsonl", '{"question": "Why?", "answer": "So.", "topic": "网络"}', ":1: category is '网络'"),
        ("q.csv", LONG.format("Почему?").encode("cp1251"), NOT_UTF_8),
        ("q.csv", LONG.format("なぜですか").encode("shift_jis"), NOT_UTF_8),
        ("q.csv", LONG.format("Is the café open?").encode().replace(b"open", b"op\xffen"), NOT_UTF_8),
        ("q.csv", LONG.format("Is it open?").encode().replace(b"open", b"op\x81en"), NOT_UTF_8),
        ("q.csv", b"PK\x03\x04", "workbook"),
        ("q.jsonl", '{"question": "Why?", "answer": "So."}\n{"question": ', ":2: This is not JSON"),
        ("q.jsonl", '{"question": "Why?", "answer": ["So."]}', "answer must be text"),
        ("q.jsonl", "[" * 100_000, "too deep"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        loaded(tmp_path, name, content)


def test_a_category_loses_only_its_accents(tmp_path):
    [found] = loaded(tmp_path, "q.csv", "question,answer,category,difficulty\nWhy?,So.,Größe & Sécurité,-")
    assert found.metadata.labels == {"sredrill.dev/category": "grosse-securite"}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.text('ab ,;|"\t\n#-', max_size=12).map("x{}y".format), min_size=2, max_size=2),
    st.sampled_from(",;\t"),
)
def test_a_cell_comes_back_as_it_was_written(cells, separator):
    content = sheet([["question", "answer"], cells], delimiter=separator).encode()
    [spec] = [each.data["spec"] for each in parse_rows(Path("q.csv"), content)]
    assert [spec["question"]["text"], spec["truth"]["answer"]] == cells
