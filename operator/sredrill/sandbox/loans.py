"""The loan of a team's namespace: our rights in it, and all that is needed to give it back as it was.

A loan is a Secret in the operator's namespace, so it outlives the twin, the Incident and the operator. It
ends only once the restore is verified. Until then no other incident starts in that namespace.
"""

import asyncio
import base64
from collections.abc import Collection
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal
from weakref import WeakValueDictionary

import httpx
from pydantic import ConfigDict

from sredrill.api.base import GROUP, Data, Values
from sredrill.api.running import OPT_IN
from sredrill.errors import Unmeasurable
from sredrill.kube import Kube, KubeError, Object
from sredrill.sandbox import namespaces, state
from sredrill.sandbox.helm import HelmError
from sredrill.sandbox.team import TeamRelease
from sredrill.settings import Settings
from sredrill.waiting import Overdue, now, until

LABEL = f"{GROUP}/loan"
_ROLES = {
    "sredrill-viewer": "sandbox-viewer",
    "sredrill-chaos": "sredrill-chaos",
    "sredrill-helm": "sredrill-helm",
}
_TWIN_SECONDS = 60
# A loan this young may be of an incident that began after the sweep looked.
_GRACE = timedelta(seconds=20)
_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


class Loan(Data):
    model_config = ConfigDict(extra="ignore")  # another version must still be able to give it back

    version: Literal[1] = 1
    namespace: str
    sandbox: str
    """The borrower's name."""
    since: datetime
    release: str
    faults: list[Values] = []
    """The Helm values that the incident overrides."""
    may_change: list[str] = []
    before: state.State | None = None
    """Taken just before the first fault. Without it, nothing was touched."""
    revision: int = 0
    """To roll back to. 0 once that is done, so that it is never done over the owners' later work."""


def _name(namespace: str) -> str:
    return f"loan-{namespace}"


def _parsed(secret: Object) -> Loan:
    return Loan.model_validate_json(base64.b64decode(secret["data"]["loan"]))


async def read(kube: Kube, settings: Settings, namespace: str) -> Loan | None:
    secret = await kube.get("Secret", _name(namespace), settings.namespace)
    return _parsed(secret) if secret else None


async def write(kube: Kube, settings: Settings, loan: Loan) -> None:
    metadata = {
        "name": _name(loan.namespace),
        "namespace": settings.namespace,
        "labels": {LABEL: loan.namespace},
    }
    data = {"loan": base64.b64encode(loan.model_dump_json().encode()).decode()}
    await kube.apply({"kind": "Secret", "metadata": metadata, "data": data})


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


async def bind(kube: Kube, settings: Settings, loan: Loan, *, chaos: bool) -> None:
    """Only the rights that this incident's faults need."""
    operator, viewer = (settings.namespace, "operator"), (namespaces.twin_of(loan.sandbox), namespaces.VIEWER)
    wanted = {"sredrill-viewer": True, "sredrill-chaos": chaos, "sredrill-helm": bool(loan.faults)}
    for name in filter(wanted.get, _ROLES):
        accounts = (operator, viewer) if name == "sredrill-viewer" else (operator,)
        await kube.apply(namespaces.binding(name, loan.namespace, _ROLES[name], *accounts))


async def unbind(kube: Kube, namespace: str) -> None:
    for name in _ROLES:
        await kube.delete("RoleBinding", name, namespace)


async def roll_back(kube: Kube, loan: Loan) -> None:
    """Needs neither the chart nor the twin."""
    if loan.revision:
        await TeamRelease(kube, loan.release, loan.namespace, Path(), faults=loan.faults).rollback(
            loan.revision
        )


async def give_back(kube: Kube, settings: Settings, loan: Loan, *, seconds: float = 45) -> None:
    """Takes off whatever is still on, and ends the loan if all is as it was within `seconds`."""
    async with _turns.setdefault(loan.namespace, asyncio.Lock()):
        current = await read(kube, settings, loan.namespace)
        if current and current.sandbox == loan.sandbox:  # the sweep and the next incident may both try
            await _give_back(kube, settings, current, seconds)


async def _give_back(kube: Kube, settings: Settings, loan: Loan, seconds: float) -> None:
    found = await kube.get("Namespace", loan.namespace)
    touched = loan.before is not None and found is not None and found["status"]["phase"] == "Active"
    problems: list[str] = []

    async def restored() -> bool:
        after = await state.read(kube, loan.namespace, secrets=bool(loan.faults))
        unready = [f"{name} is not ready" for name in await namespaces.unready(kube, loan.namespace)]
        problems[:] = state.differences(loan.before or {}, after, loan.may_change) + unready
        return not problems

    try:
        try:
            if touched and loan.revision:
                await roll_back(kube, loan)
                await write(kube, settings, loan.model_copy(update={"revision": 0}))
        finally:
            await namespaces.remove(kube, loan.sandbox)
        # Chaos resources are in the twin, and hold it up until their faults are off.
        await until(
            "the hidden namespace to go", lambda: namespaces.gone(kube, loan.sandbox), seconds=_TWIN_SECONDS
        )
        if touched:
            await until("the namespace to be as it was", restored, seconds=seconds, every=1)
    except (Overdue, HelmError, KubeError) as error:
        if isinstance(error, KubeError) and error.status != 403:  # 403: the owner took our rights away
            raise
        what = ("; ".join(problems[:5]) or str(error))[:500]  # a condition has room for the advice too
        raise Unmeasurable(
            "RestoreUnverified",
            f"Namespace {loan.namespace} is not as it was: {what}. No incident starts there until it is. "
            f"To accept it as it is: kubectl -n {settings.namespace} delete secret {_name(loan.namespace)} "
            f"&& kubectl -n {loan.namespace} delete rolebinding --ignore-not-found {' '.join(_ROLES)}",
        ) from None
    await unbind(kube, loan.namespace)
    await kube.delete("Secret", _name(loan.namespace), settings.namespace)


async def sweep(kube: Kube, settings: Settings, alive: Collection[str]) -> list[str]:
    """Gives back what no living sandbox holds. Returns a sentence for each loan that could not be ended."""
    complaints = []
    for loan in map(_parsed, await kube.find("Secret", settings.namespace, LABEL)):
        try:
            if loan.sandbox not in alive and now() - loan.since > _GRACE:
                await give_back(kube, settings, loan, seconds=10)
        except Unmeasurable as error:
            complaints.append(str(error))
        except httpx.HTTPError as error:
            complaints.append(f"Namespace {loan.namespace} could not be given back: {error}")
    return complaints
