import pytest

from sredrill.errors import UserError
from sredrill.results.sources.sheet import read_sheet

PLAIN = "agent,scenario,repeat,passed\nZoë,disk full,1,true\nZoë,disk full,2,false\nZoë,dns,1,\n"
EXPECTED = [
    ("Zoë", "disk full", "1", "Passed"),
    ("Zoë", "disk full", "2", "Failed"),
    ("Zoë", "dns", "1", "Unscored"),
]


def read(tmp_path, content):
    path = tmp_path / "outcomes.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(r.agent, r.scenario, r.repeat, r.outcome) for r in read_sheet(path, [])]


def each_line(change):
    return "".join(change(line) + "\n" for line in PLAIN.splitlines())


SAVED = {
    **{name: PLAIN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
    **{f"separated by {each!r}": PLAIN.replace(",", each) for each in (";", "\t", "|", " , ")},
    "windows": PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "decomposed": PLAIN.replace("ë", "e\u0308"),
    "title": "Outcomes by agent and scenario, passed or not,,,\n,,,\n" + PLAIN,
    "separator hint": "sep=;\n" + PLAIN.replace(",", ";"),
    "blank rows": PLAIN.replace("\n", "\n\n,,,\n"),
    "letter case": PLAIN.replace("agent,scenario", "AGENT,Scenario").replace("Zoë,dns", "ZOË,dns"),
    "words": PLAIN.replace("true", "Yes").replace("false", "FAIL").replace("1,\n", "1,N/A\n"),
    "german": PLAIN.replace(",", ";").replace("true", "WAHR").replace("false", "FALSCH"),
    "numbers": PLAIN.replace("true", "1.0").replace("false", '"0,00"').replace(",2,", ",2e+00,"),
    "full width": PLAIN.replace("true", "\uff11"),
    "colours": PLAIN.replace("true", "\x1b[32mPASS\x1b[0m"),
    "quoted": each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(","))),
    "whole lines quoted": each_line(lambda line: f'"{line}"'),
    "other columns": each_line(lambda line: f",{line},note"),
    "reordered": each_line(lambda line: ",".join(reversed(line.split(",")))),
    "last cell left off": PLAIN.replace("1,\n", "1\n"),
    "header again": PLAIN.replace("Zoë,dns", "agent,scenario,repeat,passed\nZoë,dns"),
    "total and footnote": PLAIN + "Total,,4,1\nExported on Monday\n",
    "total that could be a row": PLAIN + "Total,2,,1\n",
    "commented out": PLAIN + "# Zoë,dns,2,true\n",
    "full-width name": PLAIN.replace("Zoë,dns", "\uff3aoë,dns"),
    "notes of two lines": each_line(lambda line: f'{line},"one, two\nthree, four"').replace(
        '"one, two\nthree, four"', "notes", 1
    ),
    "markdown": "```\n" + each_line(lambda line: f"| {line.replace(',', ' | ')} |") + "|---|---|\n```\n",
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved_it_reads_the_same(tmp_path, name):
    assert read(tmp_path, SAVED[name]) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN + "\nzoë,DNS,01,true\n", "line 6 repeats line 4"),
        (PLAIN + "Zoë,dns,2,maybe\n", "line 5: cannot tell whether 'maybe'"),
        (PLAIN + "Zoë,dns,2,0.5\n", "line 5: cannot tell"),
        (PLAIN + 'Zoë,dns,2,"1,000"\n', "line 5: cannot tell"),
        (PLAIN + ",dns,2,true\n", "line 5 has no agent"),
        (PLAIN + "Zoë,dns, slow,2,true\n", "line 5 has more cells"),
        (PLAIN + "Zoë;disk full;3;true\n", "line 5 has too few cells"),
        (PLAIN + 'Zoë,"dns,2,true\nZoë,dns,3,true\n', "line 5 has a quotation mark"),
        (PLAIN + 'Zoë,"dns,2,true\nZoë,dns",3,true\n', "line 5 has a quotation mark"),
        ('agent,scenario,passed,note\na,s,1,"5 inch\na,t,0,\na,u,0,"fine"\n', "line 2 has a quotation mark"),
        (PLAIN + "Zoë,dns,true\n", "line 5 has too few cells"),
        ("agent,scenario,passed,Passed\na,b,1,0\n", "'passed' twice"),
        ("agent,task,repeat,passed\na,b,1,1\n", "lacks scenario"),
        ("agent,scenario,repeat,passed\n", "no outcomes"),
        (b"PK\x03\x04", "Save it as CSV"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        ("a,s,default,1\na,t,default", "line 3 ends before the column 'passed'"),
        ("a,disk full,,1\na,disk-full.,,1", "'disk full' and 'disk-full.' look alike"),
        ("a,s,,1\na,t,Default,1", "'Default' is taken to be 'default'"),
        ("gpt-4.1,s,,1\ngpt-41,s,,1", None),
    ],
)
def test_what_may_be_a_slip_is_pointed_out(tmp_path, rows, note):
    (tmp_path / "a.csv").write_text("agent,scenario,variant,passed\n" + rows)
    notes = []
    assert len(read_sheet(tmp_path / "a.csv", notes)) == 2
    assert [note in each for each in notes] == ([True] if note else [])
