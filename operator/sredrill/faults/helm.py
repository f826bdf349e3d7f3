"""A bad configuration change: Helm values overridden on the running release."""

from sredrill.api.base import Values
from sredrill.api.fault import HelmOverride
from sredrill.infra.helm import includes
from sredrill.sandbox.sandbox import Sandbox


async def prepare(sandbox: Sandbox, fault: HelmOverride, index: int) -> Values:
    return {"revision": await sandbox.release.revision()}


async def inject(sandbox: Sandbox, fault: HelmOverride, undo: Values) -> None:
    await sandbox.release.override(fault.values)


async def confirm(sandbox: Sandbox, fault: HelmOverride, undo: Values) -> bool:
    return includes(await sandbox.release.values(), fault.values)


async def revert(sandbox: Sandbox, fault: HelmOverride, undo: Values) -> None:
    await sandbox.release.rollback(undo["revision"])
