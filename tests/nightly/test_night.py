import json
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import to_builtins
from tests.nightly.servers import Webhook, slack_would_take
from tests.results import factory
from tests.results.factory import START

from sredrill.api.nightly import JOB, Gate
from sredrill.cli.nightly import read_config
from sredrill.client import night, webhook
from sredrill.controller.background import is_expired
from sredrill.errors import UserError
from sredrill.reports.nightly.history import History, PastRun, PastTrial
from sredrill.reports.nightly.summary import Summary, add_gate, slack
from sredrill.store.records import Store


def evalrun(job="earlier", finished=True, **spec):
    ended = {"type": "Succeeded", "status": "True", "reason": "x", "lastTransitionTime": START}
    status = {"conditions": [ended], "finishedAt": START} if finished else {}
    return {"metadata": {"annotations": {JOB: job}}, "spec": spec, "status": status}


def test_a_night_starts_a_run_only_if_none_is_going_and_none_is_its_own():
    done, going, own = evalrun(), evalrun(finished=False), evalrun("me")
    assert night.to_join([done], "me") is None
    assert night.to_join([done, going], "me") is going
    assert night.to_join([done, own, going], "me") is own
    assert night.next_name("nightly", ["nightly-9", "nightly-10", "nightly-x-70", "other-99"]) == "nightly-11"


def test_the_baseline_is_the_latest_earlier_nights_with_the_same_scenarios(tmp_path):
    nights = {"nightly-6": "x", "nightly-5": "x", "mine": "x", "nightly-4": "y"}
    nights |= {"nightly-3": "x", "nightly-2": "x", "nightly-1": "x"}
    history = History(
        runs=[PastRun(name, name, START) for name in nights],
        trials=[PastTrial(name, scenario, "a", START, seconds=1) for name, scenario in nights.items()],
    )
    (tmp_path / "nightly.yaml").write_text("run: {agents: [a]}\ngate: {baselineRuns: 2, floor: 70%}\nrotate:")
    config = read_config(tmp_path / "nightly.yaml")
    assert config.gate.floor == 0.7
    assert night.baseline(config, history, "nightly-5") == ["nightly-3", "nightly-2"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("run: {agents: [a], seed: 1}", "take the seed out"),
        ("run: {agents: [a]}\nrotate: true", "rotate needs a budget"),
        ("run: {agents: [a], repaets: 2}", "nightly.run.repaets"),
        ("run: {agents: [a]}\ngate: {floor: 70}", "nightly.gate.floor"),
        ("run: {agents: [a]}\ngate: {prove: true}", "prove needs a floor"),
        ("run: [", r"nightly.yaml:\d: Not valid"),
        ("", "one document"),
    ],
)
def test_bad_settings_are_named(tmp_path, text, complaint):
    (tmp_path / "nightly.yaml").write_text(text)
    with pytest.raises(UserError, match=complaint):
        read_config(tmp_path / "nightly.yaml")


@pytest.mark.parametrize(
    ("run", "seconds", "expired"),
    [
        (evalrun(ttlSecondsAfterFinished=60), 59, False),
        (evalrun(ttlSecondsAfterFinished=60), 60, True),
        (evalrun(ttlSecondsAfterFinished=0), 10, True),
        (evalrun(finished=False, ttlSecondsAfterFinished=0), 10**6, False),
        (evalrun(), 10**6, False),
    ],
)
def test_only_a_finished_run_expires(run, seconds, expired):
    assert is_expired(run, START + timedelta(seconds=seconds)) is expired


def summarised(folder, outcome, *baseline, agent="runbook", **gate):
    store = Store(folder)
    for number in range(8):
        of = factory.scenario(f"secret-name-{number}", heldOut=True)
        factory.add(store, outcome, of=of, run_id=folder.name, agent=agent)
    factory.add_runs(store)
    summary = Summary(result="passed", series="nightly", run_id=folder.name, seed=1)
    add_gate(summary, str(folder), [str(each) for each in baseline], Gate(**gate))
    return summary


def test_a_night_that_is_within_noise_of_its_floor_is_undecided(tmp_path):
    store, summary = Store(tmp_path), Summary(result="passed", series="nightly")
    factory.add(store)
    factory.add(store, None, repeat=2, response=factory.response(ending="crashed"))
    factory.add_runs(store)
    add_gate(summary, str(tmp_path), [], Gate(floor=0.7))
    assert (summary.result, summary.title) == ("undecided", "sredrill nightly is undecided")
    assert "1 passed, 0 wrong, 1 crashed, 0 timed out, 0 unscored" in json.dumps(slack(summary))


def test_a_drop_from_earlier_nights_fails_the_gate_and_gives_no_key_away(tmp_path):
    first = summarised(tmp_path / "one", "Passed")
    assert first.result == "passed"
    assert any("not checked" in note for note in first.notes)

    second = summarised(tmp_path / "two", "Failed", tmp_path / "one")
    assert second.title == "sredrill nightly failed the gate"
    assert "a real drop" in json.dumps(slack(second))
    assert "runbook: 0% (95% interval 0 to" in json.dumps(slack(second))
    for hidden in ("secret-name", "ledger", "canary"):
        assert hidden not in json.dumps(to_builtins(second))

    # A new agent has no baseline, and is still held to the floor.
    third = summarised(tmp_path / "three", "Failed", tmp_path / "one", agent="new", floor=0.5)
    assert [check.check for check in third.checks if not check.passed] == ["floor"]


@settings(derandomize=True, max_examples=40)
@given(st.lists(st.sampled_from(["<!channel>", "<https://x|y>", "&", "\x1b[2J", "*", "é" * 590]), min_size=1))
def test_slack_takes_any_text_as_text(parts):
    text = "".join(parts) * 3
    message = slack(Summary(result="broke", series="nightly", cluster=text, headlines=[text]))
    assert slack_would_take(message)
    for shown in (message["text"], *(block["text"]["text"] for block in message["blocks"])):
        assert not set("<>&\x1b") & set(shown.replace("&amp;", "").replace("&lt;", "").replace("&gt;", ""))


async def test_a_busy_webhook_is_tried_again_and_a_refusal_does_not_show_its_url(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Webhook(statuses=[503, 429]) as hook:
        await webhook.post(hook.url, {"a": 1}, pauses=(0, 0))
    assert hook.received == [{"a": 1}]
    with Webhook(statuses=[307]) as hook, pytest.raises(UserError, match="answered 307") as refused:
        await webhook.post(hook.url, {}, pauses=(0,))
    assert hook.calls == 1
    with pytest.raises(UserError, match="did not answer") as silent:
        await webhook.post(hook.url, {}, pauses=())
    with pytest.raises(UserError, match="must begin with") as malformed:
        webhook.checked("hooks/hush-hush")
    assert "hush" not in f"{refused.value}{silent.value}{malformed.value}"


def test_a_run_of_another_namespace_is_no_night_whatever_its_name():
    runs = [PastRun(home, "nightly-7", START, namespace=home) for home in ("sredrill", "default")]
    assert [run.id for run in night.own(History(runs=runs), "sredrill").runs] == ["sredrill"]
