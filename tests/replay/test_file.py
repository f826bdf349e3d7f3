"""The format: what survives, and what is refused with which cause."""

import json
import random
import re
import stat
import zipfile

import pytest
from tests.replay.support import CANARY, bundle, changed, frozen, members, zipped

from sredrill.api.scenario import Scenario
from sredrill.environments.frozen import file
from sredrill.environments.frozen.hiding import Hider
from sredrill.environments.frozen.model import Scene
from sredrill.errors import UserError
from sredrill.gateway.channels.aws.recording import Cloud
from sredrill.gateway.channels.aws.replay import Saved
from sredrill.replay.cases import FrozenCase, QuestionCase

WHOLE = file.pack(frozen())
TILL = ("100644", "till.py", b"print()\n")


@pytest.fixture
def refusal(tmp_path):
    def refused(content):
        (tmp_path / "one.zip").write_bytes(content)
        with pytest.raises(UserError, match=r"one\.zip ") as error:
            FrozenCase(tmp_path / "one.zip")
        return str(error.value)

    return refused


def with_manifest(**fields):
    return changed({"manifest.json": json.dumps(json.loads(members(WHOLE)["manifest.json"]) | fields)})


def test_all_that_is_packed_comes_back_and_the_key_lies_apart():
    cloud = Cloud(region="eu-west-1", prefix="shop", replies={"s3 /a/b": Saved(status=200, body=b"\xff\0")})
    incident = frozen(repository=b"# v2 git bundle\n", cloud=cloud)
    assert file.unpack(file.pack(incident)) == incident
    assert [name for name, content in members(WHOLE).items() if CANARY.encode() in content] == [
        "key/incident.json"
    ]


def link():
    entry = zipfile.ZipInfo("served/aws.json")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


CAUSES = {
    "empty": (lambda: b"", "no zip archive"),
    "another zip": (lambda: zipped({"notes.txt": ""}), "no manifest.json"),
    "cut short": (lambda: WHOLE[:-40], "damaged: its end is missing"),
    "no key": (lambda: changed({"key/incident.json": None}), "lacks key/incident.json"),
    "no samples": (lambda: changed({"served/samples/0000.snappy": None}), "lacks served/samples/0000"),
    "bad JSON": (lambda: changed({"served/page.json": "{"}), "damaged: served/page.json: Invalid JSON"),
    "bad manifest": (lambda: changed({"manifest.json": "[" * 10**5}), "manifest.json is not a JSON object"),
    "bad samples": (lambda: changed({"served/samples/0000.snappy": b"\xff" * 12}), "damaged: Prometheus's"),
    "stray": (lambda: changed({"served/run.sh": ""}), "'served/run.sh' does not belong"),
    "newer": (lambda: with_manifest(version=3, members=None), "format version 3, .* reads 2. Upgrade"),
    "newer field": (
        lambda: changed({"served/page.json": '{"since": "2026-03-02T00:00:00Z", "traces": []}'}),
        "page.json.traces, .* Upgrade",
    ),
    "many members": (lambda: zipped(dict.fromkeys(map(str, range(2001)), "")), "too large: .* 2000 members"),
    "samples that swell": (
        lambda: changed({"served/samples/0000.snappy": b"\xff\xff\xff\xff\x07"}),
        "too large: Prometheus's data",
    ),
    "parent": (lambda: changed({"served/../../x": ""}), "'served/../../x' leads outside"),
    "absolute": (lambda: changed({"/tmp/x": ""}), "leads outside"),
    "Windows": (lambda: changed({"..\\x": ""}), "leads outside"),
    "drive": (lambda: changed({"C:x": ""}), "leads outside"),
    "link": (lambda: changed({link(): "../x"}), "is a link"),
    "hook": (lambda: changed({"served/repository/hooks/post-checkout": ""}), "hook or config"),
    "config": (lambda: changed({"served/repository/config": ""}), "hook or config"),
    "pointer to a repository": (lambda: file.pack(frozen(b"gitdir: ../other\n")), "not a git bundle"),
}


@pytest.mark.parametrize(("make", "cause"), CAUSES.values(), ids=CAUSES)
def test_a_bad_file_is_refused_with_the_cause(refusal, make, cause):
    assert re.search(cause, refusal(make()))


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.zip").open("wb") as sparse:
        sparse.truncate(file.MAX_BYTES + 1)
    with pytest.raises(UserError, match="too large: the file is over the limit of 256 MiB"):
        FrozenCase(tmp_path / "huge.zip")


def test_a_small_file_that_unpacks_to_too_much_is_refused(refusal, monkeypatch):
    content = changed({"served/page.json": " " * 200_000})
    monkeypatch.setattr(file, "MAX_BYTES", 100_000)
    assert "too large: what it unpacks to" in refusal(content)


def test_a_changed_byte_is_refused_or_changes_nothing():
    chance, whole, refused = random.Random(9), file.unpack(WHOLE), 0
    for _ in range(400):
        content = bytearray(WHOLE)
        content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
        try:
            assert file.unpack(bytes(content)) == whole
        except file.Unusable:
            refused += 1
    assert refused > 300


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (("100644", "..", b""), "a path in its repository leads outside"),
        (("100644", ".git", b"gitdir: /tmp"), "git's own hooks or config"),
        (("120000", "keys", b"../keys"), "the link 'keys' in its repository leads outside"),
        (("120000", "keys", b"/keys"), "the link 'keys'"),
        (("120000", "keys", b"here/.."), "the link 'keys'"),
    ],
)
def test_a_repository_that_a_clone_would_leave_its_folder_by_is_refused(refusal, tmp_path, entry, cause):
    assert cause in refusal(file.pack(frozen(bundle(tmp_path / "git", entry, TILL))))


def test_a_repository_with_a_link_inside_it_is_taken_and_half_of_one_is_not(refusal, tmp_path):
    whole = bundle(tmp_path / "git", ("120000", "main.py", b"./till.py"), TILL)
    (tmp_path / "good.zip").write_bytes(file.pack(frozen(whole)))
    assert FrozenCase(tmp_path / "good.zip").facts.replay.file
    assert "damaged: git cannot read" in refusal(file.pack(frozen(whole[:-30])))


def test_secrets_are_blanked_wherever_they_were_printed_but_words_and_names_are_not():
    secrets = ['pa"ss/word-123456\n', '{"key": "inner-0123456789"}', "postgres", "ledger-database"]
    hider = Hider(secrets, ["Service/ledger-database"])
    said = 'pa"ss/word-123456 pa%22ss%2Fword-123456 inner-0123456789 postgres ledger-database'
    shown = "[redacted] [redacted] [redacted] postgres ledger-database"
    assert hider.model(Scene(since="2026-03-02T00:00:00Z", report=said)).report == shown
    assert hider.content(b"\xff inner-0123456789") == b"\xff [redacted]"


def test_a_secret_in_the_key_becomes_nothing_that_an_answer_could_hold():
    key = Hider(["disk is full"]).key(frozen().key)
    assert re.fullmatch(r"withheld\w{16}", key.facts.scenario.spec.truth.evidence[0].matches)


def test_a_question_whose_own_key_fails_is_refused():
    written = frozen().key.scenario.plain()
    spec = {name: written["spec"][name] for name in ("title", "canary", "criteria")}
    spec |= {"question": {"text": "Why does the till fail?", "rubric": "diagnosis"}}

    def question(answer):
        truth = {"summary": "No room is left.", "answer": answer}
        return QuestionCase(Scenario.model_validate(written | {"spec": spec | {"truth": truth}}))

    assert question("Its disk is full.").facts.replay
    with pytest.raises(UserError, match=r"would score agents wrongly.*the key's own answer passes"):
        question("Its dsik is full.")
