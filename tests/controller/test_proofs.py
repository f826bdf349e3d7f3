"""What a proof says that it did not measure, and when an old one still counts."""

import shutil
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest
from tests.results import factory
from tests.vectors.linting import run as scenario_command

from sredrill.api.incident_state import IncidentState
from sredrill.api.record import Check, Customers, Proof
from sredrill.client import follow
from sredrill.client.upload import uploaded
from sredrill.errors import Unmeasurable, UserError
from sredrill.incident.steps import proof
from sredrill.infra.assets import asset
from sredrill.scenarios import packages
from sredrill.scenarios.files import builtin_applications, builtin_scenarios, load
from sredrill.store.records import Store
from sredrill.trial.plan import incident_seed, new_run

BANK, LIMIT = builtin_applications()["bank"], builtin_scenarios()["memory-limit"].spec
EFFECT = "the effect on customers"


async def test_with_no_account_of_the_load_the_effect_on_customers_is_not_measured(operator):
    await operator.apply(1, mode="verify")
    await operator.drive()
    [made] = operator.services.store.proofs(operator.status.run_id)
    assert all(check.held and "customers" not in check.name for check in made.checks)
    assert "no `load.port`" in made.not_measured[EFFECT] and made.application_digest


def test_with_one_it_is():
    state = IncidentState(
        opened_at=factory.START, customers=Customers(requests=10, failed=3, slow=0, wrong=0)
    )
    [check], not_measured = proof.effect_on_customers(LIMIT, BANK.spec, state)
    assert (check.name, not_measured) == (EFFECT, {}) and "3 failed" in check.detail


def test_alerts_are_stray_unless_the_scenario_or_the_background_expects_them():
    names = ["PaymentsFailing", "SignInFailures", "ChoreFlapping", "HighLatency"]
    state = IncidentState(opened_at=factory.START, alerts=[{"labels": {"alertname": name}} for name in names])
    assert proof.stray_alerts(LIMIT, BANK.spec, state) == ["HighLatency", "SignInFailures"]


@pytest.fixture
def verify(tmp_path, monkeypatch):
    """Of a copy of the shortener, with a stand-in for the cluster's run. Says whether there was a run."""
    shutil.copytree(asset("examples/shortener"), tmp_path / "it")
    runs = []

    async def run_once(kubeconfig, resources, spec, results):
        application, scenario = resources
        pinned = await uploaded(AsyncMock(), application, "sredrill")
        runs.append(run_id := f"run-{len(runs)}")
        store = Store(results)
        store.write_run(factory.run(run_id, [scenario]))
        made = Proof(
            run_id=run_id,
            scenario=scenario.name,
            scenario_digest=scenario.spec.fingerprint(),
            repeat=1,
            seed=incident_seed(spec.seed, scenario.name, 1),
            checks=[Check(name="the expected alert", held=True)],
            application_digest=packages.fingerprint(pinned),
            not_measured={EFFECT: "No port"},
            stray_alerts=["DiskFull"],
        )
        store.write_proof(made)
        return SimpleNamespace(status=SimpleNamespace(run_id=run_id)), results

    monkeypatch.setattr(follow, "run_once", run_once)

    def resumed():
        before, files = (
            len(runs),
            (tmp_path / "it/application.yaml", tmp_path / "it/scenarios/partition.yaml"),
        )
        result = scenario_command("verify", *files, "--resume", "--results", tmp_path / "results")
        assert result.exit_code == 0, result.exception
        assert "not measured" in result.stdout and "the page also has DiskFull" in result.stdout
        return len(runs) > before

    return resumed


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("application.yaml", "baselineSeconds: 5", "baselineSeconds: 6"),
        ("chart/values.yaml", "\n", "\nmore: 1\n"),
        ("runbooks/redirects.md", "\n", "\nMore.\n"),
    ],
)
def test_resume_proves_again_once_the_application_has_changed(verify, tmp_path, file, old, new):
    assert verify() and not verify()
    path = tmp_path / "it" / file
    path.write_text(path.read_text().replace(old, new, 1))
    assert verify() and not verify()


def test_an_agent_may_be_paged_on_questions_that_only_a_model_can_judge(tmp_path, monkeypatch):
    run_once = AsyncMock(side_effect=UserError("There is no cluster."))
    monkeypatch.setattr(follow, "run_once", run_once)
    scenario_command("verify", "--agent", "runbook", "--results", tmp_path)
    _, resources, spec, _ = run_once.call_args.args
    scenarios = [each for each in resources if each.kind == "Scenario"]
    agent = {"metadata": {"name": "runbook"}, "spec": {"command": {"argv": ["true"]}}}
    fields = dict(factory.run("run", scenarios, spec=spec, agents={"runbook": agent}))
    del fields["started_at"], fields["sredrill_version"]
    assert len(new_run(**fields).scenarios) == len(spec.scenarios)
    with pytest.raises(Unmeasurable, match="only by a model"):
        new_run(**fields | {"spec": spec.model_copy(update={"judge_later": False})})


def test_a_chart_that_only_a_fetch_could_compare_has_no_digest():
    (application,) = load(asset("examples/shortener/application.yaml"))
    remote = "oci://registry.example/shop"
    assert packages.fingerprint(packages.moved(application, {"chart": remote})) is None
    assert packages.fingerprint(packages.moved(application, {"chart": f"{remote}#sha256={'0' * 64}"}))
