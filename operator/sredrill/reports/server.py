"""Gets runs and reports out of the operator's store: served on the pod's loopback, read by port-forward."""

import io
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

import httpx
import msgspec
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import (
    FileResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
    StreamingResponse,
)
from starlette.routing import Route

from sredrill.errors import UserError
from sredrill.reports.latest import RUNS, Reports
from sredrill.reports.nightly.history import Historian, History
from sredrill.store.records import Store, is_safe

PORT = 8081


def app(store: Store, cluster: str | None = None, scratch: Path | None = None) -> Starlette:
    """Read-only. Reports are built in `scratch`."""
    historian = Historian(store)
    reports = Reports(store, historian, scratch or Path(tempfile.gettempdir(), "sredrill-reports"))

    def runs(_: Request) -> Response:
        return JSONResponse(store.run_ids())

    def run(request: Request) -> Response:
        run_id = request.path_params["run_id"]
        paths = store.run_files(run_id) if is_safe(run_id) else []
        if not paths:
            return PlainTextResponse("There is no such run.", 404)
        if "brief" in request.query_params:
            paths = [path for path in paths if path.endswith(".json")]
        return StreamingResponse(_archive(store, paths), media_type="application/x-tar")

    def history(_: Request) -> Response:
        return Response(msgspec.json.encode(historian.history(cluster)), media_type="application/json")

    async def report(request: Request) -> Response:
        name, page = request.path_params["name"], request.path_params["page"]
        if name in RUNS and not page:
            await reports.refresh(name)
        file = reports.folder / name / (page or "index.html")
        if name not in RUNS or not is_safe(page or "index.html") or not file.is_file():
            return PlainTextResponse("There is no such page. The reports are at /latest/ and /recent/.", 404)
        return FileResponse(file, headers={"Cache-Control": "no-store"})

    return Starlette(
        routes=[
            Route("/", lambda _: RedirectResponse("latest/")),
            Route("/runs", runs),
            Route("/runs/{run_id}", run),
            Route("/history", history),
            Route("/{name}/{page:path}", report),
        ],
        # Or any web page could read a forwarded port, by pointing its own name at 127.0.0.1.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])],
        exception_handlers={UserError: lambda _, error: PlainTextResponse(str(error), 503)},
    )


def _archive(store: Store, paths: list[str]) -> Iterator[bytes]:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w|") as archive:
        for path in paths:
            content = store.files.read(path) or b""
            member = tarfile.TarInfo(path)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
            if buffer.tell() > 2**20:
                yield buffer.getvalue()
                buffer.seek(0)
                buffer.truncate()
    yield buffer.getvalue()


def _answered(response: httpx.Response) -> httpx.Response:
    if response.status_code == 503:
        raise UserError(response.read().decode(errors="replace"))
    return response.raise_for_status()


def fetch_history(base_url: str) -> History:
    try:
        response = _answered(httpx.get(f"{base_url}/history", timeout=300, trust_env=False))
        return msgspec.json.decode(response.content, type=History)
    except (httpx.HTTPError, msgspec.DecodeError) as error:
        raise UserError(f"Could not read past runs from the operator: {error}") from error


def fetch(base_url: str, run_id: str, folder: str | Path, *, brief: bool = False) -> None:
    """Adds one run to a local store, whose own files stay as they are. `brief` is enough for figures."""
    store, url = Store(folder), f"{base_url}/runs/{run_id}{'?brief' if brief else ''}"
    with tempfile.TemporaryFile() as download:
        try:
            with httpx.stream("GET", url, timeout=120, trust_env=False) as response:
                if response.status_code == 404:
                    raise UserError(f"The operator's store has no run {run_id!r}.")
                for chunk in _answered(response).iter_bytes():
                    download.write(chunk)
            download.seek(0)
            with tarfile.open(fileobj=download) as archive:
                for member in archive:
                    content = archive.extractfile(member) if member.isfile() else None
                    if content and is_safe(member.name) and member.name.startswith(f"runs/{run_id}/"):
                        store.files.create(member.name, content.read())
        except (httpx.HTTPError, tarfile.TarError) as error:
            raise UserError(
                f"Could not fetch run {run_id!r}: {error}. Its records are safe: try again."
            ) from error
