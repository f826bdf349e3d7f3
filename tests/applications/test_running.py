"""The decisions that keep a team's own release safe."""

import asyncio
from itertools import repeat
from types import SimpleNamespace
from unittest.mock import AsyncMock

import httpx
import pytest
import yaml

from sredrill.api.application import ApplicationSpec
from sredrill.api.running import Running
from sredrill.errors import Unmeasurable
from sredrill.gateway import harness_words
from sredrill.gateway.tools import TOOLS
from sredrill.incident import abort
from sredrill.infra.assets import asset
from sredrill.infra.helm import HelmError
from sredrill.sandbox import state
from sredrill.sandbox.revisions import History, Revision
from sredrill.sandbox.team import TeamTelemetry
from sredrill.scenarios.checks import Gateway
from sredrill.scenarios.lint import lint

RUNNING = yaml.safe_load(asset("examples/shortener-running.yaml").read_text())
BEFORE, FAULTY, THEIRS = {"tag": 1}, {"tag": 1, "port": 5}, {"tag": 2}


def history(*later):
    """After BEFORE, each revision's values and status, and its label: the last revision that we made."""

    def revision(number, values, status, label=0):
        stored = {"config": values, "manifest": str(values), "info": {"status": status}}
        return Revision(number, stored | {"chart": {"metadata": {}}}, label)

    revisions = [revision(number, *each) for number, each in enumerate([(BEFORE, "superseded"), *later], 1)]
    return History(revisions, [{"port": 5}], every_fault=[{"port": 5}])


ON, REVERTED = (FAULTY, "superseded", 2), (BEFORE, "superseded")


@pytest.mark.parametrize(
    ("later", "back_to"),
    [
        pytest.param([(FAULTY, "deployed", 2)], 1, id="the fault is on"),
        pytest.param([(FAULTY, "pending-upgrade", 2)], 1, id="killed while injecting"),
        pytest.param([ON, (BEFORE, "pending-rollback")], 1, id="killed while reverting"),
        pytest.param([ON, (BEFORE, "deployed")], None, id="reverted already"),
        pytest.param([ON, (THEIRS, "deployed", 2)], None, id="the team's deployment replaced it"),
        pytest.param(
            [ON, REVERTED, (THEIRS, "pending-upgrade")], None, id="the team deploys after the revert"
        ),
        pytest.param([ON, REVERTED, (BEFORE, "pending-upgrade")], None, id="a new chart with the old values"),
        pytest.param([ON, (THEIRS, "failed", 2)], 1, id="the team's deployment failed to replace it"),
        pytest.param([ON, (FAULTY | THEIRS, "deployed", 2)], 3, id="the team reused the values"),
        pytest.param([(THEIRS, "superseded"), (FAULTY | THEIRS, "deployed", 3)], 2, id="they deployed first"),
        pytest.param(
            [ON, (THEIRS, "superseded", 2), (FAULTY, "deployed", 2)], 1, id="they rolled back to it"
        ),
    ],
)
def test_a_release_goes_back_to_the_teams_own_work_and_only_while_it_holds_the_fault(later, back_to):
    found = history(*later)
    assert (found.theirs.number if found.needs_undoing() else None) == back_to


@pytest.mark.parametrize(
    ("newest", "status"),
    [
        *((values, "pending-upgrade") for values in (THEIRS, BEFORE, FAULTY | THEIRS)),
        (THEIRS, "pending-rollback"),
    ],
)
def test_a_deployment_under_way_over_the_fault_is_neither_undone_nor_taken_for_a_revert(newest, status):
    with pytest.raises(HelmError, match="has not finished"):
        history((FAULTY, "deployed", 2), (newest, status, 2)).needs_undoing()


def test_a_rollback_that_names_no_revision_never_finds_the_fault():
    found = history(ON, (FAULTY | THEIRS, "superseded", 2), (THEIRS, "deployed", 2))
    assert [(faulty.number, sound.number) for faulty, sound in found.replacements()] == [(3, 1), (2, 1)]


def test_the_restore_is_compared_without_what_changes_by_itself():
    def namespace(n, extra):
        return state.digests(
            [
                {"kind": kind, "metadata": {"name": name, "resourceVersion": n}} | body
                for kind, name, body in [
                    ("Deployment", "scaled", {"spec": {"replicas": n}, "status": {"replicas": n}}),
                    ("Deployment", "fixed", {"spec": {"replicas": n}}),
                    (
                        "HorizontalPodAutoscaler",
                        "h",
                        {"spec": {"scaleTargetRef": {"kind": "Deployment", "name": "scaled"}}},
                    ),
                    ("Secret", f"release.v{n}", {"type": "helm.sh/release.v1"}),
                    ("Secret", "tls-web", {"data": {"key": n}}),
                    ("Secret", "password", {"data": {"key": n}}),
                    ("NetworkPolicy", extra, {}),
                ]
            ]
        )

    assert state.differences(namespace(1, "a"), namespace(2, "b"), ["Secret/tls-*"]) == [
        "Deployment/fixed has changed",
        "NetworkPolicy/a is gone",
        "NetworkPolicy/b is new",
        "Secret/password has changed",
    ]


@pytest.mark.parametrize(
    ("answer", "says"), [("it is on fire", "on fire"), (httpx.ConnectError("refused"), "cannot be checked")]
)
async def test_an_abort_reverts_before_agents_have_stopped_and_is_remembered(monkeypatch, answer, says):
    for name in ("_EVERY_SECONDS", "_BLIND_SECONDS", "_STOP_SECONDS"):
        monkeypatch.setattr(abort, name, 0.01)
    reverted, story = asyncio.Event(), []

    async def save(unscored):
        context.state.unscored = unscored

    async def revert(_):
        story.append("reverted")
        reverted.set()

    async def investigate():
        try:
            await asyncio.Event().wait()
        finally:
            await reverted.wait()
            story.append("agents stopped")

    monkeypatch.setattr(abort.faults, "revert", revert)
    reason_to_abort = AsyncMock(side_effect=repeat(answer))
    sandbox = SimpleNamespace(running_release="staging", reason_to_abort=reason_to_abort)
    context = SimpleNamespace(sandbox=sandbox, state=SimpleNamespace(unscored=None), save=save)
    for _ in ("at first", "after a restart"):
        with pytest.raises(Unmeasurable, match=says):
            await abort.guarded(context, investigate)
        assert story == ["reverted", "agents stopped"]


async def test_grafanas_alerts_are_read_with_its_token():
    def grafana(request):
        assert request.url == "https://grafana.test/ops/api/alertmanager/grafana/api/v2/alerts"
        is_known = request.headers["authorization"] == "Bearer right"
        alerts = [{"status": {"state": each}} for each in ("active", "suppressed")]
        return httpx.Response(200 if is_known else 401, json=alerts)

    async def secret(key, _):
        return key.key

    def telemetry(key):
        given = {"url": "https://grafana.test/ops/", "bearerToken": {"name": "grafana", "key": key}}
        running = Running.model_validate(
            RUNNING["spec"]["running"] | {"alertmanager": None, "grafana": given}
        )
        http = httpx.AsyncClient(transport=httpx.MockTransport(grafana))
        return TeamTelemetry(http, "support", SimpleNamespace(secret=secret), "sredrill", running, [])

    assert await telemetry("right").alerts() == [{"status": {"state": "active"}}]
    with pytest.raises(Unmeasurable, match="Check its credential"):
        await telemetry("wrong").alerts()


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"values": {"a": 1}}, "remove values"),
        ({"roles": {"web": {"name": "web", "disguises": ["other"]}}}, "remove disguises"),
        ({"running": None, "chart": None}, "give a `chart`"),
        ({"running": RUNNING["spec"]["running"] | {"prometheus": {"url": "https://me:pw@host"}}}, "pattern"),
        ({"running": RUNNING["spec"]["running"] | {"alertmanager": None}}, "exactly one"),
    ],
)
def test_an_application_that_cannot_work_is_refused(change, says):
    with pytest.raises(ValueError, match=says):
        ApplicationSpec.model_validate(RUNNING["spec"] | change)


def problems(*paths):
    return [problem.message for problem in lint(paths, 1, Gateway(TOOLS, harness_words.find))[1]]


def test_the_examples_lint_and_a_helm_fault_needs_the_chart(tmp_path):
    scenario = asset("examples/shortener/scenarios/target-port.yaml")
    assert (
        problems(asset("examples/shortener"))
        == problems(asset("examples/shortener-running.yaml"), scenario)
        == []
    )
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(RUNNING | {"spec": RUNNING["spec"] | {"chart": None}}))
    runbooks, chart = sorted(problems(tmp_path, scenario), reverse=True)
    assert "shortener/runbooks does not exist" in runbooks and "needs the chart" in chart
