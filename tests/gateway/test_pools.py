import ssl

import httpx
from starlette.responses import JSONResponse
from tests.gateway.support import listening

from sredrill.gateway.pools import Pools


async def own_port(scope, receive, send):
    await JSONResponse(scope["client"][1])(scope, receive, send)


async def test_connections_are_kept_until_their_backend_is_long_unused_unless_it_streams():
    seconds = [0]
    async with listening(own_port) as api, listening(own_port) as gone, listening(own_port) as busy:
        pools = Pools(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), api, lambda: seconds[0])
        async with httpx.AsyncClient(transport=pools) as http:

            async def ports(*urls):
                return [(await http.get(url)).json() for url in urls]

            first = await ports(api, busy, gone)
            seconds[0] = 50
            await ports(busy)
            seconds[0] = 100
            later = await ports(busy, api, gone)
    assert later[:2] == [first[1], first[0]] and later[2] != first[2]
