"""An incident's wait for a sandbox: what it claims, and whether the cluster has room for that."""

import asyncio
import contextlib
import json
from dataclasses import replace

import yaml

from sredrill.errors import Unmeasurable, UserError
from sredrill.incident.admission import Claim, has_spare, is_assured, may_start
from sredrill.incident.context import IncidentContext
from sredrill.incident.services import Services
from sredrill.incident.status import log
from sredrill.infra.helm import HelmError
from sredrill.infra.kube import Object
from sredrill.infra.values import merged
from sredrill.infra.waiting import Overdue, until
from sredrill.sandbox import capacity, namespaces
from sredrill.sandbox.capacity import Capacity
from sredrill.sandbox.usage import Usage
from sredrill.trial import plan

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Rounded up from charts/telemetry and from the Job of an agent.
_TELEMETRY = Capacity(30, 64 * 2**20, 2)
_GRAFANA = Capacity(50, 128 * 2**20, 1)
_ARCHIVE = Capacity(15, 48 * 2**20, 1)
_JAEGER = Capacity(15, 128 * 2**20, 1)
_AGENT = Capacity(10, 128 * 2**20, 1)
_TURN_SECONDS = 30
_REMEMBERED = 256
_rendered: dict[str, Capacity] = {}


def _claim(context: IncidentContext) -> Claim:
    sandbox, running = context.sandbox, context.sandbox.application.running
    if running:
        return Claim(
            context.live.scenario.exclusive, lock=running.namespace, namespaces=(sandbox.support_namespace,)
        )
    return Claim(context.live.scenario.exclusive, namespaces=(sandbox.namespace, sandbox.support_namespace))


async def _needs(context: IncidentContext) -> Capacity:
    sandbox = context.sandbox
    commands = sum(agent.spec.command is not None for agent in context.run.agents.values())
    agents = _AGENT * (1 if context.spec.agent else commands * len(plan.variants(context.run.spec)))
    channels = sandbox.application.channels
    needs = agents + _ARCHIVE * (channels.changes or channels.gone_pod_logs)
    if sandbox.application.running:
        return needs
    needs += _JAEGER * context.live.scenario.traces
    return await _chart_needs(context) + needs + _TELEMETRY + _GRAFANA * bool(sandbox.settings.grafana_image)


async def _chart_needs(context: IncidentContext) -> Capacity:
    """A run pins its charts, and a seed varies only names in them, so most of its incidents need the same."""
    key = json.dumps([context.run.id, context.live.scenario.application, context.live.scenario.values])
    if key not in _rendered:
        try:
            values = merged(context.sandbox.variation.application({}).values, context.live.scenario.values)
            manifests = await context.sandbox.release.render(values)
            needs = await asyncio.to_thread(capacity.of_manifests, yaml.load_all(manifests, _LOADER))
        except (HelmError, UserError, yaml.YAMLError, KeyError, TypeError, ValueError) as error:
            # The installation will say what is wrong with the chart, if anything is.
            log.warning("What the sandbox %s needs is unknown: %r", context.sandbox.name, error)
            return Capacity()
        if len(_rendered) >= _REMEMBERED:
            _rendered.clear()
        _rendered[key] = needs
    return _rendered[key]


def hold(context: IncidentContext) -> None:
    """After a restart. Its pods exist by now, or soon will, so they are counted as anybody's are."""
    context.services.admission.hold(context.uid, _claim(context))


async def enter(context: IncidentContext) -> None:
    while True:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(plan.seconds_left(context.run)):
                return await _wait(context)


async def _wait(context: IncidentContext) -> None:
    services, claim = context.services, _claim(context)

    def is_short_of_room() -> bool:
        return (context.status.resource.status.message or "").startswith("Waiting for room")

    async def tell_place(place: int) -> None:
        if not is_short_of_room():  # which only the first in the queue can be
            what = "a busy spell on the machine to pass" if services.admission.is_paused else "a free sandbox"
            queued = f"Waiting for {what}, as number {place} in the queue"
            await context.status.set("Admitted", "Unknown", "Waiting", queued, message=queued)

    if not services.settings.check_room:
        await services.admission.enter(context.uid, claim, tell_place=tell_place)
        return
    needs = await _needs(context)

    async def has_capacity(held: list[Claim]) -> bool:
        nodes = await services.kube.find("Node")
        found = capacity.Survey(nodes)
        if not needs.fits(found.capacity):
            raise Unmeasurable(
                "NoRoom",
                f"A sandbox needs {needs}, and all nodes together have {found.capacity}. "
                "Add nodes, or set the chart's checkRoom to false if the cluster adds its own",
            )
        has_room_to_spare = is_assured(held) or has_spare(needs, held, await _usage(services, nodes))
        if not (has_room_to_spare and may_start(needs, held, found.capacity)):
            return False
        await found.count_pods(services.kube)  # last, because it lists the whole cluster's
        free = found.free((each.needs, each.namespaces) for each in held)
        if not needs.fits(free):
            short = f"Waiting for room: a sandbox needs {needs}, and the cluster has {free} left"
            # Said once, because what is left changes all the time.
            if not is_short_of_room():
                await context.status.set("Admitted", "Unknown", "WaitingForRoom", short, message=short)
        return needs.fits(free)

    await services.admission.enter(
        context.uid, replace(claim, needs=needs, phase="starting"), has_capacity, tell_place
    )


async def _usage(services: Services, nodes: list[Object]) -> Usage:
    exporter = services.settings.exporter_address
    return await services.gauge.read(services.http, exporter, capacity.open_nodes(nodes))


async def start(context: IncidentContext) -> None:
    """Builds the sandbox, and lets the next one start once its pods are ready or have had their turn."""

    async def is_ready() -> bool:
        return not await namespaces.unready(context.services.kube, context.sandbox.namespace)

    await context.sandbox.build()  # if this fails it keeps its turn, because the step is tried again
    if not context.sandbox.running_release:
        with contextlib.suppress(Overdue):  # the baseline has more patience, and says what is not ready
            await until("the pods", is_ready, seconds=_TURN_SECONDS, every=1)
    context.services.admission.mark(context.uid, "in use")
