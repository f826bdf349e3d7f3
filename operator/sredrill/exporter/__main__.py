"""Its account can list pods only in sandboxes, so no other namespace's metrics can be asked for."""

import asyncio

import httpx
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from sredrill.exporter.containers import Kubelets
from sredrill.exporter.state import exposition
from sredrill.gateway.serving import bound, serving, until_terminated
from sredrill.infra.kube import Kube


async def _serve() -> None:
    kube, kubelets = await Kube.connect(), Kubelets()

    async def state(request: Request) -> Response:
        namespace = request.path_params["namespace"]
        return PlainTextResponse(
            exposition(await kube.find("Pod", namespace), await kube.find("Deployment", namespace))
        )

    async def containers(request: Request) -> Response:
        namespace = request.path_params["namespace"]
        nodes = {pod["status"].get("hostIP") for pod in await kube.find("Pod", namespace)} - {None}
        return PlainTextResponse("".join([await kubelets.metrics(node, namespace) for node in nodes]))

    def unavailable(request: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), 503)

    routes = [Route("/state/{namespace}", state), Route("/containers/{namespace}", containers)]
    app = Starlette(routes=routes, exception_handlers={httpx.HTTPError: unavailable})
    async with serving(app, bound("0.0.0.0", 8080)):
        await until_terminated()


asyncio.run(_serve())
