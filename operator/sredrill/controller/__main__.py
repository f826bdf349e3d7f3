"""`python -m sredrill.controller SETTINGS`: the Kopf handlers, each of which hands off at once."""

import asyncio
import contextlib
import itertools
import os
import signal
import socket
import sys
from collections.abc import AsyncIterator, Awaitable
from pathlib import Path
from typing import Any, NoReturn

import httpx
import kopf

from sredrill.api.base import GROUP
from sredrill.api.evalrun import EvalRun
from sredrill.api.incident import Incident
from sredrill.controller import background, credentials, events, incident, logs, probes, run, start, stopping
from sredrill.controller.lease import Lease
from sredrill.controller.locks import exclusively
from sredrill.controller.metrics import CountingStore
from sredrill.controller.store_check import StoreCheck
from sredrill.controller.sweep import Sweeper
from sredrill.incident.admission import Admission
from sredrill.incident.pending_writes import PendingWrites
from sredrill.incident.services import Services
from sredrill.incident.status import log
from sredrill.infra.kube import Kube
from sredrill.infra.settings import Settings
from sredrill.trial import plan

_DAEMON: dict[str, Any] = {"cancellation_timeout": 60, "backoff": 5}
_FIRST_SWEEP_SECONDS = 30
_drivers: dict[str, asyncio.Task[Any]] = {}


@contextlib.asynccontextmanager
async def _turn(services: Services, kind: str, body: kopf.Body) -> AsyncIterator[dict[str, Any] | None]:
    """The object, fresh. None if it is gone, or another has its name."""
    namespace, name, uid = (body["metadata"][key] for key in ("namespace", "name", "uid"))
    async with exclusively(kind, namespace, name, uid):
        found = await services.kube.get(kind, name, namespace)
        yield found if found and found["metadata"]["uid"] == uid else None


async def _drive(body: kopf.Body, work: Awaitable[None]) -> None:
    uid = body["metadata"]["uid"]
    _drivers[uid] = task = asyncio.ensure_future(work)
    try:
        await task
    finally:
        del _drivers[uid]


@kopf.on.login()
async def _log_in(**arguments: Any) -> kopf.ConnectionInfo | None:
    return kopf.login_with_service_account(**arguments)


@kopf.index(GROUP, "incidents")
async def incidents(body: kopf.Body, **_: Any) -> dict[str, Incident]:
    return {body.metadata.labels.get(plan.LABEL, ""): Incident.model_validate(dict(body))}


@kopf.daemon(GROUP, "evalruns", **_DAEMON)
async def drive_run(body: kopf.Body, memo: kopf.Memo, **indices: Any) -> None:
    async with _turn(memo.services, "EvalRun", body) as found:
        if found:
            index, uid = indices["incidents"], body["metadata"]["uid"]
            evalrun = EvalRun.model_validate(found)
            await _drive(body, run.drive(memo.services, evalrun, lambda: index.get(uid, [])))


@kopf.on.delete(GROUP, "evalruns", backoff=5)
async def delete_run(body: kopf.Body, memo: kopf.Memo, **_: Any) -> None:
    async with _turn(memo.services, "EvalRun", body):
        where = memo.services.kube, body["metadata"]["namespace"], body["metadata"]["uid"]
        await stopping.delete_incidents(*where)
        await events.forget(*where)
        memo.services.forget(start.run_id(EvalRun.model_validate(dict(body))))


@kopf.daemon(GROUP, "incidents", **_DAEMON)
async def drive_incident(body: kopf.Body, memo: kopf.Memo, **_: Any) -> None:
    if not Incident.model_validate(dict(body)).status.finished:
        async with _turn(memo.services, "Incident", body) as found:
            if found:
                await _drive(body, incident.drive(memo.services, Incident.model_validate(found)))


@kopf.on.delete(GROUP, "incidents", backoff=5)
async def delete_incident(body: kopf.Body, memo: kopf.Memo, **_: Any) -> None:
    async with _turn(memo.services, "Incident", body) as found:
        await incident.delete(memo.services, Incident.model_validate(found or dict(body)))
        await events.forget(memo.services.kube, body["metadata"]["namespace"], body["metadata"]["uid"])


@kopf.on.event(GROUP, "evalruns")
@kopf.on.event(GROUP, "incidents")
async def notice(event: kopf.RawEvent, memo: kopf.Memo, **_: Any) -> None:
    run.notice(memo.services, dict(event["object"]), deleted=event["type"] == "DELETED")
    # An object that goes without its finalizer gets no delete handler, and its daemon runs on.
    if event["type"] == "DELETED":
        uid = event["object"]["metadata"]["uid"]
        memo.services.admission.leave(uid)
        if driver := _drivers.get(uid):
            driver.cancel()
            memo.sweeper.asked.set()


def _options() -> kopf.OperatorSettings:
    options = kopf.OperatorSettings()
    options.persistence.finalizer = f"{GROUP}/cleanup"
    options.posting.enabled = False
    options.scanning.disabled = True
    # Kopf would exit after about a minute of errors. The Lease decides when to give up.
    options.networking.error_backoffs = itertools.repeat(2)
    options.networking.connect_timeout = 10
    return options


async def _lead(
    kube: Kube, settings: Settings, lease: Lease, ready: asyncio.Event, check: StoreCheck
) -> None:
    await credentials.ensure(kube, settings)
    store, admission = (
        CountingStore(settings.results, settings.results_access),
        Admission(settings.max_sandboxes),
    )
    files = store.files
    store.files = pending = PendingWrites(files, kube, settings.namespace)
    await pending.load()
    for found in map(Incident.model_validate, await kube.find("Incident", labels=incident.UNCLEARED)):
        if incident.has_sandbox(found.status) and not found.status.finished:
            admission.hold(found.metadata.uid or "")
    http = httpx.AsyncClient(timeout=30, trust_env=False)
    services = Services(kube, settings, store, http, admission, lambda: lease.missed_at)
    sweeper = Sweeper(services)
    async with asyncio.TaskGroup() as group:
        chores = [background.serve(services), pending.keep_flushing(), sweeper.keep_sweeping()]
        chores.append(check.keep_checking(files))
        tasks = [group.create_task(chore) for chore in chores]
        with contextlib.suppress(TimeoutError):  # old faults come off before new ones go on
            async with asyncio.timeout(_FIRST_SWEEP_SECONDS):
                await sweeper.swept.wait()
        memo = kopf.Memo(services=services, sweeper=sweeper)
        await kopf.operator(
            settings=_options(), memo=memo, clusterwide=True, standalone=True, ready_flag=ready
        )
        for task in tasks:
            task.cancel()


def _stop(code: int) -> NoReturn:
    """At once. Tasks and threads that wound down could act beside the next leader."""
    os._exit(code)


async def _operate(settings: Settings) -> None:
    ready, check = asyncio.Event(), StoreCheck()
    # As a container's first process we would ignore it. Kopf takes the signal over.
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, _stop, 0)
    probing = asyncio.create_task(probes.serve(ready, check))
    kube = await Kube.connect()
    lease = Lease(kube, settings.namespace, socket.gethostname())
    await lease.acquire()
    keeping, leading = (
        asyncio.create_task(lease.keep()),
        asyncio.create_task(_lead(kube, settings, lease, ready, check)),
    )
    await asyncio.wait([keeping, leading], return_when=asyncio.FIRST_COMPLETED)
    if keeping.done():
        log.error("Stopping, because the Lease is lost", exc_info=keeping.exception())
        _stop(1)
    if error := leading.exception():
        log.error("Stopping", exc_info=error)
    keeping.cancel()
    probing.cancel()
    await lease.release()
    _stop(1 if error else 0)


logs.configure()
asyncio.run(_operate(Settings.read(Path(sys.argv[1]))))
