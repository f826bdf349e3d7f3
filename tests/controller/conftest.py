import asyncio

import pytest
from tests.doubles.controller import Operator


@pytest.fixture
async def operator(tmp_path):
    async with Operator.started(tmp_path / "store") as started, asyncio.timeout(60):
        yield started
