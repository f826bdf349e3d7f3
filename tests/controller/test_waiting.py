from unittest.mock import AsyncMock

import httpx
import pytest

from sredrill.infra.waiting import Overdue, until


async def test_a_server_that_is_not_up_yet_is_asked_again():
    check = AsyncMock(side_effect=[httpx.ConnectError("refused"), None, "up"])
    assert await until("the server", check, seconds=60, every=0) == "up"


async def test_an_overdue_wait_says_what_it_waited_for_and_what_went_wrong():
    check = AsyncMock(side_effect=httpx.ConnectError("refused"))
    with pytest.raises(Overdue, match=r"for the server \(last error: refused\)"):
        await until("the server", check, seconds=0.01, every=1)
