from types import SimpleNamespace

import pytest

from sredrill.controller import lease
from sredrill.controller.lease import Lease
from sredrill.controller.uninstall import uninstall


@pytest.fixture
async def pods(kube, monkeypatch):
    """`first` leads, and `second` has seen that."""
    monkeypatch.setattr(lease, "_EVERY_SECONDS", 0)
    await kube.apply({"kind": "Lease", "metadata": {"name": lease.NAME}})
    pods = SimpleNamespace(seconds=0)
    for name in ("first", "second"):
        await kube.apply({"kind": "Pod", "metadata": {"name": name}, "status": {"phase": "Running"}})
        setattr(pods, name, Lease(kube, "home", name, lambda: pods.seconds))
    assert await pods.first.try_to_acquire()
    assert not await pods.second.try_to_acquire()
    return pods


async def test_a_leader_that_renews_is_never_replaced(pods):
    for pods.seconds in range(0, 1000, 100):
        assert await pods.first.renew()
        assert not await pods.second.try_to_acquire()


async def test_a_leader_rides_out_a_minute_without_the_api_server(pods, kube):
    kube.is_away, pods.seconds = True, 70
    assert await pods.first.renew()
    kube.is_away = False
    assert not await pods.second.try_to_acquire()
    assert await pods.first.renew()
    assert pods.first.missed_at == 70


async def test_a_leader_that_is_cut_off_stops_well_before_another_starts(pods, kube):
    stopped_at = None
    for pods.seconds in range(1000):
        kube.is_away = True
        if stopped_at is None and not await pods.first.renew():
            stopped_at = pods.seconds
        kube.is_away = False
        if await pods.second.try_to_acquire():
            break
    assert stopped_at + 20 < pods.seconds < 999


async def test_a_deleted_pod_is_replaced_at_once_and_stops_if_it_still_runs(pods, kube):
    await kube.delete("Pod", "first")
    assert await pods.second.try_to_acquire()
    assert not await pods.first.renew()
    await pods.first.release()
    assert await pods.second.renew()


async def test_a_restarted_container_and_a_released_lease_need_no_wait(pods, kube):
    assert await Lease(kube, "home", "first").try_to_acquire()
    await pods.first.release()
    assert await pods.second.try_to_acquire()


async def test_the_uninstaller_keeps_every_operator_out(pods, kube):
    await Lease(kube, "home", lease.UNINSTALLER).seize()
    assert not await pods.first.renew()
    assert not await pods.first.try_to_acquire()


@pytest.mark.parametrize("label", ["incident", "spool", "loan"])
async def test_uninstall_stops_while_undo_data_or_a_pending_record_is_left(pods, kube, label):
    await kube.apply(
        {"kind": "Secret", "metadata": {"name": "kept", "labels": {f"sredrill.dev/{label}": "x"}}}
    )
    assert await uninstall(kube, "home", seconds=0.01) == ["Secret kept"]
    assert await pods.first.renew()
