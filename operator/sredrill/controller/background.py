"""What the operator does beside driving runs: serve records, keep gauges fresh, and expire finished runs."""

import asyncio
from datetime import datetime

from sredrill.api.evalrun import EvalRunStatus
from sredrill.controller import metrics
from sredrill.controller.incident import UNCLEARED
from sredrill.gateway.serving import bound, serving
from sredrill.incident import quarantine
from sredrill.incident.services import Services
from sredrill.incident.status import log
from sredrill.infra.kube import Kube, KubeError, Object
from sredrill.infra.waiting import now
from sredrill.reports import server

_ROUND_SECONDS = 10
_SHORTEST_TTL = 10
"""So that `sredrill run` sees the end of a run whose TTL is 0."""


def is_expired(run: Object, at: datetime) -> bool:
    ttl = run["spec"].get("ttlSecondsAfterFinished")
    finished = EvalRunStatus.model_validate(run.get("status", {})).finished_at
    if ttl is None or finished is None or "deletionTimestamp" in run["metadata"]:
        return False
    return bool((at - finished).total_seconds() >= max(ttl, _SHORTEST_TTL))


async def delete_if_unchanged(kube: Kube, found: Object) -> None:
    about = found["metadata"]
    options = {"preconditions": {key: about[key] for key in ("uid", "resourceVersion")}}
    try:
        await kube.request("DELETE", found["kind"], about["name"], about["namespace"], body=options)
    except KubeError as error:
        if error.status not in (404, 409):
            raise


async def _make_rounds(kube: Kube, home: str) -> None:
    while True:
        try:
            runs, incidents = await kube.find("EvalRun"), await kube.find("Incident", labels=UNCLEARED)
            kept = await quarantine.sandboxes(kube)
            metrics.last_seen.families = metrics.gauges(
                runs, incidents, now().timestamp(), home=home, kept=kept
            )
            for run in runs:
                if is_expired(run, now()):
                    await delete_if_unchanged(kube, run)
        except Exception as error:  # the next round may do better, and nothing else would start one
            metrics.last_seen.families = []
            log.warning("Could not look over the runs: %r", error)
        await asyncio.sleep(_ROUND_SECONDS)


async def serve(services: Services) -> None:
    """Until it is cancelled."""
    # Records hold ground truth. On loopback, only a port-forward reaches them.
    app = server.app(services.store, services.settings.cluster_name)
    async with serving(app, bound("127.0.0.1", server.PORT)):
        await _make_rounds(services.kube, services.settings.namespace)
