"""An incident's wait for a sandbox: what it claims, and whether the cluster has room for that."""

import asyncio
import contextlib
import json
from dataclasses import replace
from datetime import timedelta

import yaml

from sredrill.api.record import Run
from sredrill.controller import plan
from sredrill.controller.admission import Claim, may_start
from sredrill.controller.drill import Drill
from sredrill.errors import Unmeasurable, UserError
from sredrill.sandbox import namespaces, room
from sredrill.sandbox.helm import HelmError, merged
from sredrill.sandbox.room import Room
from sredrill.waiting import Overdue, now, until

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Rounded up from charts/telemetry and from the Job of an agent.
_TELEMETRY = Room(30, 64 * 2**20, 2)
_GRAFANA = Room(50, 128 * 2**20, 1)
_AGENT = Room(10, 128 * 2**20, 1)
_TURN_SECONDS = 30
_REMEMBERED = 256
_rendered: dict[str, Room] = {}


def _claim(drill: Drill) -> Claim:
    sandbox, running = drill.sandbox, drill.sandbox.application.running
    if running:
        return Claim(drill.scenario.exclusive, lock=running.namespace, namespaces=(sandbox.twin,))
    return Claim(drill.scenario.exclusive, namespaces=(sandbox.namespace, sandbox.twin))


async def _needs(drill: Drill) -> Room:
    sandbox = drill.sandbox
    commands = sum(agent.spec.command is not None for agent in drill.run.agents.values())
    agents = _AGENT * (1 if drill.spec.agent else commands * len(plan.variants(drill.run.spec)))
    if sandbox.application.running:
        return agents
    return await _chart_needs(drill) + agents + _TELEMETRY + _GRAFANA * bool(sandbox.settings.grafana_image)


async def _chart_needs(drill: Drill) -> Room:
    """A run pins its charts, and a seed varies only names in them, so most of its incidents need the same."""
    key = json.dumps([drill.run.id, drill.scenario.application, drill.scenario.values])
    if key not in _rendered:
        try:
            values = merged(drill.sandbox.variation.application({}).values, drill.scenario.values)
            manifests = await drill.sandbox.release.render(values)
            needs = await asyncio.to_thread(room.of_manifests, yaml.load_all(manifests, _LOADER))
        except (HelmError, UserError, yaml.YAMLError, KeyError, TypeError, ValueError):
            return Room()  # the installation will say what is wrong with the chart
        if len(_rendered) >= _REMEMBERED:
            _rendered.clear()
        _rendered[key] = needs
    return _rendered[key]


def hold(drill: Drill) -> None:
    """After a restart. Its pods exist by now, or soon will, so they are counted as anybody's are."""
    drill.context.admission.hold(drill.uid, _claim(drill))


def seconds_left(run: Run) -> float | None:
    """None if the run has no time budget. Raises once it is spent."""
    if (minutes := run.spec.max_minutes) is None:
        return None
    if (left := (run.started_at + timedelta(minutes=minutes) - now()).total_seconds()) <= 0:
        raise Unmeasurable("BudgetSpent", f"The run's time is up: maxMinutes is {minutes}")
    return left


async def enter(drill: Drill) -> None:
    while True:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds_left(drill.run)):
                return await _wait(drill)


async def _wait(drill: Drill) -> None:
    context, claim = drill.context, _claim(drill)
    if not context.settings.check_room:
        await context.admission.enter(drill.uid, claim)
        return
    needs = await _needs(drill)

    async def has_room(held: list[Claim]) -> bool:
        found = await room.survey(context.kube)
        if not needs.fits(found.capacity):
            raise Unmeasurable(
                "NoRoom",
                f"A sandbox needs {needs}, and all nodes together have {found.capacity}. "
                "Add nodes, or set the chart's checkRoom to false if the cluster adds its own",
            )
        free = found.free((each.needs, each.namespaces) for each in held)
        if not needs.fits(free):
            short = f"Waiting for room: a sandbox needs {needs}, and the cluster has {free} left"
            # Said once, because what is left changes all the time.
            if not (drill.status.resource.status.message or "").startswith("Waiting for room"):
                await drill.status.set("Admitted", "Unknown", "WaitingForRoom", short, message=short)
        return needs.fits(free) and may_start(needs, held, found.capacity)

    await context.admission.enter(drill.uid, replace(claim, needs=needs, phase="starting"), has_room)


async def start(drill: Drill) -> None:
    """Builds the sandbox, and lets the next one start once its pods are ready or have had their turn."""

    async def is_ready() -> bool:
        return not await namespaces.unready(drill.context.kube, drill.sandbox.namespace)

    try:
        await drill.sandbox.build()
        if not drill.borrows:
            with contextlib.suppress(Overdue):  # the baseline has more patience, and says what is not ready
                await until("the pods", is_ready, seconds=_TURN_SECONDS, every=1)
    finally:
        drill.context.admission.mark(drill.uid, "in use")
