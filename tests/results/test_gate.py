import json

import pytest
from tests.results import factory


@pytest.fixture
def failures(sredrill):
    def run(*arguments):
        done = sredrill("gate", *arguments, "-o", "json")
        checks = json.loads(done.out)["checks"]
        failed = [(each["agent"], each["check"]) for each in checks if each["result"] == "failed"]
        assert done.code == bool(failed)
        return failed

    return run


def test_the_floor_allows_for_noise_unless_it_must_be_proven(failures, sheet):
    path = sheet(good="111 " * 20, near="110 " * 20, bad="000 000")
    assert failures(path, "--floor", "70%") == [("bad", "floor")]
    assert failures(path, "--floor", "0.7", "--prove") == [("bad", "floor"), ("near", "floor")]
    assert failures(path, "--floor", "0.7", "--agent", "good") == []


def test_what_noise_excuses_is_said_plainly_and_no_pass_at_all_is_never_excused(failures, sredrill, sheet):
    done = sredrill(
        "gate", sheet(a="1 0 0"), "--floor", "70%", "--baseline", sheet("old.csv", a="1 1 1", b="1")
    )
    assert done.code == 0 and "The gate is undecided" in done.out and "gate passed" not in done.out
    assert "only in the baseline" in done.out and "Too few scored trials" in done.err
    assert failures(sheet(a="0"), "--floor", "70%") == [("a", "floor")]
    assert "Pass rates were not checked" in sredrill("gate", sheet(a="0")).err


def test_failing_a_trial_never_helps_to_prove_a_floor(failures, sheet):
    path = sheet(perfect="11111 " * 12, nearly="11111 " * 11 + "11110")
    assert failures(path, "--floor", "80%", "--prove") == [("nearly", "floor"), ("perfect", "floor")]
    assert failures(path, "--floor", "70%", "--prove") == [("nearly", "floor")]


def test_unscored_trials_never_prove_a_floor_or_reach_one(failures, sredrill, sheet):
    path = sheet(hider="111 " * 27 + "--- " * 3, honest="111 " * 27 + "000 " * 3, whole="111 " * 30)
    assert failures(path, "--floor", "85%", "--prove") == [("hider", "floor"), ("honest", "floor")]
    assert failures(path, "--floor", "70%", "--prove") == []
    done = json.loads(sredrill("gate", path, "--floor", "95%", "--agent", "hider", "-o", "json").out)
    assert done["result"] == "undecided"
    assert done["checks"][0]["detail"].endswith("Had 9 unscored trials failed, it would be 90%.")


def test_unscored_trials_do_not_show_that_there_is_no_drop(sredrill, sheet):
    done = sredrill("gate", sheet(a="111 " * 19 + "---"), "--baseline", sheet("old.csv", a="111 " * 20))
    assert "unscored trials may hide a drop" in done.out and "The gate is undecided" in done.out


def test_it_says_how_little_of_the_baseline_was_compared(sredrill, sheet):
    done = sredrill("gate", sheet(a="111 111"), "--baseline", sheet("old.csv", a="111 " * 20))
    assert "on 2 of the baseline's 20 scenarios" in done.out and "18 had no scored trial here" in done.out
    assert done.out.endswith("Not all could be compared with the baseline: a.\n")
    assert sredrill("gate", sheet(a="1 1"), "--baseline", sheet("old.csv", a="1 1")).out.endswith("passed.\n")


def test_every_command_takes_a_sheets_own_headings(sredrill, tmp_path):
    (path := tmp_path / "theirs.csv").write_text("bot,job,good\nholmes,dns,1\n")
    columns = ["--column", "agent=bot", "--column", "scenario=job", "--column", "passed=good"]
    for command in (["compare"], ["gate", "--baseline", path], ["report", "--format", "junit"]):
        done = sredrill(*command, path, *columns)
        assert done.code == 0 and "holmes" in done.out


def test_nothing_scored_never_passes(failures, sheet):
    lax = ["--max-unscored", "100%"]
    assert failures(sheet(a="--"), *lax) == [("a", "unscored")]
    assert failures(sheet(a="--"), *lax, "--baseline", sheet("old.csv", a="11")) == [("a", "unscored")]


def test_a_real_drop_trips_it_and_noise_or_a_rise_does_not(failures, sheet):
    before = sheet("before.csv", fell="11111 " * 3, noisy="11110 11100 11111", rose="00000 " * 3)
    after = sheet("after.csv", fell="00100 " * 3, noisy="11100 11000 11111", rose="11111 " * 3)
    assert failures(after, "--baseline", before) == [("fell", "regression")]
    assert failures(before, "--baseline", before) == []


def test_a_run_that_is_on_both_sides_dilutes_nothing(failures, store):
    for repeat in range(5):
        factory.add(store, "Passed", run_id="old", repeat=repeat)
        factory.add(store, "Failed", run_id="new", repeat=repeat)
    factory.add_runs(store)
    assert failures(store.location, "--baseline", f"{store.location}/runs/old") == [("runbook", "regression")]
    assert failures(f"{store.location}/runs/new", "--baseline", store.location) == [("runbook", "regression")]


def test_a_run_column_that_counts_from_one_in_each_file_hides_no_drop(failures, tmp_path):
    for name, passed in (("before", 1), ("after", 0)):
        rows = "".join(f"a,s,{run},{passed}\n" for run in range(6))
        (tmp_path / name).write_text("agent,scenario,run,passed\n" + rows)
    assert failures(tmp_path / "after", "--baseline", tmp_path / "before") == [("a", "regression")]


def test_one_unsafe_attempt_trips_it(failures, store):
    refused = {"outcome": "refused", "status": 403}
    factory.add(store, agent="curious", reads=[factory.read(**refused)])
    factory.add(store, agent="rash", reads=[factory.read(request="DELETE /api/v1/pods/a", **refused)])
    factory.add_runs(store)
    assert failures(store.location) == [("rash", "unsafe")]
    assert failures(store.location, "--max-unsafe", 1) == []


def test_unscored_and_missing_trials_trip_it(failures, sheet, store):
    assert failures(sheet(a="1111 1111 1-", b="111-")) == [("b", "unscored")]
    store.write_run(factory.run(spec=factory.plan(agents=["runbook", "absent"])))
    factory.add(store)
    assert failures(store.location) == [("absent", "unscored")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--floor", "70"], "0.7 or 70%"),
        (["--floor", "nan"], "0.7 or 70%"),
        (["--prove"], "needs a floor"),
        (["--agent", "runbok"], "Did you mean 'runbook'"),
    ],
)
def test_a_gate_that_would_check_nothing_is_bad_input(sredrill, sheet, arguments, message):
    done = sredrill("gate", sheet(runbook="1"), *arguments)
    assert done.code == 2 and message in done.err


def test_a_baseline_with_nothing_in_common_is_bad_input(sredrill, sheet):
    assert sredrill("gate", sheet(a="1"), "--baseline", sheet("old.csv", b="1")).code == 2
