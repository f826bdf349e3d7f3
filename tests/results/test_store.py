import json
import math
import os
import socket
import threading

import boto3
import pytest
import uvicorn
from moto.server import ThreadedMotoServer
from tests.results import factory

from sredrill.api.record import Check, Proof, Unscored
from sredrill.api.storage import S3Access
from sredrill.errors import UserError
from sredrill.reports import server
from sredrill.store.records import Adjudication, Record, Store


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    moto = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    moto.start()
    endpoint = f"http://127.0.0.1:{moto.get_host_and_port()[1]}"
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(tmp_path / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "none"),
    }.items():
        monkeypatch.setenv(name, value)
    boto3.Session().client("s3", endpoint_url=endpoint, region_name="us-east-1").create_bucket(
        Bucket="drills"
    )
    yield "s3://drills/nightly"
    moto.stop()


def keeps_the_first_of_everything(store):
    store.write_run(factory.run())
    trial = factory.add(store, "Failed")
    adjudication = Adjudication(outcome="Passed", name="Ada", reason="Right", time=factory.START)
    store.write_adjudication(trial, adjudication)
    store.write_run(factory.run(seed=8))
    store.write_trial(factory.trial(prompt="rewritten"), {factory.digest(factory.BODY): "rewritten"})

    assert store.read_run("run-1") == factory.run()
    assert store.read_run("other") is None
    assert store.records() == ([Record(trial, [factory.verdict("Failed")], [adjudication])], [])
    assert store.bodies(trial) == factory.BODIES


def test_a_folder_is_written_once(tmp_path):
    keeps_the_first_of_everything(Store(tmp_path / "new"))


def test_s3_is_written_once_and_says_what_is_wrong(bucket, monkeypatch):
    keeps_the_first_of_everything(Store(bucket))
    with pytest.raises(UserError, match="bucket's name"):
        Store("s3://misspelt").records()
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    with pytest.raises(UserError, match="No AWS credentials"):
        Store(bucket).run_ids()


@pytest.mark.parametrize(
    ("fields", "judged", "expected"),
    [
        ({}, "Passed", ("Passed", "")),
        ({}, "Failed", ("Failed", "")),
        ({}, "Unscored", ("Unscored", "NoQuorum")),
        ({}, None, ("Unscored", "NotJudged")),
        ({"response": None}, None, ("Unscored", "NoResponse")),
        ({"response": factory.response(ending="crashed")}, None, ("Failed", "Crashed")),
        ({"response": factory.response(ending="timedOut")}, "Passed", ("Failed", "TimedOut")),
        ({"unscored": Unscored(reason="GatewayDown", message="")}, "Passed", ("Unscored", "GatewayDown")),
    ],
)
def test_outcome(store, fields, judged, expected):
    record = store.record("run-1", factory.add(store, judged, **fields).id)
    assert (record.outcome, record.reason) == expected


def test_only_the_highest_attempt_counts(store):
    for attempt, outcome in [(2, "Passed"), (3, "Failed"), (1, "Passed")]:
        factory.add(store, outcome, attempt=attempt)
    assert [(record.trial.attempt, record.outcome) for record in store.records()[0]] == [(3, "Failed")]


def test_truncated_and_newer_records_are_named_and_skipped(store, tmp_path):
    whole, cut, newer = (factory.add(store, repeat=repeat) for repeat in (1, 2, 3))
    trials = tmp_path / "results/runs/run-1/trials"
    text = (trials / cut.id / "trial.json").read_text()
    (trials / cut.id / "trial.json").write_text(text[:200])
    (trials / newer.id / "trial.json").write_text(json.dumps(json.loads(text) | {"version": 2}))

    records, problems = store.records()

    assert [record.trial for record in records] == [whole]
    assert any(cut.id in problem and "truncated" in problem for problem in problems)
    assert any(newer.id in problem and "version 2" in problem for problem in problems)


def test_half_a_character_or_a_gap_in_a_series_does_not_lose_a_trial(store):
    facts = factory.incident(symptoms={"Errors": [(1.0, math.nan)]})
    response = factory.response().model_copy(update={"answer": "cut \ud83d"})
    trial = store.record("run-1", factory.add(store, incident=facts, response=response).id).trial
    assert trial.response.answer == "cut ?"
    assert math.isnan(trial.incident.symptoms["Errors"][0][1])


def test_a_name_cannot_leave_the_store(tmp_path):
    with pytest.raises(UserError, match="Cannot store"):
        Store(tmp_path).write_run(factory.run("../outside"))


def test_a_run_is_fetched_byte_for_byte(tmp_path):
    remote = Store(tmp_path / "remote")
    remote.write_run(factory.run())
    checks = [Check(name="healthy", held=True)]
    proof = Proof(run_id="run-1", scenario="a", scenario_digest="d", repeat=1, seed=1, checks=checks)
    remote.write_proof(proof)
    factory.add(remote, bodies={"large": "x" * 3_000_000})
    factory.add(remote, run_id="run-2")
    service = uvicorn.Server(uvicorn.Config(server.app(remote), log_level="error", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=service.run, args=([listener],))
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        try:
            server.fetch(url, "run-1", tmp_path / "local")
            with pytest.raises(UserError, match="no run 'absent'"):
                server.fetch(url, "absent", tmp_path / "local")
        finally:
            service.should_exit = True
            thread.join()

    assert factory.files(tmp_path / "local/runs/run-1") == factory.files(tmp_path / "remote/runs/run-1")
    assert Store(tmp_path / "local").run_ids() == ["run-1"]
    assert Store(tmp_path / "local").proofs("run-1") == [proof]


def test_clusters_share_a_bucket_each_with_its_mounted_keys_and_are_reported_together(
    bucket, tmp_path, compared, monkeypatch
):
    bucket += "-shared"
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):  # as in an image without certificates
        monkeypatch.setenv(name, str(tmp_path / "none"))
    access = S3Access(endpoint=os.environ["AWS_ENDPOINT_URL"], region="us-east-1", keys=str(tmp_path))
    with pytest.raises(UserError, match="credentialsSecret needs AWS_ACCESS_KEY_ID"):
        Store(bucket, access).run_ids()
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        (tmp_path / name).write_text("dummy\n")
    for cluster, outcome in ("east", "Passed"), ("west", "Failed"):
        store = Store(bucket, access)
        store.write_run(factory.run(f"nightly-1-{cluster}", cluster=cluster))
        factory.add(store, outcome, run_id=f"nightly-1-{cluster}")
    (agent,) = compared(bucket)["agents"]
    assert (agent["passed"], agent["failed"]) == (1, 1)
