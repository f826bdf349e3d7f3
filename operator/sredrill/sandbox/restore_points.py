"""A restore point: our rights in a team's namespace, and all that is needed to give it back as it was.

It is a Secret in the operator's namespace, so it outlives the support namespace, the Incident and the
operator. It is deleted only once the restore is verified. Until then no other incident starts there.
"""

import asyncio
import base64
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal
from weakref import WeakValueDictionary

import httpx
from pydantic import ConfigDict

from sredrill.api.base import GROUP, Data, Values
from sredrill.api.running import OPT_IN
from sredrill.errors import Unmeasurable, UserError
from sredrill.infra.helm import HelmError
from sredrill.infra.kube import Kube, KubeError, Object, new_object
from sredrill.infra.settings import Settings
from sredrill.infra.waiting import Overdue, now, until
from sredrill.sandbox import namespaces, state
from sredrill.sandbox.team import TeamRelease
from sredrill.scenarios import packages

LABEL = f"{GROUP}/loan"
_ROLES = {
    "sredrill-viewer": "sandbox-viewer",
    "sredrill-chaos": "sredrill-chaos",
    "sredrill-helm": "sredrill-helm",
}
_SUPPORT_SECONDS = 60
_PIECE_BYTES = 1000 * 1024
"""A Secret holds 1 MiB."""
# A restore point this young may be of an incident that began after the sweep looked.
_GRACE = timedelta(seconds=20)
_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


class RestorePoint(Data):
    model_config = ConfigDict(extra="ignore")  # another version must still be able to give it back

    version: Literal[1] = 1
    namespace: str
    sandbox: str
    """The name of the sandbox that holds it."""
    since: datetime
    release: str
    faults: list[Values] = []
    """The Helm values that the incident overrides."""
    may_change: list[str] = []
    before: state.State | None = None
    """Taken just before the first fault. Without it, nothing was touched."""
    revision: int = 0
    """To roll back to. 0 once that is done, so that it is never done over the owners' later work."""
    chart: list[str] = []
    """The Secrets that together hold a copy of the chart, since Helm's records have no subcharts."""


def _name(namespace: str) -> str:
    return f"loan-{namespace}"


def _parsed(secret: Object) -> RestorePoint:
    return RestorePoint.model_validate_json(base64.b64decode(secret["data"]["loan"]))


async def find(kube: Kube, home: str, namespace: str) -> RestorePoint | None:
    secret = await kube.get("Secret", _name(namespace), home)
    return _parsed(secret) if secret else None


async def read(kube: Kube, settings: Settings, namespace: str) -> RestorePoint | None:
    return await find(kube, settings.namespace, namespace)


async def write(kube: Kube, settings: Settings, restore_point: RestorePoint) -> Object:
    name, labels = _name(restore_point.namespace), {LABEL: restore_point.namespace}
    data = {"loan": base64.b64encode(restore_point.model_dump_json().encode()).decode()}
    return await kube.apply(new_object("Secret", name, settings.namespace, labels, data=data))


async def keep_chart(kube: Kube, settings: Settings, restore_point: RestorePoint, chart: Path) -> list[str]:
    """Returns the names of the copy's Secrets, which are deleted with the restore point."""
    owner = await write(kube, settings, restore_point)
    archive = await asyncio.to_thread(packages.archive_of, chart)
    names = []
    for number, start in enumerate(range(0, len(archive), _PIECE_BYTES)):
        names.append(f"chart-{restore_point.sandbox}-{number}")
        data = {"piece": base64.b64encode(archive[start : start + _PIECE_BYTES]).decode()}
        await kube.apply(owned_by(owner, new_object("Secret", names[-1], settings.namespace, data=data)))
    return names


def owned_by(secret: Object, manifest: Object) -> Object:
    """So that the deletion of a restore point's Secret takes it along."""
    owner = {"apiVersion": "v1", "kind": "Secret"} | {key: secret["metadata"][key] for key in ("name", "uid")}
    return manifest | {"metadata": manifest["metadata"] | {"ownerReferences": [owner]}}


async def _kept_chart(kube: Kube, home: str, restore_point: RestorePoint) -> Path:
    """Most rollbacks need no chart, so the loss of the copy stops only those that do."""
    secrets = [await kube.get("Secret", name, home) for name in restore_point.chart]
    pieces = [base64.b64decode(each["data"]["piece"]) for each in secrets if each]
    with suppress(UserError):
        if pieces and len(pieces) == len(secrets):
            return packages.folder(f"#sha256={await asyncio.to_thread(packages.unpack, b''.join(pieces))}")
    return Path()


def objection(namespace: str, found: Object | None, *, helm: bool) -> str | None:
    """Why the namespace may not be broken."""
    if not found or found["status"]["phase"] != "Active":
        return f"There is no namespace {namespace!r}"
    wanted = "helm" if helm else "chaos"
    if found["metadata"].get("labels", {}).get(OPT_IN) in (wanted, "helm"):
        return None
    return (
        f"Namespace {namespace!r} has not opted in to {wanted} faults. Its owner can, with: "
        f"kubectl label --overwrite namespace {namespace} {OPT_IN}={wanted}"
    )


async def bind(kube: Kube, settings: Settings, restore_point: RestorePoint, *, chaos: bool) -> None:
    """Only the rights that this incident's faults need."""
    operator = (settings.namespace, "operator")
    viewer = (namespaces.support_namespace_of(restore_point.sandbox), namespaces.VIEWER)
    wanted = {"sredrill-viewer": True, "sredrill-chaos": chaos, "sredrill-helm": bool(restore_point.faults)}
    for name in filter(wanted.get, _ROLES):
        accounts = (operator, viewer) if name == "sredrill-viewer" else (operator,)
        await kube.apply(namespaces.binding(name, restore_point.namespace, _ROLES[name], *accounts))


async def unbind(kube: Kube, namespace: str) -> None:
    for name in _ROLES:
        await kube.delete("RoleBinding", name, namespace)


async def roll_back(kube: Kube, home: str, restore_point: RestorePoint) -> None:
    """Needs neither the run's records nor the support namespace."""
    if restore_point.revision:
        chart = await _kept_chart(kube, home, restore_point)
        await TeamRelease(
            kube, restore_point.release, restore_point.namespace, chart, faults=restore_point.faults
        ).rollback(restore_point.revision)


async def give_back(
    kube: Kube, settings: Settings, restore_point: RestorePoint, *, seconds: float = 45
) -> None:
    """Takes off whatever is still on, and ends the restore point if all is as it was within `seconds`."""
    async with _turns.setdefault(restore_point.namespace, asyncio.Lock()):
        current = await read(kube, settings, restore_point.namespace)
        # The sweep and the next incident may both try.
        if current and current.sandbox == restore_point.sandbox:
            await _give_back(kube, settings, current, seconds)


async def _give_back(kube: Kube, settings: Settings, restore_point: RestorePoint, seconds: float) -> None:
    namespace = restore_point.namespace
    found = await kube.get("Namespace", namespace)
    touched = restore_point.before is not None and found is not None and found["status"]["phase"] == "Active"
    problems: list[str] = []

    async def restored() -> bool:
        after = await state.read(kube, namespace, secrets=bool(restore_point.faults))
        unready = [f"{name} is not ready" for name in await namespaces.unready(kube, namespace)]
        problems[:] = state.differences(restore_point.before or {}, after, restore_point.may_change) + unready
        return not problems

    try:
        try:
            if touched and restore_point.revision:
                await roll_back(kube, settings.namespace, restore_point)
                await write(kube, settings, restore_point.model_copy(update={"revision": 0}))
        finally:
            await namespaces.remove(kube, restore_point.sandbox)
        # Chaos resources are in the support namespace, and hold it up until their faults are off.
        await until(
            "the hidden namespace to go",
            lambda: namespaces.gone(kube, restore_point.sandbox),
            seconds=_SUPPORT_SECONDS,
        )
        if touched:
            await until("the namespace to be as it was", restored, seconds=seconds, every=1)
    except (Overdue, HelmError, KubeError) as error:
        if isinstance(error, KubeError) and error.status != 403:  # 403: the owner took our rights away
            raise
        what = ("; ".join(problems[:5]) or str(error))[:500]  # a condition has room for the advice too
        raise Unmeasurable(
            "RestoreUnverified",
            f"Namespace {namespace} is not as it was: {what}. No incident starts there until it is. "
            f"To accept it as it is: kubectl -n {settings.namespace} delete secret {_name(namespace)} "
            f"&& kubectl -n {namespace} delete rolebinding --ignore-not-found {' '.join(_ROLES)}",
        ) from None
    await unbind(kube, namespace)
    await kube.delete("Secret", _name(namespace), settings.namespace)


async def sweep(kube: Kube, settings: Settings, alive: Collection[str]) -> list[str]:
    """Gives back what no living sandbox holds. Returns a sentence for each that it could not restore."""
    complaints = []
    for restore_point in map(_parsed, await kube.find("Secret", settings.namespace, LABEL)):
        try:
            if restore_point.sandbox not in alive and now() - restore_point.since > _GRACE:
                await give_back(kube, settings, restore_point, seconds=10)
        except Unmeasurable as error:
            complaints.append(str(error))
        except httpx.HTTPError as error:
            complaints.append(f"Namespace {restore_point.namespace} could not be given back: {error}")
    return complaints
