"""The baseline that blames the newest change."""

import json

import pytest

from sredrill.agents.builtin.last_change import answer
from sredrill.agents.builtin.runbook.tools import Tools


def at(second):
    return f"2026-03-02T01:00:{second:02}Z"


class Shop(Tools):
    """web was installed last, and never changed. Each argument is the second of a change, if there is one."""

    def __init__(self, rollout=None, merge=None, cloud=None, path="services/store.py"):
        super().__init__("", "")
        self.sets = {"web": [(1, 59)], "cart": [(1, 0), *[(2, rollout)] * bool(rollout)], "store": [(1, 0)]}
        queue = json.dumps({"queueUrl": "http://sqs/1/shop-orders", "tags": {"a": "b c"}})
        self.texts = {
            "list_pull_requests": merge and f"#8  open  Ada L  Later\n#7  merged {at(merge)}  Ada L  Tidy\n",
            "show_pull_request": f"+++ b/{path}\n+import cart\n",
            "aws_recent_changes": cloud and f"{at(cloud)} terraform sqs.amazonaws.com TagQueue {queue}",
            "get_resources": "NAME\nweb\ncart\nstore",
        }

    def call(self, tool, arguments):
        if "name" in arguments:
            return json.dumps({"spec": {"selector": {"matchLabels": {"app": arguments["name"]}}}}), True
        if name := arguments.get("selector", "").removeprefix("app="):
            revision = "deployment.kubernetes.io/revision"
            sets = [
                {
                    "metadata": {
                        "name": name,
                        "creationTimestamp": at(second),
                        "annotations": {revision: str(n)},
                    }
                }
                for n, second in self.sets[name]
            ]
            return json.dumps({"items": sets}), True
        return self.texts[tool] or "This channel is closed.", bool(self.texts[tool])


@pytest.mark.parametrize(
    ("shop", "blamed"),
    [
        (Shop(rollout=30, merge=20, cloud=10), ["cart"]),
        (Shop(rollout=10, merge=30, cloud=20), ["store"]),
        (Shop(rollout=20, merge=10, cloud=30), ["shop-orders"]),
        (Shop(rollout=30, merge=30, cloud=30), ["cart"]),
        (Shop(rollout=10, merge=30, path="docs/notes.md"), ["cart"]),
        (Shop(), []),
    ],
)
def test_it_blames_the_component_of_the_newest_change(shop, blamed):
    findings = json.loads(answer(shop, {"findingsRequest": ""}).split("```")[1].removeprefix("json"))
    assert [cause["component"] for cause in findings["causes"]] == blamed
