"""Ends the cluster, so it runs last."""

import os
import signal
from pathlib import Path

import pytest

from sredrill import devcluster as clusters
from sredrill.devcluster.embedded import cgroups, node

pytestmark = pytest.mark.cluster


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_down_after_a_crash_leaves_nothing_but_the_records(cluster, cluster_is_ours):
    if not cluster_is_ours and not os.environ.get("SREDRILL_END_CLUSTER"):
        pytest.skip("the cluster was running before the tests began, so it is not theirs to end")
    groups = [Path(group) for group in cluster.cgroups]
    processes = cgroups.members(groups)
    assert len(processes) > 10
    kept = cluster.volumes / "results/kept"
    kept.touch()

    os.kill(node.pid(cluster), signal.SIGKILL)
    assert clusters.down() == cluster

    assert not [pid for pid in processes if alive(pid)]
    assert not [path for path in (*groups, cluster.folder, cluster.disk) if path.exists()]
    assert str(cluster.folder) not in Path("/proc/self/mountinfo").read_text()
    assert "02:00:0a:f4:00:01\n" not in [
        file.read_text() for file in Path("/sys/class/net").glob("*/address")
    ]
    assert clusters.current() is None
    kept.unlink()
