import httpx
import pytest

from sredrill.infra.waiting import Overdue, until


async def test_a_server_that_is_not_up_yet_is_asked_again():
    answers = iter([httpx.ConnectError("refused"), None, "up"])

    async def check():
        answer = next(answers)
        if isinstance(answer, Exception):
            raise answer
        return answer

    assert await until("the server", check, seconds=60, every=0) == "up"


async def test_an_overdue_wait_says_what_it_waited_for_and_what_went_wrong():
    async def check():
        raise httpx.ConnectError("refused")

    with pytest.raises(Overdue, match=r"for the server \(last error: refused\)"):
        await until("the server", check, seconds=0.01, every=1)
