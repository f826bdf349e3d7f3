import pytest

from sredrill.cli.options import columns_of
from sredrill.errors import UserError
from sredrill.reports.sources.sheet import read_sheet

PLAIN = "agent,scenario,repeat,passed\nZoë,disk full,1,true\nZoë,disk full,2,false\nZoë,dns,1,\n"
EXPECTED = [
    ("Zoë", "disk full", "1", "Passed"),
    ("Zoë", "disk full", "2", "Failed"),
    ("Zoë", "dns", "1", "Unscored"),
]


def read(tmp_path, content, *columns):
    path = tmp_path / "outcomes.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(r.agent, r.scenario, r.repeat, r.outcome) for r in read_sheet(path, [], columns_of(columns))]


def each_line(change):
    return "".join(change(line) + "\n" for line in PLAIN.splitlines())


SAVED = {
    **{
        name: PLAIN.encode(name)
        for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
    },
    **{f"separated by {each!r}": PLAIN.replace(",", each) for each in (";", "\t", "|", " , ")},
    "windows": PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "decomposed": PLAIN.replace("ë", "e\u0308"),
    "title": "Outcomes by agent and scenario, passed or not,,,\n,,,\n" + PLAIN,
    "separator hint": "sep=;\n" + PLAIN.replace(",", ";"),
    "blank rows": PLAIN.replace("\n", "\n\n,,,\n"),
    "letter case": PLAIN.replace("agent,scenario", "AGENT,Scenario").replace("Zoë,dns", "ZOË,dns"),
    "words": PLAIN.replace("true", "Yes").replace("false", "FAIL").replace("1,\n", "1,N/A\n"),
    "inspect": PLAIN.replace("true", "C").replace("false", "I"),
    "an error": PLAIN.replace("true", "success").replace("false", "timeout").replace("1,\n", "1,error\n"),
    "no repeats": PLAIN.replace("repeat,", "").replace(",1,", ",").replace(",2,", ","),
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
        (PLAIN + "Zoë,dns, slow,2,true\n", "line 5: This row has more cells"),
        (PLAIN + "Zoë;disk full;3;true\n", "line 5 has too few cells"),
        (PLAIN + 'Zoë,"dns,2,true\nZoë,dns,3,true\n', "line 5: .* stray quotation"),
        (PLAIN + 'Zoë,"dns,2,true\nZoë,dns",3,true\n', "line 5: .* stray quotation"),
        ('agent,scenario,passed,note\na,s,1,"5 inch\na,t,0,\na,u,0,"fine"\n', "line 2: .* stray quotation"),
        (PLAIN + "Zoë,dns,true\n", "line 5 has too few cells"),
        ("agent,scenario,passed,Passed\na,b,1,0\n", "'passed' twice"),
        ("agent,task,repeat,passed\na,b,1,1\n", "lacks scenario"),
        ("agent,scenario,repeat,passed\n", "no outcomes"),
        ("model,scenario,passed\na,b,1\nc,b,0\n", "lacks agent"),
        (PLAIN + "Zoë,dns,2,P\n", "cannot tell whether 'P'"),
        (PLAIN.encode() + b"Zo\xff,dns,2,true\n", "line 5: This is not UTF-8"),
        (PLAIN.encode("utf-16")[:-1], "not UTF-16"),
        (("Итоги\n" + PLAIN.replace("Zoë", "Иван")).encode("utf-16-le"), "Save the file as UTF-8"),
        *(
            (PLAIN.replace("Zoë", name).encode(encoding), "line 2: This is not UTF-8")
            for name, encoding in [
                ("Иван", "cp1251"),
                ("Иван", "koi8-r"),
                ("Ян", "cp1251"),
                ("Zo\xff", "latin-1"),
                ("Zo\xc3", "latin-1"),
                ("Z-o\x80e", "latin-1"),
                ("ディスク", "shift_jis"),
                ("問題", "shift_jis"),
                ("Usługa", "cp1250"),
                ("příliš", "cp1250"),
                ("çöktü mü? çal\u0131şm\u0131yor", "cp1254"),
                ("Größe", "mac_roman"),
                ("café", "mac_roman"),
                ("Größe", "cp850"),
                ("réseau", "cp850"),
            ]
        ),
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


@pytest.mark.parametrize("name", ["Não há conexão", "Größe", "¿Qué? “5 €”", "20°C ± 2 µs", "Søren\u2019s"])
def test_western_text_is_read_from_windows_1252(tmp_path, name):
    assert read(tmp_path, PLAIN.replace("Zoë", name).encode("cp1252"))[0][0] == name


def test_other_headings_are_mapped_and_outrank_our_own(tmp_path):
    theirs = each_line(lambda line: f"{line},true").replace(
        "agent,scenario,repeat,passed,true", "Model,Task name,epoch,score,passed"
    )
    mapping = ["agent=model", "Scenario=task name", "repeat=epoch", "passed=score"]
    assert read(tmp_path, theirs, *mapping) == EXPECTED
    assert read(tmp_path, PLAIN, *mapping) == EXPECTED
    with pytest.raises(UserError, match=r"lacks passed \('scor'\)"):
        read(tmp_path, theirs, *mapping[:3], "passed=scor")
    assert {row[0] for row in read(tmp_path, theirs, "agent=", *mapping[1:])} == {"outcomes"}


def test_a_sheet_of_sregym_is_one_agent_called_after_its_file(tmp_path):
    sheet = "Diagnosis.success,Mitigation.success,attempt,problem_id\nTrue,False,2,dns\n"
    assert read(tmp_path, sheet) == [("outcomes", "dns", "2", "Passed")]
    assert read(tmp_path, sheet, "passed=Mitigation.success") == [("outcomes", "dns", "2", "Failed")]


@pytest.mark.parametrize("pairs", [["task"], ["task=scenario"], ["passed="], ["agent=a", "scenario=A"]])
def test_a_faulty_mapping_is_refused(pairs):
    with pytest.raises(UserError, match="--column"):
        columns_of(pairs)


def test_only_our_own_export_says_who_judged_and_why(tmp_path):
    for heading, expected in {"judgedBy": ("panel", "Crashed", "2"), "by": (None, "", None)}.items():
        (tmp_path / "a.csv").write_text(
            f"agent,scenario,passed,{heading},reason,agentVersion\na,s,0,panel,Crashed,2"
        )
        [result] = read_sheet(tmp_path / "a.csv", [])
        assert (result.judged_by, result.reason, result.agent_version) == expected
