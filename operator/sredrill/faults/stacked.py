"""Helm and pull-request faults change one release, so each revision holds the faults before it too."""

from collections.abc import Sequence

from sredrill.api.base import Values
from sredrill.api.fault import Fault
from sredrill.faults import injector, pull_request
from sredrill.infra.values import merged
from sredrill.sandbox.sandbox import Sandbox


def _in_release(fault: Fault) -> bool:
    return bool(fault.helm or fault.pull_request)


async def take_off(
    sandbox: Sandbox, faults: Sequence[Fault], undo: Sequence[Values], index: int, *, alone: bool
) -> None:
    """Call it from the last fault to the first. With `alone`, those that are not transient stay on."""
    fault = faults[index]
    staying = [each for each in faults[index + 1 :] if _in_release(each) and not each.transient]
    # A team's release goes back in one step, which overwrites the history that a second would go by.
    at_once = bool(sandbox.running_release)
    any_stays = any(_in_release(each) and not each.transient for each in faults)
    # In a sandbox, a rollback would also undo the harmless rollout that followed the faults.
    if alone and fault.helm and (any_stays or not at_once):
        keep: Values = {}
        for each in staying:
            if each.helm:
                keep = merged(keep, each.helm.values)
            elif each.pull_request:
                keep = merged(keep, await pull_request.running(sandbox, each.pull_request))
        return await sandbox.release.withdraw(fault.helm.values, undo[index]["revision"], keep)
    # Going back only to what ran before this fault would bring an earlier transient one back.
    earlier = (
        undo[at] for at in range(index) if _in_release(faults[at]) and (at_once or faults[at].transient)
    )
    if (at_once or not alone) and _in_release(fault) and (revision := next(earlier, {}).get("revision")):
        return await sandbox.release.rollback(revision)
    vector, details = injector(fault)
    return await vector.revert(sandbox, details, undo[index])
