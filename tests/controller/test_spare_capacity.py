from unittest.mock import AsyncMock, Mock

import httpx
import pytest
from benchmarks.nodes import simulate

from sredrill.exporter import usage as exported
from sredrill.exporter.node import Node
from sredrill.incident import queueing
from sredrill.incident.admission import Admission, Claim, has_spare, is_assured
from sredrill.infra.helm import HelmError
from sredrill.sandbox.capacity import Capacity
from sredrill.sandbox.usage import Gauge, Usage

GI = 2**30
NODE = Capacity(2000, 8 * GI, 110)
BANK = Capacity(250, GI, 19)
IN_USE = [Claim(needs=BANK)] * 3


def reading(at, cpu, free=6 * GI):
    return {"at": at, "cpuSeconds": cpu, "freeBytes": free}


def test_three_sandboxes_are_assured_and_one_that_leaves_is_not_counted():
    assert is_assured([*IN_USE[:2], Claim(phase="leaving")])
    assert not is_assured(IN_USE)


@pytest.mark.parametrize(
    ("used", "held", "fits"),
    [
        (Capacity(500, 3 * GI), IN_USE, True),
        (Capacity(1000, 3 * GI), IN_USE, False),
        (Capacity(500, 5 * GI), IN_USE, False),
        (Capacity(500, 3 * GI), [*IN_USE, Claim(needs=BANK, phase="starting")], False),
    ],
    ids=["calm", "busy", "short of memory", "one has yet to show"],
)
def test_a_further_sandbox_needs_cpu_and_memory_to_spare(used, held, fits):
    assert has_spare(BANK, held, Usage(NODE, used)) == fits


def test_a_rate_needs_two_readings_that_are_neither_too_close_nor_too_far_apart():
    gauge = Gauge()

    def seen(*figures):
        return gauge.usage({"a": reading(*figures), "tainted": reading(*figures)}, {"a": NODE, "mute": NODE})

    unknown = Usage(Capacity(), Capacity())
    assert not has_spare(Capacity(), [], unknown)
    assert seen(0, 100) == seen(1, 102) == unknown
    assert seen(10, 105) == seen(11, 107) == Usage(NODE, Capacity(500, 2 * GI))
    assert seen(100, 110) == unknown
    assert seen(105, 120, GI) == Usage(NODE, Capacity(2000, 7 * GI))
    assert seen(110, 3) == unknown  # the node has restarted


async def test_a_silent_exporter_leaves_nothing_to_spare():
    answers = iter([reading(0, 0), reading(10, 1)])

    def answer(request):
        found = next(answers, None)
        return httpx.Response(200, json={"a": found}) if found else httpx.Response(503)

    gauge, http = Gauge(), httpx.AsyncClient(transport=httpx.MockTransport(answer))
    spare = [has_spare(BANK, IN_USE, await gauge.read(http, "exporter", {"a": NODE})) for _ in range(3)]
    assert spare == [False, True, False]


def test_a_nodes_reader_counts_all_work_but_the_niced(tmp_path):
    (tmp_path / "stat").write_text("cpu  1000 7000 200 9000 800 30 20 50 400 0\ncpu0 1 1 1 1 1 1 1 1 1 1\n")
    (tmp_path / "meminfo").write_text("MemTotal: 4096 kB\nMemAvailable:    2048 kB\nHugePages_Total: 0\n")
    found = Node(tmp_path, tmp_path).machine()
    assert (found["cpuSeconds"], found["freeBytes"]) == (13, 2 * 2**20)


def test_without_a_reader_the_kubelets_totals_serve():
    node = {"status": {"capacity": {"memory": "8Gi"}}}
    cpu = "# TYPE node_cpu_usage_seconds_total counter\nnode_cpu_usage_seconds_total 12.5 1700000000500\n"
    memory = "node_memory_working_set_bytes 2.147483648e+09 1700000000500\n"
    assert exported.of_kubelet(cpu + memory, node) == reading(1700000000.5, 12.5)
    assert exported.of_kubelet(cpu, node) is None


def test_incidents_an_hour_grow_with_the_nodes():
    fixed, one, four = (simulate(nodes, limit, 0.1) for nodes, limit in ((1, 3), (1, 100), (4, 100)))
    assert one.incidents_an_hour > 1.4 * fixed.incidents_an_hour
    assert four.incidents_an_hour > 3.5 * one.incidents_an_hour


@pytest.mark.parametrize("nodes", [1, 4])
@pytest.mark.parametrize("resting_cores", [0.05, 0.27])
def test_sandboxes_in_use_never_want_more_than_two_thirds_of_the_cpu(nodes, resting_cores):
    assert simulate(nodes, limit=1000, resting_cores=resting_cores).resting_share < 2 / 3


async def test_a_sandbox_whose_first_try_to_install_fails_keeps_its_turn_to_start():
    admission, held = Admission(8), []
    admission.hold("first", Claim(needs=BANK, phase="starting"))
    sandbox = Mock(build=AsyncMock(side_effect=[HelmError("forbidden"), None]), running_release="team")
    context = Mock(uid="first", sandbox=sandbox, services=Mock(admission=admission))

    async def note(claims):
        held.extend(claim.phase for claim in claims)
        return True

    with pytest.raises(HelmError):
        await queueing.start(context)
    await admission.enter("second", Claim(), note)
    admission.leave("second")
    await queueing.start(context)
    await admission.enter("third", Claim(), note)
    assert held == ["starting", "in use"]
