"""What an agent is told, and what is recorded of it. `tests/live/test_evalrun.py` pins a live incident."""

import tarfile
from pathlib import Path

from tests.replay.support import answer
from tests.replay.user import User
from tests.trial.pinned import assert_pinned

READS = """python -c '
import os, urllib.request as web
url = os.environ["GATEWAY_URL"] + "/prometheus/api/v1/rules"
web.urlopen(web.Request(url, headers={"Authorization": "Bearer " + os.environ["GATEWAY_TOKEN"]})).read()'
echo "$SAYS"
"""


def test_a_replay(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released/0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    user = User(tmp_path)
    says = answer("database", "disk-full")
    user.replay("old/results", "--agent", user.agent(READS, {"SAYS": says}))
    assert_pinned("replay", *user.records)


def test_a_question(tmp_path):
    user, says = User(tmp_path), answer("invoice-worker", "poison-message")
    user.replay("cluster-previous-log", "--agent", user.agent('echo "$SAYS"', {"SAYS": says}))
    assert_pinned("question", *user.records)
