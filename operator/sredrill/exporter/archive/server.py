"""What the gateway asks of the archive. `gateway/channels/changes/archive.py` has the replies' models."""

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sredrill.exporter.archive.changes import Changes
from sredrill.exporter.archive.logs import Logs
from sredrill.gateway.exchange import JSON, TEXT, encode


def app(logs: Logs, changes: Changes) -> Starlette:
    async def pods(request: Request) -> Response:
        return Response(encode({"pods": [pod.summary() for pod in logs.gone.values()]}), media_type=JSON)

    async def log(request: Request) -> Response:
        if not (pod := logs.gone.get(request.path_params["uid"])):
            return Response(status_code=404)
        found = pod.logs.get(request.path_params["container"])
        return Response(b"".join(line + b"\n" for line in found.lines) if found else b"", media_type=TEXT)

    async def listed(request: Request) -> Response:
        found = {"changes": [change for change, _ in changes.kept.values()], "dropped": changes.dropped}
        return Response(encode(found), media_type=JSON)

    async def versions(request: Request) -> Response:
        found = changes.kept.get(request.path_params["id"])
        return Response(found[1], media_type=JSON) if found else Response(status_code=404)

    routes = {"/pods": pods, "/pods/{uid}/{container}": log, "/changes": listed, "/changes/{id}": versions}
    return Starlette(routes=[Route(path, serve) for path, serve in routes.items()])
