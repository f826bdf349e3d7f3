import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.vectors.support import SCENARIO, SHOP

from sredrill.errors import UserError
from sredrill.scenarios.files import load
from sredrill.scenarios.parsing import ParseError, parse

TEXT = (SHOP / "scenario.yaml").read_text()
DATA = yaml.safe_load(TEXT)
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
FORMS = {
    "bom": TEXT.encode("utf-8-sig"),
    "notepad": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": TEXT.encode("utf-16-le"),
    "empty documents": f"---\n# nothing\n---\n{TEXT}---\n...\n".encode(),
    "json with tabs": json.dumps(DATA, indent="\t").encode("utf-8-sig"),
    "json array": json.dumps([DATA]).encode(),
    "list": yaml.dump({"apiVersion": "v1", "kind": "List", "items": [DATA]}).encode(),
    "empty field": TEXT.replace("  alerts:", "  values:\n  alerts:").encode(),
}


def loaded(tmp_path, content):
    (tmp_path / "it.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load(tmp_path / "it.yaml")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same(tmp_path, form):
    assert loaded(tmp_path, FORMS[form]) == [SCENARIO]


def test_joined_files_give_every_resource(tmp_path):
    assert loaded(tmp_path, f"\ufeff{TEXT}---\n\ufeff{TEXT}") == [SCENARIO] * 2
    assert loaded(tmp_path, f"{json.dumps(DATA)}\n" * 2) == [SCENARIO] * 2


def test_null_stays_in_helm_values(tmp_path):
    [found] = loaded(tmp_path, TEXT.replace("  alerts:", "  values: {limits: null}\n  alerts:"))
    assert found.spec.values == {"limits": None}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            TEXT.replace("  branch:", "  brunch:"),
            r":17: spec.faults\[0\].pullRequest.brunch: .* mean 'branch'",
        ),
        (TEXT.replace("anyOf", "any_of"), ":24: .* mean 'anyOf'"),
        (TEXT.replace("labels:", "lables:"), ":5: .* mean 'labels'"),
        (TEXT.replace("kind: Scenario", "kind: Senario"), ":2: .* mean 'Scenario'"),
        (TEXT.replace("[timeout-too-short]", "[503]"), ":32: .* Put it in quotes"),
        (TEXT.replace('["${checkout.name}"]', "[${checkout.name}]"), ":31: .* quote each reference"),
        (TEXT.replace("  canary:", "  title: x\n  canary:"), ":9: 'title' was already set on line 8"),
        (TEXT.replace("  canary:", "\tcanary:"), ":9: .* not tabs"),
        (TEXT.replace("Ines", "Inés").encode("cp1252"), ":16: .* Save the file as UTF-8"),
        (TEXT.replace("Ines", "\x1b"), ":16: .* control character"),
        ("a: !!python/object/apply:os.getcwd []", ":1: The tag"),
        (f"```yaml\n{TEXT}```", ":1: .* Remove the ```"),
        (TEXT.replace("kind: ", "kind:\xa0"), "no-break space"),
        (TEXT.replace("A timeout", "Fault: a timeout"), ":8: .* holds a colon"),
        (TEXT.replace(": mechanism", ": culprit"), "two criteria are named 'culprit'"),
        (TEXT.replace("  alerts:", "    - {}\n  alerts:"), ":23: .* one of helm, chaos, pullRequest, aws"),
        (TEXT.replace("  alerts:", "      helm: {values: {}}\n  alerts:"), ":14: .* exactly one of helm"),
        ('// mine\n{"kind": "Scenario",\n"a": 1}', "comment"),
        ('{"a": NaN}', "cannot store the number NaN"),
        ("# nothing\n", "holds no resource"),
        ("a: &a [*a]", "No anchor"),
        (BOMB, "too many values"),
        ("[" * 100, "nested more than"),
        ("[" * 100_000, ":1: .*nest"),
        ("#" * 5_000_000, "over 4 MiB"),
    ],
    ids=lambda value: value[-24:] if len(value) < 70 else "",
)
def test_a_bad_file_is_refused_at_its_line(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        loaded(tmp_path, content)


def test_scalars_read_as_kubectl_reads_them():
    [found] = parse("base: &b {a: 1, b: 2}\nit: {<<: *b, b: [0644, 1e3, no, 'no', 12:30, 2026-01-02, ~]}")
    assert found.data["it"] == {"a": 1, "b": [420, 1000.0, False, "no", "12:30", "2026-01-02", None]}


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.lists(_VALUES, max_size=3), st.booleans())
def test_json_survives(value, escaped):
    assert parse(json.dumps(value, ensure_ascii=escaped))[0].data == value


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.text("{}[]:,-&*!|>'\"#<\n\t a0_.\\u", max_size=20))
def test_any_text_parses_or_is_refused_with_a_line(text):
    try:
        assert all(each.line(("missing",)) >= 1 for each in parse(text))
    except ParseError as error:
        assert error.line >= 1
