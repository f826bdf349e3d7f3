from datetime import UTC, datetime

import pytest

from sredrill.api.record import Customers
from sredrill.sandbox.health import began_after, hurt, unharmed
from sredrill.sandbox.namespaces import settled

INJECTED = datetime(2026, 1, 1, 12, 0, 0, tzinfo=UTC)


def alert(name, at):
    return {"labels": {"alertname": name}, "startsAt": f"2026-01-01T{at}Z"}


@pytest.mark.parametrize(
    ("alerts", "second"),
    [
        pytest.param([alert("Errors", "12:00:09.120")], 9, id="new and expected"),
        pytest.param([alert("Errors", "11:59:59.999")], None, id="already firing"),
        pytest.param([alert("Latency", "12:00:09")], None, id="new but another"),
        pytest.param([alert("Errors", "12:00:20"), alert("Errors", "12:00:08")], 8, id="the earliest"),
    ],
)
def test_only_an_expected_alert_that_began_after_the_injection_counts(alerts, second):
    began = began_after(alerts, ["Errors"], INJECTED)
    assert (began and began.second) == second


@pytest.mark.parametrize(
    ("account", "is_unharmed", "is_hurt"),
    [
        pytest.param((100, 0, 0, 0), True, False, id="flawless"),
        pytest.param((100, 0, 5, 0), True, False, id="the odd slow request"),
        pytest.param((100, 0, 6, 0), False, True, id="slow"),
        pytest.param((100, 1, 0, 0), False, True, id="one failure"),
        pytest.param((100, 0, 0, 1), False, True, id="one wrong answer"),
        pytest.param((0, 0, 0, 0), False, False, id="no traffic proves neither"),
    ],
)
def test_what_customers_experienced(account, is_unharmed, is_hurt):
    customers = Customers(**dict(zip(("requests", "failed", "slow", "wrong"), account, strict=True)))
    assert (unharmed(customers), hurt(customers)) == (is_unharmed, is_hurt)


@pytest.mark.parametrize(
    ("status", "is_settled"),
    [
        pytest.param({}, True, id="done"),
        pytest.param({"observedGeneration": 1}, False, id="not begun"),
        pytest.param({"replicas": 2}, False, id="the old pod serves while the new one starts"),
        pytest.param({"readyReplicas": 0}, False, id="down"),
    ],
)
def test_a_workload_in_mid_rollout_is_not_healthy(status, is_settled):
    done = {"observedGeneration": 2, "replicas": 1, "readyReplicas": 1, "updatedReplicas": 1}
    assert (
        settled({"metadata": {"generation": 2}, "spec": {"replicas": 1}, "status": done | status})
        == is_settled
    )
