import asyncio

import pytest
from tests.soak.bench import Bench

from sredrill.assets import ROOT
from sredrill.catalogue.files import load
from sredrill.client import follow
from sredrill.kube import Kube


@pytest.fixture(scope="session")
def shortener(cluster):
    async def apply():
        resources = [each for each in load(ROOT / "examples/shortener") if each.kind != "EvalRun"]
        await follow.apply(await Kube.connect(str(cluster.kubeconfig)), resources, "sredrill")

    asyncio.run(apply())


@pytest.fixture
def bench(cluster, kubectl, shortener):
    bench = Bench(cluster, kubectl)
    yield bench
    bench.close()
