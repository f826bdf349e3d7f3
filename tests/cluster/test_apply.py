"""What the commands send to the API server, whose schemas allow no null field."""

from sredrill.api.base import Metadata
from sredrill.api.evalrun import EvalRun, EvalRunSpec
from sredrill.client.follow import apply
from sredrill.scenarios.files import builtin_scenarios


class Recorder:
    def __init__(self):
        self.applied = []

    async def get(self, *_):
        return None

    async def apply(self, manifest):
        self.applied.append(manifest)

    async def request(self, *_, **__):
        pass


async def test_an_option_that_was_not_given_is_left_out():
    kube, spec = Recorder(), EvalRunSpec(scenarios=["memory-limit"], seed=None, freeze=True)
    await apply(kube, [EvalRun(metadata=Metadata(name="once"), spec=spec)], "default")
    assert kube.applied[0]["spec"] == {"scenarios": ["memory-limit"], "freeze": True}


async def test_a_null_that_removes_a_helm_value_is_kept():
    kube, faults = Recorder(), [{"helm": {"values": {"probe": None}}}]
    given = builtin_scenarios()["memory-limit"]
    scenario = type(given).model_validate(given.plain() | {"spec": given.spec.plain() | {"faults": faults}})
    await apply(kube, [scenario], "sredrill")
    assert kube.applied[0]["spec"]["faults"][0]["helm"]["values"] == {"probe": None}
