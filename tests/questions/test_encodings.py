import pytest

from sredrill.errors import UserError
from sredrill.scenarios.files import load

SHEET = (
    "question,answer\n" + "".join(f"Why does pod {n} restart?,No memory.\n" for n in range(50)) + "{},So.\n"
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["Почему?", "なぜですか"])
def test_a_sheet_in_unicode_holds_any_script(tmp_path, encoding, text):
    (tmp_path / "q.csv").write_bytes(SHEET.format(text).encode(encoding))
    assert load(tmp_path / "q.csv")[-1].spec.question.text == text


@pytest.mark.parametrize(
    "content",
    [
        SHEET.format("Почему?").encode("cp1251"),
        SHEET.format("なぜですか").encode("shift_jis"),
        SHEET.format("Is the café open?").encode().replace(b"open", b"op\xffen"),
        SHEET.format("Is it open?").encode().replace(b"open", b"op\x81en"),
    ],
    ids=["cyrillic", "shift-jis", "utf-8 with a stray byte", "a byte that means nothing"],
)
def test_a_sheet_that_would_be_garbled_is_refused_with_its_line(tmp_path, content):
    (tmp_path / "q.csv").write_bytes(content)
    with pytest.raises(UserError, match=r"q\.csv:52: This is not UTF-8 text\. Save the file as UTF-8"):
        load(tmp_path / "q.csv")
