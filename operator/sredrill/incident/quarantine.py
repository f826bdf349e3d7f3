"""A sandbox whose revert cannot be verified is set aside for a person to look at, and everyone is told."""

from prometheus_client import Gauge

from sredrill.api.base import GROUP
from sredrill.errors import Unmeasurable
from sredrill.incident import breaking
from sredrill.incident.context import IncidentContext
from sredrill.incident.status import log
from sredrill.infra.kube import Kube
from sredrill.infra.waiting import now
from sredrill.sandbox import namespaces

LABEL = f"{GROUP}/quarantined"
"""On the sandbox's namespaces. Its value is the Unix time."""
COUNT = Gauge("sredrill_quarantined_sandboxes", "Sandboxes in which a fault may still be on")


async def remove_or_keep(context: IncidentContext) -> str:
    status, kube = context.status.resource.status, context.services.kube
    name = status.sandbox or ""
    # A running release has only its support namespace of ours, and must be put back by whatever means remain.
    if status.of("Reverted") == "False" and await namespaces.intact(kube, name):
        for namespace in await kube.find("Namespace", labels=f"{namespaces.LABEL}={name}"):
            labels = {"metadata": {"labels": {LABEL: f"{now().timestamp():.0f}"}}}
            await kube.patch("Namespace", namespace["metadata"]["name"], None, labels)
        context.services.admission.leave(context.uid)
        message = (
            f"A fault may still be on in sandbox {name}, which is kept for you to look at. "
            f"To remove it: kubectl delete namespaces --selector={namespaces.LABEL}={name}"
        )
        await _announce(context, "RevertUnverified", message)
        raise Unmeasurable("Quarantined", message)
    return await remove(context)


async def remove(context: IncidentContext) -> str:
    try:
        return await breaking.remove(context)
    except Unmeasurable as error:
        if error.reason == "RestoreUnverified":
            await _announce(context, error.reason, str(error))
        raise


async def _announce(context: IncidentContext, reason: str, message: str) -> None:
    if context.status.resource.status.of("Quarantined") != "True":
        COUNT.inc()
        log.error("Quarantined: %s", message)
        await context.status.set("Quarantined", "True", reason, message)


async def sandboxes(kube: Kube) -> list[str]:
    """The newest first."""
    labels = [
        found["metadata"]["labels"]
        for found in await kube.find("Namespace", labels=f"{LABEL},{namespaces.LABEL}")
        if found["status"]["phase"] == "Active"
    ]
    since = {each[namespaces.LABEL]: each[LABEL] for each in labels}
    return sorted(since, key=since.__getitem__, reverse=True)
