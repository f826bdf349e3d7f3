import pytest
from tests.soak.bench import Bench


@pytest.fixture
def bench(cluster, kubectl, shortener):
    bench = Bench(cluster, kubectl)
    yield bench
    bench.close()
