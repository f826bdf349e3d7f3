"""An incident that is spoilt before any agent is paged runs again."""

import asyncio
import socket
from unittest.mock import AsyncMock

import httpx
import pytest
from tests.results import factory

from sredrill.api.base import Condition
from sredrill.api.incident import IncidentStatus
from sredrill.api.incident_state import IncidentState
from sredrill.api.record import Check, Unscored
from sredrill.controller import incident
from sredrill.errors import Unmeasurable, UserError
from sredrill.incident import again, states
from sredrill.incident.modes import DIAGNOSE, RUNNING_RELEASE, VERIFY
from sredrill.infra.helm import HelmError
from sredrill.infra.kube import KubeError
from sredrill.infra.waiting import Overdue
from sredrill.sandbox.account import Account, AwsError

OUTAGE = AwsError("EndpointConnectionError", "Could not connect", is_outage=True)
SILENCE = Overdue("Waited 60s for an alert")


def breaks(operator, step, *errors):
    """Returns the step's gate, which raises each error once and then lets the incident pass."""
    operator.gates[step] = gate = AsyncMock(wait=AsyncMock(side_effect=[*errors, *[None] * 5]))
    return gate.wait


def watch_sandboxes(operator, step):
    seen = []

    async def look():
        seen.append(operator.incidents[0].status.sandbox)

    operator.gates[step] = AsyncMock(wait=look)
    return seen


async def test_an_outage_during_injection_costs_a_sandbox_and_no_trial(operator):
    breaks(operator, "FaultInjected", OUTAGE)
    reverted, judged = watch_sandboxes(operator, "Reverted"), breaks(operator, "Judged")
    await operator.apply(1)
    await operator.drive()
    assert len(reverted) == len(set(reverted)) == 2 and judged.await_count == 1
    status = operator.incidents[0].status
    assert (status.attempt, {each.status for each in status.conditions}) == (2, {"True"})
    assert (operator.status.incidents, operator.status.trials.passed) == ("1/1", 1)


@pytest.mark.parametrize(
    ("errors", "spoilt", "reason"),
    [
        ([OUTAGE] * 4, ["AlertNeverFired"] * 2, "AlertNeverFired"),
        ([SILENCE] * 4, ["AlertNeverFired"], "AlertNeverFired"),
        ([SILENCE, Unmeasurable("BudgetSpent", "No")], ["AlertNeverFired"], "BudgetSpent"),
        ([Unmeasurable("FaultRefused", "No")], [], "FaultRefused"),
    ],
)
async def test_it_gives_up_with_one_record_that_has_every_attempt(operator, errors, spoilt, reason):
    alerted = breaks(operator, "Alerted", *errors)
    operator.real.add("Judged")
    await operator.apply(1)
    await operator.drive()
    (id,) = operator.services.store.trial_ids(operator.status.run_id)
    record = operator.services.store.record(operator.status.run_id, id)
    assert ([each.reason for each in record.trial.incident.spoilt], record.reason) == (spoilt, reason)
    assert (alerted.await_count, operator.status.trials.unscored) == (len(spoilt) + 1, 1)


@pytest.mark.parametrize("writes", range(1, 16))
async def test_an_operator_that_dies_at_any_write_reverts_each_sandbox_and_counts_once(operator, writes):
    doomed, left = set(), writes

    async def inject():
        doomed.add(operator.incidents[0].status.sandbox)
        if len(doomed) == 1:
            raise OUTAGE

    def die_and_restart(found, *, deleted, watch=operator.kube.watch):
        nonlocal left
        watch(found, deleted=deleted)
        if doomed and found["kind"] != "EvalRun" and (left := left - 1) == 0:
            operator.restart(operator.incidents[0])

    operator.gates["FaultInjected"], operator.kube.watch = AsyncMock(wait=inject), die_and_restart
    reverted = watch_sandboxes(operator, "Reverted")
    await operator.apply(1)
    await operator.drive()
    assert left <= 0 and set(reverted) == doomed and len(doomed) == 2
    assert (operator.incidents[0].status.attempt, operator.status.trials.passed) == (2, 1)


async def test_clearing_up_waits_for_aws_to_come_back(operator, monkeypatch):
    sleep = asyncio.sleep
    monkeypatch.setattr(incident.asyncio, "sleep", lambda _: sleep(0))
    for step in ("FaultInjected", "Reverted", "Removed"):
        breaks(operator, step, OUTAGE)
    await operator.apply(1)
    await operator.drive()
    assert (operator.incidents[0].status.attempt, operator.status.trials.passed) == (2, 1)
    await asyncio.gather(*operator._drivers.values())
    assert await states.every(operator.kube, "sredrill") == {}


def due(cause="outage", mode=DIAGNOSE, conditions=None, **state):
    states = {"FaultInjected": "False", "Reverted": "True", "Removed": "True"} | (conditions or {})
    status = IncidentStatus(
        conditions=[
            Condition(type=type, status=state, reason="Any", last_transition_time=factory.START)
            for type, state in states.items()
        ]
    )
    broke = Unscored(reason="InjectionFailed", message="")
    return again.is_due(
        status, IncidentState(opened_at=factory.START, unscored=broke, cause=cause, **state), mode
    )


@pytest.mark.parametrize(
    ("situation", "expected"),
    [
        ({}, True),
        ({"cause": "chance"}, True),
        ({"cause": None}, False),
        ({"attempts": {"a/default": 1}}, False),
        ({"written_to": True}, False),
        ({"conditions": {"Reverted": "False"}}, False),
        ({"conditions": {"Removed": "False"}}, False),
        ({"mode": VERIFY, "conditions": {"FaultInjected": "True", "Repaired": "False"}}, False),
        ({"mode": VERIFY}, True),
        ({"mode": VERIFY, "cause": "chance"}, False),
        ({"mode": VERIFY, "checks": [Check(name="the key passes", held=False)]}, False),
        ({"mode": RUNNING_RELEASE}, True),
        ({"mode": RUNNING_RELEASE, "cause": "chance"}, False),
        ({"mode": RUNNING_RELEASE, "conditions": {"Recovered": "False"}}, False),
        (
            {"mode": RUNNING_RELEASE, "conditions": {"Removed": "False", "Quarantined": "True"}},
            False,
        ),
    ],
)
def test_when_it_runs_again(situation, expected):
    assert due(**situation) == expected


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (httpx.ConnectError("refused"), "outage"),
        (ExceptionGroup("", [KubeError(503, "away")]), "outage"),
        (Unmeasurable("GatewayDown", ""), "outage"),
        (Unmeasurable("ControlSpoilt", ""), "chance"),
        (TimeoutError(), "chance"),
        (KubeError(422, "invalid"), None),
        (HelmError("bad chart"), None),
        (UserError("no such queue"), None),
        (AwsError("AccessDenied", ""), None),
        *(
            (Unmeasurable(each, ""), None)
            for each in ("MissingCapability", "Cancelled", "Aborted", "NotWalled")
        ),
    ],
    ids=repr,
)
def test_what_would_only_repeat(error, cause):
    assert again.cause_of(error) == cause


def test_an_aws_that_takes_no_connection_is_an_outage(monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda _: None)
    with socket.socket() as closed, pytest.raises(AwsError) as raised:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        Account(url, "us-east-1", "dummy", "dummy", "123456789012", "shop").has("sqs", "shop-orders")
    assert again.cause_of(raised.value) == "outage"
