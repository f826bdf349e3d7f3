import asyncio

import pytest

from sredrill.incident import admission as admitting
from sredrill.incident.admission import Admission, Claim, may_start
from sredrill.sandbox.capacity import Capacity


async def admitted(tasks):
    for _ in range(10):
        await asyncio.sleep(0)
    return [name for name, task in tasks.items() if task.done() and not task.cancelled()]


def queue(admission, *names):
    """A name such as a@shop takes the lock `shop`."""
    claims = {name: Claim(name.startswith("alone"), name.partition("@")[2] or None) for name in names}
    return {name: asyncio.create_task(admission.enter(name, claim)) for name, claim in claims.items()}


async def test_incidents_get_sandboxes_in_order_up_to_the_limit():
    admission = Admission(2)
    tasks = queue(admission, "a", "b", "c", "d")
    assert await admitted(tasks) == ["a", "b"]
    admission.leave("b")
    assert await admitted(tasks) == ["a", "b", "c"]
    tasks["d"].cancel()


async def test_nobody_enters_until_the_last_pause_is_over():
    admission = Admission(2)
    with admission.paused():
        with admission.paused():
            tasks = queue(admission, "a", "b")
        assert await admitted(tasks) == []
    assert await admitted(tasks) == ["a", "b"]


async def test_an_exclusive_incident_runs_alone_and_is_not_overtaken():
    admission = Admission(3)
    tasks = queue(admission, "a", "alone", "b")
    assert await admitted(tasks) == ["a"]
    admission.leave("a")
    assert await admitted(tasks) == ["a", "alone"]
    admission.leave("alone")
    assert await admitted(tasks) == ["a", "alone", "b"]


async def test_a_sandbox_that_is_leaving_frees_its_place_but_not_its_lock_nor_the_whole_cluster():
    admission = Admission(1)
    tasks = queue(admission, "a@shop", "b@shop", "c", "alone")
    assert await admitted(tasks) == ["a@shop"]
    admission.mark("a@shop", "leaving")
    assert await admitted(tasks) == ["a@shop", "c"]
    admission.mark("c", "leaving")
    assert await admitted(tasks) == ["a@shop", "c"]
    tasks["b@shop"].cancel()
    admission.leave("a@shop")
    admission.leave("c")
    assert await admitted(tasks) == ["a@shop", "c", "alone"]


def test_sandboxes_start_side_by_side_only_as_far_as_the_cores_allow():
    large, small = Capacity(pods=19), Capacity(pods=7)
    starting, in_use = Claim(needs=large, phase="starting"), Claim(needs=large)
    assert may_start(large, [in_use, in_use], Capacity(millicores=500))
    assert not may_start(large, [starting], Capacity(millicores=2000))
    assert may_start(large, [starting], Capacity(millicores=4000))
    assert may_start(small, [Claim(needs=small, phase="starting")] * 2, Capacity(millicores=2000))


async def test_a_deleted_incident_does_not_block_the_queue():
    admission = Admission(3)
    tasks = queue(admission, "a", "alone", "b")
    await admitted(tasks)
    tasks["alone"].cancel()
    assert await admitted(tasks) == ["a", "b"]


async def test_a_sandbox_from_before_a_restart_keeps_its_place():
    admission = Admission(1)
    admission.hold("old", Claim())
    tasks = queue(admission, "new", "old")
    assert await admitted(tasks) == ["old"]
    tasks["new"].cancel()


async def test_a_running_application_takes_one_incident_at_a_time_and_holds_up_no_other():
    admission = Admission(4)
    tasks = queue(admission, "a@shop", "b@shop", "c@shop", "d@blog", "e")
    assert await admitted(tasks) == ["a@shop", "d@blog", "e"]
    admission.leave("a@shop")
    assert await admitted(tasks) == ["a@shop", "b@shop", "d@blog", "e"]
    tasks["c@shop"].cancel()


async def test_after_a_restart_nobody_enters_until_the_locks_are_known():
    admission = Admission(3)
    admission.hold("old")
    tasks = queue(admission, "a@shop", "b")
    assert await admitted(tasks) == []
    admission.hold("old", Claim(lock="shop"))
    assert await admitted(tasks) == ["b"]
    tasks["a@shop"].cancel()


async def test_an_incident_that_does_not_fit_waits_and_is_not_overtaken():
    async def has_capacity(held):
        await asyncio.sleep(0)
        return not held

    admission = Admission(3)
    tasks = {name: asyncio.create_task(admission.enter(name, Claim(), has_capacity)) for name in "ab"}
    tasks |= queue(admission, "small")
    assert await admitted(tasks) == ["a"]
    admission.leave("a")
    assert await admitted(tasks) == ["a", "b", "small"]


async def test_a_sandbox_that_leaves_while_capacity_is_measured_is_noticed():
    async def has_capacity(held):
        admission.leave("old")
        return not held

    admission = Admission(3)
    admission.hold("old", Claim())
    assert await admitted({"a": asyncio.create_task(admission.enter("a", Claim(), has_capacity))}) == ["a"]


@pytest.mark.parametrize(("limit", "lacks_room"), [(2, False), (3, True)])
async def test_shown_sandboxes_make_way_once_nothing_else_can(monkeypatch, limit, lacks_room):
    admission = Admission(limit)
    admission.hold("shown", Claim(phase="shown"))
    admission.hold("other", Claim())
    waiting = asyncio.create_task(admission.enter("a", Claim(), lambda _: asyncio.sleep(0, not lacks_room)))
    assert not await admitted({"a": waiting}) and not admission.is_in_the_way()
    admission.mark("other", "shown")
    assert admission.is_in_the_way() != lacks_room  # pods that are being deleted may yet make room
    monkeypatch.setattr(admitting, "_CLEARING_SECONDS", -1)
    assert admission.is_in_the_way()
    waiting.cancel()
